"""A picture laid out for filters that know nothing of seams and poles, and their output brought back."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from gazecast.geometry.surface import Array, Image, Map, Points, Shape, Surface, grid

STRIDE = 32  # of the coarsest stage of the usual networks; the canvas's sides are multiples of it


@dataclass(frozen=True)
class Canvas:
    surface: Surface
    picture_shape: Shape  # the size at which to supply the picture
    height: int
    margin: int = 0  # columns repeated from the opposite side
    true_share: float = 1.0  # the middle share of the picture's rows, which keeps its scale

    @property
    def shape(self) -> Shape:
        return self.height, self.picture_shape[1] + 2 * self.margin

    def draw(self, picture: Image) -> Image:
        """The canvas for a picture of `picture_shape`."""
        if self.height != len(picture):
            cap = round(len(picture) * (1 - self.true_share) / 2)
            size = picture.shape[1], cap - (len(picture) - self.height) // 2
            top, bottom = (cv2.resize(rows, size) for rows in (picture[:cap], picture[-cap:]))
            picture = np.concatenate([top, picture[cap:-cap], bottom])
        return self.surface.pad(picture, self.margin)

    def fold(self, output: Array) -> Array:
        """A filter's output (..., rows, columns) without the margins, each faded into the columns that it repeats."""
        margin = self.margin * output.shape[-1] // self.shape[1]
        if not margin:
            return output
        rise = ((np.arange(2 * margin) + 0.5) / margin - 0.5).clip(0, 1).astype(output.dtype)
        seam = output[..., : 2 * margin] * rise + output[..., -2 * margin :] * (1 - rise)
        return np.concatenate([seam[..., margin:], output[..., 2 * margin : -2 * margin], seam[..., :margin]], axis=-1)

    def read(self, output: Map) -> Map:
        """A filter's 2-D output as a map of the surface."""
        return self.surface.lookup(self.fold(output), _map_points(self))

    def to_picture(self, points: Points) -> Points:
        """Points of a folded output as points of the picture."""
        return self._move(points, *self._knots())

    def from_picture(self, points: Points) -> Points:
        """The inverse of `to_picture`."""
        return self._move(points, *reversed(self._knots()))

    def _knots(self) -> tuple[Array, Array]:
        on_canvas = self.true_share * self.picture_shape[0] / self.height
        return (np.array([-1, -on_canvas, on_canvas, 1]) + 1) / 2, (
            np.array([-1, -self.true_share, self.true_share, 1]) + 1
        ) / 2

    def _move(self, points: Points, source: Array, target: Array) -> Points:
        if self.true_share == 1:
            return points
        return np.stack([points[..., 0], np.interp(points[..., 1], source, target)], axis=-1)


@lru_cache(maxsize=8)
def _map_points(canvas: Canvas) -> Points:
    return canvas.from_picture(grid(canvas.surface.map_shape)).astype(np.float32)
