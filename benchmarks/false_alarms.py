"""python benchmarks/false_alarms.py DATA: how often `study` finds an effect between random groups of real observers."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import gazecast
from gazecast.analysis.study import Analysis

GROUPINGS, PERMUTATIONS, LEVEL = 200, 99, 0.05


def p_values(dataset, seed):
    people = sorted({name for stimulus in dataset for name in stimulus.fixations.observers})
    first = np.random.default_rng(seed).permutation(people)[: len(people) // 2]
    stimuli = [
        replace(each, gaze=replace(gaze, groups=np.where(np.isin(gaze.observers, first), "a", "b")))
        for each in dataset
        for gaze in [each.fixations]
    ]
    consistency, dispersion = Analysis(replace(dataset, stimuli=stimuli), "group", PERMUTATIONS, seed=seed).compare()
    return dict(zip(consistency["metric"], consistency["p"], strict=True)) | {"dispersion": dispersion["p"].item()}


if __name__ == "__main__":
    conversations = gazecast.open_dataset(Path(sys.argv[1]) / "conversations")
    flat = replace(conversations, stimuli=[replace(each, projection="flat") for each in conversations])
    alarms = (pd.DataFrame(p_values(flat, seed) for seed in range(GROUPINGS)) <= LEVEL).mean()
    print(f"Share of {GROUPINGS} groupings with p ≤ {LEVEL}:", alarms.to_dict())
