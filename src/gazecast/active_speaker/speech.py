"""Listening: whether the sound is speech, whether voices overlap, and what lips would make it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazecast.active_speaker.network_inputs import (
    BAND_EDGES,
    LEVEL_MEMORY_FRAMES,
    SILENT,
    SOUND_CONTEXT_FRAMES,
    band_energies,
    half_frame_times,
    relative_levels,
    resampled,
)
from gazecast.geometry import Array
from gazecast.perception.runtime import session
from gazecast.perception.spectra import Spectra

NETWORK = "speech.onnx"
EMBEDDING = 32
_BANDS = len(BAND_EDGES) - 1
_CONTEXT = 2 * (SOUND_CONTEXT_FRAMES + LEVEL_MEMORY_FRAMES)  # in half frames
_GAP_S = 0.1  # with no window this near, there is no sound


class Heard(NamedTuple):
    """For each of some frames, describing the one DELAY_FRAMES before it."""

    embeddings: Array  # (frames, EMBEDDING)
    speech: Array  # the probability that anyone talks; NaN where no sound arrived
    overlap: Array  # the probability that several do


class SpeechDetector:
    """Gathers spectra, and runs the sound's network on a stretch of frames at a time."""

    def __init__(self, weights: Path) -> None:
        self._has_heard_anything = False
        self._network = weights / NETWORK
        self._times = [np.zeros(0)]
        self._energies = [np.zeros((0, _BANDS), np.float32)]
        self._context = np.zeros((_CONTEXT, _BANDS), np.float32)

    def hear(self, spectra: Spectra) -> None:
        """Take the next windows."""
        self._times.append(spectra.times)
        self._energies.append(band_energies(spectra))

    def listen(self, first_frame: int, end_frame: int) -> Heard:
        """Call with stretches that follow each other."""
        count = end_frame - first_frame
        energies, arrived = self._take(half_frame_times(first_frame, count))
        if not self._has_heard_anything:  # digital silence before the first sound says no more than a missing track
            arrived = arrived & np.logical_or.accumulate(energies.reshape(count, -1).max(axis=1) > SILENT)
            self._has_heard_anything = bool(arrived.any())
        energies = np.concatenate([self._context, energies])
        self._context = energies[-_CONTEXT:]
        if not arrived.any():
            return Heard(np.zeros((count, EMBEDDING), np.float32), np.full(count, np.nan), np.zeros(count))
        levels = relative_levels(energies)[2 * LEVEL_MEMORY_FRAMES :]
        embeddings, odds = session(self._network).run(None, {"levels": levels[np.newaxis]})
        speech, overlap = (1 + np.tanh(odds[0].T / 2)) / 2
        return Heard(embeddings[0] * arrived[:, None], np.where(arrived, speech, np.nan), overlap)

    def _take(self, wanted: Array) -> tuple[Array, Array]:
        """The energies at those half frames, and for each frame whether there was sound."""
        times, energies = np.concatenate(self._times), np.concatenate(self._energies)
        kept = times > wanted[-1] - _GAP_S
        self._times, self._energies = [times[kept]], [energies[kept]]
        arrived = np.searchsorted(times, wanted + _GAP_S) > np.searchsorted(times, wanted - _GAP_S)
        if not arrived.any():
            return np.zeros((len(wanted), _BANDS), np.float32), arrived[::2]
        return resampled(energies, times, wanted) * arrived[:, None], arrived[::2]
