"""How a stored frame relates to the surface that it shows."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from gazecast.geometry import Array, Direction, Plane, Points, Shape, Sphere, Surface, grid
from gazecast.media.spherical import cubemap

PROJECTIONS = ("flat", "equirectangular", *cubemap.FACES)
EYES = {"mono": (1, 1), "top-bottom": (2, 1), "left-right": (1, 2)}  # rows and columns of views in a frame
WHOLE_SPHERE = (0.0, 0.0, 0.0, 0.0)
LEVEL = (0.0, 0.0, 0.0)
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

    def undo(self, image: Array) -> Array:
        turned = image[:: -1 if self.flipped else 1, :: -1 if self.mirrored else 1]
        return turned.swapaxes(0, 1) if self.transposed else turned

    def matrix(self) -> list[int] | None:
        """The display matrix that says this."""
        x, y = (-(1 << 16) if reversed_ else 1 << 16 for reversed_ in (self.mirrored, self.flipped))
        corner = [0, y, 0, x, 0] if self.transposed else [x, 0, 0, 0, y]
        return None if self == Orientation() else [*corner, 0, 0, 0, 1 << 30]


@dataclass(frozen=True)
class Layout:
    shape: Shape  # of the whole frame as a player shows it: upright, with square pixels
    orientation: Orientation = Orientation()
    projection: str = "flat"
    stereo: str = "mono"
    # Shares of an equirectangular picture that are missing left, top, right and bottom; below 0 for black bars.
    bounds: tuple[float, ...] = WHOLE_SPHERE
    pose: tuple[float, ...] = LEVEL  # yaw, pitch and roll in degrees, by which a player turns the stored sphere

    @property
    def surface(self) -> Surface:
        rows, columns = EYES[self.stereo]
        return Plane(self.shape[1] * rows / (self.shape[0] * columns)) if self.projection == "flat" else Sphere()

    @property
    def is_warped(self) -> bool:
        """Whether one eye differs from a map of the surface by more than its size."""
        return self.projection in cubemap.FACES or self.bounds != WHOLE_SPHERE or self.pose != LEVEL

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
        extent = "within black bars" if min(self.bounds) < 0 else extent
        turn = "turned by yaw {:g}°, pitch {:g}°, roll {:g}°".format(*self.pose) * any(self.pose)
        stereo = "" if self.stereo == "mono" else f"{self.stereo} stereo"
        return ", ".join(filter(None, [self.projection, extent, turn, stereo]))

    def eye(self, frame: Array) -> Array:
        """The first eye of an upright frame."""
        rows, columns = EYES[self.stereo]
        return frame[: len(frame) // rows, : frame.shape[1] // columns]

    def frame_shape(self, shape: Shape) -> Shape:
        """The size at which an upright frame has the detail of a picture of the surface with this shape."""
        left, top, right, bottom = self.bounds
        down, across = (1.0, 0.75) if self.projection in cubemap.FACES else (1 - top - bottom, 1 - left - right)
        rows, columns = EYES[self.stereo]
        return rows * max(2, round(shape[0] * down)), columns * max(2, round(shape[1] * across))

    def unwarp(self, eye: Array, shape: Shape) -> Array:
        """One eye as a picture of the surface. Where the file shows nothing, its edge is drawn out."""
        return Plane().lookup(eye, _eye_points(self, shape, eye.shape[:2])) if self.is_warped else eye

    def coverage(self, shape: Shape) -> Array:
        """Which pixels of a map the file shows."""
        points, (left, top, right, bottom) = _stored_points(self, shape), self.bounds
        margin = 0.5 / np.array(shape[::-1])
        return ((points + margin > [left, top]) & (points - margin < [1 - right, 1 - bottom])).all(axis=-1)

    def to_frame(self, image: Array, shape: Shape) -> Array:
        """A map or picture of the surface, laid out like an upright frame of this shape."""
        rows, columns = EYES[self.stereo]
        eye_shape = -(-shape[0] // rows), -(-shape[1] // columns)
        if self.is_warped:
            points, inside = _surface_points(self, eye_shape)
            eye = self.surface.lookup(image, points)
            eye[~inside] = 0
        else:
            eye = self.surface.resize(image, eye_shape)
        return cv2.repeat(eye, rows, columns)[: shape[0], : shape[1]] if rows * columns > 1 else eye


def _rotation(pose: tuple[float, ...]) -> Array:
    """Its rows say where the stored forward, left and up point once shown.

    As in FFmpeg's spherical.h: yaw turns what lies ahead to the right, pitch upwards, and roll tilts it to the right.
    """
    forward, right, down = Sphere.axes(Direction(-pose[0], pose[1]))
    cos, sin = np.cos(np.radians(pose[2])), np.sin(np.radians(pose[2]))
    return np.stack([forward, -cos * right - sin * down, sin * right - cos * down])


def _stored_points(layout: Layout, shape: Shape) -> Points:
    """For each pixel of the surface, its place on the sphere before the pose."""
    points = grid(shape)
    return Sphere.points(Sphere.vectors(points) @ _rotation(layout.pose).T) if any(layout.pose) else points


@lru_cache(maxsize=8)
def _eye_points(layout: Layout, shape: Shape, eye_shape: Shape) -> Points:
    points, (left, top, right, bottom) = _stored_points(layout, shape), layout.bounds
    if layout.projection in cubemap.FACES:
        return cubemap.points(layout.projection, Sphere.vectors(points), eye_shape).astype(np.float32)
    margin = 0.5 / np.array(eye_shape[::-1]) * (min(layout.bounds) < 0)  # or the bars would bleed in
    return ((points.clip(margin, 1 - margin) - [left, top]) / [1 - left - right, 1 - top - bottom]).astype(np.float32)


@lru_cache(maxsize=4)
def _surface_points(layout: Layout, eye_shape: Shape) -> tuple[Points, Array]:
    """For each pixel of an eye, its place on the surface, and whether it has one."""
    left, top, right, bottom = layout.bounds
    points = grid(eye_shape) * [1 - left - right, 1 - top - bottom] + [left, top]
    vectors = (
        cubemap.vectors(layout.projection, points) if layout.projection in cubemap.FACES else Sphere.vectors(points)
    )
    return Sphere.points(vectors @ _rotation(layout.pose)).astype(np.float32), (np.abs(points - 0.5) <= 0.5).all(
        axis=-1
    )
