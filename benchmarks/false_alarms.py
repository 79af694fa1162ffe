"""python benchmarks/false_alarms.py DATA: how often `study` finds an effect between random groups of real observers."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import gazecast
from gazecast.analysis.comparison import Comparison
from gazecast.analysis.design import Design

GROUPINGS, PERMUTATIONS, LEVEL = 200, 99, 0.05


def in_random_groups(dataset, seed):
    people = sorted({name for stimulus in dataset for name in stimulus.fixations.observers})
    first = np.random.default_rng(seed).permutation(people)[: len(people) // 2]
    stimuli = []
    for stimulus in dataset:
        groups = np.where(np.isin(stimulus.fixations.observers, first), "a", "b").astype(object)
        stimuli.append(replace(stimulus, projection="flat", gaze=replace(stimulus.fixations, groups=groups)))
    return replace(dataset, stimuli=stimuli)


def alarms(dataset, seed):
    tables = Comparison(Design(dataset, "group"), PERMUTATIONS, seed=seed).tables()
    tests = pd.concat([tables["consistency"], tables["dispersion"].assign(metric="dispersion")]).set_index("metric")
    found = (tests["p"] <= LEVEL).add_prefix("p: ").to_dict()
    found |= ((tests["low"] > 0) | (tests["high"] < 0)).add_prefix("interval without 0: ").to_dict()
    return found | {"any corrected p": (tests["p_corrected"] <= LEVEL).any()}


if __name__ == "__main__":
    conversations = gazecast.open_dataset(Path(sys.argv[1]) / "conversations")
    shares = pd.DataFrame(alarms(in_random_groups(conversations, seed), seed) for seed in range(GROUPINGS)).mean()
    print(f"Share of {GROUPINGS} random groupings with an alarm at {LEVEL}:\n{shares.to_string()}")
