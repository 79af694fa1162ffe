"""Measures of whether a grey picture closes into a sphere.

Edges that merely match prove nothing: bars, bands, plain margins, mirrored panels and repeated tiles all match.
At a seam the picture continues, so the two sides are alike at the edge, differ further in, and occur nowhere else.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.geometry import Array, Image, Plane, Points, Shape
from gazecast.media.spherical import cubemap

SHAPE = (256, 512)  # of the pictures that are measured, as float32
_STRONGEST_STEP = 6  # grey levels; steps are clipped, so that one strong line cannot decide
_FAINT = 0.16  # energy per pixel, added so that correlations are near 0 where there is hardly any detail
_WINDOW_ROWS = 11
_INNER_COLUMNS = [4, 7, 12, 20, 32]
_STRIP_COLUMNS, _STRIP_PARTS = 8, 8  # on each side of the seam, and from top to bottom
_BAND_COLUMNS, _BAND_WEIGHT = [3, 5, 8], 2
_BORDER_COLUMNS = 10
_CUBE_INSETS = (0.012, 0.15)  # from an edge, in half faces: at it, and further in
_GOOD_MATCH_QUANTILE = 0.85  # below the two true matches among 24 edges
_POLE_ROWS = 3
_POLAR_BANDS = (slice(2, 14), slice(14, 30), slice(30, 46))  # the further ones serve where sky or a patch is blank
_CAP_ROWS = slice(_POLAR_BANDS[0].start, _POLAR_BANDS[-1].stop)
_BAR_ROWS, _BAR_EDGE_ROWS = np.arange(4, 60), 3  # where a bar may end, and how far scaling spreads its edge
_GRAIN = 1.5  # grey levels by which a plain bar may vary
_INSET_ROWS = slice(SHAPE[0] // 4, -SHAPE[0] // 4)
_BLANK = 0.05  # grey levels, added so that a blank cap is as round as an ordinary picture


class Seam(NamedTuple):
    """How the right edge of a picture meets its left edge."""

    match: float  # from -1 to 1, between the first and last columns
    detail: float  # the same between each and its inner neighbour: what a true seam would reach
    lead: float  # of `match` over that between columns further in, which bands and mirrored panels have too
    symmetry: float  # 1 if the two sides are mirror images right at the edge, near 0 at a seam
    jump: float  # in brightness across the seam, over that between neighbours
    border: float  # the same for the largest jump that both sides make at one distance from the edge, as in a frame


class Pole(NamedTuple):
    """How the top or the bottom of a picture converges. Both measures are near 1 in an ordinary picture."""

    detail: float  # along the outermost rows, over that along the middle rows: a pole is one point
    roundness: float  # detail along the rows over detail across them: a pole draws everything out sideways


class Cap(NamedTuple):
    """What lies around a pole. A plain bar can pass for a pole itself, but not for its surroundings."""

    roundness: float  # as a pole's, where the detail is
    bar: float  # the most by which detail sets in all at once after plain rows; near 1 if it grows gradually


def correlation(a: Array, b: Array) -> Array:
    """Down each column, drawn towards 0 where there is hardly any detail."""
    faint = _FAINT * len(a)
    return (a * b).sum(axis=0) / np.sqrt(((a * a).sum(axis=0) + faint) * ((b * b).sum(axis=0) + faint))


def measure_seam(image: Array) -> Seam:
    """Of a picture of SHAPE."""
    reach = max(_INNER_COLUMNS) + 1
    left, right = image[:, :reach], image[:, ::-1][:, :reach]  # both with the edge in column 0
    left_steps, right_steps = _vertical_steps(left), _vertical_steps(right)
    match = _local_match(left_steps[:, :1], right_steps[:, :1])[:, 0]
    further_in = _local_match(left_steps[:, _INNER_COLUMNS], right_steps[:, _INNER_COLUMNS])
    detail = np.minimum(*(_local_match(side[:, :1], side[:, 1:2]) for side in (left_steps, right_steps)))
    lead = match - np.median(further_in, axis=1).clip(0)
    change = np.minimum(_inward_change(left_steps), _inward_change(right_steps))
    lead = np.minimum(lead, _BAND_WEIGHT * change)  # a band runs into the edge unchanged, and proves nothing
    symmetry = correlation(_inward_slopes(left), _inward_slopes(right)).max()
    left_jumps, right_jumps = (np.abs(np.diff(side[:, :_BORDER_COLUMNS])).mean(axis=0) for side in (left, right))
    jump = np.abs(left[:, 0] - right[:, 0]).mean() / ((left_jumps[0] + right_jumps[0]) / 2 + 1)
    both_jump = np.minimum(left_jumps, right_jumps)
    border = both_jump.max() / (np.median([left_jumps, right_jumps]) + 1)
    return Seam(*map(float, (match.mean(), detail.mean(), lead.mean(), symmetry, jump, border)))


def measure_repetition(image: Array) -> float:
    """Up to 1, if what lies across the seam is found elsewhere in the same rows, as in a wallpaper pattern."""
    rolled = np.roll(cv2.GaussianBlur(image, (0, 0), 1, borderType=cv2.BORDER_REPLICATE), _STRIP_COLUMNS, axis=1)
    slopes = np.clip(rolled[:, 1:] - rolled[:, :-1], -_STRONGEST_STEP, _STRONGEST_STEP)
    width = 2 * _STRIP_COLUMNS
    best = []
    for part in np.split(slopes, _STRIP_PARTS):
        strip = part[:, :width]
        if np.square(strip).mean() > _FAINT:
            best.append(cv2.matchTemplate(part[:, width:-_STRIP_COLUMNS], strip, cv2.TM_CCOEFF_NORMED).max())
    return float(np.mean(sorted(best)[-2:])) if best else 0.0


def measure_cut(image: Array) -> float:
    """Up to 1, if the picture breaks off along a whole column, as at the side of an inset or a tile."""
    return float(_cuts(image).max())


def measure_inset(image: Array) -> float:
    """Up to 1, if the middle rows break off as far from the left edge as from the right, as beside a centred inset."""
    cuts = _cuts(image[_INSET_ROWS]).astype(np.float32)
    opposite = cv2.dilate(cuts[None, ::-1].copy(), np.ones((1, 3), np.uint8))[0]  # give or take a column
    return float(np.minimum(cuts, opposite).max())


def measure_reflection(image: Array) -> float:
    """Up to 1, if the whole picture is its own mirror image about any column."""
    small = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    detail = cv2.GaussianBlur(small, (0, 0), 0.8) - cv2.GaussianBlur(small, (0, 0), 3)
    detail = np.clip(detail, -_STRONGEST_STEP, _STRONGEST_STEP)
    detail -= detail.mean(axis=1, keepdims=True)
    by_axis = np.fft.irfft(np.square(np.fft.rfft(detail)).sum(axis=0))  # each row convolved with itself
    return float(by_axis.max() / (np.square(detail).sum() + 1))


def measure_parallax(left: Image, right: Image) -> float:
    """How far the disparity between two views varies, in pixels. It does not between two copies of one picture."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST).calc(left, right, None)  # type: ignore[call-overload]
    slopes = np.abs(cv2.Sobel(cv2.GaussianBlur(left, (0, 0), 2), cv2.CV_32F, 1, 0))
    near, far = np.quantile(flow[..., 0][slopes >= np.quantile(slopes, 0.85)], [0.9, 0.1])  # bare areas give noise
    return float(near - far)


