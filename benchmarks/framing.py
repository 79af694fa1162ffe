"""python benchmarks/framing.py DATA: how much real gaze a 9:16 reframe holds."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import gazecast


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


if __name__ == "__main__":
    conversations = gazecast.open_dataset(Path(sys.argv[1], "conversations"))
    table = pd.DataFrame({each.name: reframed(each) for each in conversations}).T
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())
