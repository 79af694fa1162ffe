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
_TIED = 0.9  # a face with this share of the best score talks too
_SHIFTS = np.hypot(*np.mgrid[-_SEARCH : _SEARCH + 1, -_SEARCH : _SEARCH + 1]).ravel()


class PeakMatcher:
    def __init__(self, surface: Surface) -> None:
        self.spectrometer = Spectrometer()
        self._surface = surface
        self._energies: deque[float] = deque(maxlen=_WINDOW)
        self._motions: dict[int, deque[Array]] = {}
        self._last: Image | None = None

    def watch(self, time: float, grey: Image, faces: dict[int, Face]) -> None:
        """Take the next frame, with the faces by track."""
        spectra = self.spectrometer.take(time)
        self._energies.append(float(np.square(np.abs(spectra.values[0])).sum(axis=1).mean()) if spectra else 0.0)
        self._motions = {track: self._motions.get(track, deque(maxlen=_WINDOW)) for track in faces}
        for track, face in faces.items() if self._last is not None else ():
            self._motions[track].append(block_motion(*(self._lower_half(image, face) for image in (self._last, grey))))
        self._last = grey

    def talking(self) -> set[int]:
        """The tracks with the highest score; none if no peaks meet."""
        energies = np.array(self._energies)
        heard = np.convolve(_peaks(energies) & (energies > 0.5 * energies.mean()), np.ones(3))[1:-1] > 0
        scores = {
            track: (heard[-len(rows) :] @ _peaks(np.array(rows)).sum(axis=1))
            for track, rows in self._motions.items()
            if rows
        }
        return {track for track, score in scores.items() if score > 0 and score >= _TIED * max(scores.values())}

    def _lower_half(self, image: Image | None, face: Face) -> Image:
        assert image is not None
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
    return _SHIFTS[
        (costs.reshape(len(_SHIFTS), -1) + 0.5 * (_SHIFTS > 0)[:, None] + 1e-3 * _SHIFTS[:, None]).argmin(axis=0)
    ]


def _peaks(signals: Array) -> Array:
    """Where a signal, along the first axis, stops rising."""
    rising = np.diff(signals, axis=0) > 0
    peaks = np.zeros(signals.shape, bool)
    peaks[1:-1] = rising[:-1] & ~rising[1:]
    return peaks
