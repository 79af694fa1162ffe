"""The full sphere, stored as an equirectangular picture.

Axes are those of ambisonics: x forward, y left, z up. The picture's centre is forward, so azimuth runs against x.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gazecast.geometry.canvas import Canvas
from gazecast.geometry.surface import Array, Image, Map, Points, Shape, Surface, grid


class Direction(NamedTuple):
    azimuth_deg: float  # 0 ahead, growing to the left
    elevation_deg: float  # growing upwards

    @classmethod
    def of(cls, point: ArrayLike) -> "Direction":
        x, y = np.asarray(point)
        return cls(float(180 - 360 * x), float(90 - 180 * y))

    @property
    def point(self) -> Points:
        return np.array([(0.5 - self.azimuth_deg / 360) % 1, 0.5 - self.elevation_deg / 180])

    @property
    def vector(self) -> Array:
        return Sphere.vectors(self.point)


@dataclass(frozen=True)
class Sphere(Surface):
    aspect = 2.0
    name = "sphere"
    wraps = True

    @staticmethod
    def vectors(points: ArrayLike) -> Array:
        """Unit vectors (..., 3) towards points."""
        shares = np.asarray(points, np.float64)
        azimuth, elevation = np.pi - 2 * np.pi * shares[..., 0], np.pi / 2 - np.pi * shares[..., 1]
        level = np.cos(elevation)
        return np.stack([np.cos(azimuth) * level, np.sin(azimuth) * level, np.sin(elevation)], axis=-1)

    @staticmethod
    def points(vectors: Array) -> Points:
        """The points that vectors (..., 3) of any length aim at."""
        x, y, z = vectors[..., 0], vectors[..., 1], vectors[..., 2]
        return np.stack([(0.5 - np.arctan2(y, x) / (2 * np.pi)) % 1, np.arctan2(np.hypot(x, y), z) / np.pi], axis=-1)

    @property
    def map_shape(self) -> Shape:
        return 96, 192

    @property
    def canvas(self) -> Canvas:
        # 2.5 pixels a degree show a face at 3 m well enough. Beyond 45 degrees of latitude the picture is
        # oversampled and seldom looked at, so those rows are squeezed.
        return Canvas(self, picture_shape=(448, 896), height=320, margin=64, true_share=0.5)

    def row_weights(self, height: int) -> Array:
        return _row_weights(height)

    def blur(self, values: Map, sigma: float) -> Map:
        if sigma <= 0:
            return values
        kernel = _blur_kernel(*values.shape, sigma)
        spectrum = np.fft.rfft(values.astype(np.float32), axis=1)[:, : len(kernel)]
        parts = np.ascontiguousarray(spectrum.T).view(np.float32).reshape(len(kernel), -1, 2)
        blurred = np.fft.irfft((kernel @ parts).view(np.complex64)[..., 0].T, values.shape[1], axis=1)
        return np.ascontiguousarray(blurred.clip(values.min(), values.max()), np.float32)

    def _blurred_pixels(self, rows: Array, columns: Array, shape: Shape, sigma: float) -> Map:
        kernel = _blur_kernel(*shape, sigma)
        waves = (
            np.exp(-2j * np.pi * np.outer(np.arange(len(kernel)), columns) / shape[1]) / _row_weights(shape[0])[rows]
        )
        parts = kernel[:, :, rows] @ np.stack([waves.real, waves.imag], axis=-1).astype(np.float32)
        return np.ascontiguousarray(np.fft.irfft(parts.view(np.complex64)[..., 0].T, shape[1], axis=1).clip(0))

    def distance(self, a: ArrayLike, b: ArrayLike) -> Array:
        u, v = self.vectors(a), self.vectors(b)
        return np.arctan2(np.linalg.norm(u - v, axis=-1), np.linalg.norm(u + v, axis=-1)) / np.pi

    def offset(self, start: ArrayLike, end: ArrayLike) -> Points:
        step = np.subtract(end, start, dtype=np.float64)
        step[..., 0] = (step[..., 0] + 0.5) % 1 - 0.5
        return step

    def contain(self, points: ArrayLike) -> Points:
        shares = np.asarray(points, np.float64)
        return np.stack([shares[..., 0] % 1, shares[..., 1].clip(0, 1)], axis=-1)

    def eccentricity(self, points: Points) -> Array:
        return np.abs(2 * points[..., 1] - 1)

    def smooth_basis(self, points: Points) -> Array:
        turn, y = 2 * np.pi * points[..., 0], points[..., 1] - 0.5
        around = np.ones_like(y), np.cos(turn), np.sin(turn)
        return np.stack([wave * y**power for wave in around for power in range(3)], axis=-1)

    @staticmethod
    def axes(direction: Direction) -> Array:
        """The forward, right and down unit vectors of a level camera that looks that way."""
        forward, right = direction.vector, Direction(direction.azimuth_deg - 90, 0).vector
        return np.stack([forward, right, np.cross(forward, right)])

    def view(self, image: Image, direction: Direction, *, width_deg: float, shape: Shape) -> Image:
        """What a level pinhole camera at the centre sees."""
        forward, right, down = self.axes(direction)
        film = (2 * grid(shape) - 1) * np.tan(np.radians(width_deg / 2)) * [1, shape[0] / shape[1]]
        return self.lookup(image, self.points(forward + film @ np.stack([right, down])))


@lru_cache(maxsize=16)
def _row_weights(height: int) -> Array:
    weights = np.sin(np.pi * (np.arange(height) + 0.5) / height)
    weights /= weights.sum()
    weights.flags.writeable = False
    return weights


@lru_cache(maxsize=8)
def _blur_kernel(height: int, width: int, sigma: float) -> Array:
    """A Gaussian of great-circle distance as (longitude frequency, output row, input row).

    Turning about the poles leaves the blur unchanged, so each frequency along a row mixes only with itself.
    """
    sigma_rad = 2 * np.pi * sigma
    frequencies = min(width // 2 + 1, int(5 / sigma_rad) + 3)  # the rest are damped by more than 1e5
    polar, turn = np.pi * (np.arange(height) + 0.5) / height, np.cos(2 * np.pi * np.arange(width) / width)
    kernel = np.zeros((frequencies, height, height), np.float32)
    for row in range((height + 1) // 2):
        near = np.flatnonzero(np.abs(polar - polar[row]) <= 5 * sigma_rad)
        others = polar[near, None]
        cosine = np.cos(polar[row]) * np.cos(others) + np.sin(polar[row]) * np.sin(others) * turn
        taps = np.exp(-0.5 * (np.arccos(cosine.clip(-1, 1)) / sigma_rad) ** 2) * np.sin(others)
        kernel[:, row, near] = np.fft.rfft(taps / taps.sum()).real[:, :frequencies].T
        kernel[:, height - 1 - row] = kernel[:, row, ::-1]
    return kernel
