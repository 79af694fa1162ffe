"""Which text viewers read: subtitles, headlines and slides, as against logos and signs."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.delivery.reframing.boxes import NO_BOX, Boxes, area, bounding, corners, from_corners, overlap
from gazecast.geometry import Array, Image

# Unless they say otherwise, places and sizes are shares of the picture's width and height.
_SUBTITLE_OFF_CENTRE, _SUBTITLE_TOP, _SUBTITLE_HEIGHT, _SUBTITLE_WIDTH = 0.07, 0.72, 0.16, 0.08
_HEADLINE_WIDTH, _HEADLINE_WIDTH_360 = 0.3, 25 / 360
_MARGINS = (1.5, 0.5)  # in line heights, added to the width and the height
_TALLEST_LINE = 0.08  # a taller box holds several lines
_SAME_LINE = 0.7  # the overlap of two boxes from which they are one line, seen twice
_MISSED_S = 0.6  # for so long a line may go unseen
_GRAPHIC_S = 15  # a line that stays for longer is part of the set or of the channel's graphics
_PLAIN_LEVELS = 10  # on a plain ground, neighbouring pixels differ by less
_PLAIN_SURROUND = 0.55  # the share of the pixels around a line on a slide that is one plain ground
_SLIDE_AREA, _SLIDE_PLAIN, _SLIDE_LINE_WIDTH = 0.12, 0.5, 0.22  # the least of each; the last two within the slide
_PRESENTER_HEIGHT = 0.2  # of a slide: a ground with a taller face on it is a wall


class TextLines(NamedTuple):
    """The lines of one picture."""

    boxes: Boxes
    is_subtitle: Array
    is_read: Array  # so it must never be cut: subtitles, headlines and the lines of a slide
    is_needed: Array  # so it should also be shown: those of them that are not permanent graphics


def classify_lines(times: Array, lines: Sequence[Boxes], slides: Boxes, *, is_flat: bool = True) -> list[TextLines]:
    """Sort the lines that were found at each time. One that was found only once is dropped."""
    classified = []
    for boxes, lasts_s, slide in zip(lines, _durations(times, lines), slides, strict=True):
        kept = (lasts_s > 0) | (len(times) == 1)
        boxes, is_passing = boxes[kept], lasts_s[kept] < _GRAPHIC_S
        on_slide = (np.abs(boxes[:, :2] - slide[:2]) < slide[2:] / 2).all(axis=1)
        is_subtitle = _lies_like_subtitle(boxes) & is_passing & is_flat
        is_headline = boxes[:, 2] > (_HEADLINE_WIDTH if is_flat else _HEADLINE_WIDTH_360)
        is_needed = is_subtitle | on_slide | (is_headline & is_passing)
        classified.append(TextLines(boxes, is_subtitle, is_needed | is_headline, is_needed))
    return classified


def with_margins(lines: Boxes, bounds: Boxes) -> Boxes:
    """Boxes in pixels with room around them, since the network may miss the ends of a line."""
    padded = lines.copy()
    padded[:, 2:] += np.minimum(lines[:, 3:], _TALLEST_LINE * bounds[3]) * _MARGINS
    return padded


def _lies_like_subtitle(boxes: Boxes) -> Array:
    x, y, width, height = boxes.T
    is_placed = (np.abs(x - 0.5) < _SUBTITLE_OFF_CENTRE) & (y > _SUBTITLE_TOP)
    return is_placed & (height < _SUBTITLE_HEIGHT) & (width > _SUBTITLE_WIDTH)


def _durations(times: Array, lines: Sequence[Boxes]) -> list[Array]:
    """For how long each line stays, in all. It may drift."""
    spans: list[list[float]] = []  # the first and last time of each run
    latest: dict[int, Boxes] = {}  # by run
    runs_at = []
    for time, boxes in zip(times.tolist(), lines, strict=True):
        known = list(latest)
        overlaps = overlap(boxes[:, None], np.reshape([latest[run] for run in known], (-1, 4)))
        runs = []
        for box, row in zip(boxes, overlaps, strict=True):
            if row.max(initial=0) > _SAME_LINE:
                run = known[row.argmax()]
            else:
                run = len(spans)
                spans.append([time, time])
            spans[run][1], latest[run] = time, box
            runs.append(run)
        runs_at.append(runs)
        latest = {run: box for run, box in latest.items() if time - spans[run][1] < _MISSED_S}
    return [np.array([spans[run][1] - spans[run][0] for run in runs]) for runs in runs_at]


def find_slide(grey: Image, lines: Boxes, faces: Boxes) -> Boxes:
    """The box of a large plain ground with text on it, or NO_BOX."""
    lines = lines[~_lies_like_subtitle(lines)]
    if not len(lines):
        return NO_BOX
    scale = np.tile(grey.shape[::-1], 2)
    is_plain = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) < _PLAIN_LEVELS
    _, labels, stats, _ = cv2.connectedComponentsWithStats(is_plain.view(np.uint8), connectivity=4)
    grounds = []
    for line in lines:
        label = _ground_around(labels, corners(line) * scale)
        left, top, width, height, pixels = stats[label]
        ground = from_corners(np.array([left, top, left + width, top + height]) / scale)
        on_it = (np.abs(faces[:, :2] - ground[:2]) < ground[2:] / 2).all(axis=1)
        is_wall = (faces[on_it, 3] > _PRESENTER_HEIGHT * ground[3]).any()
        is_slide = area(ground) > _SLIDE_AREA and pixels > _SLIDE_PLAIN * width * height
        if label and is_slide and not is_wall and line[2] > _SLIDE_LINE_WIDTH * ground[2]:
            grounds.append(ground)
    if not grounds:
        return NO_BOX
    is_all_slide = not len(faces) and is_plain.mean() > _SLIDE_PLAIN  # a title may lie on a band of its own
    return np.array([0.5, 0.5, 1, 1]) if is_all_slide else bounding(np.array(grounds))


def _ground_around(labels: Array, edges_px: Array) -> int:
    """The label of the plain ground that surrounds a line, or 0."""
    left, top, right, bottom = edges_px.round().astype(int).tolist()
    margin = max(4, bottom - top)
    above, below = labels[max(0, top - margin) : top, left:right], labels[bottom : bottom + margin, left:right]
    for side in (above, below):
        counts = np.bincount(side.ravel(), minlength=2)[1:]
        if counts.max() > _PLAIN_SURROUND * side.size:
            return int(counts.argmax()) + 1
    return 0
