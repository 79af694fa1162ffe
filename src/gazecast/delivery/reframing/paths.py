"""Planning a virtual camera's path: it holds still, pans gently to what is near, and cuts to what is far."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gazecast.delivery.reframing.cameras import Camera
from gazecast.geometry import Array, Points, Surface, grid
from gazecast.saliency import Saliency

SHORTEST_S = 1.5  # of a hold, and so of a shot
_PIXELS = 96 * 48
_FARTHEST_PAN = 1.0  # in half frames; a shorter cut would look like a jump
_PAN_S = 1.4
_CUT_COST, _PAN_COST = 0.12, 0.05  # in seconds of everybody's gaze, which a move must win back


class Path(NamedTuple):
    times: Array  # of every frame
    aims: Points
    shots: Array  # numbered from 0


def plan(result: Saliency, camera: Camera) -> Path:
    """Each of the source's shots is planned as a whole, so the camera can move just as its subject does."""
    surface, aims, shape = result.surface, camera.aims, result.surface.shape_of(_PIXELS)
    pixels = grid(shape).reshape(-1, 2)
    worth = np.array([_framing(camera.film(aim, pixels)) for aim in aims], np.float32) * surface.weights(
        shape
    ).ravel().astype(np.float32)
    apart = np.array([np.abs(camera.film(aim, aims)).max(axis=1) for aim in aims])
    costs = np.where(apart <= _FARTHEST_PAN, _PAN_COST * (1 + apart), _CUT_COST).astype(np.float32)
    edges = np.r_[result.map_times, result.end_s]
    starts, chosen = [], []
    for first, last in pairwise(sorted({0, *np.flatnonzero(result.cuts).tolist(), len(result.maps)})):
        held = np.array([worth @ surface.resize(result.maps[each], shape).ravel() for each in range(first, last)])
        for start, aim in _holds(held, edges[first : last + 1], costs):
            starts.append(first + start)
            chosen.append(aim)
    pans = [
        not result.cuts[start] and apart[a, b] <= _FARTHEST_PAN
        for start, (a, b) in zip(starts[1:], pairwise(chosen), strict=True)
    ]
    return _eased(result.times, edges[starts], aims[chosen], np.array([False, *pans]), surface)


def _framing(film: Points) -> Array:
    """A subject on the edge is cut in half, which is worse than leaving them out. Two share a frame if both fit."""
    return np.interp(np.abs(film).max(axis=-1), (0, 0.7, 0.85, 1, 1.25), (1, 0.95, 0.6, -0.3, 0))


def _holds(held: Array, edges: Array, costs: Array) -> list[tuple[int, int]]:
    """The best run of holds, as (first moment, aim), by dynamic programming over (moments, aims) of gaze in view."""
    count, everywhere = len(held), np.arange(held.shape[1])
    totals = np.vstack([np.zeros(held.shape[1]), np.cumsum(held * np.diff(edges)[:, None], axis=0)])
    latest = np.searchsorted(edges, edges - SHORTEST_S, "right") - 1  # for a hold that ends at each edge
    # For each edge and aim: the best value before a hold that starts there, less the totals up to there.
    opening, origins = np.zeros((count + 1, len(everywhere))), np.zeros((count + 1, len(everywhere)), np.int16)
    best, since, considered = opening[0].copy(), np.zeros((count + 1, len(everywhere)), np.int32), 0
    for edge in range(1, count + 1):
        since[edge] = since[edge - 1]
        for start in range(considered + 1, latest[edge] + 1):
            since[edge, opening[start] > best], best = start, np.maximum(best, opening[start])
        considered = max(considered, latest[edge])
        value = best + totals[edge]
        worthy = np.flatnonzero(value >= value.max() - costs.max())  # nobody else can be the best to come from
        arriving = value[worthy, None] - costs[worthy]
        origins[edge] = worthy[arriving.argmax(axis=0)]
        opening[edge] = arriving.max(axis=0) - totals[edge] if latest[edge] >= 0 else -np.inf
    holds, edge, aim = [], count, int(np.argmax(best + totals[count]))
    while edge:
        holds.append((edge := int(since[edge, aim]), aim))
        aim = int(origins[edge, aim])
    return holds[::-1]


def _eased(times: Array, starts: Array, aims: Points, pans: Array, surface: Surface) -> Path:
    """`pans` says of each hold whether the camera pans into it."""
    hold = (np.searchsorted(starts, times, "right") - 1).clip(0)
    path = aims[hold]
    for number in np.flatnonzero(pans):
        during = slice(*np.searchsorted(times, starts[number] + np.array([-0.5, 0.5]) * _PAN_S))
        done = (1 + np.sin(np.pi * (times[during] - starts[number]) / _PAN_S)) / 2
        path[during] = aims[number - 1] + np.outer(done, surface.offset(aims[number - 1], aims[number]))
    return Path(times, surface.contain(path), (np.cumsum(~pans) - 1)[hold])
