"""Where sound comes from, by the intensity vector of first-order ambisonics (after Pulkki's DirAC, 2007)."""

from math import exp

import cv2
import numpy as np

from gazecast.geometry import Array, Map, Sphere
from gazecast.perception.spectra import BIN_HZ, HOP_S, Spectra

_BINS = slice(round(90 / BIN_HZ), round(7000 / BIN_HZ))
# Each auditory band counts alike (Glasberg and Moore 1990). Most bins are treble, where real microphones err the most.
_BIN_WEIGHTS = 1 / (1 + 0.00437 * BIN_HZ * np.arange(_BINS.start, _BINS.stop))
_CELL = (3, 5)  # bins and windows over which one direction is judged
# The mean intensity over the mean energy is 1 for a plane wave. Diffuse noise rarely reaches the lower bound.
_DIRECTIONAL = (0.5, 0.95)
_HISTORY, _RISE = 8, 2.0  # an onset has this many times the energy of each of this many windows before it
_STEADY = 0.003  # how much a bin without an onset counts
_LOUDNESS = 0.25  # loudness grows with about this power of energy
_MEMORY_S = 0.25
_SILENCE = 1e-12  # a bin's energy, near that of 16-bit rounding noise
_SPREAD = 10 / 360  # about the error of a first-order microphone, and the size of a seated person at 2 m
_CHANCE = 0.01  # the strength that diffuse sound reaches by chance
_GRID = (48, 96)


class SoundDirection:
    def __init__(self) -> None:
        self._sphere = Sphere()
        self._votes = np.zeros(_GRID)
        self._heard = 0.0  # what the votes would sum to if every bin were directional
        self._time: float | None = None
        self._recent = np.zeros((_HISTORY, _BINS.stop - _BINS.start, 4), np.float32)

    def hear(self, time: float, spectra: Spectra | None) -> None:
        """Move on to `time`, with the AmbiX windows since the last call."""
        fade = 1.0 if self._time is None else exp((self._time - time) / _MEMORY_S)
        self._votes, self._heard, self._time = self._votes * fade, self._heard * fade, time
        if spectra is None or len(spectra.values) < 4:
            return
        w, y, z, x = spectra.values[:4, :, _BINS]
        intensity = [(w.conj() * axis).real for axis in (x, y, z)]
        energy = np.square(np.abs(spectra.values[:4, :, _BINS])).sum(axis=0) / 2
        field = np.concatenate([self._recent, np.stack([*intensity, energy], axis=-1)])
        self._recent, lead = field[-len(self._recent) :], len(self._recent)
        cell = cv2.blur(field, _CELL, anchor=(1, _CELL[1] - 1))[lead:]
        directional = np.linalg.norm(cell[..., :3], axis=-1) / np.maximum(cell[..., 3], 1e-20)
        # At an onset the direct sound is heard before the room's echoes of it, so onsets count the most.
        now = cv2.blur(field, (_CELL[0], 1))
        before = cv2.dilate(now[..., 3], np.ones((lead, 3), np.uint8), anchor=(1, lead - 1))[lead - 1 : -1]
        now = now[lead:]
        onset = np.clip(1 - _RISE * before / np.maximum(now[..., 3], 1e-20), 0, 1) ** 2
        fading = np.exp((spectra.times - time) / _MEMORY_S)[:, None] * HOP_S
        prominence = now[..., 3] ** _LOUDNESS * (onset + _STEADY) * fading * _BIN_WEIGHTS
        weights = prominence * np.interp(directional, _DIRECTIONAL, (0, 1))
        self._votes += self._sphere.count(Sphere.points(now[..., :3]), _GRID, weights.ravel())
        self._heard += float(prominence.sum())

    def map(self) -> Map:
        """From 0 to 1 on the sphere: 1 at a lone clear source, and 0 everywhere for diffuse sound and silence."""
        floor = _SILENCE**_LOUDNESS * _STEADY * _BIN_WEIGHTS.sum() * _MEMORY_S
        shares: Array = self._votes / (self._heard + floor) / self._sphere.weights(_GRID)
        lone_peak = 2 / (2 * np.pi * _SPREAD) ** 2  # of a unit mass, once blurred
        strength = self._sphere.blur(shares, _SPREAD) / np.float32(lone_peak)
        return self._sphere.resize(np.maximum(strength - _CHANCE, 0), self._sphere.map_shape)
