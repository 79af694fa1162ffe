"""python benchmarks/framing.py DATA: how much real gaze a 9:16 reframe holds, and the best quarter of the tiles."""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import gazecast
from gazecast.geometry import Sphere


def reframed(stimulus):
    path = gazecast.reframe(stimulus.path)
    times, left, width = path["time_s"].to_numpy(), path["x0"].to_numpy(), (path["x1"] - path["x0"]).mean()
    held = []
    for time in stimulus.times(4):
        x = stimulus.gaze.at(time).points[:, 0] * stimulus.shape[1]
        if len(x):
            edges = np.r_[left[max(0, np.searchsorted(times, time, "right") - 1)], (stimulus.shape[1] - width) / 2, x]
            shares = ((x >= edges[:, None]) & (x <= edges[:, None] + width)).mean(axis=1)
            held.append([*shares[:2], shares.max()])
    speeds = (np.abs(np.diff(left)) / width / np.diff(times))[np.diff(path["shot"]) == 0]
    starts = np.r_[path.groupby("shot")["time_s"].min(), 2 * times[-1] - times[-2]]
    return dict(zip(("held", "by a centre crop", "by the best crop"), np.mean(held, axis=0), strict=True)) | {
        "cuts a minute": 60 * path["shot"].max() / np.ptp(times),
        "shortest shot, s": np.diff(starts).min(),
        "share of time panning": np.mean(speeds > 1e-6),
        "fastest pan, widths/s": speeds.max(),
    }


def in_best_quarter(stimulus, model, grid, by):
    """The tiles that lead by predicted gaze or by their chance of being seen, up to a quarter of the sphere."""
    plan, shares = gazecast.tiles(stimulus.path, model=model, grid=grid), []
    shape = plan["rows"], plan["columns"]
    areas = Sphere().weights(shape).ravel()
    for time in stimulus.times():
        segment = [each for each in plan["segments"] if each["start_s"] <= time + 1e-3][-1]
        truth = stimulus.density(stimulus.gaze.at(time), (144, 288)) * Sphere().weights((144, 288))
        gaze = truth.reshape(shape[0], -1, shape[1], 288 // shape[1]).sum(axis=(1, 3)).ravel()
        chances = np.ravel(segment[by]) / (areas if by == "gaze" else 1)
        levels = np.unique(-chances)  # tiles of equal chance share the last place
        covered, seen = (np.r_[0, [each[chances >= -level].sum() for level in levels]] for each in (areas, gaze))
        shares.append(np.interp(0.25, covered, seen))
    return np.mean(shares)


if __name__ == "__main__":
    conversations, odv = (gazecast.open_dataset(Path(sys.argv[1], name)) for name in ("conversations", "odv"))
    table = pd.DataFrame({each.name: reframed(each) for each in conversations}).T
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())
    for grid, by, model in product(("8x4", "24x12"), ("gaze", "probability"), ("default", "prior")):
        print(f"Tiles {grid} by {by}, {model}: {np.mean([in_best_quarter(each, model, grid, by) for each in odv]):.3f}")
