"""python benchmarks/held_out.py DATA: the default model on clips and people that its fitted numbers never saw.

The scores are those of tools/yardstick.py beside DATA, which shares no code with gazecast.
"""

import shutil
import sys
from functools import cache, partial
from pathlib import Path

import gazecast
from gazecast.files import atomic, stamp
from gazecast.models.default import DefaultModel
from gazecast.perception.runtime import WEIGHTS
from recipes.default_model import Recipe

WORK = Path("runs/held-out") / stamp(WEIGHTS / "appearance.onnx")[:8]


def refitted(name, refit):
    """A copy of the shipped weights that `refit` has changed, made once."""
    if not (WORK / name).exists():
        with atomic(WORK / name) as draft:
            shutil.copytree(WEIGHTS, draft)
            refit(draft)
    return WORK / name


def unseen_talkers(data):
    return sorted((data / "talkers").glob("talk*"))


def without_talkers(data):
    def refit(folder):
        recipe = Recipe(data, WORK / "work-talkers", folder, tuple(path.stem for path in unseen_talkers(data)))
        recipe.speaker()
        recipe.cues()

    return refitted("talkers", refit)


@cache
def cue_data(data):
    return Recipe(data, WORK / "work", WEIGHTS).cue_data()


def without_clip(data, path):
    """The two sets share few numbers, so each fold leaves out one clip of either."""
    sets = [sorted(each.name for each in gazecast.open_dataset(data / name)) for name in ("conversations", "odv")]
    fold = next(names.index(path.name) for names in sets if path.name in names)
    left_out = [name for names in sets for name in names[fold : fold + 1]]
    return refitted(f"fold{fold}", lambda folder: cue_data(data).fit(left_out).write(folder))


def held_out(data, name, path):
    weights = without_clip(data, path) if name in ("conversations", "odv") else without_talkers(data)
    return gazecast.predict(path, DefaultModel(weights))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    sys.path.append(str(folder.parent / "tools"))
    from yardstick import measure

    for name in sys.argv[2:] or ("conversations", "odv", "gallery", "table"):
        figures = measure(name, partial(held_out, folder, name))
        print(name, *(f"{key} {value:.3f}" for key, value in figures.items()), flush=True)
