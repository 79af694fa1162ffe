"""Short-time spectra of sound that arrives in blocks of any length."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gazecast.geometry import Array
from gazecast.media import RATE_HZ, Sound

WINDOW, HOP = 512, 256
BIN_HZ, HOP_S = RATE_HZ / WINDOW, HOP / RATE_HZ
_TAPER = (np.hanning(WINDOW + 1)[:-1] * 4 / WINDOW).astype(np.float32)  # a full-scale sine gives a magnitude of 1
_GAP_S = 0.05


class Spectra(NamedTuple):
    times: Array  # of the windows' centres
    values: Array  # (channels, windows, bins), complex


class Spectrometer:
    def __init__(self) -> None:
        self._runs: deque[Sound] = deque()  # stretches without a gap, each from its next window on

    def push(self, sound: Sound) -> None:
        if self._runs:
            start, samples = self._runs[-1]
            if abs(start + samples.shape[1] / RATE_HZ - sound.time) < _GAP_S and len(samples) == len(sound.samples):
                self._runs[-1] = Sound(start, np.concatenate([samples, sound.samples], axis=1))
                return
        self._runs.append(sound)

    def take(self, until: float) -> Spectra | None:
        """The windows that end by then and were not taken before, from the latest stretch that has any."""
        spectra = None
        while self._runs:
            start, samples = self._runs[0]
            count = (min(samples.shape[1], round((until - start) * RATE_HZ)) - WINDOW) // HOP + 1
            if count > 0:
                windows = np.lib.stride_tricks.sliding_window_view(samples, WINDOW, axis=1)[:, : count * HOP : HOP]
                spectra = Spectra(start + (np.arange(count) + 1) * HOP_S, np.fft.rfft(windows * _TAPER))
                self._runs[0] = Sound(start + count * HOP_S, samples[:, count * HOP :])
            if len(self._runs) == 1 or self._runs[0].samples.shape[1] >= WINDOW:
                break
            self._runs.popleft()
        return spectra


def spectra_of(blocks: Iterable[Sound]) -> Spectra:
    """All the windows of a short recording without gaps."""
    spectrometer = Spectrometer()
    for block in blocks:
        spectrometer.push(block)
    spectra = spectrometer.take(block.time + block.samples.shape[1] / RATE_HZ)
    assert spectra is not None
    return spectra
