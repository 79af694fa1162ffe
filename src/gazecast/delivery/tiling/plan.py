"""Tiled 360 streaming: the level of quality that each tile gets in each segment, within a budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from gazecast.delivery.tiling.grid import HEAD_DIRECTIONS, TileGrid
from gazecast.geometry import Array, Map, Sphere
from gazecast.saliency import Saliency

FORMAT, VERSION = "gazecast tiles", 1
_MAPS_PER_S = 8  # that are averaged over a segment
_SLACK_S = 1e-4


@dataclass(frozen=True)
class TileCosts:
    """What each level costs and gives, as (segments, tiles, levels). One segment stands for all."""

    bitrates: Array  # bits a second
    errors: Array  # mean squared error, in any unit

    @classmethod
    def assumed(cls, tiles: TileGrid, ladder: Sequence[int]) -> "TileCosts":
        """Before any encode: a tile takes its pixels' share of a rung, and twice the rate halves the error."""
        bitrates = np.outer(tiles.pixel_shares(), ladder)[None]
        return cls(bitrates, np.broadcast_to(1 / np.array(ladder), bitrates.shape))


def choose_levels(weights: Array, bitrates: Array, errors: Array, budget: float) -> Array:
    """Each tile's level, for the least weighted sum of errors. The steps that remove most error a bit come first.

    `weights` has a value for each tile, and `bitrates` and `errors` are (tiles, levels).
    """
    costs = np.diff(bitrates, axis=1)
    gains = weights[:, None] * -np.diff(errors, axis=1) / costs.clip(1e-9)
    gains = np.minimum.accumulate(gains, axis=1)  # a step can only follow the one below it
    levels, left = np.zeros(len(weights), int), budget - bitrates[:, 0].sum()
    best_first = np.unravel_index(np.argsort(-gains, axis=None, kind="stable"), gains.shape)
    for tile, level in zip(*best_first, strict=True):
        if levels[tile] == level and costs[tile, level] <= left + 1e-6:
            levels[tile] += 1
            left -= costs[tile, level]
    return levels


def head_shares(density: Map) -> Array:
    """The chance of each of `HEAD_DIRECTIONS`, if heads face the gaze."""
    mass = cv2.resize(density, HEAD_DIRECTIONS[::-1], interpolation=cv2.INTER_AREA) * Sphere().weights(HEAD_DIRECTIONS)
    return (mass.ravel() / mass.sum()).astype(np.float32)


def tile_plan(
    result: Saliency,
    tiles: TileGrid,
    viewport_deg: tuple[float, ...],
    segment_s: float,
    ladder: list[int],
    budget: int,
    measured: TileCosts | None = None,
) -> dict[str, Any]:
    """As docs/tiles.md describes it. `measured` are the costs of the encoded tiles, if there are any."""
    costs = measured or TileCosts.assumed(tiles, ladder)
    filled = tiles.viewport_shares(viewport_deg)
    seen = (filled > 0).astype(np.float32)
    segments = []
    for number, (start, end, density) in enumerate(_segments(result, segment_s)):
        heads = head_shares(density)
        bitrates, errors = (each[min(number, len(each) - 1)] for each in (costs.bitrates, costs.errors))
        viewport_share = (heads @ filled).astype(float)
        levels = choose_levels(viewport_share, bitrates, errors, budget)
        grids = {
            "probability": (heads @ seen).astype(float).clip(0, 1).round(4),
            "viewport_share": viewport_share.round(5),
            "gaze": tiles.gaze_shares(density).round(5),
            "level": levels,
        }
        bitrate = round(bitrates[np.arange(len(levels)), levels].sum())
        segment = {"start_s": round(start, 6), "end_s": round(end, 6), "bitrate": bitrate}
        segments.append(segment | {name: values.reshape(tiles.shape).tolist() for name, values in grids.items()})
    return {
        "format": FORMAT,
        "format_version": VERSION,
        "rows": tiles.shape[0],
        "columns": tiles.shape[1],
        **_in_pixels(tiles),
        "viewport_deg": list(viewport_deg),
        "ladder": ladder,
        "budget": budget,
        "segments": segments,
    }


def _in_pixels(tiles: TileGrid) -> dict[str, Any]:
    if tiles.block_px is None:
        return {}
    height, width = tiles.picture_shape
    rectangles = np.reshape(tiles.rectangles(), (*tiles.shape, 4)).tolist()
    return {"width": width, "height": height, "block": tiles.block_px, "rectangles": rectangles}


def _segments(result: Saliency, length_s: float) -> Iterator[tuple[float, float, Map]]:
    """Each segment's start, end and mean map. They count from the first frame, as a packager's do."""
    clip_end = result.end_s
    count = max(1, round(_MAPS_PER_S * length_s))
    for start in np.arange(result.times[0], clip_end - _SLACK_S, length_s).tolist():
        end = min(start + length_s, clip_end)
        times = start + (end - start) * (np.arange(count) + 0.5) / count
        yield start, end, np.mean([result.at(time) for time in times], axis=0)
