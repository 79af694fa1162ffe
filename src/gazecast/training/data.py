"""The data that a configuration names: found, split and, for staged scenes, made."""

from dataclasses import replace
from pathlib import Path

from gazecast.datasets.dataset import Dataset, Stimulus
from gazecast.errors import InputError
from gazecast.evaluation.conditions import conditions_of
from gazecast.files import atomic, matches
from gazecast.synthetic.round_tables import stage_tables
from gazecast.training.config import AUTO_SPLIT, DataConfig, ScenesConfig

HeardStimulus = tuple[Stimulus, str]  # with the `audio` option that gives what its observers heard


def split_for_training(dataset: Dataset, data: DataConfig) -> tuple[Dataset, Dataset]:
    """The clips to learn from, and those left out."""
    if data.split != AUTO_SPLIT:
        dataset = dataset.split(data.split)
    elif "train" in dataset.splits and 0 < len(dataset.splits["train"]) < len(dataset):
        learned = dataset.split("train")
        names = {stimulus.name for stimulus in learned}
        return learned, replace(dataset, stimuli=[each for each in dataset if each.name not in names])
    stimuli = list(dataset)
    left_out = stimuli[:: data.hold_out] if data.hold_out else []
    if len(left_out) == len(stimuli):
        raise InputError(
            f"{dataset.path} has too few clips ({len(stimuli)}) to learn from some and be scored on others. "
            "Add more, or refit only the default model's cue weights with `gazecast train cues`."
        )
    kept = [each for number, each in enumerate(stimuli) if not data.hold_out or number % data.hold_out]
    return replace(dataset, stimuli=kept), replace(dataset, stimuli=left_out)


def as_heard(dataset: Dataset, data: DataConfig, root: Path) -> list[HeardStimulus]:
    """Each stimulus under each of its listening conditions."""
    conditions = conditions_of(dataset, data.condition) if len(dataset) else []
    found = [(stimulus, condition.audio) for condition in conditions for stimulus in condition.dataset]
    if not data.dub:
        return found
    dubs = _files(root, data.dub)
    return [(replace(stimulus, sound=dubs[number % len(dubs)]), "mono") for number, (stimulus, _) in enumerate(found)]


def stage_scenes(scenes: ScenesConfig, root: Path, folder: Path) -> None:
    """Write a data set of staged 360 scenes, unless it is there already."""
    if folder.exists():
        return
    test_talkers, test_panoramas = _files(root, scenes.test_talkers), _files(root, scenes.test_panoramas)
    talkers = [path for path in _files(root, scenes.talkers) if path not in test_talkers]
    panoramas = [path for path in _files(root, scenes.panoramas) if path not in test_panoramas]
    if not (talkers and panoramas):
        raise InputError("The test scenes take all the talkers or all the panoramas, and leave none to train on.")
    splits = {"train": (talkers, panoramas, scenes.rooms), "test": (test_talkers, test_panoramas, scenes.test_rooms)}
    with atomic(folder) as draft:
        stage_tables(draft, splits)


def _files(root: Path, pattern: str) -> list[Path]:
    found = matches(pattern, root)
    if not found:
        raise InputError(f"Nothing matches {root / pattern}. Say where the data lies with --data.")
    return found
