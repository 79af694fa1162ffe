"""Cube faces packed three by two."""

import numpy as np
from numpy.typing import ArrayLike

from gazecast.geometry import Array, Points, Shape

_FRONT, _LEFT, _UP = np.eye(3)
_BACK, _RIGHT, _DOWN = -np.eye(3)

# For each face in reading order: where its centre, its right edge and its bottom edge point.
FACES = {
    # Layout 0 of Spherical Video V2.
    "cubemap": np.array([
        [_RIGHT, _BACK, _DOWN], [_LEFT, _FRONT, _DOWN], [_UP, _LEFT, _BACK],
        [_DOWN, _LEFT, _FRONT], [_FRONT, _RIGHT, _DOWN], [_BACK, _LEFT, _DOWN],
    ]),
    # What FFmpeg's v360 filter writes: the same with the up and down faces turned half round.
    "c3x2": np.array([
        [_RIGHT, _BACK, _DOWN], [_LEFT, _FRONT, _DOWN], [_UP, _RIGHT, _FRONT],
        [_DOWN, _RIGHT, _BACK], [_FRONT, _RIGHT, _DOWN], [_BACK, _LEFT, _DOWN],
    ]),
    # YouTube's equi-angular cubemap.
    "eac": np.array([
        [_LEFT, _FRONT, _DOWN], [_FRONT, _RIGHT, _DOWN], [_RIGHT, _BACK, _DOWN],
        [_DOWN, _BACK, _LEFT], [_BACK, _UP, _LEFT], [_UP, _FRONT, _LEFT],
    ]),
}  # fmt: skip
_CELLS = np.array([3, 2])  # across and down


def vectors(projection: str, frame_points: Points, fill: ArrayLike = 1.0) -> Array:
    """The directions that points of the packed frame show.

    `fill` is the share of a cell, across and down, that its face takes. The padding around it continues the face.
    """
    cell, within = np.divmod(frame_points * _CELLS, 1)
    axes = FACES[projection][(cell @ [1, 3]).astype(int)]
    position = (2 * within - 1) / fill
    if projection == "eac":
        position = np.tan(position * np.pi / 4)
    return axes[..., 0, :] + np.einsum("...i,...ij->...j", position, axes[..., 1:, :])


def points(projection: str, directions: Array, frame_shape: Shape, fill: ArrayLike = 1.0) -> Points:
    """Where directions lie in the packed frame, kept half a pixel inside their face. `fill` is as in `vectors`."""
    face = (directions @ FACES[projection][:, 0].T).argmax(axis=-1)
    along = np.einsum("...ij,...j->...i", FACES[projection][face], directions)
    position = along[..., 1:] / along[..., :1]
    if projection == "eac":
        position = np.arctan(position) * 4 / np.pi
    limit = np.subtract(fill, _CELLS / frame_shape[1::-1])
    within = (np.clip(position * fill, -limit, limit) + 1) / 2
    cell = np.stack([face % 3, face // 3], axis=-1)
    return (cell + within) / _CELLS
