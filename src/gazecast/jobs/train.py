"""Running a training configuration: its runs in order, each followed by its scores."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from gazecast.datasets.dataset import Dataset
from gazecast.errors import one_of
from gazecast.extras import require
from gazecast.files import StrPath
from gazecast.jobs.benchmark import benchmark
from gazecast.lists import listed
from gazecast.outputs import OutputGuard
from gazecast.progress import Reporter
from gazecast.tables import write_csv

if TYPE_CHECKING:
    from gazecast.training.run import TrainingRun

_RESULTS, _LEFT_OUT = "results.csv", "left-out.csv"
_PRINTED = {"nss": "NSS", "cc": "CC", "ig": "information gain"}


def train(
    config: StrPath,
    out: StrPath = "runs",
    *,
    data: StrPath | None = None,
    only: str | Iterable[str] = (),
    force: bool = False,
    reporter: Reporter | None = None,
) -> dict[str, Path]:
    """Fine-tune a shipped model on your own gaze, or train a network from a configuration.

    Where a run starts from a model and leaves clips out, both models are scored on those. The scores go to the
    reporter, and to ``left-out.csv`` in the run's folder. A second call carries on where the first was interrupted.

    Parameters
    ----------
    config
        ``"default"`` or ``"omniavs"`` to fine-tune that model, another shipped recipe's name, or a TOML file.
    out
        The folder in which each run gets a folder of its own.
    data
        The data set to fine-tune on or, for a TOML file, where its paths start: by default its own folder.
    only
        The names of some of the configuration's runs.
    force
        Replace outputs that are read-only, edited or not gazecast's own.
    reporter
        Hears of progress, scores and finished files.

    Returns
    -------
    dict
        By the run's name, its model's file, which `predict` and `benchmark` take as a model.

    Raises
    ------
    InputError
        If the configuration or a data set cannot be read, or has too little gaze.
    OutputError
        If an output cannot be written.
    UsageError
        If the ``train`` extra is not installed, or `out` holds a run of that name with other settings or data.

    Examples
    --------
    >>> trained = gazecast.train("default", "runs", data="study")  # doctest: +SKIP
    >>> result = gazecast.predict("talk.mp4", trained["default"])  # doctest: +SKIP
    """
    require("train", "Training")
    from gazecast.training.config import RECIPES, find_config, read_config
    from gazecast.training.run import TrainingRun

    path, folder, reporter = find_config(config), Path(out), reporter or Reporter()
    configs = {each.name.lower(): each for each in read_config(path)}
    root = Path(data or ("." if path in RECIPES.values() else path.parent))
    chosen = [one_of(name, configs, "run") for name in listed(only)] or list(configs)
    runs = [TrainingRun(configs[name], configs, root, folder) for name in chosen]
    tested = any(run.config.test for run in runs)
    tables = [folder / _RESULTS] * tested + [run.folder / _LEFT_OUT for run in runs]
    guard = OutputGuard([path], implied=tables, force=force, reporter=reporter)
    trained: dict[str, Path] = {}
    results = []
    for run in runs:
        with _without_lightning_tips():
            is_first_process = run.train(reporter.task(run.folder), force=force)
        if not is_first_process:
            continue
        trained[run.config.name] = run.model_file
        reporter.wrote(run.model_file)
        if run.start and run.left_out:
            with guard.writing(run.folder / _LEFT_OUT) as draft:
                write_csv(_compare_with_start(run, reporter).round(6), draft)
        for scores in _test(run, force, reporter):
            results.append(scores)
            with guard.writing(folder / _RESULTS) as draft:
                write_csv(pd.concat(results).round(6), draft)
    return trained


def _test(run: "TrainingRun", force: bool, reporter: Reporter) -> Iterator[pd.DataFrame]:
    for number, test in enumerate(run.config.test, 1):
        scores = benchmark(
            run.dataset_path(test.path),
            [run.model_file],
            run.folder / f"test{number}",
            split=test.split,
            conditions=test.condition,
            convention=test.convention,
            force=force,
            reporter=reporter,
        )
        own = scores[scores["model"] == str(run.model_file)]
        yield own.assign(model=run.config.name, dataset=test.path, split=test.split)


def _compare_with_start(run: "TrainingRun", reporter: Reporter) -> pd.DataFrame:
    tables = []
    for data, dataset in run.left_out:
        labels = {str(run.start): "before", str(run.model_file): "after"}
        scores = benchmark(dataset, list(labels), conditions=data.condition, reporter=reporter)
        scores = scores[scores["model"].isin(labels)].replace({"model": labels})
        tables.append(scores.assign(dataset=str(dataset.path)))
        for condition, pair in scores.groupby("condition", sort=False):
            _report(dataset, str(condition), pair.set_index("model"), reporter)
    return pd.concat(tables)


def _report(dataset: Dataset, condition: str, scores: pd.DataFrame, reporter: Reporter) -> None:
    before, after = scores.loc["before"], scores.loc["after"]
    measured = [key for key in _PRINTED if pd.notna(before.get(key))]
    changes = ", ".join(f"{_PRINTED[key]} {before[key]:.2f} -> {after[key]:.2f}" for key in measured)
    heard = f" ({condition})" if dataset.conditions else ""
    clips = "the clip" if len(dataset) == 1 else f"the {len(dataset)} clips"
    reporter.note(f"Before and after, on {clips} of {dataset.path} left out{heard}: {changes}")
    if all(after[key] < before[key] for key in measured):
        reporter.note("The model got worse on those clips. Keep the one that you started from, or add more clips.")


@contextmanager
def _without_lightning_tips() -> Iterator[None]:
    """They are about Lightning's own settings, which a configuration cannot change."""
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
