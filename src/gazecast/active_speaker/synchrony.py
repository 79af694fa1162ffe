"""Whether lips move with a sound, allowing for an offset between the two."""

from typing import NamedTuple

import numpy as np

from gazecast.geometry import Array
from gazecast.perception.spectra import HOP_S

LAGS_S = np.arange(-9, 10) * 2 * HOP_S  # of the sound behind the lips
_LAG_PRIOR = np.exp(-0.5 * (LAGS_S / 0.18) ** 2)
MEMORY_S = 2.5
_IN_STEP = 0.33  # a correlation that a speaker's lips usually reach


class Filters(NamedTuple):
    """The mixtures of lip features and of band changes that agree best in real speech."""

    lips: Array  # (features, components)
    sound: Array  # (bands, components)


def steady(features: Array, weights: Array) -> Array:
    """Lip features (samples, features) at a common scale, with sudden large ones tamed."""
    power = np.square(features).mean(axis=1)
    usual = np.average(power, weights=weights + 1e-9) + 1e-4
    return features / np.sqrt(usual + power)[:, None]


def heard_at(times: Array, sound_times: Array, sound: Array) -> Array:
    """The sound's rows nearest to the times; zeros where none was heard."""
    nearest = np.searchsorted(sound_times, times - HOP_S / 2).clip(max=len(sound_times) - 1)
    return sound[nearest] * (np.abs(sound_times[nearest] - times) <= HOP_S)[..., None]


def correlations(lips: Array, heard: Array, weights: Array) -> Array:
    """For each lag, from lips (samples, components) and sound (lags, samples, components)."""
    weights = weights * heard.any(axis=-1)
    products = [(weights * (a * b).sum(axis=-1)).sum(axis=-1) for a, b in ((lips, heard), (lips, lips), (heard, heard))]
    return products[0] / np.sqrt(products[1] * products[2] + 1e-9)


def synchrony(lips: Array, heard: Array, weights: Array) -> float:
    """The log likelihood ratio of lips in step at some lag against unrelated ones. `weights` count samples."""
    evidence = weights.sum() * _IN_STEP * (correlations(lips, heard, weights) - _IN_STEP / 2)
    return float(np.log(np.average(np.exp(evidence), weights=_LAG_PRIOR)))
