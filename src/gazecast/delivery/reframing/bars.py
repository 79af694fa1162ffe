"""Black bars above and below a picture, or at its sides."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.delivery.reframing.boxes import Boxes, corners, from_corners
from gazecast.geometry import Array, Image
from gazecast.media import Clip

_BLACK = 14  # the grey level up to which a pixel may be part of a bar
_LIT_SHARE = 0.1  # a line with fewer lit pixels than this may be a bar with a logo on it
_EDGE_SHARE = 0.3  # a bar ends at a straight edge, along which at least this much is lit at some time
_EDGE_LINES = 3  # in which that must happen
_THINNEST, _THICKEST = 0.008, 0.4  # of a bar, in shares of the picture's side
_UNEQUAL = 0.03  # bars that differ by more than this share of the side are partly dark picture


class LitShares(NamedTuple):
    """The share of each row's and each column's pixels that are not black."""

    columns: Array
    rows: Array

    @classmethod
    def of(cls, grey: Image, text: Array | None = None) -> "LitShares":
        """`text` has x0, y0, x1 and y1 of its lines in shares of the picture. They may be subtitles on a bar."""
        lit = grey > _BLACK
        for left, top, right, bottom in () if text is None else text * np.tile(grey.shape[::-1], 2):
            margin = (bottom - top) / 2
            rows = slice(max(0, round(top - margin)), round(bottom + margin))
            if lit[rows, : max(1, round(left - 2 * margin))].mean() < _LIT_SHARE:
                lit[rows, max(0, round(left - 2 * margin)) : round(right + 2 * margin)] = False
        return cls(lit.mean(axis=0, dtype=np.float32), lit.mean(axis=1, dtype=np.float32))

    @classmethod
    def most(cls, several: Sequence["LitShares"]) -> "LitShares":
        """The most that each line is lit in any of them."""
        return cls(*(np.max(side, axis=0) for side in zip(*several, strict=True)))


def between_bars(shots: Sequence[LitShares]) -> Array:
    """For each shot, x0, y0, x1 and y1 of the picture between its bars, in shares of the whole.

    A shot that is too dark to show the edges of its bars has those of the whole clip.
    """
    found = np.zeros((len(shots), 4))
    for axis, profiles in enumerate(zip(*shots, strict=True)):
        whole_clip = _lit_span(np.max(profiles, axis=0)) or (0.0, 1.0)
        for number, profile in enumerate(profiles):
            span = _lit_span(profile) or whole_clip
            found[number, axis::2] = whole_clip if np.allclose(span, whole_clip, rtol=0, atol=_UNEQUAL) else span
    return found


def sampled_bounds(clip: Clip) -> Boxes:
    """The picture between the bars that last throughout a clip, in pixels, from a picture a second."""
    shape = clip.surface.canvas.picture_shape
    greys = (cv2.cvtColor(picture.rgb(shape), cv2.COLOR_RGB2GRAY) for _, picture in clip.pictures(1))
    [edges] = between_bars([LitShares.most([LitShares.of(grey) for grey in greys])])
    return on_even_pixels(from_corners(edges * np.tile(clip.layout.picture_shape[::-1], 2)))


def on_even_pixels(bounds: Boxes) -> Boxes:
    """The largest box within these bounds that 4:2:0 video can be cut to."""
    edges = corners(bounds)
    start, end = 2 * np.ceil(edges[:2] / 2 - 0.01), 2 * np.floor(edges[2:] / 2 + 0.01)
    return from_corners(np.r_[start, np.maximum(end, start + 2)])


def _lit_span(profile: Array) -> tuple[float, float] | None:
    lit, count = np.flatnonzero(profile > _LIT_SHARE * profile.max()), len(profile)
    if not len(lit):
        return None
    before, after = int(lit[0]), count - 1 - int(lit[-1])
    if abs(before - after) > _UNEQUAL * count:
        before = after = min(before, after)
    if not _THINNEST * count <= max(before, after) <= _THICKEST * count:
        return None
    inside = profile[before : count - after]
    if max(inside[:_EDGE_LINES].max(), inside[-_EDGE_LINES:].max()) < _EDGE_SHARE:
        return None
    # The picture was scaled down, so its first lit line may be partly bar.
    return (before + 1) / count, 1 - (after + 1) / count
