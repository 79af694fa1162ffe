"""Parts of a picture that may come, move and go. Places are in shares of the picture, and times on the clip's clock."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gazecast.geometry import Array, Points, Surface, grid

MOTION_STEP_S = 0.02  # a moving outline is placed anew this often
_SIZE_SHAPE = (90, 160)  # on which a region's size is counted
_SIZE_TIMES = 5


def merged(spans: Array) -> Array:
    """Time ranges (count, 2) in order, with those that touch or overlap joined, and empty ones dropped."""
    spans = np.reshape(spans, (-1, 2))
    spans = spans[spans[:, 1] > spans[:, 0]]
    if not len(spans):
        return spans
    starts, ends = spans[np.argsort(spans[:, 0])].T
    reach = np.maximum.accumulate(ends)
    is_new = np.r_[True, starts[1:] > reach[:-1]]
    return np.column_stack([starts[is_new], reach[np.r_[is_new[1:], True]]])


def span_at(spans: Array, times: Array) -> Array:
    """For each time, which of the ordered ranges holds it, or -1."""
    if not len(spans):
        return np.full(len(times), -1)
    index = np.searchsorted(spans[:, 0], times, "right") - 1
    return np.where(times < spans[index, 1], index, -1)


def spread_over(spans: Array, count: int) -> Array:
    """Times at even steps through the ranges. An endless range counts as a second."""
    starts = np.nan_to_num(spans[:, 0], neginf=0)
    lengths = np.nan_to_num(spans[:, 1] - starts, posinf=1)
    ends = lengths.cumsum()
    wanted = ends[-1] * (np.arange(count) + 0.5) / count
    index = np.searchsorted(ends, wanted)
    return starts[index] + wanted - (ends - lengths)[index]


class Region(ABC):
    """A run of states, each of which lasts for one of the `spans`."""

    surface: Surface
    spans: Array  # (states, 2) in seconds, in order and without overlap. They may be endless

    @abstractmethod
    def _contains(self, states: Array, times: Array, points: Points) -> Array:
        """As `contains`, for times at which the region is there."""

    @abstractmethod
    def outlines(self, time: float) -> list[Points]:
        """Polygons to draw."""

    @property
    def change_times(self) -> Array:
        """Between two of these, the region can be taken to stand still."""
        return self.spans.ravel()

    def contains(self, times: Array, points: Points) -> Array:
        """Whether each point lies in the region at its time."""
        states = span_at(self.spans, times)
        inside = states >= 0
        if inside.any():
            inside[inside] = self._contains(states[inside], times[inside], points[inside])
        return inside

    def size(self, shown: Array) -> float:
        """Its mean share of the picture's area, at a few times spread over the `shown` ranges."""
        points = grid(_SIZE_SHAPE).reshape(-1, 2)
        areas = self.surface.weights(_SIZE_SHAPE).ravel()
        times = spread_over(shown, 1 if len(self.change_times) <= 2 else _SIZE_TIMES)
        return float(np.mean([areas @ self.contains(np.full(len(points), time), points) for time in times]))

    def _state_at(self, time: float) -> int:
        return int(span_at(self.spans, np.array([time]))[0])


@dataclass(frozen=True, eq=False)
class Polygons(Region):
    """One polygon, which in each state moves in a straight line from one outline to another."""

    surface: Surface
    spans: Array
    first: Array  # (states, corners, 2); an outline with fewer corners repeats its last
    last: Array

    @property
    def change_times(self) -> Array:
        steps = [np.arange(start, end, MOTION_STEP_S) for start, end in self.spans[self._moves]]
        return np.concatenate([self.spans.ravel(), *steps])

    def outlines(self, time: float) -> list[Points]:
        state = self._state_at(time)
        if state < 0:
            return []
        progress = self._progress(np.array([state]), np.array([time]))
        return [self.first[state] + progress * (self.last[state] - self.first[state])]

    def _contains(self, states: Array, times: Array, points: Points) -> Array:
        """By the even-odd rule: a ray to the right of a point inside crosses an odd number of edges."""
        progress = self._progress(states, times)[:, None]

        def corner(index: int) -> Points:
            start = self.first[states, index]
            return start + progress * (self.last[states, index] - start)

        x, y = points.T
        if self.surface.wraps:  # an outline may reach past the seam
            left = (1 - progress[:, 0]) * self._left[0, states] + progress[:, 0] * self._left[1, states]
            x = left + (x - left) % 1
        inside = np.zeros(len(points), bool)
        x0, y0 = corner(-1).T
        for index in range(self.first.shape[1]):
            x1, y1 = corner(index).T
            straddles = (y0 > y) != (y1 > y)
            crossing = x0 + (y - y0) * (x1 - x0) / np.where(straddles, y1 - y0, 1)
            inside ^= straddles & (x < crossing)
            x0, y0 = x1, y1
        return inside

    def _progress(self, states: Array, times: Array) -> Array:
        moves = self._moves[states]
        start, end = self.spans[states[moves]].T
        progress = np.zeros(len(times))
        progress[moves] = (times[moves] - start) / (end - start)
        return progress

    @cached_property
    def _moves(self) -> Array:
        return (self.first != self.last).any(axis=(1, 2))

    @cached_property
    def _left(self) -> Array:
        return np.stack([self.first, self.last])[..., 0].min(axis=-1)


