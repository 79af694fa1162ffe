"""What time adds to the picture: movement, what has just appeared, and interest that fades."""

from dataclasses import dataclass, field

import numpy as np

from gazecast.geometry import Map
from gazecast.models.default.cue import Cue, Evidence, Gain
from gazecast.models.default.temporal.inputs import MAP_INPUTS, ShotHistory
from gazecast.models.default.temporal.mixture import Coefficients, NamedCoefficients, components

FUSION_PRIOR = 3.0  # the pull of the centre that is left to the fusion
_MOST_DETAIL = 2.0  # the log of the most by which a pixel may stand out from the coarse map


@dataclass
class TemporalCue(Cue):
    """The ratio of the temporal stage's density to the picture's, so that with an exponent of 1 it takes its place."""

    name = "temporal"
    fitted = ("exponent",)
    in_stills = False

    exponent: Gain = 1.0
    coefficients: NamedCoefficients = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._coefficients = Coefficients.from_named(self.coefficients)
        self._history: ShotHistory | None = None

    def log_gain(self, evidence: Evidence, elapsed_s: float) -> Map | None:
        if not (self.exponent and self.coefficients):
            return None
        surface = evidence.surface
        self._history = self._history or ShotHistory(surface)
        maps, scene = self._history.update(evidence, elapsed_s)
        shape = maps.shape[1:]
        areas = surface.weights(shape).astype(np.float32).reshape(1, -1)
        parts = components(self._coefficients, maps.reshape(len(maps), -1), scene, areas).reshape(-1, *shape)
        parts *= np.exp(FUSION_PRIOR * maps[MAP_INPUTS.index("eccentricity")])

        # The stage works at half the resolution. The objects get the network's finer detail back.
        gaze = evidence.appearance.gaze
        picture = np.log(surface.normalise(np.exp(gaze - gaze.max())).clip(1e-30))
        coarse, objects, others = (
            surface.resize(values, surface.map_shape)
            for values in (maps[MAP_INPUTS.index("appearance")], np.log(parts[0]), parts[1:].sum(axis=0))
        )
        detail = (picture - coarse).clip(-_MOST_DETAIL, _MOST_DETAIL)
        return self.exponent * (np.log(np.exp(objects + detail) + others) - picture)
