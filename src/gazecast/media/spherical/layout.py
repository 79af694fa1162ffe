"""How a stored frame relates to the surface that it shows."""

from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from gazecast.geometry import Array, Direction, Plane, Points, Shape, Sphere, Surface, grid
from gazecast.media.spherical import cubemap

PROJECTIONS = ("flat", "equirectangular", *cubemap.FACES)
# The rows and columns of views in a frame. A packing's name starts with the place of the left eye's view.
EYES = {"mono": (1, 1), "top-bottom": (2, 1), "left-right": (1, 2), "bottom-top": (2, 1), "right-left": (1, 2)}
_RIGHT_EYE_FIRST = ("bottom-top", "right-left")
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
        """A view of the stored image, upright."""
        turned = image.swapaxes(0, 1) if self.transposed else image
        return turned[:: -1 if self.flipped else 1, :: -1 if self.mirrored else 1]

    def undo(self, image: Array) -> Array:
        """A view of the upright image, as it is stored."""
        turned = image[:: -1 if self.flipped else 1, :: -1 if self.mirrored else 1]
        return turned.swapaxes(0, 1) if self.transposed else turned

    def matrix(self) -> list[int] | None:
        """The display matrix that says this."""
        if self == Orientation():
            return None
        one = 1 << 16  # the matrix is in 16.16 fixed point, apart from its last column, which is in 2.30
        x = -one if self.mirrored else one
        y = -one if self.flipped else one
        first_rows = [0, y, 0, x, 0, 0] if self.transposed else [x, 0, 0, 0, y, 0]
        return [*first_rows, 0, 0, 1 << 30]


@dataclass(frozen=True)
class Layout:
    """How a clip's frames show their surface: the size, the projection, and how two eyes are packed.

    Attributes
    ----------
    shape
        The height and width in pixels of the whole frame as a player shows it: upright, with square pixels.
    orientation
        What turns the stored pixels upright.
    projection
        One of `PROJECTIONS`.
    stereo
        A key of `EYES`.
    bounds
        The shares of an equirectangular picture that are missing left, top, right and bottom; below 0 for black bars.
    pose
        The yaw, pitch and roll in degrees by which a player turns the stored sphere.
    padding_px
        The pixels on each side of a cubemap's face that are no part of it.
    """

    shape: Shape
    orientation: Orientation = Orientation()
    projection: str = "flat"
    stereo: str = "mono"
    bounds: tuple[float, ...] = WHOLE_SPHERE
    pose: tuple[float, ...] = LEVEL
    padding_px: float = 0.0

    @property
    def surface(self) -> Surface:
        """What one eye's view is a picture of."""
        if self.projection != "flat":
            return Sphere()
        rows, columns = EYES[self.stereo]
        return Plane(self.shape[1] * rows / (self.shape[0] * columns))

    @property
    def face_fill(self) -> Array:
        """The share of a cubemap's cell, across and down, that is left within the padding."""
        rows, columns = EYES[self.stereo]
        cell_px = np.array([self.shape[1] / columns / 3, self.shape[0] / rows / 2])
        return 1 - 2 * self.padding_px / cell_px

    def resized(self, shape: Shape) -> "Layout":
        """The layout of the same frames once they are scaled to this upright shape."""
        return replace(self, shape=shape, padding_px=self.padding_px * shape[0] / self.shape[0])

    @property
    def is_warped(self) -> bool:
        """Whether one eye differs from a map of the surface by more than its size."""
        return self.projection in cubemap.FACES or self.bounds != WHOLE_SPHERE or self.pose != LEVEL

    @property
    def picture_shape(self) -> Shape:
        """The size in pixels of the surface: one eye, equirectangular for 360."""
        rows, columns = EYES[self.stereo]
        height, width = self.shape[0] // rows, self.shape[1] // columns
        if not self.is_warped:
            return height, width
        _, top, _, bottom = self.bounds
        whole_height = height / (1 - top - bottom)
        return round(whole_height), round(2 * whole_height)

    def describe(self) -> str:
        """In words, as ``gazecast info`` prints it."""
        parts = [self.projection]
        left, top, right, bottom = self.bounds
        if min(self.bounds) < 0:
            parts.append("within black bars")
        elif any(self.bounds):
            parts.append(f"{360 * (1 - left - right):.0f}°×{180 * (1 - top - bottom):.0f}°")
        if self.padding_px and self.projection in cubemap.FACES:
            parts.append(f"faces padded by {self.padding_px:g} pixels")
        if any(self.pose):
            parts.append("turned by yaw {:g}°, pitch {:g}°, roll {:g}°".format(*self.pose))
        if self.stereo != "mono":
            parts.append(f"{self.stereo} stereo")
        return ", ".join(parts)

    def eye(self, frame: Array) -> Array:
        """The left eye's part of an upright frame."""
        rows, columns = EYES[self.stereo]
        height, width = len(frame) // rows, frame.shape[1] // columns
        return frame[-height:, -width:] if self.stereo in _RIGHT_EYE_FIRST else frame[:height, :width]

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
        points = _stored_points(self, shape)
        left, top, right, bottom = self.bounds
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
    """For each pixel of the surface, its place in one eye's view."""
    points = _stored_points(layout, shape)
    if layout.projection in cubemap.FACES:
        directions = Sphere.vectors(points)
        return cubemap.points(layout.projection, directions, eye_shape, layout.face_fill).astype(np.float32)
    if min(layout.bounds) < 0:  # the black bars must not bleed in
        margin = 0.5 / np.array(eye_shape[::-1])
        points = points.clip(margin, 1 - margin)
    left, top, right, bottom = layout.bounds
    return ((points - [left, top]) / [1 - left - right, 1 - top - bottom]).astype(np.float32)


@lru_cache(maxsize=4)
def _surface_points(layout: Layout, eye_shape: Shape) -> tuple[Points, Array]:
    """For each pixel of an eye, its place on the surface, and whether it has one."""
    left, top, right, bottom = layout.bounds
    points = grid(eye_shape) * [1 - left - right, 1 - top - bottom] + [left, top]
    if layout.projection in cubemap.FACES:
        vectors = cubemap.vectors(layout.projection, points, layout.face_fill)
    else:
        vectors = Sphere.vectors(points)
    inside = (np.abs(points - 0.5) <= 0.5).all(axis=-1)
    return Sphere.points(vectors @ _rotation(layout.pose)).astype(np.float32), inside
