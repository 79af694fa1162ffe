"""Lines of text that stand still on the screen, and for how long each has said the same."""

from collections import deque
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.geometry import Array, Image, Shape

_SAME_TEXT = 0.7  # the correlation of the strokes in a box, from which it shows what it did before
_LOOK_BACK_S = 0.8  # a line may be found this long after it appeared, as when it fades in
_PATIENCE_S = 1.0  # for so long the network may miss a line whose strokes stay
_MOST_LINES = 32
_FEWEST_PIXELS = 4  # along each side of a box


class TextLine(NamedTuple):
    """A line that has been seen twice in the same place. Moving text, as on a shirt or a ticker, is none."""

    box: Array  # x0, y0, x1 and y1 in shares of the picture
    age_s: float  # since it appeared; infinite if it was there before it was found
    with_shot: bool  # it appeared as a shot began, so it may be part of the scene

    def pixels(self, shape: Shape, margin: int = 0) -> tuple[slice, slice]:
        """The rows and columns of a map that the line covers."""
        return _pixels(self.box, shape, margin)


@dataclass
class _Track:
    box: Array
    appeared: float
    with_shot: bool
    found: float  # when the network last found it
    is_steady: bool = False


class _Seen(NamedTuple):
    time: float
    grey: Image
    starts_shot: bool


class TextTracker:
    """Follows lines across cuts too, as subtitles and logos outlast them."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._recent: deque[_Seen] = deque()

    def update(self, time: float, image: Image, boxes: Array, *, cut: bool = False) -> list[TextLine]:
        """Take an RGB picture with the boxes (lines, 4) of its text, and give the lines that stand still."""
        now = _Seen(time, cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cut or not self._recent)
        self._tracks = [
            track
            for track in self._tracks
            if time - track.found <= _PATIENCE_S and _shows_the_same(self._recent[-1].grey, now.grey, track.box)
        ]
        for track in self._tracks:
            track.is_steady = True
        for box in boxes[:_MOST_LINES]:
            known = next((track for track in self._tracks if _share_inside(box, track.box) > 0.7), None)
            if known:
                known.found = time
            elif len(self._tracks) < _MOST_LINES:
                self._tracks.append(self._new_track(now, box))
        self._recent.append(now)
        while self._recent[0].time < time - _LOOK_BACK_S:
            self._recent.popleft()
        return [TextLine(each.box, time - each.appeared, each.with_shot) for each in self._tracks if each.is_steady]

    def _new_track(self, now: _Seen, box: Array) -> _Track:
        """Dated by the picture, so that text which the network finds only now and then does not seem new each time."""
        first = now
        for earlier in reversed(self._recent):
            if not _shows_the_same(earlier.grey, now.grey, box):
                break
            first = earlier
        else:
            if not first.starts_shot:
                return _Track(box, -inf, False, now.time, is_steady=True)
        return _Track(box, first.time, first.starts_shot, now.time, is_steady=first is not now)


def _shows_the_same(before: Image, after: Image, box: Array) -> bool:
    """By the upright strokes, weighted towards the strongest: those are the letters', whatever moves behind them."""
    inside = _pixels(box, after.shape)
    if min(after[inside].shape) < _FEWEST_PIXELS:
        return False
    strokes = [np.diff(grey[inside].astype(np.float32)) for grey in (before, after)]
    first, second = (each * np.abs(each) for each in strokes)
    return float(np.vdot(first, second)) > _SAME_TEXT * cv2.norm(first) * cv2.norm(second)


def _pixels(box: Array, shape: Shape, margin: int = 0) -> tuple[slice, slice]:
    left, top, right, bottom = (box * np.tile(shape[::-1], 2)).round().astype(int).tolist()
    rows = slice(max(0, top - margin), max(bottom, top + 1) + margin)
    return rows, slice(max(0, left - margin), max(right, left + 1) + margin)


def _share_inside(box: Array, other: Array) -> float:
    sides = (np.minimum(box[2:], other[2:]) - np.maximum(box[:2], other[:2])).clip(0)
    return float(sides.prod() / (box[2:] - box[:2]).prod())
