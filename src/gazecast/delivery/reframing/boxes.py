"""Rectangles as arrays (..., 4): the centre's x and y, the width and the height, in pixels of the source's picture."""

import numpy as np
from numpy.typing import ArrayLike

from gazecast.geometry import Array

Boxes = Array
NO_BOX = np.full(4, np.nan)


def corners(boxes: Boxes) -> Array:
    """x0, y0, x1 and y1."""
    centres, halves = boxes[..., :2], boxes[..., 2:] / 2
    return np.concatenate([centres - halves, centres + halves], axis=-1)


def from_corners(values: ArrayLike) -> Boxes:
    """The boxes with these x0, y0, x1 and y1."""
    first, last = np.split(np.asarray(values, float), 2, axis=-1)
    return np.concatenate([(first + last) / 2, last - first], axis=-1)


def with_size(centres: Array, size: ArrayLike) -> Boxes:
    """Boxes of one width and height around the centres."""
    return np.concatenate([centres, np.broadcast_to(size, centres.shape)], axis=-1)


def bounding(boxes: Boxes) -> Boxes:
    """The smallest box that holds them all."""
    edges = corners(boxes)
    return from_corners(np.r_[edges[:, :2].min(axis=0), edges[:, 2:].max(axis=0)])


def intersection(first: Boxes, second: Boxes) -> Boxes:
    """What both cover; without area if they do not meet."""
    a, b = corners(first), corners(second)
    start = np.maximum(a[..., :2], b[..., :2])
    end = np.maximum(start, np.minimum(a[..., 2:], b[..., 2:]))
    return from_corners(np.concatenate([start, end], axis=-1))


def area(boxes: Boxes) -> Array:
    """In square pixels."""
    return boxes[..., 2] * boxes[..., 3]


def overlap(first: Boxes, second: Boxes) -> Array:
    """Intersection over union."""
    shared = area(intersection(first, second))
    return shared / (area(first) + area(second) - shared)


def largest_inside(size: Array, aspect: Array | float) -> Array:
    """The width and height of the largest rectangle of that aspect within this size."""
    width = np.minimum(size[..., 0], size[..., 1] * aspect)
    return np.stack([width, width / aspect], axis=-1)
