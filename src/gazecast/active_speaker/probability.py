"""From the signs of each face to the probability that it is talking."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gazecast.geometry import Array

DELAY_S = 0.25  # the signs are averages over the past, so they describe about this long ago
_STIRRING = -2.2  # the activity at which a mouth starts to count as moving
_UNSEEN = -0.5  # a face too small or too new to show its mouth is more likely listening
_SURE = 4.0  # synchrony beyond this adds nothing
_NOBODY = 0.3
_AIM = 3.0  # a clear sound's direction is nearly always right; no labelled data is at hand to fit this


@dataclass(frozen=True)
class Odds:
    """What each sign adds to a face's log odds."""

    heard: float = 0.5  # to start with, while there is sound
    unheard: float = 0.5  # to start with, without sound
    activity: float = 2.5
    noise: float = 0.3  # the share of the rest of the face's movement that is taken off the activity
    synchrony: float = 1.0
    rivalry: float = 1.0  # how much of another face's lead is taken off: people mostly talk one at a time


def speaking(signs: ArrayLike, speech: ArrayLike | None, odds: Odds) -> Array:
    """Probabilities (..., people), from `Signs` (..., people, 4) and that of speech (None without sound)."""
    activity, noise, synchrony, aim = np.moveaxis(np.asarray(signs, float), -1, 0)
    presence = np.asarray(speech, float)[..., None]
    # Beyond a point, more movement is a livelier talker and not a likelier one.
    mouth = np.nan_to_num(np.tanh(1.5 * (activity - _STIRRING - odds.noise * (noise - _STIRRING))), nan=_UNSEEN)
    # Synchrony is gathered over seconds, and says nothing for a mouth that has since stopped.
    synchrony = np.minimum(synchrony, np.minimum(synchrony, _SURE) * (1 + mouth) / 2)
    logs = odds.activity * mouth + odds.synchrony * synchrony + _AIM * aim
    logs += np.where(np.isnan(presence), odds.unheard, odds.heard)
    # Lips that clearly move with the sound are talking, whoever else is.
    lead = (logs.max(axis=-1, keepdims=True) - logs) / (1 + np.exp(2 * synchrony - 1))
    return np.nan_to_num(presence, nan=1) * (1 + np.tanh((logs - odds.rivalry * lead) / 2)) / 2


def in_step(synchrony: ArrayLike) -> Array:
    """Each face's share of the belief that its lips make the sound. What is left goes to nobody on screen."""
    beliefs = np.exp(2 * np.minimum(synchrony, _SURE))
    return beliefs / (beliefs.sum() + _NOBODY)
