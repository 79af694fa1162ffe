"""python benchmarks/tiles.py DATA [SECONDS]: the bitrate that a tile plan saves at equal viewport PSNR, on `odv`.

Each clip's tiles are encoded at five CRFs. A plan's viewport PSNR is that of level 100°×90° viewports centred on the
real gaze, with each tile's error weighted by the share of the viewport that it fills.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from rate_distortion import Excerpt, kept, percent_saved

import gazecast
from gazecast.delivery.tiling.encoding import encode_tiles, measured_costs
from gazecast.delivery.tiling.grid import TileGrid
from gazecast.delivery.tiling.plan import TileCosts, head_shares, tile_plan
from gazecast.media.encoding.settings import Encoding

GRID, VIEWPORT_DEG, CRFS = (4, 8), (100, 90), (43, 37, 31, 25, 19)
FRAMES_A_SEGMENT = 30


def costs_of(excerpt, tiles, segment_s):
    with tempfile.TemporaryDirectory() as folder:
        coded = encode_tiles(excerpt.source, tiles, CRFS, Encoding(keyframe_interval_s=segment_s), Path(folder))
        costs = measured_costs(excerpt.source, tiles, coded, segment_s)
    return costs.bitrates, costs.errors


def point(costs, levels, heads, filled):
    """Log bitrate and mean viewport PSNR, for levels as (segments, tiles)."""
    bitrates, errors = (
        np.take_along_axis(each, levels[..., None], 2)[..., 0] for each in (costs.bitrates, costs.errors)
    )
    psnrs = 10 * np.log10(255**2 / (errors @ filled.T).clip(1e-3))
    return np.log(bitrates.sum(axis=1).mean()), (psnrs * heads).sum(axis=1).mean()


def savings(stimulus, seconds):
    clip = stimulus.open()
    segment_s = FRAMES_A_SEGMENT / clip.fps.value
    count = int(min(seconds, clip.duration_s) / segment_s + 0.1)
    excerpt = Excerpt(stimulus.name, clip, None, 0.0, count * segment_s - 1e-3, 4096)
    tiles = TileGrid.on_blocks(GRID, excerpt.shape, 16)
    costs = TileCosts(
        *kept(f"{stimulus.name}-tiles", (excerpt.key, GRID, CRFS), lambda: costs_of(excerpt, tiles, segment_s))
    )
    times, filled = stimulus.times(), tiles.viewport_shares(VIEWPORT_DEG)
    real = np.array([head_shares(stimulus.density(stimulus.gaze.at(time), (96, 192))) for time in times])
    heads = np.array([real[times // segment_s == number].mean(axis=0) for number in range(count)])
    ladder = costs.bitrates.sum(axis=1).mean(axis=0).round().astype(int).tolist()
    even = np.array([point(costs, np.full(costs.errors.shape[:2], level), heads, filled) for level in range(len(CRFS))])
    row = {}
    for model in ("default", "prior"):
        result = excerpt.analysis(model)[0]
        for name, measured in (("plan alone", None), ("with --dash", costs)):
            curve = []
            for budget in np.geomspace(1.3 * ladder[0], 0.6 * ladder[-1], 5):
                segments = tile_plan(result, tiles, VIEWPORT_DEG, segment_s, ladder, budget, measured)["segments"]
                levels = np.array([np.ravel(each["level"]) for each in segments[:count]])
                curve.append(point(costs, levels, heads, filled))
            row[f"{model}, {name}"] = percent_saved(even, np.array(curve))
    return row


if __name__ == "__main__":
    seconds = float(sys.argv[2]) if sys.argv[2:] else 14
    table = pd.DataFrame(
        {each.name: savings(each, seconds) for each in gazecast.open_dataset(Path(sys.argv[1], "odv"))}
    )
    print("Bitrate saved against even quality, %")
    print(table.assign(mean=table.mean(axis=1)).round(1).to_string())