@dataclass(frozen=True, eq=False)
class Boxes(Region):
    """Any number of rectangles in each state."""

    surface: Surface
    spans: Array
    boxes: Array  # (states, most at once, 4): x0, y0, x1 and y1, or NaN

    @classmethod
    def by_frame(cls, surface: Surface, frame_spans: Array, frames: Array, boxes: Array) -> "Boxes":
        """From a row of `boxes` for each of the `frames`, which are indices of `frame_spans` and may repeat."""
        order = np.argsort(frames, kind="stable")
        shown, first, states = np.unique(frames[order], return_index=True, return_inverse=True)
        slots = np.arange(len(frames)) - first[states]
        padded = np.full((len(shown), slots.max(initial=0) + 1, 4), np.nan)
        padded[states, slots] = boxes[order]
        return cls(surface, frame_spans[shown], padded)

    def count(self, times: Array) -> Array:
        """How many rectangles there are at each time."""
        counts = np.r_[np.isfinite(self.boxes[..., 0]).sum(axis=1), 0]
        return counts[span_at(self.spans, times)]

    def outlines(self, time: float) -> list[Points]:
        state = self._state_at(time)
        return [corners(box) for box in self.boxes[state] if np.isfinite(box).all()] if state >= 0 else []

    def _contains(self, states: Array, times: Array, points: Points) -> Array:
        inside = np.zeros(len(points), bool)
        for slot in range(self.boxes.shape[1]):
            x0, y0, x1, y1 = self.boxes[states, slot].T
            across = (points[:, 0] - x0) % 1 if self.surface.wraps else points[:, 0] - x0
            inside |= (across >= 0) & (across < x1 - x0) & (y0 <= points[:, 1]) & (points[:, 1] < y1)
        return inside


@dataclass(frozen=True, eq=False)
class Masks(Region):
    """A picture of what is inside for each state. They are read one at a time."""

    surface: Surface
    spans: Array
    readers: Sequence[Callable[[], Array]]  # each gives booleans (height, width) that cover the picture

    def outlines(self, time: float) -> list[Points]:
        state = self._state_at(time)
        if state < 0:
            return []
        mask = self.readers[state]()
        contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        return [(contour[:, 0] + 0.5) / mask.shape[::-1] for contour in contours]

    def _contains(self, states: Array, times: Array, points: Points) -> Array:
        inside = np.zeros(len(points), bool)
        order = np.argsort(states)
        for own in np.split(order, np.flatnonzero(np.diff(states[order])) + 1):
            inside[own] = self.surface.sample(self.readers[states[own[0]]](), points[own])
        return inside


class Union(Region):
    """Whatever lies in any of several regions."""

    def __init__(self, parts: Sequence[Region]) -> None:
        self.surface = parts[0].surface
        self.spans = merged(np.vstack([part.spans for part in parts]))
        self._parts = parts

    @property
    def change_times(self) -> Array:
        return np.concatenate([part.change_times for part in self._parts])

    def outlines(self, time: float) -> list[Points]:
        return [outline for part in self._parts for outline in part.outlines(time)]

    def _contains(self, states: Array, times: Array, points: Points) -> Array:
        return np.any([part.contains(times, points) for part in self._parts], axis=0)


def corners(box: Array) -> Points:
    """The polygon of x0, y0, x1, y1."""
    x0, y0, x1, y1 = box
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]])


@dataclass(frozen=True)
class Area:
    """An area of interest on one stimulus."""

    name: str
    kind: str  # "drawn", or what an automatic one is of
    region: Region
    person: int | None = None  # whose face, eyes or mouth it is
    layer: str = ""  # transitions are counted between the areas of one layer
