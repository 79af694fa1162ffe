"""Evidence to density: a weighted sum in the log domain, with inertia."""

import json
from dataclasses import asdict, dataclass
from math import exp
from pathlib import Path

import numpy as np

from gazecast.cues.prior import log_prior
from gazecast.cues.runtime import WEIGHTS
from gazecast.files import atomic
from gazecast.geometry import Map, Surface, grid
from gazecast.models.default.evidence import Evidence

CUE_WEIGHTS = WEIGHTS / "cues.json"
# No data joins ambisonics with gaze. A gain of 7 gives one heard person among three alike 80% of the gaze on people,
# which lies within what real viewers give a speaker.
SOUND_GAIN = 7.0
_MOTION_SPREAD = 0.012


@dataclass(frozen=True)
class Weights:
    appearance: float = 1.0  # exponent of the network's density
    prior: float = 2.5
    motion: float = 0.5  # exponent of 1 + relative speed
    slow: float = 0.002  # the speed, in picture widths a second, that starts to count in a still scene
    motion_memory_s: float = 0.3
    inertia_s: float = 0.2
    spread: float = 0.1  # the share of gaze that lands around its target instead of on it
    stray: float = 0.01  # the share that follows the prior alone

    SHARES = ("spread", "stray")


def read_weights(path: Path = CUE_WEIGHTS) -> dict[str, Weights]:
    return {setting: Weights(**values) for setting, values in json.loads(path.read_text()).items()}


def write_weights(weights: dict[str, Weights], path: Path) -> None:
    rounded = {key: {name: float(f"{v:.4g}") for name, v in asdict(each).items()} for key, each in weights.items()}
    with atomic(path) as draft:
        draft.write_text(json.dumps(rounded, indent=2) + "\n")


def setting_of(surface: Surface, *, still: bool) -> str:
    """The key of the weights for such media."""
    return f"{surface.name} {'still' if still else 'video'}"


class Fusion:
    def __init__(self, surface: Surface, weights: Weights, coverage: Map | None = None) -> None:
        self._surface, self._weights = surface, weights
        self._prior = np.exp(log_prior(surface.eccentricity(grid(surface.map_shape)), weights.prior))
        self._prior = surface.normalise(self._prior if coverage is None else self._prior * (coverage + 1e-4))
        self._time = 0.0
        self._motion: Map | None = None
        self._density: Map | None = None

    def step(self, evidence: Evidence) -> Map:
        surface, weights = self._surface, self._weights
        elapsed, self._time = evidence.time - self._time, evidence.time
        if evidence.cut:
            self._motion = self._density = None
        log_density = weights.appearance * (evidence.appearance - evidence.appearance.max())
        if evidence.motion is not None:
            self._motion = _follow(self._motion, evidence.motion, elapsed, weights.motion_memory_s)
            speed = surface.blur(self._motion, _MOTION_SPREAD)
            log_density += weights.motion * np.log1p(speed / (weights.slow + surface.mean(speed)))
        if evidence.direction is not None:
            log_density += np.log1p(SOUND_GAIN * evidence.direction)
        aimed = surface.normalise(np.exp(log_density) * self._prior)
        density = aimed + weights.spread * (surface.blur(aimed, 0.025) - aimed)
        density += weights.stray * (self._prior - density)
        self._density = surface.normalise(_follow(self._density, density, elapsed, weights.inertia_s))
        return self._density


def _follow(state: Map | None, value: Map, elapsed_s: float, memory_s: float) -> Map:
    """One step of exponential smoothing in seconds, so that the frame rate does not matter."""
    return value if state is None else value + exp(-elapsed_s / memory_s) * (state - value)
