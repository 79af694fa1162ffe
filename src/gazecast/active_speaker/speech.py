"""Whether the sound is speech, and how its bands rise and fall."""

from math import exp
from pathlib import Path

import cv2
import numpy as np

from gazecast.geometry import Array
from gazecast.perception.runtime import WEIGHTS, session
from gazecast.perception.spectra import BIN_HZ, HOP_S, Spectra

NETWORK = "speech.onnx"
CONTEXT = 48  # windows that the network hears at once
# Single bins up to 1.3 kHz, where a voice's harmonics can be told apart, and ever wider bands above.
FINE_EDGES = np.r_[3:43, np.round(np.geomspace(43, 250, 25)).astype(int)]
_BAND_EDGES_HZ = (100, 300, 500, 800, 1200, 1750, 2600, 4000, 6000)
_BANDS = np.searchsorted(FINE_EDGES, np.array(_BAND_EDGES_HZ) / BIN_HZ - 0.5)
_KEPT = round(7 / HOP_S)
_PAUSE_S = 0.5
_SILENT = 1e-10


class Speech:
    def __init__(self, weights: Path = WEIGHTS) -> None:
        self.times = np.zeros(0)  # of the last few seconds' windows
        self._energies = np.zeros((0, len(FINE_EDGES) - 1), np.float32)
        self._network = weights / NETWORK
        self._presence, self._time = 0.0, -np.inf
        self._audible = False

    def hear(self, spectra: Spectra) -> None:
        self.times = np.concatenate([self.times, spectra.times])[-_KEPT:]
        self._energies = np.concatenate([self._energies, fine_energies(spectra)])[-_KEPT:]
        self._audible = self._audible or bool(self._energies.max() > _SILENT)

    def presence(self, time: float) -> float | None:
        """The probability that someone is talking. It outlasts the pauses between words.

        None until anything has been heard: a track of digital silence says no more than a missing one.
        """
        if not self._audible:
            return None
        recent = self._energies[-CONTEXT:][self.times[-CONTEXT:] > time - 1.5 * CONTEXT * HOP_S]
        heard = 0.0
        if len(recent):
            levels = relative_levels(np.pad(recent, ((CONTEXT - len(recent), 0), (0, 0))))
            heard = 1 / (1 + exp(-session(self._network).run(None, {"levels": levels[np.newaxis]})[0].item()))
        self._presence = max(heard, self._presence * exp((self._time - time) / _PAUSE_S))
        self._time = time
        return self._presence

    def changes(self) -> Array:
        """`band_changes` at `times`."""
        return band_changes(self._energies)


def fine_energies(spectra: Spectra) -> Array:
    """(windows, bands) of the first channel."""
    return np.add.reduceat(np.square(np.abs(spectra.values[0, :, : FINE_EDGES[-1]])), FINE_EDGES[:-1], axis=1)


def relative_levels(energies: Array) -> Array:
    """The network's input: log energies that do not depend on the volume."""
    return (np.log(energies / (energies.mean() + _SILENT) + 1e-4) / 4 + 1).astype(np.float32)


def band_changes(energies: Array) -> Array:
    """How fast the level rises in nine broad bands. Levels far below a band's usual one do not count."""
    bands = np.add.reduceat(energies, _BANDS, axis=1)
    levels = np.log(bands + 0.05 * bands.mean(axis=0) + _SILENT).astype(np.float32)
    slope = np.arange(-4, 5) * np.exp(-0.5 * (np.arange(-4, 5) / 1.6) ** 2)
    return cv2.filter2D(levels, -1, (slope / np.abs(slope).sum())[:, None], borderType=cv2.BORDER_REPLICATE)
