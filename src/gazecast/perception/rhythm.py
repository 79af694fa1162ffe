"""Things whose movement keeps time with the sound: a drumstick, a bouncing ball, a barking dog.

A thing is a connected region that has moved in the last seconds. It keeps time if it starts, stops or turns as
sounds begin, or moves while they last (after Barzelay and Schechner's onset coincidence, 2007).
"""

from collections import deque
from math import sqrt

import cv2
import numpy as np

from gazecast.geometry import Array, Image, Map, Surface, grid
from gazecast.media import Ticker
from gazecast.perception.spectra import Spectra

_THUMBNAIL, _CELLS = (128, 72), (32, 18)  # width and height
_POSITIONS = np.dstack([np.ones(_CELLS[::-1]), grid(_CELLS[::-1])]).reshape(-1, 3).astype(np.float32)  # 1, x, y
_NOISE = 6  # grey levels that change between frames of a still scene
_BANDS = np.array([2, 8, 16, 32, 64, 128])  # the first bin of each octave
_SILENCE = 1e-8
_HISTORY_S = 4.0
_RATE_HZ = 3  # of the comparison
_FEWEST_SAMPLES = 12
_ONSET = 0.35  # a mean rise in log energy, about 1.5 dB, that steady sound does not reach
_FEWEST_ONSETS = 2
_STIRRING, _STIRRING_SHARE = 0.3, 0.08  # a cell moves above this mean change, and this share of the largest
_MOST_THINGS = 8
_LARGEST_SHARE = 0.5  # of the picture; anything larger is the camera
# A correlation times the root of its sample count: from what the best of our tries reaches by chance, to sure.
_SIGNIFICANT = (3.2, 4.2)


class RhythmDetector:
    """Compares the last seconds of movement with those of the sound."""

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._ticker = Ticker(_RATE_HZ)
        self._thumbnail: Image | None = None
        self._samples: deque[tuple[float, Array, Array]] = deque()  # time, each cell's change, each band's energy
        self._map: Map | None = None

    def watch(self, time: float, grey: Image, spectra: Spectra | None, *, cut: bool) -> None:
        """Take a picture, with the windows since the one before."""
        if cut:
            self._samples.clear()
            self._thumbnail = self._map = None
        while self._samples and self._samples[0][0] < time - _HISTORY_S:
            self._samples.popleft()
        if spectra is None:
            self._thumbnail = None
            return
        sparse = grey[:: max(1, len(grey) // _THUMBNAIL[1]), :: max(1, grey.shape[1] // _THUMBNAIL[0])]
        before, self._thumbnail = self._thumbnail, cv2.resize(sparse, _THUMBNAIL, interpolation=cv2.INTER_NEAREST)
        if before is not None:
            change = cv2.threshold(cv2.absdiff(before, self._thumbnail), _NOISE, 0, cv2.THRESH_TOZERO)[1]
            cells = cv2.resize(change.astype(np.float32), _CELLS, interpolation=cv2.INTER_AREA)
            energies = np.add.reduceat((np.abs(spectra.values[0]) ** 2).mean(axis=0), _BANDS)
            self._samples.append((time, cells.ravel(), energies))

    def measure(self, time: float) -> Map | None:
        """From 0 to 1 over each thing, by how surely it keeps time. None if nothing does."""
        if self._ticker.due(time):
            self._map = self._compare() if len(self._samples) >= _FEWEST_SAMPLES else None
        return self._map

    def _compare(self) -> Map | None:
        _, changes, energies = (np.array(column) for column in zip(*self._samples, strict=True))
        # Levels far below the usual one do not count.
        levels = np.log(energies + 0.1 * energies.mean(axis=0) + 0.01 * energies.mean() + _SILENCE)
        onsets = _rise(levels).mean(axis=1)
        if (onsets > _ONSET).sum() < _FEWEST_ONSETS or not len(things := _things(changes.mean(axis=0))):
            return None
        amount, turns = _movement(changes, things)
        starts, stops = _rise(amount), _rise(-amount)
        agreement = np.maximum(
            _best_correlation(np.hstack([starts, stops, turns]), onsets).reshape(-1, len(things)).max(axis=0),
            _best_correlation(amount, levels.mean(axis=1)),
        )
        sureness = np.interp(agreement * sqrt(len(onsets)), _SIGNIFICANT, (0, 1))
        if not sureness.any():
            return None
        cells = cv2.dilate((sureness @ things).astype(np.float32).reshape(_CELLS[::-1]), np.ones((3, 3), np.uint8))
        return self._surface.resize(cv2.blur(cells, (3, 3)), self._surface.map_shape)


def _rise(values: Array) -> Array:
    return np.diff(values, axis=0, prepend=values[:1]).clip(min=0)


def _things(mean_change: Array) -> Array:
    """Masks (things, cells) of the regions that move the most."""
    moves = mean_change > max(_STIRRING, _STIRRING_SHARE * mean_change.max())
    count, labels = cv2.connectedComponents(moves.reshape(_CELLS[::-1]).astype(np.uint8))
    masks = (labels.ravel() == np.arange(1, count)[:, None]).astype(np.float32)
    masks = masks[masks.mean(axis=1) <= _LARGEST_SHARE]
    return masks[np.argsort(-masks @ mean_change)[:_MOST_THINGS]]


def _movement(changes: Array, things: Array) -> tuple[Array, Array]:
    """How much each thing moves, as (samples, things), and how sharply it turns, as (samples, ways × things)."""
    # Not a matrix product, whose threads would spin on the cores that the decoder needs.
    moments = np.einsum("sc,tpc->stp", changes, np.ascontiguousarray(things[:, None] * _POSITIONS.T))
    amount, usual = moments[..., :1], moments.mean(axis=0)
    # A thing that hardly moves has no centre of movement, and is taken to be where it usually is.
    centres = (moments[..., 1:] + 0.1 * usual[:, 1:]) / (amount + 0.1 * usual[:, :1])
    across, down = np.diff(centres, 2, axis=0, prepend=centres[:1], append=centres[-1:]).transpose(2, 0, 1)
    # A downward turn is left out: that is only the top of a flight.
    return np.sqrt(amount[..., 0]), np.hstack([-down, across, -across, np.abs(across)]).clip(min=0)


def _best_correlation(movements: Array, sound: Array) -> Array:
    """For each column, with the sound on time or a sample late. Neighbours are blended, as events fall between them."""

    def standardised(values: Array) -> Array:
        blended = values[1:] + values[:-1]
        centred = blended - blended.mean(axis=0)
        return centred / (np.linalg.norm(centred, axis=0) + 1e-9)

    seen = standardised(movements[:-1])
    return np.maximum(standardised(sound[:-1]) @ seen, standardised(sound[1:]) @ seen)
