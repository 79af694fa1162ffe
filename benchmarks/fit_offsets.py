"""python benchmarks/fit_offsets.py DATA [TRIALS]: fits `OffsetMapping` on the training clips alone.

It seeks the most bitrate saved at equal gaze-weighted PSNR, within the limits below. To keep the cost down, each trial
encodes each clip once, and compares that point with the plain encoder's curve.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from rate_distortion import BITS, CRFS, PLAIN, WEIGHTED, Excerpt, gap, percent_saved
from scipy.optimize import minimize

import gazecast
from gazecast.delivery.encoding.offsets import OffsetMapping

SETS, SECONDS, WIDTH, CRF = ("sequences", "footage"), 3, 512, 28
SHARP_BITS = 2.5  # clips with surer maps, mostly of faces, must keep the limits as a group of their own
# Below the 1.3 dB, 0.3 dB and equal size that the results should keep, to leave room for other footage.
MOST_PLAIN_LOSS_DB, MOST_GAZE_LOSS_DB, LARGEST_SIZE = 1.2, 0.22, 0.98
# Each setting's start, the size of a first step, and its bounds.
SETTINGS = {
    "qp_per_doubling": (3.6, 0.4, 1, 8),
    "even_share": (0.38, 0.08, 0.03, 0.9),
    "sureness_power": (-0.33, 0.07, -0.45, 0.5),
    "stray_per_bit": (0.08, 0.02, 0, 0.3),
}
START, STEPS, LOW, HIGH = np.array(list(SETTINGS.values())).T


def training_excerpts(data):
    stimuli = {name: gazecast.open_dataset(Path(data, name)).split("train") for name in SETS}
    excerpts = [(name, Excerpt.of(stimulus, SECONDS, WIDTH)) for name in SETS for stimulus in stimuli[name]]
    return [("sharp maps" if information_bits(each) > SHARP_BITS else name, each) for name, each in excerpts]


def information_bits(excerpt):
    result = excerpt.analysis("default")[0]
    return np.mean([result.surface.mean(each * np.log2(each.clip(1e-9))) for each in result.maps])


def trial(excerpts, mapping):
    rows = []
    for name, excerpt in excerpts:
        plain, steered = excerpt.curve(None), excerpt.curve("default", crfs=(CRF,), mapping=mapping)
        change = steered[0] - plain[CRFS["h264"].index(CRF)]
        losses = {"plain loss": -gap(plain, steered, BITS, PLAIN), "gaze loss": -change[WEIGHTED]}
        size = np.exp(change[BITS])
        rows.append({"set": name, "clip": excerpt.name, "saved": percent_saved(plain, steered), "size": size} | losses)
    return pd.DataFrame(rows).set_index("clip")


def margins(table):
    """How far each limit is kept; below 0 where it is broken."""
    means = table.groupby("set").mean()
    sizes = [10 * (LARGEST_SIZE - table["size"].max())]
    return np.r_[MOST_PLAIN_LOSS_DB - means["plain loss"], MOST_GAZE_LOSS_DB - means["gaze loss"], sizes]


def fit(excerpts, trials):
    tables = {}

    def table_at(steps):
        values = (START + steps * STEPS).clip(LOW, HIGH).round(3)
        mapping = replace(OffsetMapping(), **dict(zip(SETTINGS, values.tolist(), strict=True)))
        if mapping not in tables:
            tables[mapping] = table = trial(excerpts, mapping)
            means = table.groupby("set").mean().round(2).to_numpy().tolist()
            print(values.tolist(), means, f"largest {table['size'].max():.2f}", flush=True)
        return tables[mapping]

    minimize(
        lambda steps: -table_at(steps)["saved"].mean() / 10,
        np.zeros(len(SETTINGS)),
        method="COBYLA",
        constraints={"type": "ineq", "fun": lambda steps: margins(table_at(steps))},
        options={"maxiter": trials},
    )
    # The best of those within the limits or, failing any, the one that breaks them least.
    merits = {
        mapping: (min(0, margins(table).min()), table.groupby("set")["saved"].mean().mean())
        for mapping, table in tables.items()
    }
    best = max(merits, key=merits.get)
    return best, tables[best]


if __name__ == "__main__":
    best, table = fit(training_excerpts(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 8)
    print(table.round(2).to_string(), table.groupby("set").mean().round(2).to_string(), best, sep="\n")
