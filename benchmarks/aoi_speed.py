"""python benchmarks/aoi_speed.py: the CPU time of `aoi` with ten moving areas, for ten times as much gaze."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import gazecast
from gazecast.datasets.dataset import Dataset, Stimulus
from gazecast.datasets.ground_truth import Fixations

OBSERVERS, AREAS = 40, 10


def seconds_for(length_s):
    random = np.random.default_rng(0)
    starts = np.tile(np.arange(0, length_s, 0.3), OBSERVERS)
    observers = np.repeat([f"p{number}" for number in range(OBSERVERS)], len(starts) // OBSERVERS).astype(object)
    fixations = Fixations(random.random((len(starts), 2)), starts, np.full(len(starts), 0.27), observers)
    dataset = Dataset(
        Path(), "gazecast", [Stimulus("clip", Path("absent"), fixations, "flat", (1280, 720), (0, length_s))]
    )
    keyframes = pd.MultiIndex.from_product([range(AREAS), range(length_s + 1)], names=["area", "time_s"]).to_frame()
    keyframes[["x", "y"]] = random.uniform(0, 500, (len(keyframes), 2))
    with tempfile.TemporaryDirectory() as scratch:
        keyframes.assign(width=200, height=200).to_csv(Path(scratch, "areas.csv"), index=False)
        start = time.process_time()
        gazecast.aoi(dataset, areas=Path(scratch, "areas.csv"))
        return time.process_time() - start


if __name__ == "__main__":
    _, short, long = map(seconds_for, (3, 30, 300))
    print(f"{OBSERVERS} observers: {short:.2f} s for 30 s of video, {long:.2f} s for 300 s ({long / short:.1f} times)")