def measure_poles(image: Array) -> tuple[Pole, Pole]:
    """At the top and at the bottom of a picture of SHAPE."""
    smooth = cv2.blur(image, (5, 1))
    along_rows = np.abs(smooth[:, 4:] - smooth[:, :-4]).mean(axis=1)
    quarter = len(image) // 4
    middle = along_rows[quarter:-quarter].mean() + 0.3
    poles = []
    for way in (1, -1):
        ratios, _ = _roundness_of_rows(image[::way][:quarter])
        roundness = min(np.quantile(ratios[band], 0.6) for band in _POLAR_BANDS)  # one straight edge spans few rows
        poles.append(Pole(float(along_rows[::way][:_POLE_ROWS].mean() / middle), float(roundness)))
    return poles[0], poles[1]


def measure_caps(image: Array) -> list[Cap]:
    """At the top and at the bottom of a picture of SHAPE."""
    caps = []
    for way in (1, -1):
        cap = image[::way][: len(image) // 4]
        ratios, detail = _roundness_of_rows(cap)
        roundness = np.average(ratios[_CAP_ROWS], weights=detail[_CAP_ROWS] + 0.001)
        spread = cap.std(axis=1)
        onsets = spread[_BAR_ROWS + _BAR_EDGE_ROWS] / (np.maximum.accumulate(spread)[_BAR_ROWS] + _GRAIN)
        caps.append(Cap(float(roundness), float(onsets.max())))
    return caps


def measure_cube_edges(frame: Image, projection: str, *, further_in: bool = False) -> Array:
    """For each edge of a face, its match with the one that it would meet: at the edge, or further in on both."""
    return correlation(*_cube_steps(frame, projection, further_in))


def measure_cube_chance(frame: Image, projection: str) -> Array:
    """For each edge of a face, a good match with those that it would not meet. A grid's lines meet any edge."""
    inside, beyond = _cube_steps(frame, projection, False)
    return np.quantile(correlation(inside[:, :, None], beyond[:, None, :]), _GOOD_MATCH_QUANTILE, axis=1)


def _cube_steps(frame: Image, projection: str, further_in: bool) -> list[Array]:
    """Along both sides of each edge, as (points, edges)."""
    rims = _cube_rims(projection, frame.shape)[int(further_in)]
    return [_vertical_steps(Plane().lookup(frame, points).T.astype(np.float32)) for points in rims]


@cache
def _cube_rims(projection: str, frame_shape: Shape) -> Points:
    """(insets, 2 sides, edges, points along each, 2): places that meet on the cube and lie apart in the frame."""
    centres, rights, downs = cubemap.FACES[projection].swapaxes(0, 1)
    outwards = np.concatenate([rights, -rights, downs, -downs])[:, None]
    sideways = np.concatenate([downs, downs, rights, rights])[:, None]
    middles = np.tile(centres, (4, 1))[:, None] + sideways * np.linspace(-0.9, 0.9, 96)[:, None]
    reaches = np.array([[1 - inset, 1 / (1 - inset)] for inset in _CUBE_INSETS])
    rims = cubemap.points(projection, middles + outwards * reaches[..., None, None, None], frame_shape)
    apart = np.abs(rims[0, 0] - rims[0, 1]).max(axis=(1, 2)) > 0.1
    return rims[:, :, apart].astype(np.float32)


def _cuts(image: Array) -> Array:
    """For each column, how much worse the picture continues across it than across those nearby."""
    steps = _vertical_steps(image)
    across = correlation(steps[:, 2:], steps[:, :-2])  # two apart, since scaling blurs a cut
    return np.minimum(across[6:], across[:-6]) - across[3:-3]


def _roundness_of_rows(cap: Array) -> tuple[Array, Array]:
    """For each row, its detail along the row over that across it, and the former by itself."""
    # Without each row's mean, bars and bands are no detail across the rows.
    residual = cv2.GaussianBlur(cap - cap.mean(axis=1, keepdims=True), (0, 0), 1)
    along = np.abs(residual[1:-1, 2:] - residual[1:-1, :-2]).mean(axis=1)
    across = np.abs(residual[2:] - residual[:-2]).mean(axis=1)
    return (along + _BLANK) / (across + _BLANK), along


def _vertical_steps(image: Array) -> Array:
    return np.clip(image[2:] - image[:-2], -_STRONGEST_STEP, _STRONGEST_STEP)


def _local_match(a: Array, b: Array) -> Array:
    """For each pixel, 1 where the columns are the same within a few rows, and 0 where they are unrelated or blank."""
    window = (1, _WINDOW_ROWS)
    return cv2.blur(2 * a * b, window) / (cv2.blur(a * a + b * b, window) + 1)


def _inward_change(steps: Array) -> Array:
    """For each row, from 0 where the next columns are the same as the edge to 1 where they are unrelated."""
    edge, inner = steps[:, :1], steps[:, _BAND_COLUMNS]
    window = (1, _WINDOW_ROWS)
    return (cv2.blur(np.square(edge - inner), window) / (cv2.blur(edge * edge + inner * inner, window) + 1)).mean(
        axis=1
    )


def _inward_slopes(side: Array) -> Array:
    """From the edge to each of the next columns. Their means go, since scalers darken or brighten a whole edge."""
    slopes = np.clip(side[:, 1:4] - side[:, :1], -_STRONGEST_STEP, _STRONGEST_STEP)
    return slopes - slopes.mean(axis=0)
