"""The two virtual cameras: one cuts windows out of a flat picture, and one looks into a sphere.

A window is a box (see `boxes`). On a sphere its centre lies in the equirectangular picture, and its width and height
are those of a pinhole camera's picture whose middle has the source's resolution.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import cv2
import numpy as np

from gazecast.delivery.reframing.boxes import Boxes, corners, from_corners, largest_inside, with_size
from gazecast.geometry import Array, Direction, Image, Points, Shape, Sphere, grid
from gazecast.media import Layout
from gazecast.sizes import even_shape

DEFAULT_FOV_DEG = 90.0
FOV_RANGE_DEG = (20, 140)
_VIEW_SIDE_PX = (640, 1920)  # the range of a 360 view's longer side, unless a size is given
_WIDE_VIEW_DEG, _WIDE_VIEW_ASPECT = 130, 2.2  # a pinhole picture that is any wider stretches its edges too much
_SAME_ASPECT = 1.02  # pictures whose aspects differ by less than this factor are stretched, not padded
_POSITIONS = 91  # of a window along a flat picture
_AZIMUTHS_DEG, _ELEVATIONS_DEG = range(0, 360, 6), range(-42, 43, 7)
_BEHIND = 20.0  # where a point behind the camera is said to appear
_LEAST_DEPTH = 0.05


@dataclass(frozen=True)
class Camera(ABC):
    """The geometry of windows on one clip's surface."""

    layout: Layout
    columns: ClassVar[tuple[str, ...]]  # of a window in the path file

    @property
    def picture_size(self) -> Array:
        """The width and height of the source's picture."""
        return np.array(self.layout.picture_shape[::-1], float)

    @property
    def picture(self) -> Boxes:
        """All of the source's picture."""
        return np.r_[self.picture_size / 2, self.picture_size]

    @abstractmethod
    def crop_size(self, aspect: float, bounds: Boxes) -> Array:
        """The width and height of a window that is not zoomed in. `bounds` is the picture without its bars."""

    @abstractmethod
    def overview(self, bounds: Boxes) -> Boxes:
        """The window that shows the most."""

    @abstractmethod
    def output_shape(self, crop_size: Array) -> Shape:
        """The output's height and width for crops of this size, unless the user names a size."""

    @abstractmethod
    def sweep(self, size: Array, bounds: Boxes, coarseness: int = 1) -> Boxes:
        """Windows of that size at evenly spread places."""

    @abstractmethod
    def contain(self, windows: Boxes, bounds: Boxes) -> Boxes:
        """The windows, shrunk and moved just enough to lie within the bounds."""

    @abstractmethod
    def snap(self, windows: Boxes) -> Boxes:
        """The nearest windows that can be rendered without loss of sharpness."""

    @abstractmethod
    def unwrap(self, boxes: Boxes) -> Boxes:
        """A sequence of boxes without jumps at the seam, so that it can be smoothed or interpolated."""

    @abstractmethod
    def project(self, windows: Boxes, points: Points) -> Points:
        """Where points (p, 2) appear in windows (w, 4), as (w, p, 2): from -1 to 1 inside, and beyond that outside."""

    @abstractmethod
    def source_shape(self, magnification: float) -> Shape:
        """The size at which to convert the source's pictures, if no window is enlarged by more than that."""

    @abstractmethod
    def render(self, image: Image, window: Boxes, shape: Shape) -> Image:
        """What the window shows of a picture of the surface, which may have any size."""

    @abstractmethod
    def outline(self, window: Boxes) -> Points:
        """Points along the window's edge."""

    @abstractmethod
    def to_columns(self, windows: Boxes) -> Array:
        """The windows in the terms of `columns`."""

    @abstractmethod
    def from_columns(self, values: Array, aspects: Array) -> Boxes:
        """Windows from rows of `columns`. Values that are NaN follow from the aspect that each window should have."""

    def project_boxes(self, windows: Boxes, boxes: Boxes) -> tuple[Points, Points]:
        """The top left and bottom right of each box in each window, as `project` gives them."""
        points = corners(boxes)[:, [[0, 1], [2, 1], [0, 3], [2, 3]]]
        projected = self.project(windows, points.reshape(-1, 2)).reshape(len(windows), len(boxes), 4, 2)
        is_behind = (projected == _BEHIND).any(axis=2)
        return np.where(is_behind, _BEHIND, projected.min(axis=2)), projected.max(axis=2)


