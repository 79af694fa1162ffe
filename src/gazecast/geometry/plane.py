"""An ordinary picture."""

from dataclasses import dataclass
from functools import lru_cache
from math import sqrt

import cv2
import numpy as np
from numpy.typing import ArrayLike

from gazecast.geometry.canvas import STRIDE, Canvas
from gazecast.geometry.surface import Array, Map, Points, Shape, Surface

MAP_PIXELS = 128 * 72
CANVAS_PIXELS = 448 * 256


@dataclass(frozen=True)
class Plane(Surface):
    aspect: float = 16 / 9
    name = "plane"
    wraps = False

    @property
    def map_shape(self) -> Shape:
        return self.shape_of(MAP_PIXELS)

    @property
    def canvas(self) -> Canvas:
        shape = self.shape_of(CANVAS_PIXELS, STRIDE)
        return Canvas(self, picture_shape=shape, height=shape[0])

    def row_weights(self, height: int) -> Array:
        return np.full(height, 1 / height)

    def blur(self, values: Map, sigma: float) -> Map:
        if sigma <= 0:
            return values
        across, down = sigma * values.shape[1], sigma * self.aspect * values.shape[0]
        return cv2.GaussianBlur(values, (0, 0), sigmaX=across, sigmaY=down, borderType=cv2.BORDER_REFLECT)

    def _blurred_pixels(self, rows: Array, columns: Array, shape: Shape, sigma: float) -> Map:
        down, across = _blur_matrix(shape[0], sigma * self.aspect), _blur_matrix(shape[1], sigma)
        return down[rows].T @ across[columns]

    def distance(self, a: ArrayLike, b: ArrayLike) -> Array:
        step = self.offset(a, b)
        return np.hypot(step[..., 0], step[..., 1] / self.aspect)

    def offset(self, start: ArrayLike, end: ArrayLike) -> Points:
        return np.subtract(end, start)

    def contain(self, points: ArrayLike) -> Points:
        return np.clip(np.asarray(points, np.float64), 0, 1)

    def eccentricity(self, points: Points) -> Array:
        return np.linalg.norm(points - 0.5, axis=-1) * sqrt(2)

    def smooth_basis(self, points: Points) -> Array:
        x, y = points[..., 0] - 0.5, points[..., 1] - 0.5
        return np.stack([np.ones_like(x), x, y], axis=-1)


@lru_cache(maxsize=8)
def _blur_matrix(length: int, sigma: float) -> Array:
    """Each row is one pixel of a line, blurred."""
    taps = cv2.getGaussianKernel(round(8 * sigma * length + 1) | 1, sigma * length, cv2.CV_32F)
    return cv2.sepFilter2D(
        np.eye(length, dtype=np.float32), -1, taps, np.ones(1, np.float32), borderType=cv2.BORDER_REFLECT
    )
