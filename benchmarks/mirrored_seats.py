"""python benchmarks/mirrored_seats.py RUNS: after `gazecast train small --out RUNS`, the heard seat's share.

The scenes are staged, with two seats that mirror each other, and with people and rooms that training never saw.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import gazecast
from gazecast.geometry import Direction, Sphere, grid

RADIUS_DEG = 20


def share(stimulus, seats, model):
    density = gazecast.predict(stimulus.open(), model)[-1]
    places = (Direction(*seat).point for seat in seats[["azimuth_deg", "elevation_deg"]].to_numpy())
    near = (360 * Sphere().distance(grid(density.shape), place) < RADIUS_DEG for place in places)
    masses = np.array([Sphere().mean(density * region) for region in near])
    return masses[seats["heard"]].item() / masses.sum()


if __name__ == "__main__":
    runs = Path(sys.argv[1])
    seating, scenes = pd.read_csv(runs / "scenes/seats.csv").groupby("media"), gazecast.open_dataset(runs / "scenes")
    for name in ("sound", "unsigned"):
        model = runs / name / "model.safetensors"
        shares = [share(each, seating.get_group(each.name), model) for each in scenes.split("test")]
        print(f"{name}: {np.mean(shares):.3f} over {len(shares)} scenes, from {min(shares):.2f} to {max(shares):.2f}")