@dataclass(frozen=True)
class FlatCamera(Camera):
    """Crops a flat picture."""

    columns = ("x0", "y0", "x1", "y1")

    def crop_size(self, aspect: float, bounds: Boxes) -> Array:
        return largest_inside(bounds[2:], aspect)

    def overview(self, bounds: Boxes) -> Boxes:
        return bounds

    def output_shape(self, crop_size: Array) -> Shape:
        return even_shape(crop_size[::-1])

    def sweep(self, size: Array, bounds: Boxes, coarseness: int = 1) -> Boxes:
        slack = (bounds[2:] - size).clip(0)
        slack[slack.argmin()] = 0  # it moves along one side only
        centres = np.linspace(bounds[:2] - slack / 2, bounds[:2] + slack / 2, _POSITIONS // coarseness | 1)
        return np.unique(self.snap(with_size(centres, size)), axis=0)

    def contain(self, windows: Boxes, bounds: Boxes) -> Boxes:
        size = windows[..., 2:] * (bounds[2:] / windows[..., 2:]).min(axis=-1, keepdims=True).clip(max=1)
        reach = ((bounds[2:] - size) / 2).clip(0)
        return with_size(windows[..., :2].clip(bounds[:2] - reach, bounds[:2] + reach), size)

    def snap(self, windows: Boxes) -> Boxes:
        size = (2 * np.round(windows[..., 2:] / 2)).clip(2, self.picture_size)
        start = np.round(windows[..., :2] - size / 2).clip(0, self.picture_size - size)
        return with_size(start + size / 2, size)

    def unwrap(self, boxes: Boxes) -> Boxes:
        return boxes

    def project(self, windows: Boxes, points: Points) -> Points:
        return 2 * (points - windows[:, None, :2]) / windows[:, None, 2:]

    def source_shape(self, magnification: float) -> Shape:
        is_halved = magnification < 0.5  # otherwise scaling twice would cost more sharpness than it saves time
        return even_shape(self.picture_size[::-1] * magnification) if is_halved else self.layout.picture_shape

    def render(self, image: Image, window: Boxes, shape: Shape) -> Image:
        edges = corners(window) * np.tile(image.shape[1::-1] / self.picture_size, 2)
        start, size = edges[:2], edges[2:] - edges[:2]
        if np.allclose(edges, edges.round(), rtol=0, atol=0.01):
            left, top, right, bottom = edges.round().astype(int)
            part = image[top:bottom, left:right]
        else:
            pixels = size.round().clip(1).astype(int)
            step = size / pixels
            warp = np.column_stack([np.diag(step), start + (step - 1) / 2])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            part = cv2.warpAffine(image, warp, pixels.tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        method = cv2.INTER_AREA if shape[1] < part.shape[1] else cv2.INTER_CUBIC
        return cv2.resize(part, shape[::-1], interpolation=method)

    def outline(self, window: Boxes) -> Points:
        return corners(window)[[[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]],]

    def to_columns(self, windows: Boxes) -> Array:
        return corners(windows)

    def from_columns(self, values: Array, aspects: Array) -> Boxes:
        start, end = values[:, :2], values[:, 2:]
        size = end - start
        size = np.where(np.isnan(size), size[:, ::-1] * np.column_stack([aspects, 1 / aspects]), size)
        size = np.where(np.isnan(size), largest_inside(self.picture_size[None], aspects), size)
        start = np.where(np.isnan(start), end - size, start)
        start = np.where(np.isnan(start), (self.picture_size - size) / 2, start)
        return from_corners(np.hstack([start, start + size]))


@dataclass(frozen=True)
class SphereCamera(Camera):
    """A level pinhole camera at the centre of a sphere."""

    fov_deg: float = DEFAULT_FOV_DEG  # along the longer side of a window that is not zoomed in
    columns = ("azimuth_deg", "elevation_deg", "h_fov_deg", "v_fov_deg")

    @property
    def _focal_px(self) -> float:
        return self.layout.picture_shape[1] / (2 * np.pi)

    def _side_px(self, angle_deg: Array | float) -> Array:
        return 2 * self._focal_px * np.tan(np.radians(angle_deg) / 2)

    def crop_size(self, aspect: float, bounds: Boxes) -> Array:
        return largest_inside(np.full(2, self._side_px(self.fov_deg)), aspect)

    def overview(self, bounds: Boxes) -> Boxes:
        width = self._side_px(max(_WIDE_VIEW_DEG, self.fov_deg))
        return np.r_[self.picture_size / 2, width, width / _WIDE_VIEW_ASPECT]

    def output_shape(self, crop_size: Array) -> Shape:
        return even_shape(crop_size[::-1] * np.clip(crop_size.max(), *_VIEW_SIDE_PX) / crop_size.max())

    def sweep(self, size: Array, bounds: Boxes, coarseness: int = 1) -> Boxes:
        elevations = _ELEVATIONS_DEG if coarseness == 1 else [0]
        points = [Direction(azimuth, elevation).point for elevation in elevations for azimuth in _AZIMUTHS_DEG]
        return with_size(np.array(points) * self.picture_size, size)

    def contain(self, windows: Boxes, bounds: Boxes) -> Boxes:
        centres = Sphere().contain(windows[..., :2] / self.picture_size) * self.picture_size
        return with_size(centres, windows[..., 2:])

    def snap(self, windows: Boxes) -> Boxes:
        return windows

    def unwrap(self, boxes: Boxes) -> Boxes:
        unwrapped = boxes.copy()
        unwrapped[..., 0] = np.unwrap(boxes[..., 0], period=self.picture_size[0], axis=0)
        return unwrapped

    def project(self, windows: Boxes, points: Points) -> Points:
        along = Sphere.vectors(points / self.picture_size) @ self._axes(windows).transpose(0, 2, 1)
        depth = along[..., :1]
        on_film = 2 * self._focal_px * along[..., 1:] / depth.clip(_LEAST_DEPTH) / windows[:, None, 2:]
        return np.where(depth > _LEAST_DEPTH, on_film, _BEHIND)

    def _axes(self, windows: Boxes) -> Array:
        """Forward, right and down, as (windows, 3, 3)."""
        aims = windows[:, :2] / self.picture_size
        forward = Sphere.vectors(aims)
        right = Sphere.vectors(np.column_stack([aims[:, 0] + 0.25, np.full(len(aims), 0.5)]))
        return np.stack([forward, right, np.cross(forward, right)], axis=1)

    def source_shape(self, magnification: float) -> Shape:
        height = max(2, round(min(1, magnification) * max(self.layout.picture_shape) / 2))
        return height, 2 * height

    def render(self, image: Image, window: Boxes, shape: Shape) -> Image:
        aim = window[:2] / self.picture_size
        half_width, half_height = (window[2:] / (2 * self._focal_px)).round(5)
        points = _looking_ahead(round(Direction.of(aim).elevation_deg, 2), half_width, half_height, shape)
        # Turning about the poles only slides the picture sideways.
        return Sphere().lookup(image, points + np.array([aim[0] - 0.5, 0], np.float32))

    def outline(self, window: Boxes) -> Points:
        turn = np.linspace(0, 2 * np.pi, 65)
        circle = np.column_stack([np.cos(turn), np.sin(turn)])
        square = circle / np.abs(circle).max(axis=1, keepdims=True)
        axes = self._axes(window[None])[0]
        return Sphere.points(axes[0] + (square * window[2:] / (2 * self._focal_px)) @ axes[1:]) * self.picture_size

    def to_columns(self, windows: Boxes) -> Array:
        directions = [180, 90] - windows[..., :2] / self.picture_size * [360, 180]
        return np.concatenate([directions, 2 * np.degrees(np.arctan(windows[..., 2:] / (2 * self._focal_px)))], axis=-1)

    def from_columns(self, values: Array, aspects: Array) -> Boxes:
        centres = ([180, 90] - np.nan_to_num(values[:, :2])) / [360, 180] * self.picture_size
        size = self._side_px(values[:, 2:])
        size = np.where(np.isnan(size), size[:, ::-1] * np.column_stack([aspects, 1 / aspects]), size)
        usual = largest_inside(np.full((1, 2), self._side_px(self.fov_deg)), aspects)
        return with_size(centres, np.where(np.isnan(size), usual, size))


def camera_for(layout: Layout, fov_deg: float | None = None) -> Camera:
    """The kind of camera that suits the clip."""
    return SphereCamera(layout, fov_deg or DEFAULT_FOV_DEG) if layout.surface.wraps else FlatCamera(layout)


def same_aspect(first: Array | float, second: Array | float) -> Array:
    """Whether the one picture can be stretched to the other unnoticed."""
    return np.abs(np.log(first / second)) < np.log(_SAME_ASPECT)


@lru_cache(maxsize=6)  # two panes of a few outputs
def _looking_ahead(elevation_deg: float, half_width: float, half_height: float, shape: Shape) -> Points:
    """For each pixel of a view at azimuth 0, its point on the sphere."""
    forward, right, down = Sphere.axes(Direction(0, elevation_deg)).astype(np.float32)
    columns, rows = (2 * grid((1, count))[0, :, 0].astype(np.float32) - 1 for count in shape[::-1])
    across = np.outer(columns * np.float32(half_width), right)
    downwards = np.outer(rows * np.float32(half_height), down)
    return Sphere.points(forward + across + downwards[:, None])
