"""Edited video keeps gaze nearer the centre than a camera that simply runs."""

from dataclasses import dataclass
from math import exp

import numpy as np

from gazecast.geometry import Map, grid
from gazecast.geometry.prior import log_prior
from gazecast.models.default.cue import Cue, Evidence, Gain, Positive

_FORGOTTEN = 0.02


@dataclass
class RecentringCue(Cue):
    """A further pull of the centre after a cut. The start of a clip is no cut."""

    name = "recentring"
    fitted = ("pull",)
    in_stills = False

    # The videos with gaze at hand are hardly edited, so both are assumptions: a cut doubles the prior's pull, for
    # about as long as a film's shot lasts.
    pull: Gain = 3.0
    fade_s: Positive = 3.0

    def __post_init__(self) -> None:
        self._left = 0.0  # of the pull
        self._log_prior: Map | None = None

    def log_gain(self, evidence: Evidence, elapsed_s: float) -> Map | None:
        self._left = 1.0 if evidence.cut else self._left * exp(-elapsed_s / self.fade_s)
        if self._left * self.pull < _FORGOTTEN:
            return None
        if self._log_prior is None:
            surface = evidence.surface
            self._log_prior = log_prior(surface.eccentricity(grid(surface.map_shape)), self.pull).astype(np.float32)
        return self._left * self._log_prior
