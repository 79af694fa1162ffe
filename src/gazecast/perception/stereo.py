"""Left from right on flat video, by the level difference between the two sides of a stereo or surround mix."""

from collections import deque
from math import exp, sqrt
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.geometry import Array
from gazecast.perception.spectra import BIN_HZ, Spectra

_BAND_EDGES_HZ = (125, 375, 625, 875, 1125, 1500, 2000, 2600, 3400, 4400, 5600, 7000)
_BANDS = np.round(np.divide(_BAND_EDGES_HZ, BIN_HZ)).astype(int)
_SMOOTHED_WINDOWS = 3
_SILENCE = 1e-9  # a band's energy, a little above that of 16-bit rounding noise
_BACKGROUND_S = 6.0  # a band's background is its lowest energy over this long
_OVER_BACKGROUND = 4.0  # a cell with this many times that energy belongs to the foreground
_LOUDNESS = 0.3  # loudness grows with about this power of energy
_MEMORY_S = 0.6
_WIDEST_DB = 15.0  # a source that is panned farther counts as this far
# Each pair runs from "says nothing" to "counts in full".
_COHERENT = (0.85, 0.97)  # 1 for a single panned source; a wide bed and reverberation lie far below
_COHERENT_SHARE = (0.2, 0.5)  # of the foreground's loudness
_SCATTER_DB = (3.0, 6.0)  # the other way round: instruments that are spread across the stage point nowhere
_PLACED_DB = (2.0, 6.0)  # against a background that shows the recording's balance
_OUTRIGHT_DB = (6.5, 10.0)  # without one: more than a careless balance gives


class Pan(NamedTuple):
    """Where a single clear source lies, from -1 (left) to 1 (right). 0 for the centre, and for a wide or faint sound.

    Attributes
    ----------
    placed
        As far as the mix shows that it places its sources. An unbalanced recording gives 0.
    heard
        The same, or any strong difference between the sides, even one that the whole recording shares.
    """

    placed: float = 0.0
    heard: float = 0.0


class StereoPan:
    """Follows the pan of one track, whose channels are mid and side."""

    def __init__(self) -> None:
        self._arrived: list[Array] = []
        self._quietest: deque[tuple[float, Array]] = deque()  # by time: each side's lowest energy in each band
        self._sums = np.zeros(4)  # the foreground's loudness; the coherent part of it; and that times dB and dB²
        self._time: float | None = None

    def hear(self, spectra: Spectra | None) -> None:
        """Take the next windows. Any but two channels are ignored."""
        if spectra is not None and len(spectra.values) == 2:
            self._arrived.append(spectra.values[..., : _BANDS[-1]])

    def measure(self, time: float) -> Pan | None:
        """Move on to `time`. None until there has been stereo sound."""
        arrived, self._arrived = self._arrived, []
        if self._time is None and not arrived:
            return None
        self._sums *= exp(((time if self._time is None else self._time) - time) / _MEMORY_S)
        self._time = time
        if arrived:
            self._vote(time, *np.concatenate(arrived, axis=1))
        foreground, coherent, first_moment, second_moment = self._sums.tolist()
        if coherent < _SILENCE**_LOUDNESS:
            return Pan()
        difference_db = first_moment / coherent
        scatter_db = sqrt(max(0.0, second_moment / coherent - difference_db**2))
        clarity = _ramp(coherent / foreground, _COHERENT_SHARE) * (1 - _ramp(scatter_db, _SCATTER_DB))
        side, size_db = (1 if difference_db > 0 else -1), abs(difference_db)
        placed = outright = _ramp(size_db, _OUTRIGHT_DB)
        if (balance_db := self._balance_db()) is not None:
            placed = _ramp(size_db - max(0.0, side * balance_db), _PLACED_DB)
        return Pan(side * clarity * placed, side * clarity * max(placed, outright))

    def _vote(self, time: float, mid: Array, side: Array) -> None:
        left, right = mid + side, mid - side
        cross = left * right.conj()
        products = np.stack([np.abs(left) ** 2, np.abs(right) ** 2, cross.real, cross.imag], axis=-1)
        cells = cv2.blur(np.add.reduceat(products, _BANDS[:-1], axis=1), (1, _SMOOTHED_WINDOWS))
        self._quietest.append((time, cells[..., :2].min(axis=0)))
        while self._quietest[0][0] < time - _BACKGROUND_S:
            self._quietest.popleft()
        left_energy, right_energy, in_phase, out_of_phase = np.moveaxis(cells.astype(float), -1, 0)
        energy = left_energy + right_energy
        loudness = energy**_LOUDNESS * (energy > _OVER_BACKGROUND * self._background().sum(axis=1) + _SILENCE)
        coherence = np.hypot(right_energy - left_energy, 2 * np.hypot(in_phase, out_of_phase)) / (energy + _SILENCE)
        votes = loudness * np.interp(coherence, _COHERENT, (0, 1))
        decibels = _decibels(left_energy, right_energy).clip(-_WIDEST_DB, _WIDEST_DB)
        self._sums += loudness.sum(), votes.sum(), (votes * decibels).sum(), (votes * decibels**2).sum()

    def _background(self) -> Array:
        return np.min([energies for _, energies in self._quietest], axis=0)

    def _balance_db(self) -> float | None:
        """How much louder the background is on the right. None if it is digital silence."""
        background = self._background()
        audible = background[background.max(axis=1) > _SILENCE]
        return float(_decibels(*audible.T).mean()) if len(audible) else None


def _decibels(left: Array, right: Array) -> Array:
    return 10 * np.log10((right + 1e-20) / (left + 1e-20))


def _ramp(value: float, ends: tuple[float, float]) -> float:
    return min(1.0, max(0.0, (value - ends[0]) / (ends[1] - ends[0])))
