"""Running a training configuration: its runs in order, each followed by its tests."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from gazecast.datasets.dataset import Stimulus
from gazecast.datasets.layouts import open_dataset
from gazecast.errors import InputError, UsageError, one_of
from gazecast.evaluation.conditions import conditions_of
from gazecast.extras import require
from gazecast.files import StrPath, atomic, matches
from gazecast.jobs.benchmark import benchmark
from gazecast.models.default.weights import FILE, write_weights
from gazecast.progress import Reporter
from gazecast.tables import write_csv

if TYPE_CHECKING:
    from gazecast.training.config import Data, Run

_SETTINGS = "settings.json"
_MAY_CHANGE = {"training": {"devices", "nodes", "accelerator", "cache_gb"}, "test": True}


def train(
    config: StrPath,
    out: StrPath = "runs",
    *,
    data: StrPath | None = None,
    only: str | Sequence[str] = (),
    reporter: Reporter | None = None,
) -> dict[str, Path]:
    """Each run's model file, which `predict` and `benchmark` take as a model. A second call carries on.

    `config` is a TOML file, or a shipped recipe's name. Its paths start from `data`, by default its own folder.
    """
    require("train", "Training")
    from gazecast.training.config import RECIPES, find_config, read_config

    path, folder, reporter = find_config(config), Path(out), reporter or Reporter()
    runs = {run.name.lower(): run for run in read_config(path)}
    root = Path(data or ("." if path in RECIPES.values() else path.parent))
    chosen = [one_of(name, runs, "run") for name in (only.split(",") if isinstance(only, str) else only) if name]
    trained: dict[str, Path] = {}
    tables = []
    for run in (runs[name] for name in chosen or runs):
        earlier = runs.get(run.start.lower())
        start = _model_file(earlier, folder) if earlier else root / run.start if run.start else None
        with _quiet():
            if not _train(run, root, folder, start, reporter):
                continue
        reporter.wrote(model := trained.setdefault(run.name, _model_file(run, folder)))
        for number, test in enumerate(run.test, 1):
            scores = benchmark(
                _located(test.path, run, root, folder), [model], model.parent / f"test{number}", split=test.split,
                conditions=test.condition, convention=test.convention, reporter=reporter,
            )  # fmt: skip
            own = scores[scores["model"] == str(model)]
            tables.append(own.assign(model=run.name, dataset=test.path, split=test.split))
            write_csv(pd.concat(tables).round(6), folder / "results.csv")
    return trained


def _model_file(run: "Run", folder: Path) -> Path:
    from gazecast.training.omniavs import CHECKPOINT

    return folder / run.name / (FILE if run.model == "default" else CHECKPOINT)


def _train(run: "Run", root: Path, out: Path, start: Path | None, reporter: Reporter) -> bool:
    from gazecast.training.cue_weights import refit
    from gazecast.training.moments import Source
    from gazecast.training.omniavs import train_omniavs

    folder, sets = out / run.name, [_stimuli(each, _located(each.path, run, root, out), root) for each in run.data]
    if run.model == "default":
        write_weights(refit([each for stimuli in sets for each in stimuli]), folder / FILE)
        return True
    described = run.model_dump_json(indent=2, exclude=_MAY_CHANGE)  # type: ignore[arg-type]
    if (folder / "last.ckpt").exists() and (folder / _SETTINGS).is_file():
        if (folder / _SETTINGS).read_text("utf-8") != described:
            raise UsageError(f"{folder} holds a run with other settings. Choose another --out, or remove that folder.")
    else:
        with atomic(folder / _SETTINGS) as draft:
            draft.write_text(described, "utf-8")
    learned, held_out = [], []
    for data, stimuli in zip(run.data, sets, strict=True):
        sources = [Source.of(*each, run.network.rate_hz) for each in stimuli]
        kept = set(list(dict.fromkeys(each.name for each, _ in stimuli))[:: data.hold_out] if data.hold_out else ())
        held_out += [each for each in sources if each.stimulus.name in kept]
        learned.append((data.weight, [each for each in sources if each.stimulus.name not in kept]))
    return train_omniavs(run, learned, held_out, start, folder, out / "features", reporter.task(folder))


def _stimuli(data: "Data", path: Path, root: Path) -> list[tuple[Stimulus, str]]:
    """With what was heard of each, under each listening condition."""
    dataset = open_dataset(path).split(data.split)
    found = [(each, audio) for _, audio, heard in conditions_of(dataset, data.condition) for each in heard]
    if not data.dub:
        return found
    dubs = _files(root, data.dub)
    return [(replace(each, sound=dubs[number % len(dubs)]), "mono") for number, (each, _) in enumerate(found)]


def _files(root: Path, pattern: str) -> list[Path]:
    if not (found := matches(pattern, root)):
        raise InputError(f"Nothing matches {root / pattern}. Say where the data lies with --data.")
    return found


def _located(path: str, run: "Run", root: Path, out: Path) -> Path:
    from gazecast.synthetic.round_tables import stage_tables
    from gazecast.training.config import STAGED

    if path != STAGED:
        return root / path
    if run.scenes is None:
        raise InputError(f"The path {STAGED} needs a [scenes] table.")
    if not (folder := out / "scenes").exists():
        scenes = run.scenes
        test = _files(root, scenes.test_talkers), _files(root, scenes.test_panoramas)
        talkers, panoramas = (
            [file for file in _files(root, pattern) if file not in kept]
            for pattern, kept in zip((scenes.talkers, scenes.panoramas), test, strict=True)
        )
        if not (talkers and panoramas):
            raise InputError("The test scenes take all the talkers or all the panoramas, and leave none to train on.")
        with atomic(folder) as draft:
            stage_tables(draft, {"train": (talkers, panoramas, scenes.rooms), "test": (*test, scenes.test_rooms)})
    return folder


@contextmanager
def _quiet() -> Iterator[None]:
    """Lightning's tips are about its own settings, which a configuration cannot change."""
    loggers = {logger: logger.level for logger in map(logging.getLogger, ("lightning.pytorch", "lightning.fabric"))}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        for logger in loggers:
            logger.setLevel(logging.WARNING)
        try:
            yield
        finally:
            for logger, level in loggers.items():
                logger.setLevel(level)
