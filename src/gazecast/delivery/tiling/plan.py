"""Tiled 360 streaming: how likely each tile is to be seen, and which bitrate to give it."""

from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np

from gazecast.geometry import Array, Direction, Map, Sphere, grid
from gazecast.saliency import Saliency

FORMAT, VERSION = "gazecast tiles", 1
_HEADS = (36, 72)
_RIM = 48  # test points along each side of the viewport


def visibility(shape: Sequence[int], viewport_deg: Sequence[float]) -> Array:
    """(directions of a level head, tiles): whether any of the tile lies in the viewport."""
    half, film = np.tan(np.radians(viewport_deg) / 2), np.linspace(-1, 1, max(_RIM, 2 * max(shape)))
    spots = np.stack(np.meshgrid(film, film), axis=-1).reshape(-1, 2) * half
    seen = np.zeros((*_HEADS, *shape), bool)
    for row, head in enumerate(grid((_HEADS[0], 1))[:, 0]):
        forward, *sides = Sphere.axes(Direction.of(head))
        points = Sphere.points(forward + spots @ sides)
        for column, (x, _) in enumerate(grid((1, _HEADS[1]))[0]):
            seen[row, column][Sphere().pixels(points + np.array([x - 0.5, 0]), tuple(shape))] = True
    return seen.reshape(np.prod(_HEADS), -1)


def segments(result: Saliency, length_s: float) -> Iterator[tuple[float, float, Map]]:
    """Each segment's span and mean map. They count from the first frame, as a packager's do."""
    end = result.end_s
    for start in np.arange(result.times[0], end - 1e-4, length_s).tolist():
        stop = min(start + length_s, end)
        moments = start + (stop - start) * grid((1, max(1, round(8 * length_s))))[0, :, 0]
        yield start, stop, np.mean([result.at(time) for time in moments], axis=0)


def choose(worth: Array, ladder: Array, budget: float) -> Array:
    """Each tile's rung. Quality is taken to grow with the log of the rate, so the best buys simply come first."""
    steps = np.diff(ladder) / len(worth)
    levels, left = np.zeros(len(worth), int), budget - ladder[0]
    gains = np.outer(worth, np.diff(np.log(ladder)) / steps)
    for tile, rung in zip(*np.unravel_index(np.argsort(-gains, axis=None, kind="stable"), gains.shape), strict=True):
        if levels[tile] == rung and steps[rung] <= left + 1e-6:
            levels[tile], left = rung + 1, left - steps[rung]
    return levels


def tile_plan(
    result: Saliency,
    shape: Sequence[int],
    viewport_deg: Sequence[float],
    length_s: float,
    ladder: list[int],
    budget: int,
) -> dict[str, Any]:
    """As docs/delivery.md describes it."""
    seen, rates, planned = visibility(shape, viewport_deg).astype(np.float32), np.array(ladder), []
    for start, stop, density in segments(result, length_s):
        heads = cv2.resize(density, _HEADS[::-1], interpolation=cv2.INTER_AREA) * Sphere().weights(_HEADS)
        chances = (heads.ravel() / heads.sum() @ seen).clip(0, 1)
        levels = choose(chances * Sphere().weights(tuple(shape)).ravel(), rates, budget)
        gaze = Sphere().resize(density * Sphere().weights(density.shape), tuple(shape))
        found = {"probability": chances.round(4), "gaze": (gaze / gaze.sum()).round(5), "level": levels}
        grids = {name: values.reshape(shape).tolist() for name, values in found.items()}
        planned.append(
            {"start_s": round(start, 6), "end_s": round(stop, 6), "bitrate": int(rates[levels].mean()), **grids}
        )
    described = {
        "rows": shape[0],
        "columns": shape[1],
        "viewport_deg": list(viewport_deg),
        "ladder": ladder,
        "budget": budget,
    }
    return {"format": FORMAT, "format_version": VERSION, **described, "segments": planned}
