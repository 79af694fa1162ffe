"""A log's angles, vectors and rotations as points on the sphere, with a check that they can be right."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from gazecast.errors import InputError
from gazecast.eyetracking.formats import GAZE, HEAD, Format
from gazecast.geometry import Array, Points, Sphere

Read = Callable[[tuple[str, ...]], Array]  # the columns of some roles, as (samples, roles)
_FEWEST_FOR_RANGE = 50  # angles within a narrow range say something only over many samples


def sphere_points(path: Path, format: Format, read: Read, angles: str) -> Points:
    """`angles` is "auto", "degrees" or "radians"."""
    gaze, head = format.way(GAZE), format.way(HEAD)
    if gaze == "vector":
        vectors = _unit(path, read(GAZE[gaze]), "gaze vectors", "They may be positions, or the wrong columns")
    elif gaze == "angles":
        lon, lat = _radians(path, read(GAZE[gaze]), angles, around=not head).T
        vectors = np.column_stack([np.sin(lon) * np.cos(lat), np.sin(lat), np.cos(lon) * np.cos(lat)])
    else:
        vectors = np.array([[0.0, 0.0, 1.0]])
    if head:
        if np.nanmedian(vectors[:, 2]) < 0.5:
            raise InputError(
                f"{path}: the eyes mostly point more than 60° away from the nose. Their axes may be in another order "
                "than right, up, forward, or the gaze may already include the head's rotation."
            )
        vectors = _turned(path, vectors, head, read, angles)
    right, up, forward = vectors.T
    return Sphere.points(np.column_stack([forward, -right, up]))


def _turned(path: Path, vectors: Array, head: str, read: Read, angles: str) -> Array:
    from scipy.spatial.transform import Rotation

    if head == "quaternion":
        values = _unit(path, read(HEAD[head]), "quaternions", "One of the four columns may be the wrong one")
    else:
        values = read((*HEAD[head], "roll"))
        values[:, 2] = np.nan_to_num(values[:, 2])
        values = _radians(path, values, angles, around=True, wraps=True) * [1, -1, 1]
    known, turned = ~np.isnan(values).any(axis=1), np.full((len(values), 3), np.nan)
    # Unity's order: roll, then pitch, then yaw.
    rotation = Rotation.from_quat(values[known]) if head == "quaternion" else Rotation.from_euler("YXZ", values[known])
    turned[known] = rotation.apply(np.broadcast_to(vectors, turned.shape)[known])
    return turned


def _unit(path: Path, values: Array, what: str, cause: str) -> Array:
    """Trackers write zeros, or -1 throughout, for a lost sample."""
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    found = (lengths[:, 0] > 0) & (values != -1).any(axis=1)
    good = np.abs(lengths - 1) < 0.1
    if not good.any() or good.sum() < 0.5 * found.sum():
        usual = f"about {np.median(lengths[found]):.3g}" if found.any() else "0"
        raise InputError(f"{path}: the {what} have a length of {usual}, not 1. {cause}.")
    return values / np.where(good, lengths, np.nan)


def _radians(path: Path, values: Array, unit: str, *, around: bool, wraps: bool = False) -> Array:
    """Columns of yaw, pitch and perhaps roll. `around`: they range over the sphere, not just the eye's socket."""
    known = values[~np.isnan(values).any(axis=1)]
    if not len(known):
        raise InputError(f"{path} holds no valid angles.")
    small = np.abs(known[:, 0]).max() <= 2 * np.pi and np.abs(known[:, 1]).max() <= (2 if wraps else 1) * np.pi
    if unit == "auto" and small and len(known) >= _FEWEST_FOR_RANGE:
        raise InputError(
            f"{path}: every angle lies within ±{np.abs(known[:, :2]).max():.2g}, so they may be radians or shares. "
            "Pass --angles radians or --angles degrees, or map shares to u and v."
        )
    scale = 1.0 if unit == "radians" else np.pi / 180
    yaw, pitch = known[:, :2].T * scale
    if np.mean(np.abs(yaw) > 2.05 * np.pi) > 0.02:
        cause = "They may be degrees" if unit == "radians" else "They may be pixels"
        raise InputError(f"{path}: longitudes reach {np.abs(known[:, 0]).max():.4g}, beyond a full turn. {cause}.")
    beyond = np.cos(pitch) < -0.02 if wraps else np.abs(pitch) > 0.505 * np.pi
    if beyond.mean() > 0.02:
        cause = "Longitude and latitude may be swapped" if around else "The columns may be swapped"
        if pitch.min() >= 0 and pitch.max() <= np.pi:
            cause = "They may count from the pole; subtract them from 90°"
        raise InputError(f"{path}: {beyond.mean():.0%} of the latitudes lie beyond the poles. {cause}.")
    return values * scale
