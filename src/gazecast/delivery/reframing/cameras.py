"""The two virtual cameras: a crop of a flat picture, and a view into a sphere. Each aims at a point of its surface."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Protocol

import cv2
import numpy as np

from gazecast.geometry import Array, Direction, Image, Points, Shape, Sphere, grid
from gazecast.media import Layout
from gazecast.sizes import even_shape

_LONGEST_SIDE, _LEAST_VIEW = 1920, 640


class Camera(Protocol):
    @property
    def aims(self) -> Points:
        """Those that a plan may choose from, as (count, 2)."""

    @property
    def shape(self) -> Shape:
        """Of its pictures, unless the user names a size."""

    def film(self, aim: Points, points: Points) -> Points:
        """Where points of the surface appear: from -1 to 1 across and down, and farther out if they do not."""

    def source_shape(self, shape: Shape) -> Shape:
        """The size of the surface's picture that has all the detail for its own of this size."""

    def render(self, image: Image, aim: Points, shape: Shape) -> Image: ...

    def columns(self, aims: Points) -> dict[str, Array]:
        """The aims in the user's terms."""


@dataclass(frozen=True)
class Crop:
    layout: Layout
    aspect: float

    @cached_property
    def _half(self) -> Points:
        ratio = self.aspect / self.layout.surface.aspect
        return np.minimum([ratio, 1 / ratio], 1) / 2

    @property
    def aims(self) -> Points:
        return np.linspace(self._half, 1 - self._half, 61)

    @property
    def shape(self) -> Shape:
        return even_shape(2 * self._half[::-1] * self.layout.picture_shape)

    def film(self, aim: Points, points: Points) -> Points:
        return (points - aim) / self._half * (self._half < 0.5)  # along a side that it fills, nothing is off centre

    def source_shape(self, shape: Shape) -> Shape:
        return tuple(
            np.minimum(np.round(shape / (2 * self._half[::-1])), self.layout.picture_shape).astype(int).tolist()
        )

    def render(self, image: Image, aim: Points, shape: Shape) -> Image:
        size = np.array(image.shape[1::-1])
        scale = 2 * self._half * size / shape[::-1]
        warp = np.column_stack([np.diag(scale), (aim - self._half) * size + (scale - 1) / 2])
        return cv2.warpAffine(
            image, warp, shape[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE
        )

    def columns(self, aims: Points) -> dict[str, Array]:
        box = np.hstack([aims - self._half, aims + self._half]) * np.tile(self.layout.picture_shape[::-1], 2)
        return dict(zip(("x0", "y0", "x1", "y1"), box.T, strict=True))


@dataclass(frozen=True)
class View:
    layout: Layout
    aspect: float
    fov_deg: float  # along its longer side

    @cached_property
    def _half(self) -> Points:
        return np.tan(np.radians(self.fov_deg / 2)) * np.minimum([self.aspect, 1 / self.aspect], 1)

    @property
    def aims(self) -> Points:
        return np.array([Direction(yaw, pitch).point for pitch in range(-42, 43, 7) for yaw in range(0, 360, 6)])

    @property
    def shape(self) -> Shape:
        longest = np.clip(self._half.max() * self.layout.picture_shape[1] / np.pi, _LEAST_VIEW, _LONGEST_SIDE)
        return even_shape(longest * self._half[::-1] / self._half.max())

    def film(self, aim: Points, points: Points) -> Points:
        along = Sphere.vectors(points) @ Sphere.axes(Direction.of(aim)).T
        return np.where(along[..., :1] > 0.05, along[..., 1:] / np.maximum(along[..., :1], 0.05) / self._half, 20)

    def source_shape(self, shape: Shape) -> Shape:
        height = min(round(np.pi * shape[1] / (2 * self._half[0])), max(self.layout.picture_shape) // 2)
        return height, 2 * height

    def render(self, image: Image, aim: Points, shape: Shape) -> Image:
        # Turning about the poles only slides the picture sideways.
        points = _ahead(self, round(Direction.of(aim).elevation_deg, 2), shape)
        return Sphere().lookup(image, points + np.array([aim[0] - 0.5, 0], np.float32))

    def columns(self, aims: Points) -> dict[str, Array]:
        return {"azimuth_deg": 180 - 360 * aims[:, 0], "elevation_deg": 90 - 180 * aims[:, 1]}


@lru_cache(maxsize=1)
def _ahead(view: View, elevation_deg: float, shape: Shape) -> Points:
    forward, *sides = Sphere.axes(Direction(0, elevation_deg)).astype(np.float32)
    across, down = (
        np.outer((2 * grid((1, count))[0, :, 0] - 1) * half, side).astype(np.float32)
        for count, half, side in zip(shape[::-1], view._half, sides, strict=True)
    )
    return Sphere.points(forward + across + down[:, None])
