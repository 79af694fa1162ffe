"""Where a flat picture stood on the screen, and how large it looked."""

from dataclasses import dataclass
from math import atan, degrees, radians, tan
from pathlib import Path

import numpy as np

from gazecast.errors import InputError, UsageError
from gazecast.geometry import Array, Points

USUAL_WIDTH_DEG = 100 / 3  # assumed without a geometry; one degree is then 3% of the picture's width


@dataclass(frozen=True)
class Screen:
    """Without `pixels`, the log counts in the picture's own pixels, and `width_cm` is the picture's."""

    pixels: tuple[float, ...] | None = None  # width and height
    width_cm: float | None = None
    distance_cm: float | None = None
    picture: tuple[float, ...] | None = None  # left, top, width, height; by default as large as fits, and centred

    def __post_init__(self) -> None:
        if (self.width_cm is None) != (self.distance_cm is None):
            raise UsageError("The screen's width in centimetres and its distance are needed together.")
        if (
            len(self.pixels or (1, 1)) != 2
            or len(self.picture or (0, 0, 1, 1)) != 4
            or (self.picture and not self.pixels)
        ):
            raise UsageError("Give the screen as WIDTHxHEIGHT, and with it the picture as LEFT,TOP,WIDTH,HEIGHT.")
        lengths = (*(self.pixels or ()), *(self.picture or ())[2:], self.width_cm, self.distance_cm)
        if not all(0 < length < np.inf for length in lengths if length is not None):
            raise UsageError("The screen's sizes and its distance must be above 0.")

    def window(self, size: tuple[int, ...]) -> Array:
        """Left, top, width and height on the screen of a picture with this width and height."""
        if self.picture or not self.pixels:
            return np.array(self.picture or (0, 0, *size), float)
        shown = np.multiply(size, np.divide(self.pixels, size).min())
        return np.r_[(self.pixels - shown) / 2, shown]

    def width_deg(self, size: tuple[int, ...]) -> float | None:
        if self.width_cm is None or self.distance_cm is None:
            return None
        shown_cm = self.width_cm * self.window(size)[2] / (self.pixels or size)[0]
        return 2 * degrees(atan(shown_cm / 2 / self.distance_cm))

    def shares(self, path: Path, pixels: Array, size: tuple[int, ...]) -> Points:
        """Pixels of the screen as points of the picture."""
        extent, known = np.array(self.pixels or size), pixels[~np.isnan(pixels).any(axis=1)]
        if len(known) and np.quantile(np.abs(known), 0.95) <= 2:
            raise InputError(f"{path}: the pixels are nearly all below 2. If they are shares, map them to u and v.")
        whole = f"the {extent[0]:g}×{extent[1]:g} {'screen' if self.pixels else 'picture'}"
        check_inside(path, known / extent, extent[0] / extent[1], whole, "Pass the screen's size with --screen")
        window = self.window(size)
        return (pixels - window[:2]) / window[2:]


def check_inside(path: Path, points: Points, aspect: float, whole: str, advice: str) -> None:
    """People do look away, but not that much."""

    def outside(shares: Points) -> float:
        return float(((shares < -0.03) | (shares > 1.03)).any(axis=1).mean())

    points = points[~np.isnan(points).any(axis=1)]
    if len(points) < 10 or (share := outside(points)) < 0.3:
        return
    if (points < 0).any(axis=1).mean() > 0.25:
        advice = "They may count from the centre, or lost samples may be written as negative numbers"
    elif outside(points[:, ::-1] * [1 / aspect, aspect]) < 0.1:
        advice = "The two columns may be swapped"
    raise InputError(f"{path}: {share:.0%} of the gaze lies outside {whole}. {advice}.")


def sight_lines(points: Points, aspect: float, width_deg: float) -> Array:
    """Unit vectors from an eye in front of the picture's centre."""
    film = (points - 0.5) * [1, 1 / aspect] * 2 * tan(radians(width_deg) / 2)
    lines = np.column_stack([np.ones(len(film)), film])
    return lines / np.linalg.norm(lines, axis=1, keepdims=True)


def seen_points(lines: Array, aspect: float, width_deg: float) -> Points:
    """The inverse of `sight_lines`, for vectors of any length."""
    return lines[:, 1:] / lines[:, :1] / (2 * tan(radians(width_deg) / 2)) * [1, aspect] + 0.5
