"""The paper's speaker localisation (after Monaci 2011): whose mouth has its peaks of motion when the sound has."""

from collections import deque

import cv2
import numpy as np

from gazecast.geometry import Array, Image, Surface
from gazecast.perception.faces import Face
from gazecast.perception.spectra import Spectrometer

RATE_HZ = 25
_BLOCK, _BLOCKS, _SEARCH = 8, (4, 8), 3  # every face's lower half is brought to one size, or large faces would win
_WINDOW = 2 * RATE_HZ
_LOUD = 0.5  # of the mean energy, below which a peak of sound does not count
_MOVE_COST, _LENGTH_COST = 0.5, 1e-3  # in grey levels: for moving at all, and for each pixel, which settles ties
_TIED = 0.9  # a face with this share of the best score talks too
_SHIFTS = np.hypot(*np.mgrid[-_SEARCH : _SEARCH + 1, -_SEARCH : _SEARCH + 1]).ravel()


class PeakMatcher:
    def __init__(self, surface: Surface) -> None:
        self.spectrometer = Spectrometer()
        self._surface = surface
        self._energies: deque[float] = deque(maxlen=_WINDOW)
        self._motions: dict[int, deque[Array]] = {}
        self._last: Image | None = None

    def push(self, time: float, grey: Image, faces: dict[int, Face]) -> None:
        """Take the next frame, with the faces by track."""
        spectra = self.spectrometer.take(time)
        energy = np.square(np.abs(spectra.values[0])).sum(axis=1).mean() if spectra else 0.0
        self._energies.append(float(energy))
        self._motions = {track: self._motions.get(track, deque(maxlen=_WINDOW)) for track in faces}
        before, self._last = self._last, grey
        if before is None:
            return
        for track, face in faces.items():
            self._motions[track].append(block_motion(self._lower_half(before, face), self._lower_half(grey, face)))

    def talking(self) -> set[int]:
        """The tracks with the highest score; none if no peaks meet."""
        energies = np.array(self._energies)
        sound_peaks = _peaks(energies) & (energies > _LOUD * energies.mean())
        near_sound_peak = np.convolve(sound_peaks, np.ones(3))[1:-1] > 0  # within a frame
        scores = {}
        for track, motions in self._motions.items():
            if motions:
                peaking_blocks = _peaks(np.array(motions)).sum(axis=1)
                scores[track] = near_sound_peak[-len(motions) :] @ peaking_blocks
        best = max(scores.values(), default=0)
        return {track for track, score in scores.items() if score > 0 and score >= _TIED * best}

    def _lower_half(self, image: Image, face: Face) -> Image:
        inner = _BLOCK * np.array(_BLOCKS)
        size = face.size * [1, 0.5] * (1 + 2 * _SEARCH / inner[::-1])
        return self._surface.crop(image, face.centre + face.size * [0, 0.25], size, tuple(inner + 2 * _SEARCH))


def block_motion(before: Image, after: Image) -> Array:
    """The length of the step that matches each block best. Both images have a margin of the search's reach."""
    inner = after[_SEARCH:-_SEARCH, _SEARCH:-_SEARCH]
    shifted = np.lib.stride_tricks.sliding_window_view(before, inner.shape).reshape(-1, inner.shape[1])
    differences = cv2.absdiff(shifted, cv2.repeat(inner, len(_SHIFTS), 1)).astype(np.float32)
    costs = cv2.resize(differences, None, fx=1 / _BLOCK, fy=1 / _BLOCK, interpolation=cv2.INTER_AREA)
    # A block stays put unless moving matches clearly better, or noise would wander on bare skin.
    penalties = _MOVE_COST * (_SHIFTS > 0) + _LENGTH_COST * _SHIFTS
    return _SHIFTS[(costs.reshape(len(_SHIFTS), -1) + penalties[:, None]).argmin(axis=0)]


def _peaks(signals: Array) -> Array:
    """Where a signal, along the first axis, stops rising."""
    rising = np.diff(signals, axis=0) > 0
    peaks = np.zeros(signals.shape, bool)
    peaks[1:-1] = rising[:-1] & ~rising[1:]
    return peaks
