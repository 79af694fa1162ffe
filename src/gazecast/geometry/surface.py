"""What a plane and a sphere have in common.

A point is (x, y) in shares of the picture's width and height, from its top left corner.
A length is in picture widths, so on the sphere 1 is 360 degrees.
"""

from abc import ABC, abstractmethod
from math import sqrt
from typing import TYPE_CHECKING, Any, ClassVar

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from gazecast.geometry.canvas import Canvas

Array = NDArray[Any]
Map = Array  # (height, width) floats
Image = Array  # (height, width) grey or (height, width, 3) RGB, uint8
Points = Array  # (..., 2)
Shape = tuple[int, ...]  # (height, width)


def grid(shape: Shape) -> Points:
    """The pixel centres of a map, as (height, width, 2)."""
    height, width = shape[:2]
    return np.stack(np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height), axis=-1)


def peak(values: Map) -> Points:
    """The centre of a map's highest pixel."""
    return (np.array(np.unravel_index(values.argmax(), values.shape))[::-1] + 0.5) / values.shape[::-1]


class Surface(ABC):
    name: ClassVar[str]
    wraps: ClassVar[bool]  # whether the left and right edges join
    aspect: float  # width over height, as shown

    @property
    @abstractmethod
    def map_shape(self) -> Shape:
        """The size of predicted maps."""

    @property
    @abstractmethod
    def canvas(self) -> "Canvas":
        """How a picture of this surface is laid out for a convolutional network."""

    @abstractmethod
    def row_weights(self, height: int) -> Array:
        """Each row's share of the area."""

    @abstractmethod
    def blur(self, values: Map, sigma: float) -> Map:
        """A Gaussian blur that leaves a constant map as it is."""

    @abstractmethod
    def _blurred_pixels(self, rows: Array, columns: Array, shape: Shape, sigma: float) -> Map:
        """What `blur` makes of an equal mass in each of a few pixels, at a fraction of the cost."""

    @abstractmethod
    def distance(self, a: ArrayLike, b: ArrayLike) -> Array:
        """The length of the shortest way between points."""

    @abstractmethod
    def offset(self, start: ArrayLike, end: ArrayLike) -> Points:
        """The shortest step from `start` to `end` in picture coordinates."""

    @abstractmethod
    def contain(self, points: ArrayLike) -> Points:
        """The points, brought back onto the picture."""

    @abstractmethod
    def eccentricity(self, points: Points) -> Array:
        """How far points lie from where gaze rests by habit: 0 there, 1 at the farthest edge."""

    @abstractmethod
    def smooth_basis(self, points: Points) -> Array:
        """A few slow functions (..., count) whose sums describe the flow that a moving camera causes."""

    @property
    def border(self) -> int:
        """How OpenCV continues a picture past its left and right edges."""
        return cv2.BORDER_WRAP if self.wraps else cv2.BORDER_REPLICATE

    def shape_of(self, pixels: int, step: int = 1) -> Shape:
        """The shape with this surface's aspect and about that many pixels, in multiples of `step`."""
        sides = sqrt(pixels / self.aspect), sqrt(pixels * self.aspect)
        return tuple(step * max(2, round(side / step)) for side in sides)

    def weights(self, shape: Shape) -> Map:
        """Each pixel's share of the area."""
        return np.broadcast_to((self.row_weights(shape[0]) / shape[1])[:, None], shape)

    def mean(self, values: Map) -> float:
        """The area-weighted mean."""
        return float(values.mean(axis=1, dtype=np.float64) @ self.row_weights(len(values)))

    def normalise(self, values: Map) -> Map:
        """A float32 density with a mean of 1. A map of zeros says nothing, and becomes uniform."""
        mean = self.mean(values)
        return (values / mean).astype(np.float32, copy=False) if mean > 0 else np.ones(values.shape, np.float32)

    def pixels(self, points: ArrayLike, shape: Shape) -> tuple[Array, Array]:
        """The rows and columns that hold the points."""
        size = np.array([shape[1], shape[0]])
        cells = np.minimum((self.contain(points) * size).astype(np.intp), size - 1)
        return cells[..., 1], cells[..., 0]

    def sample(self, values: Map, points: ArrayLike) -> Array:
        """The map's value at each point."""
        return values[self.pixels(points, values.shape)]

    def count(self, points: ArrayLike, shape: Shape, weights: Array | None = None) -> Map:
        """How many of the points fall in each pixel."""
        cells = np.ravel_multi_index(self.pixels(points, shape), shape).ravel()
        return np.bincount(cells, weights, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float32)

    def density(self, points: ArrayLike, shape: Shape, sigma: float) -> Map:
        """A Gaussian of equal mass around each point, as a density. With no points it is uniform."""
        rows, columns = self.pixels(np.reshape(points, (-1, 2)), shape)
        if len(rows) > max(shape):
            return self.normalise(self.blur(self.count(points, shape) / self.weights(shape).astype(np.float32), sigma))
        return self.normalise(self._blurred_pixels(rows, columns, shape, sigma))

    def blob(self, centre: Points, sigma: Points, shape: Shape) -> Map:
        """A Gaussian of height 1 in picture coordinates, with `sigma` across and down. It may cross the seam."""
        across, down = (
            np.exp(
                -0.5 * (self.offset(centre, np.tile((np.arange(n) + 0.5) / n, (2, 1)).T)[:, axis] / sigma[axis]) ** 2
            )
            for axis, n in enumerate(shape[::-1])
        )
        return np.outer(down.clip(1e-9).astype(np.float32), across.clip(1e-9).astype(np.float32))

    def pad(self, image: Array, columns: int) -> Array:
        """The image continued to the left and right."""
        return cv2.copyMakeBorder(image, 0, 0, columns, columns, self.border)

    def lookup(self, image: Array, points: Points) -> Array:
        """The image interpolated at a 2-D array of points."""
        height, width = image.shape[:2]
        x = (points[..., 0] * width - 0.5).astype(np.float32)
        y = (points[..., 1] * height - 0.5).clip(0, height - 1).astype(np.float32)
        return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=self.border)

    def crop(self, image: Image, centre: Points, size: Points, shape: Shape) -> Image:
        """The window of that size about `centre`, on whole pixels, scaled to `shape`. It may cross an edge."""
        pixels = np.array(image.shape[1::-1])
        extent = np.maximum(np.round(size * pixels), 1).astype(int)
        first = np.round(centre * pixels - extent / 2).astype(int)
        (left, top), (right, bottom), step = first, first + extent, max(1, extent.min() // (3 * max(shape)))
        if first.min() >= 0 and right <= pixels[0] and bottom <= pixels[1]:
            window = image[top:bottom:step, left:right:step]
        else:
            rows = self.pixels(np.outer(np.arange(top, bottom, step) + 0.5, 1 / pixels), image.shape)[0]
            columns = self.pixels(np.outer(np.arange(left, right, step) + 0.5, 1 / pixels), image.shape)[1]
            window = image[np.ix_(rows, columns)]
        return cv2.resize(
            window, shape[::-1], interpolation=cv2.INTER_AREA if extent[0] > shape[1] else cv2.INTER_LINEAR
        )

    def resize(self, image: Array, shape: Shape) -> Array:
        """The image or map at another size: averaged when shrunk, interpolated when enlarged."""
        (height, width), size = image.shape[:2], (shape[1], shape[0])
        if size == (width, height):
            return image
        if shape[1] <= width:
            return cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        # OpenCV's resize repeats the edge; the few columns that reach past it are looked up properly.
        enlarged, edge = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR), -(-shape[1] // (2 * width))
        columns = np.r_[:edge, shape[1] - edge : shape[1]]
        points = np.stack(np.meshgrid((columns + 0.5) / shape[1], (np.arange(shape[0]) + 0.5) / shape[0]), axis=-1)
        enlarged[:, columns] = self.lookup(image, points)
        return enlarged
