"""Evidence to density: a weighted sum in the log domain, with inertia."""

from math import exp

import numpy as np

from gazecast.cues.prior import log_prior
from gazecast.cues.speaking import Odds, in_step
from gazecast.geometry import Map, Surface, grid
from gazecast.media import Layout
from gazecast.models.default.evidence import Evidence
from gazecast.models.default.weights import Fitted, Weights, setting_of
from gazecast.saliency import Estimate

# Logarithmic. In real conversations the face that moves is the face that is heard, so gaze cannot say what synchrony
# adds. This is set so that a face known by its lips gains about as much as one known by direction.
IN_STEP_GAIN = 2.5
_FACE_REACH = 1.0  # in face sizes: viewers look at a speaker's whole head
_MOTION_SPREAD = 0.012


class Fusion:
    def __init__(self, surface: Surface, weights: Weights, odds: Odds, coverage: Map | None = None) -> None:
        self._surface, self._weights, self.odds = surface, weights, odds
        self._shown = np.float32(1) if coverage is None else coverage + np.float32(1e-4)
        habit = np.exp(log_prior(surface.eccentricity(grid(surface.map_shape)), weights.prior))
        self._prior = surface.normalise(habit * self._shown)
        self._time = 0.0
        self._motion: Map | None = None
        self._density: Map | None = None
        self._gains: dict[int, float] = {}  # logarithmic, by track

    @classmethod
    def of(cls, layout: Layout, fitted: Fitted, *, still: bool = False) -> "Fusion":
        weights = fitted.settings[setting_of(layout.surface, still=still)]
        return cls(layout.surface, weights, fitted.odds, layout.coverage(layout.surface.map_shape))

    def estimate(self, time: float, evidence: Evidence | None) -> Estimate:
        return Estimate(time, self.step(evidence), evidence.cut) if evidence else Estimate(time)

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
        log_density += self._sound(evidence, elapsed)
        aimed = surface.normalise(surface.blur(np.exp(log_density) * self._prior, weights.blur))
        density = aimed + weights.spread * (surface.blur(aimed, weights.reach) - aimed)
        density += weights.stray * (self._prior - density)
        density *= np.maximum(self._shown, np.float32(0.01))  # what the blurs carried past the picture's edge
        self._density = surface.normalise(_follow(self._density, density, elapsed, weights.inertia_s))
        return self._density

    def _sound(self, evidence: Evidence, elapsed_s: float) -> Map:
        """Log gain for speakers and for the direction of sound. Where both point at one person, the larger counts."""
        shape = self._surface.map_shape
        direction = np.zeros(shape, np.float32) if evidence.direction is None else evidence.direction
        gain = np.log1p(self._weights.sound * direction)
        self._follow_turns(evidence, elapsed_s)
        for track, face, _ in evidence.people:
            np.maximum(
                gain, self._gains[track] * self._surface.blob(face.centre, _FACE_REACH * face.size, shape), out=gain
            )
        return gain

    def _follow_turns(self, evidence: Evidence, elapsed_s: float) -> None:
        weights, chances = self._weights, np.array(evidence.speaking(self.odds))
        heard = in_step([person.signs.synchrony for person in evidence.people]) * (evidence.speech is not None)
        aims = chances * (weights.speaker + IN_STEP_GAIN * heard)
        # Gaze leaves a speaker quickly for the next one, and slowly for a pause.
        kept = exp(-elapsed_s * (chances.max(initial=0) / weights.turn_s + 1 / weights.pause_s))
        self._gains = {
            person.track: aim + kept * (self._gains.get(person.track, aim) - aim)
            for person, aim in zip(evidence.people, aims.tolist(), strict=True)
        }


def _follow(state: Map | None, value: Map, elapsed_s: float, memory_s: float) -> Map:
    """One step of exponential smoothing in seconds, so that the frame rate does not matter."""
    return value if state is None else value + exp(-elapsed_s / memory_s) * (state - value)
