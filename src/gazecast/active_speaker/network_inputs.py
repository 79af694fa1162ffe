"""What the lip-sync networks are given. Training and prediction share it."""

from math import exp

import numpy as np

from gazecast.geometry import Array
from gazecast.perception.spectra import Spectra

FRAME_RATE_HZ = 25  # mouths and sound are resampled to this, whatever the video's own rate
DELAY_FRAMES = 4  # an output describes the frame this long before the latest one that went in
CROP_SIDE = 32
CROP_EXTENT = 0.85  # of the face's side: from the eyes to below the chin
SOUND_CONTEXT_FRAMES = 20  # what the sound's network hears before its first output
LEVEL_MEMORY_FRAMES = 35  # levels are relative to the mean over this long
SILENT = 1e-10  # a band's energy, near that of 16-bit rounding noise
# Single bins up to 1.3 kHz, where a voice's harmonics can be told apart, and ever wider bands above.
BAND_EDGES = np.r_[3:43, np.round(np.geomspace(43, 250, 25)).astype(int)]
_FOLLOW_S = 0.12


def followed(position: Array, target: Array, elapsed_s: float) -> Array:
    """One step of a crop's window towards the tracked mouth. It glides, since a jump would look like speech."""
    return target + exp(-elapsed_s / _FOLLOW_S) * (position - target)


def band_energies(spectra: Spectra) -> Array:
    """(windows, bands) of the first channel."""
    values = spectra.values[0, :, : BAND_EDGES[-1]]
    return np.add.reduceat(values.real**2 + values.imag**2, BAND_EDGES[:-1], axis=1).astype(np.float32)


def half_frame_times(first_frame: int, count: int) -> Array:
    """The two times in each of `count` frames at which the sound is sampled."""
    return (first_frame - 0.25 + np.arange(2 * count) / 2) / FRAME_RATE_HZ


def resampled(values: Array, times: Array, at: Array) -> Array:
    """Rows that were measured at `times`, interpolated at other times. Past either end, the end's row holds."""
    places = np.interp(at, times, np.arange(len(times)))
    before = places.astype(int)
    after = np.minimum(before + 1, len(times) - 1)
    shares = (places - before).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1))
    return values[before] * (1 - shares) + values[after] * shares


def relative_levels(energies: Array) -> Array:
    """Log energies (half frames, bands) against their recent mean, so that the volume does not matter."""
    span = 2 * LEVEL_MEMORY_FRAMES
    recent = np.convolve(energies.mean(axis=1), np.ones(span, np.float32))[: len(energies)]
    recent /= np.minimum(np.arange(1, len(energies) + 1), span)
    return np.log(energies / (recent[:, None] + SILENT) + np.float32(1e-4)) / 4 + 1
