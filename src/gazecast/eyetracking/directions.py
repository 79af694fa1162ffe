"""A log's angles, vectors and rotations as points on the sphere, with a check that they can be right."""

from pathlib import Path

import numpy as np

from gazecast.errors import InputError
from gazecast.eyetracking.reader import HEAD, Log
from gazecast.geometry import Array, Points, Sphere

_FEWEST_FOR_RANGE = 50  # angles within a narrow range say something only over many samples
_LENGTH_TOLERANCE = 0.1
_MOST_IMPOSSIBLE = 0.02  # of the angles


def eye_vectors(path: Path, eyes: Array, signs: Array, angles: str, *, in_head: bool) -> Array:
    """Unit vectors (eyes, rows, 3), to the right, up and forward, from each eye's two angles or three axes."""
    values = eyes.reshape(-1, eyes.shape[-1])
    if np.isnan(values).any(axis=1).all():
        vectors = np.full((len(values), 3), np.nan)
    elif values.shape[1] == 3:
        vectors = _unit(path, values, "gaze vectors", "They may be positions, or the wrong columns") * signs
    else:
        lon, lat = _radians(path, values * signs, angles, around=not in_head).T
        vectors = np.column_stack([np.sin(lon) * np.cos(lat), np.sin(lat), np.cos(lon) * np.cos(lat)])
    return vectors.reshape(*eyes.shape[:2], 3)


def sphere_points(log: Log, vectors: Array, angles: str) -> Points:
    """Where the vectors point once the head's rotation, if the log has it, is added."""
    if (head := log.reader.way(HEAD)) and not np.isnan(vectors).all():
        if np.nanmedian(vectors[:, 2]) < np.cos(np.radians(60)):
            raise InputError(
                f"{log.path}: the eyes mostly point more than 60° away from the nose. Their axes may be in another "
                "order than right, up, forward, or the gaze may already include the head's rotation."
            )
        vectors = _turned(log, vectors, head, angles)
    right, up, forward = vectors.T
    return Sphere.points(np.column_stack([forward, -right, up]))


def _turned(log: Log, vectors: Array, head: str, angles: str) -> Array:
    from scipy.spatial.transform import Rotation

    def read(role: str) -> Array:
        sign = next((column.sign for column in log.columns(role)), 1)
        return sign * log.table.numbers(log.column(role))

    values = np.column_stack([read(role) for role in HEAD[head]])
    if head == "quaternion":
        values = _unit(log.path, values, "quaternions", "One of the four columns may be the wrong one")
    else:
        values = np.column_stack([values, np.nan_to_num(read("roll"))])
        values = _radians(log.path, values, angles, around=True, wraps=True) * [1, -1, 1]
    known, turned = ~np.isnan(values).any(axis=1), np.full((len(values), 3), np.nan)
    # Unity's order: roll, then pitch, then yaw.
    rotation = Rotation.from_quat(values[known]) if head == "quaternion" else Rotation.from_euler("YXZ", values[known])
    turned[known] = rotation.apply(vectors[known])
    return turned


def _unit(path: Path, values: Array, what: str, cause: str) -> Array:
    """Trackers write zeros, or -1 throughout, for a lost sample."""
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    found = (lengths[:, 0] > 0) & (values != -1).any(axis=1)
    good = np.abs(lengths - 1) < _LENGTH_TOLERANCE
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
    if np.mean(np.abs(yaw) > 2.05 * np.pi) > _MOST_IMPOSSIBLE:
        cause = "They may be degrees" if unit == "radians" else "They may be pixels"
        raise InputError(f"{path}: longitudes reach {np.abs(known[:, 0]).max():.4g}, beyond a full turn. {cause}.")
    beyond = np.cos(pitch) < -0.02 if wraps else np.abs(pitch) > 0.505 * np.pi
    if beyond.mean() > _MOST_IMPOSSIBLE:
        cause = "Longitude and latitude may be swapped" if around else "The columns may be swapped"
        if pitch.min() >= 0 and pitch.max() <= np.pi:
            cause = "They may count from the pole; subtract them from 90°"
        raise InputError(f"{path}: {beyond.mean():.0%} of the latitudes lie beyond the poles. {cause}.")
    return values * scale
