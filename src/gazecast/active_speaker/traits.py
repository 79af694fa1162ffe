"""What tells the people of one clip apart: the colours of face, hair and clothes, and the pitch of the voice.

These are plain statistics, which stay in memory and change with every outfit and lamp.
"""

from collections import defaultdict
from math import sqrt

import cv2
import numpy as np

from gazecast.geometry import Array, Image, Surface, grid
from gazecast.perception.faces import Face
from gazecast.perception.spectra import BIN_HZ, Spectra

TRAITS = ("colours", "hair", "clothes", "features", "pitch")

# A bust is sampled on this grid, in face sides from the face's centre.
_BUST = (grid((48, 32)) * [1.6, 2.4] - 0.8).astype(np.float32)
_ACROSS, _DOWN = np.abs(_BUST[..., 0]), _BUST[..., 1]
_SKIN = (_ACROSS < 0.2) & (np.abs(_DOWN) < 0.2)
_CHIN = (_ACROSS < 0.25) & (_DOWN > 0.3) & (_DOWN < 0.55)
_HAIR = (_ACROSS < 0.45) & (_DOWN < -0.45) & (_DOWN > -0.7)
_CLOTHES = (_ACROSS < 0.7) & (_DOWN > 0.8)
_FACE, _HEAD = np.s_[4:28, 8:24], np.s_[2:34, 4:28]
_LAB_WEIGHTS = np.array([0.35, 1, 1], np.float32)  # cameras disagree more on brightness than on hue
_LEAST_SHOWN = 0.12  # of a region

_PITCHES_HZ = np.geomspace(75, 330, 40)
_HARMONIC_BINS = np.arange(3, 40)
_COMBS = np.cos(2 * np.pi * np.outer(_HARMONIC_BINS * BIN_HZ, 1 / _PITCHES_HZ)) / np.sqrt(_HARMONIC_BINS)[:, None]
_LOUD_SHARE = 0.1  # of the loudest window nearby; below it lie pauses and the room
_HALF_SURE_WINDOWS = 40  # of a voice, about 0.6 s


class Traits:
    """The mean of what has been seen and heard of one track."""

    def __init__(self) -> None:
        self._sums: dict[str, Array] = {}
        self._counts: dict[str, int] = defaultdict(int)

    def see(self, canvas_image: Image, face: Face, surface: Surface) -> None:
        """Add the face's looks in a picture as the appearance network had it."""
        bust, shown = _bust(canvas_image, face, surface)
        for name, region in (("hair", _HAIR), ("clothes", _CLOTHES)):
            if len(pixels := bust[region & shown]) >= _LEAST_SHOWN * region.sum():
                self._add(name, _quartiles(pixels))
        # Mirrored halves are averaged, since a cut often shows the other side of a head.
        face_pattern = cv2.resize(bust[_FACE][..., 0], (8, 12), interpolation=cv2.INTER_AREA)
        face_pattern = face_pattern[:, :4] + face_pattern[:, :3:-1]
        self._add("features", ((face_pattern - face_pattern.mean()) / (face_pattern.std() + 2)).ravel())
        head = cv2.resize(bust[_HEAD], (4, 4), interpolation=cv2.INTER_AREA)
        head = (head[:, :2] + head[:, :1:-1]) / 2
        self._add("colours", np.concatenate([_quartiles(bust[_SKIN]), _quartiles(bust[_CHIN]), head.ravel()]))

    def hear(self, spectra: list[Spectra]) -> None:
        """Add a short stretch in which this face alone talks."""
        power = np.abs(np.concatenate([part.values[0] for part in spectra])) ** 2
        energy = power[:, _HARMONIC_BINS].sum(axis=1)
        power = power[energy > _LOUD_SHARE * energy.max()]
        if not len(power):
            return
        power /= power.mean(axis=1, keepdims=True)
        ripple = np.log(power[:, _HARMONIC_BINS] + 1e-2)
        salience = (ripple - cv2.blur(ripple, (9, 1))) @ _COMBS
        votes = np.bincount(salience.argmax(axis=1), salience.max(axis=1).clip(0) ** 2, len(_PITCHES_HZ))
        self._add("pitch", votes, len(power))

    def mean(self, name: str) -> Array | None:
        """That trait as a vector; None if it has not been measured."""
        if name not in self._sums:
            return None
        if name == "pitch":  # the distance between cumulative shares grows with the interval between the voices
            return self._sums[name].cumsum() / (self._sums[name].sum() + 1e-9)
        return self._sums[name] / self._counts[name]

    def reliability(self, name: str) -> float:
        """From 0, not measured, to 1."""
        count = self._counts[name]
        return count / (count + _HALF_SURE_WINDOWS) if name == "pitch" else float(count > 0)

    def _add(self, name: str, total: Array, count: int = 1) -> None:
        self._sums[name] = self._sums.get(name, 0) + total
        self._counts[name] += count


def _quartiles(pixels: Array) -> Array:
    return np.sort(pixels, axis=0)[np.arange(1, 4) * len(pixels) // 4].ravel()


def _bust(canvas_image: Image, face: Face, surface: Surface) -> tuple[Array, Array]:
    """Head and shoulders in weighted Lab, and which of its pixels lie within the picture."""
    canvas = surface.canvas
    side = sqrt(face.size[0] * face.size[1] / surface.aspect)
    points = face.centre + _BUST * [side, side * surface.aspect]
    inside = (points >= 0) & (points <= 1)
    picture = canvas_image[:, canvas.margin : canvas_image.shape[1] - canvas.margin]
    colours = surface.lookup(picture, canvas.from_picture(points))
    return cv2.cvtColor(colours, cv2.COLOR_RGB2Lab) * _LAB_WEIGHTS, inside[..., 1] & (inside[..., 0] | surface.wraps)
