"""python benchmarks/alignment.py DATA [CACHE]: the alignment check on real gaze, as it is and with faults planted.

It takes a sample of each set. CACHE is a folder that keeps the default model's maps between runs.
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import gazecast
from gazecast.datasets.alignment import Maps, misalignment

SETS = {"photos": 24, "places": 24, "crowds": 24, "conversations": 6, "footage": 8, "sequences": 6}
PLACES = {
    "x flipped": lambda points, aspect: points * (-1, 1) + (1, 0),
    "y flipped": lambda points, aspect: points * (1, -1) + (0, 1),
    "shares swapped": lambda points, aspect: points[:, ::-1],
    "pixels swapped": lambda points, aspect: points[:, ::-1] * (1 / aspect, aspect),
}
OFFSETS = {"1 s late": 1.0, "1 s early": -1.0}


def planted(stimulus, fault):
    gaze = stimulus.fixations
    if fault in PLACES:
        gaze = replace(gaze, points=PLACES[fault](gaze.points, stimulus.surface.aspect))
    elif fault in OFFSETS:
        gaze = replace(gaze, start_s=gaze.start_s + OFFSETS[fault])
    return replace(stimulus, gaze=gaze.where(((gaze.points >= 0) & (gaze.points <= 1)).all(axis=1)))


def maps_of(name, stimulus, cache):
    path = cache and Path(cache, f"{name}-{stimulus.name}.h5")
    if path and path.exists():
        return Maps.of(gazecast.load(path))
    result = gazecast.predict(stimulus.open())
    if path:
        result.save(path)
    return Maps.of(result)


def of_observer(stimulus, number):
    names = sorted(set(stimulus.fixations.observers))
    return replace(stimulus, gaze=stimulus.fixations.where(stimulus.fixations.observers == names[number % len(names)]))


if __name__ == "__main__":
    stopped, tried = Counter(), Counter()
    for name, count in SETS.items():
        dataset = gazecast.open_dataset(Path(sys.argv[1], name))
        dataset = dataset.split("train") if "train" in dataset.splits else dataset
        stimuli = [dataset.stimuli[place] for place in np.linspace(0, len(dataset) - 1, count).astype(int)]
        pairs = [(each, maps_of(name, each, sys.argv[2] if len(sys.argv) > 2 else None)) for each in stimuli]
        is_video = len(pairs[0][1].values) > 1
        runs = {
            "A set": [pairs],
            "One observer of a set": [[(of_observer(each, n), maps) for each, maps in pairs] for n in range(8)],
            "One video, or six stills": [[pair] for pair in pairs] if is_video else [pairs[n::4] for n in range(4)],
        }
        if is_video:
            runs["One observer of one video"] = [
                [(of_observer(each, n), maps)] for each, maps in pairs for n in range(8)
            ]
        for scope, own in runs.items():
            for fault in ("as it is", *PLACES, *(OFFSETS if is_video else ())):
                found = [misalignment([(planted(each, fault), maps) for each, maps in run]) for run in own]
                stopped[scope, fault] += sum(map(bool, found))
                tried[scope, fault] += len(own)
                if (fault == "as it is" and any(found)) or (scope == "A set" and fault != "as it is" and not found[0]):
                    print(
                        f"Wrong: {name}, {scope.lower()}, {fault}: {[each for each in found if each]}", file=sys.stderr
                    )
    faults = ["as it is", *PLACES, *OFFSETS]
    print(f"| Stopped | {' | '.join(faults)} |\n|:--|{'--:|' * len(faults)}")
    for scope in runs:
        print(f"| {scope} | " + " | ".join(f"{stopped[scope, each]} of {tried[scope, each]}" for each in faults) + " |")
