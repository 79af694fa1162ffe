"""How a stored frame relates to the surface that it shows."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from gazecast.geometry import Array, Plane, Points, Shape, Sphere, Surface, grid
from gazecast.media import cubes

PROJECTIONS = ("flat", "equirectangular", *cubes.FACES)
EYES = {"mono": (1, 1), "top-bottom": (2, 1), "left-right": (1, 2)}  # rows and columns of views in a frame
WHOLE_SPHERE = (0.0, 0.0, 0.0, 0.0)
FRONT_HALF = (0.25, 0.0, 0.25, 0.0)


@dataclass(frozen=True)
class Orientation:
    """The flips that turn stored pixels upright, applied in this order."""

    transposed: bool = False
    mirrored: bool = False
    flipped: bool = False

    def apply(self, image: Array) -> Array:
        turned = image.swapaxes(0, 1) if self.transposed else image
        return turned[:: -1 if self.flipped else 1, :: -1 if self.mirrored else 1]


@dataclass(frozen=True)
class Layout:
    shape: Shape  # of the whole frame as a player shows it: upright, with square pixels
    orientation: Orientation = Orientation()
    projection: str = "flat"
    stereo: str = "mono"
    bounds: tuple[float, ...] = WHOLE_SPHERE  # shares of an equirectangular picture missing left, top, right, bottom

    @property
    def surface(self) -> Surface:
        rows, columns = EYES[self.stereo]
        return Plane(self.shape[1] * rows / (self.shape[0] * columns)) if self.projection == "flat" else Sphere()

    @property
    def is_warped(self) -> bool:
        """Whether one eye differs from a map of the surface by more than its size."""
        return self.projection in cubes.FACES or self.bounds != WHOLE_SPHERE

    @property
    def picture_shape(self) -> Shape:
        """The size in pixels of the surface: one eye, equirectangular for 360."""
        (rows, columns), (_, top, _, bottom) = EYES[self.stereo], self.bounds
        height, width = self.shape[0] // rows, self.shape[1] // columns
        return (
            (round(height / (1 - top - bottom)), round(2 * height / (1 - top - bottom)))
            if self.is_warped
            else (height, width)
        )

    def describe(self) -> str:
        left, top, right, bottom = self.bounds
        extent = f"{360 * (1 - left - right):.0f}°×{180 * (1 - top - bottom):.0f}°" if any(self.bounds) else ""
        stereo = "" if self.stereo == "mono" else f"{self.stereo} stereo"
        return ", ".join(filter(None, [self.projection, extent, stereo]))

    def eye(self, frame: Array) -> Array:
        """The first eye of an upright frame."""
        rows, columns = EYES[self.stereo]
        return frame[: len(frame) // rows, : frame.shape[1] // columns]

    def frame_shape(self, shape: Shape) -> Shape:
        """The size at which an upright frame has the detail of a picture of the surface with this shape."""
        left, top, right, bottom = self.bounds
        down, across = (1.0, 0.75) if self.projection in cubes.FACES else (1 - top - bottom, 1 - left - right)
        rows, columns = EYES[self.stereo]
        return rows * max(2, round(shape[0] * down)), columns * max(2, round(shape[1] * across))

    def unwarp(self, eye: Array, shape: Shape) -> Array:
        """One eye as a picture of the surface. Where the file shows nothing, its edge is drawn out."""
        return Plane().lookup(eye, _eye_points(self, shape, eye.shape[:2])) if self.is_warped else eye

    def coverage(self, shape: Shape) -> Array:
        """Which pixels of a map the file shows."""
        points, (left, top, right, bottom) = grid(shape), self.bounds
        margin = 0.5 / np.array(shape[::-1])
        return ((points + margin > [left, top]) & (points - margin < [1 - right, 1 - bottom])).all(axis=-1)

    def to_frame(self, image: Array, shape: Shape) -> Array:
        """A map or picture of the surface, laid out like an upright frame of this shape."""
        rows, columns = EYES[self.stereo]
        eye_shape = -(-shape[0] // rows), -(-shape[1] // columns)
        if self.is_warped:
            eye = self.surface.lookup(image, _surface_points(self, eye_shape))
        else:
            eye = self.surface.resize(image, eye_shape)
        return cv2.repeat(eye, rows, columns)[: shape[0], : shape[1]] if rows * columns > 1 else eye


@lru_cache(maxsize=8)
def _eye_points(layout: Layout, shape: Shape, eye_shape: Shape) -> Points:
    if layout.projection in cubes.FACES:
        return cubes.points(layout.projection, Sphere.vectors(grid(shape)), eye_shape).astype(np.float32)
    left, top, right, bottom = layout.bounds
    return ((grid(shape) - [left, top]) / [1 - left - right, 1 - top - bottom]).astype(np.float32)


@lru_cache(maxsize=4)
def _surface_points(layout: Layout, eye_shape: Shape) -> Points:
    if layout.projection in cubes.FACES:
        return Sphere.points(cubes.vectors(layout.projection, grid(eye_shape))).astype(np.float32)
    left, top, right, bottom = layout.bounds
    return (grid(eye_shape) * [1 - left - right, 1 - top - bottom] + [left, top]).astype(np.float32)
