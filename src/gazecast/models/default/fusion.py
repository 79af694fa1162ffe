"""Evidence to density: the sum of the cues in the log domain, with a prior and inertia."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gazecast.active_speaker.detector import TrackedFace
from gazecast.errors import UsageError
from gazecast.geometry import Map, Surface, grid
from gazecast.geometry.prior import log_prior
from gazecast.media import Clip
from gazecast.models.default.cue import Cue, Evidence, smoothed
from gazecast.models.default.weights import FusionWeights, Weights
from gazecast.perception.features import FrameFeatures
from gazecast.saliency import Estimate

_MOST_CLAIMED = 0.95  # of the gaze, by all cues together
_UNSHOWN_PRIOR = np.float32(1e-4)  # where a 180 video has no picture; a density may rule out no place
_UNSHOWN_LEAK = np.float32(0.01)  # the share that stays of what the blurs carry there


def forward_time(clip: Clip) -> float | None:
    """When the clip's viewers all face forward: as the whole of a 360 video begins, whichever part of it is read."""
    faces_forward = clip.surface.wraps and clip.kind != "still" and clip.options["start"] == "forward"
    return clip.start_s if faces_forward else None


def evidence_of(
    surface: Surface, features: FrameFeatures, faces: list[TrackedFace] | None, forward_s: float | None = None
) -> Evidence | None:
    """None for a frame at which no map is due. `forward_s` is the clip's `forward_time`."""
    if features.appearance is None or faces is None:
        return None
    return Evidence(
        surface=surface,
        time=features.time,
        cut=features.cut,
        appearance=features.appearance,
        motion=features.movement.speed if features.movement else None,
        movement=features.movement,
        text_lines=features.text_lines,
        direction=features.direction,
        faces=faces,
        pan=features.pan,
        rhythm=features.rhythm,
        since_forward_s=None if forward_s is None else max(0.0, features.time - forward_s),
    )


class CueOutput(NamedTuple):
    """What one cue says at one moment."""

    group: str
    log_gain: Map | None
    claim: Map | None


def cue_output(cue: Cue, evidence: Evidence, elapsed_s: float) -> CueOutput:
    log_gain = _checked(cue, cue.log_gain(evidence, elapsed_s), evidence)
    return CueOutput(cue.group or cue.name, log_gain, _checked(cue, cue.claim(evidence), evidence))


def _checked(cue: Cue, values: Map | None, evidence: Evidence) -> Map | None:
    if values is None:
        return None
    if np.shape(values) != evidence.surface.map_shape:
        raise UsageError(
            f"The cue {cue.name} gave the shape {np.shape(values)}, and a map has {evidence.surface.map_shape}. "
            "Pass what it computes from the picture through evidence.surface.canvas.read."
        )
    if not np.isfinite(values).all():
        raise UsageError(f"The cue {cue.name} gave NaN or infinity at {evidence.time:.2f} s. Clip it before a log.")
    return np.asarray(values, np.float32)


class Fusion:
    """Makes the maps of one clip, in order.

    `coverage` is the share of each pixel that the picture shows, and `forward_s` is the clip's `forward_time`.
    """

    def __init__(
        self, surface: Surface, weights: Weights, coverage: Map | None = None, forward_s: float | None = None
    ) -> None:
        self._surface = surface
        self._forward_s = forward_s
        self._weights: FusionWeights = weights[FusionWeights.name]
        self._cues: list[Cue] = [replace(part) for name, part in weights.items() if name != FusionWeights.name]
        self._shown = np.float32(1) if coverage is None else coverage + _UNSHOWN_PRIOR
        habit = np.exp(log_prior(surface.eccentricity(grid(surface.map_shape)), self._weights.prior))
        self._prior = surface.normalise(habit * self._shown)
        self._time: float | None = None
        self._density: Map | None = None

    def estimate(self, features: FrameFeatures, faces: list[TrackedFace] | None) -> Estimate:
        """Call once for each frame."""
        evidence = evidence_of(self._surface, features, faces, self._forward_s)
        return Estimate(features.time, self.step(evidence), features.cut) if evidence else Estimate(features.time)

    def step(self, evidence: Evidence) -> Map:
        """The density at the next moment."""
        elapsed_s = self._elapsed_s(evidence)
        return self.combine(evidence, [cue_output(cue, evidence, elapsed_s) for cue in self._cues])

    def combine(self, evidence: Evidence, outputs: Sequence[CueOutput]) -> Map:
        """The same from what the cues have said."""
        surface, weights = self._surface, self._weights
        log_gain = self._log_gain(outputs)
        targets = surface.normalise(surface.blur(np.exp(log_gain - log_gain.max()) * self._prior, weights.blur))
        density = targets + weights.spread * (surface.blur(targets, weights.reach) - targets)
        density += weights.stray * (self._prior - density)
        if claims := [output.claim for output in outputs if output.claim is not None]:
            claimed = np.sum(claims, axis=0)
            density += min(surface.mean(claimed), _MOST_CLAIMED) * (surface.normalise(claimed) - density)
        density *= np.maximum(self._shown, _UNSHOWN_LEAK)
        before = None if evidence.cut else self._density
        self._density = surface.normalise(smoothed(before, density, self._elapsed_s(evidence), weights.inertia_s))
        self._time = evidence.time
        return self._density

    def _elapsed_s(self, evidence: Evidence) -> float:
        return 0.0 if self._time is None else evidence.time - self._time

    def _log_gain(self, outputs: Sequence[CueOutput]) -> Map:
        by_group: dict[str, Map] = {}
        for group, gain, _ in outputs:
            if gain is not None:
                by_group[group] = np.maximum(by_group[group], gain) if group in by_group else gain
        return sum(by_group.values(), np.zeros(self._surface.map_shape, np.float32))
