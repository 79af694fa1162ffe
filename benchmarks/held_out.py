"""python benchmarks/held_out.py DATA: the default model on videos that its fitted weights never saw.

The temporal stage is refitted without a quarter of the training scenes at a time, and without each whole data set.
The fusion's few weights are moved to where they would be without each clip of `conversations` or `odv`, by one Newton
step from the shipped ones. Maps are scored three times a second at their own size, against gaze blurred by 3% of the
width. Clips are analysed once and kept in runs/default, as `make weights` does.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gazecast.evaluation.metrics import cc
from gazecast.models.default.cues.motion import MotionCue
from gazecast.models.default.weights import read_weights
from gazecast.perception.runtime import WEIGHTS
from gazecast.training.cue_weights import newton_step, penalised, scaled

sys.path.append(str(Path(__file__).parents[1]))
from recipes.cues.data import (
    PLANE_WEIGHTS,
    SPHERE_WEIGHTS,
    TRAINING_SETS,
    CueData,
    plane_start,
    scene_of,
    sphere_start,
)

WORK = Path("runs/default/cues")
FOLDS = 4
GAZE_BLUR = {"plane": 0.03, "sphere": 0.0}  # in picture widths; the 360 gaze comes as maps


def scores(example, weights):
    """NSS, CC and the information gain over a uniform map in bits, as means over the clip."""
    surface, maps, rows = example.evidence[0].surface, example.maps(weights), []
    areas = surface.weights(surface.map_shape)
    for index, (pixels, shares) in list(example.gaze.items())[:: 1 if surface.wraps else 2]:
        density, gaze = maps[index], np.bincount(pixels, shares, areas.size).reshape(areas.shape)
        truth = surface.blur((gaze / areas).astype(np.float32), GAZE_BLUR[surface.name])
        seen, deviation = density.ravel()[pixels], np.sqrt(surface.mean((density - 1) ** 2))
        rows.append([(seen @ shares - 1) / deviation, cc(density, truth, surface=surface), np.log2(seen) @ shares])
    return np.mean(rows, axis=0)


def with_stage(weights, coefficients):
    return weights | {"temporal": replace(weights["temporal"], coefficients=coefficients)}


def temporal_stage(data, shipped):
    """For each training set and way of fitting, each clip's weights."""
    scenes = list(dict.fromkeys(scene_of(name) for own in TRAINING_SETS for name in data.sets[own]))
    fold_of = {name: scenes.index(scene_of(name)) % FOLDS for own in TRAINING_SETS for name in data.sets[own]}
    folds = [with_stage(shipped, data.stage([n for n in fold_of if fold_of[n] == fold])) for fold in range(FOLDS)]
    no_stage = with_stage(shipped, {})
    for own in TRAINING_SETS:
        names = list(data.sets[own])
        yield own, "no temporal stage", dict.fromkeys(names, no_stage)
        yield own, "the simple motion rule instead", dict.fromkeys(names, no_stage | {"motion": MotionCue()})
        yield own, "data set left out", dict.fromkeys(names, with_stage(shipped, data.stage(names)))
        yield own, "scene left out", {name: folds[fold_of[name]] for name in names}
        yield own, "as shipped", dict.fromkeys(names, shipped)


def clips_left_out(data, sets, shipped, start, names):
    """For the last of the sets that the named weights were fitted on, each clip's weights without that clip."""
    factors = np.log([getattr(shipped[part], name) / getattr(start[part], name) for part, name in names])
    *others, own = ([example.local_fit(shipped, names) for example in group] for group in data.groups(*sets))
    clips = list(data.sets[sets[-1]])
    steps = [newton_step(penalised([*others, own[:n] + own[n + 1 :]], factors)) for n in range(len(own))]
    yield sets[-1], "clip left out", {n: scaled(shipped, names, step) for n, step in zip(clips, steps, strict=True)}
    yield sets[-1], "as shipped", dict.fromkeys(clips, shipped)


def main(folder):
    data, settings = CueData.gather(Path(folder), WEIGHTS, WORK), read_weights()
    plane, sphere = settings["plane video"], settings["sphere video"]
    trials = [
        *temporal_stage(data, plane),
        *clips_left_out(data, [*TRAINING_SETS, "conversations"], plane, plane_start(plane, {}), PLANE_WEIGHTS),
        *clips_left_out(data, ["odv"], sphere, sphere_start(sphere, plane), SPHERE_WEIGHTS),
    ]
    table = {
        (own, title): np.mean([scores(data.sets[own][name], weights) for name, weights in by_clip.items()], axis=0)
        for own, title, by_clip in trials
    }
    print(pd.DataFrame(table, index=["NSS", "CC", "IG"]).T.round(2).to_string())


if __name__ == "__main__":
    main(sys.argv[1])
