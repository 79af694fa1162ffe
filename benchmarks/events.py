"""python benchmarks/events.py DATA [PYTHON]: `label_events` against a human coder, and its speed against its peers.

PYTHON is the interpreter of an environment that has pymovements and remodnav.
"""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from events_peers import cpu_seconds

import gazecast
from gazecast.eyetracking import events

SCREEN = gazecast.Screen((1024, 768), width_cm=38, distance_cm=67)
GRID = {
    "peak_factor": (4, 5, 6),
    "peak_deg_s": (25, 30, 40),
    "pursuit_deg": (0.6, 0.75, 0.9),
    "pursuit_noise_s": (0.1, 0.15, 0.2),
    "brief_pursuit_deg": (1, 1.25, 1.5),
    "continued_share": (0.25, 0.5, 0.75),
}


def counts(ours, theirs):
    """Neither, only theirs, only ours, both."""
    return np.bincount(2 * ours + theirs, minlength=4)


def kappa(table):
    neither, theirs, ours, both = np.moveaxis(table / table.sum(axis=-1, keepdims=True), -1, 0)
    chance = (ours + both) * (theirs + both) + (neither + theirs) * (neither + ours)
    return (neither + both - chance) / (1 - chance)


def agreement(files, limits):
    """(files, 4): the counts for fixations against coder MN."""
    found = []
    for table in files.values():
        times, positions = table["time_s"].to_numpy(), events._positions(table[["x", "y"]].to_numpy(), SCREEN)
        labels = events.classify(times, positions, events.sample_period(times), limits)
        found.append(counts(labels == events.FIXATION, table["coder_mn"].to_numpy() == 1))
    return np.array(found)


def leaving_one_out(files, kinds):
    """Each file's counts under thresholds fitted to the other observers, and the thresholds fitted to all."""
    grid = np.array(list(product(*GRID.values())))
    tables = np.array([agreement(files, thresholds(values)) for values in grid])
    observers = np.array([name.split("_")[0] for name in files])

    def fitted(used):
        # With six videos the single best setting is a matter of luck, so the best tenth are averaged.
        scores = sum(kappa(tables[:, used & kind].sum(axis=1)) for kind in kinds)
        return thresholds(grid[scores >= np.quantile(scores, 0.9)].mean(axis=0).round(2).tolist())

    held_out = [agreement(files, fitted(observers != observer))[file] for file, observer in enumerate(observers)]
    return np.array(held_out), fitted(observers != "")


def thresholds(values):
    return events.Thresholds(**dict(zip(GRID, values, strict=True)))


if __name__ == "__main__":
    folder = Path(sys.argv[1], "events")
    files = {path.stem: pd.read_csv(path) for path in sorted(folder.glob("*.csv"))}
    kinds = [np.array([kind in name for name in files]) for kind in ("_img", "_video")]
    held_out, chosen = leaving_one_out(files, kinds)
    print(f"Fitted to all observers: {chosen}\n\n| Kappa for fixations | Images | Video |\n|:--|--:|--:|")
    for name, table in (("One observer left out", held_out), ("As shipped", agreement(files, events.Thresholds()))):
        print(f"| {name} | " + " | ".join(f"{kappa(table[kind].sum(axis=0)):.3f}" for kind in kinds) + " |")
    if len(sys.argv) > 2:
        samples = [(table["time_s"].to_numpy(), table[["x", "y"]].to_numpy()) for table in files.values()]
        ours = cpu_seconds(lambda times, xy: gazecast.label_events(times, xy, SCREEN), samples)
        script = Path(__file__).with_name("events_peers.py")
        peers = json.loads(subprocess.check_output([sys.argv[2], script, folder]))
        print(f"\ngazecast: {1000 * ours:.1f} ms of CPU time")
        for name, seconds in peers.items():
            print(f"{name}: {seconds / ours:.1f} times as long")
