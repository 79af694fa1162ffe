"""Cube faces packed three by two."""

from functools import lru_cache

import numpy as np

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
_CELLS = np.array([3, 2])


def vectors(projection: str, frame_points: Points) -> Array:
    """The directions that points of the packed frame show."""
    cell, within = np.divmod(frame_points * _CELLS, 1)
    axes, position = FACES[projection][(cell @ [1, 3]).astype(int)], 2 * within - 1
    if projection == "eac":
        position = np.tan(position * np.pi / 4)
    return axes[..., 0, :] + np.einsum("...i,...ij->...j", position, axes[..., 1:, :])


@lru_cache(maxsize=8)
def edges(projection: str, frame_shape: Shape) -> tuple[Points, Points]:
    """Pairs of points, as (edges, points along each), that meet on the cube and lie apart in the frame."""
    along, inset = np.linspace(-0.9, 0.9, 96)[:, None], 0.012
    pairs = []
    for centre, *sides in FACES[projection]:
        for outwards, other in ((sign * sides[k], sides[1 - k]) for k in (0, 1) for sign in (1, -1)):
            rims = (centre + outwards * reach + other * along for reach in (1 - inset, 1 / (1 - inset)))
            pairs.append([points(projection, rim, frame_shape) for rim in rims])
    apart = np.array([pair for pair in pairs if np.abs(pair[0] - pair[1]).max() > 0.1])
    return apart[:, 0], apart[:, 1]


def points(projection: str, directions: Array, frame_shape: Shape) -> Points:
    """Where directions lie in the packed frame, kept half a pixel inside their face."""
    face = (directions @ FACES[projection][:, 0].T).argmax(axis=-1)
    along = np.einsum("...ij,...j->...i", FACES[projection][face], directions)
    position = along[..., 1:] / along[..., :1]
    if projection == "eac":
        position = np.arctan(position) * 4 / np.pi
    limit = 1 - _CELLS / frame_shape[1::-1]
    return (np.stack([face % 3, face // 3], axis=-1) + (position.clip(-limit, limit) + 1) / 2) / _CELLS
