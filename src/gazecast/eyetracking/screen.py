"""Where a flat picture stood on the screen, and how large it looked."""

from math import radians, tan
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazecast.errors import InputError
from gazecast.eyetracking.options import Lengths, Screen
from gazecast.geometry import Array, Points, Sphere

USUAL_WIDTH_DEG = 100 / 3  # assumed without a geometry; one degree is then 3% of the picture's width
USUAL_SCREEN = (1920, 1080)
_COMMON_SCREENS = (
    (800, 600), (1024, 768), (1280, 720), (1280, 800), (1366, 768), (1440, 900), (1280, 1024), (1600, 900),
    (1680, 1050), USUAL_SCREEN, (1920, 1200), (2560, 1440), (2560, 1600), (3840, 2160),
)  # fmt: skip
_MARGIN = 0.03  # of the picture: a tracker's error near the edge
_FEWEST_FOR_RANGE, _MOST_OUTSIDE = 10, 0.3


class Placement(NamedTuple):
    """Where a log says that the picture was drawn. A size of NaN is the picture's own."""

    x: float
    y: float
    width: float
    height: float
    anchor: float = 0.0  # x and y are the picture's top left corner (0) or its centre (0.5)


def completed_screen(given: Screen, logged: Screen) -> Screen:
    """What the user says, with the gaps filled from the log."""
    measured = given if given.width_cm else logged
    return Screen(given.pixels or logged.pixels, measured.width_cm, measured.distance_cm, given.picture)


def picture_window(screen: Screen, placement: Placement | None, size: Lengths) -> Array:
    """The left, top, width and height on the screen of a picture with this width and height."""
    if screen.picture:
        return np.array(screen.picture, float)
    if placement:
        shown = np.array(size if np.isnan(placement.width + placement.height) else placement[2:4], float)
        return np.r_[placement[:2] - placement.anchor * shown, shown]
    if not screen.pixels:
        return np.array((0, 0, *size), float)
    shown = np.multiply(size, np.divide(screen.pixels, size).min())
    return np.r_[(screen.pixels - shown) / 2, shown]


def smallest_screen(pixels: Array) -> tuple[int, int]:
    """The smallest of the common screens that holds nearly all of these places."""
    known = pixels[~np.isnan(pixels).any(axis=1)]
    reach = np.quantile(known, 0.97, axis=0) if len(known) else np.zeros(2)
    return next((screen for screen in _COMMON_SCREENS if (reach <= screen).all()), _COMMON_SCREENS[-1])


def check_inside(path: Path, points: Points, aspect: float, whole: str, advice: str) -> None:
    """People do look away, but not that much."""

    def outside(shares: Points) -> float:
        return float(((shares < -_MARGIN) | (shares > 1 + _MARGIN)).any(axis=1).mean())

    points = points[~np.isnan(points).any(axis=1)]
    if len(points) < _FEWEST_FOR_RANGE or (share := outside(points)) < _MOST_OUTSIDE:
        return
    if (points < 0).any(axis=1).mean() > 0.25:
        advice = "They may count from the centre (--origin centre), or lost samples may be written as negative numbers"
    elif outside(points[:, ::-1] * [1 / aspect, aspect]) < 0.1:
        advice = "The two columns may be swapped"
    raise InputError(f"{path}: {share:.0%} of the gaze lies outside {whole}. {advice}.")


def plane_degrees(pixels: Array, size: Lengths, width_deg: float) -> Array:
    """Pixels (2, samples) of a flat picture as angles from its centre, for an eye in front of that."""
    angles = pixels - np.array([[size[0] / 2], [size[1] / 2]])
    angles *= 2 * tan(radians(width_deg) / 2) / size[0]
    np.arctan(angles, out=angles)
    angles *= 180 / np.pi
    return angles


def plane_points(angles: Array, size: Lengths, width_deg: float) -> Points:
    """The inverse of `plane_degrees`, as shares of the picture (samples, 2)."""
    widths = np.tan(np.radians(angles.T)) / (2 * tan(radians(width_deg) / 2))
    return 0.5 + widths * [1, size[0] / size[1]]


def sphere_degrees(points: Points) -> Array:
    """Points of the sphere as vectors (3, samples) whose short distances are degrees."""
    return np.ascontiguousarray(Sphere.vectors(points).T) * (180 / np.pi)
