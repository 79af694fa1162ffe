"""Scoring maps and models against a data set."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from gazecast.datasets.dataset import Dataset, Stimulus, stem_of
from gazecast.datasets.ground_truth import Fixations
from gazecast.datasets.layouts import open_dataset
from gazecast.errors import InputError, UsageError
from gazecast.evaluation.conditions import Condition, conditions_of
from gazecast.evaluation.conventions import METRICS, convention_called
from gazecast.evaluation.evaluator import CEILING, FLOOR, Evaluator
from gazecast.evaluation.options import ConventionName, MapScale
from gazecast.evaluation.providers import FolderProvider, MapProvider, ModelProvider, SingleClipProvider, is_model
from gazecast.evaluation.scoring import Scorer
from gazecast.evaluation.stored import MapFormat
from gazecast.evaluation.summary import paired_tests, summarise
from gazecast.files import StrPath, matches
from gazecast.jobs.report_files import Content, dataset_files, write_files
from gazecast.lists import listed
from gazecast.models import Model, is_named
from gazecast.options import Device
from gazecast.outputs import OutputGuard
from gazecast.progress import Reporter
from gazecast.saliency import Saliency
from gazecast.tables import read_columns
from gazecast.workers import start_workers

_CLIPS = "clips.csv"
_OUTPUTS = ("results.csv", _CLIPS, "comparisons.csv", "results.md", "results.tex", "speed.png", "speed.svg")
_FOLDER_OPTIONS = re.compile(r"(.*?)((?::(?:scale=\w+|every=\d+))*)", re.DOTALL)


def evaluate(
    maps: StrPath | Saliency | Model,
    dataset: StrPath | Dataset,
    out: StrPath | None = None,
    *,
    media: str | None = None,
    split: str = "all",
    condition: str | None = None,
    convention: ConventionName = "gazecast",
    rate_hz: float | None = None,
    scale: MapScale = "auto",
    every: int | None = None,
    seed: int = 0,
    force: bool = False,
    reporter: Reporter | None = None,
) -> pd.DataFrame:
    """Score one set of maps, or one model, against real gaze.

    Parameters
    ----------
    maps
        A result or its file, a folder of numbered maps, a stacked array, or a folder with one of those for each clip.
        Or a model, which is then run: a name, a file, a function or an object.
    dataset
        A data set, or its folder.
    out
        A CSV file that also gets the table.
    media
        The one clip to score, where the maps' own name does not say.
    split
        One of the data set's splits, ``"all"``, or a seeded one such as ``"random-test1"``.
    condition
        Use only the gaze of this listening condition.
    convention
        ``"gazecast"`` weighs by area and treats ties exactly. The others match the tables of those names.
    rate_hz
        How many frames to score a second; 0 for all. By default, the convention's.
    scale
        What stored maps hold. Densities and log densities are recognised; z-scores (``"signed"``) and logits are not.
    every
        Stored maps that are numbered one after another are of every nth frame.
    seed
        For everything that is drawn at random.
    force
        Replace outputs that are read-only, edited or not gazecast's own.
    reporter
        Hears of progress, and of clips that fail.

    Returns
    -------
    pandas.DataFrame
        A row for each clip that has maps, with a column for each metric. A clip that failed has its ``error``.

    Raises
    ------
    InputError
        If the data set cannot be read, no maps belong to it, or no clip can be scored.
    OutputError
        If `out` cannot be written.
    UsageError
        If an argument has a value that it cannot take.

    Examples
    --------
    >>> clips = gazecast.evaluate(gazecast.predict("study/media/clip0.mp4"), "study", condition="mono")
    >>> mean_nss = clips["nss"].mean()
    """
    whole = open_dataset(dataset).split(split, seed=seed)
    stored = maps if isinstance(maps, str | PathLike) else None
    guard = OutputGuard([stored, *dataset_files(whole)], named=[out], force=force, reporter=reporter)
    chosen = conditions_of(whole, [condition])[0] if condition else Condition("all", "auto", whole)
    provider, stimuli = _provider_and_stimuli(maps, chosen.dataset, media, MapFormat(scale, every))
    scorer = Scorer(chosen.dataset, convention_called(convention), seed, rate_hz)
    evaluator = Evaluator(scorer, stimuli, chosen.name, chosen.audio, reporter or Reporter())
    clips = evaluator.evaluate(provider, provider.name)
    _check_scored(clips, reported=reporter is not None)
    if out:
        write_files(guard, {Path(out): clips})
    return clips


def benchmark(
    dataset: StrPath | Dataset,
    models: StrPath | Model | Iterable[StrPath | Model] = "default",
    out: StrPath | None = None,
    *,
    split: str = "all",
    conditions: str | Iterable[str] | None = None,
    convention: ConventionName = "gazecast",
    rate_hz: float | None = None,
    scale: MapScale = "auto",
    every: int | None = None,
    seed: int = 0,
    device: Device = "cpu",
    jobs: int | None = None,
    ray: str | None = None,
    force: bool = False,
    reporter: Reporter | None = None,
) -> pd.DataFrame:
    """Compare models on a data set, beside the prior and the other observers.

    Parameters
    ----------
    dataset
        A data set, or its folder.
    models
        Names, model files, functions, model objects, and folders of maps or patterns of those. A folder may have
        options of its own, as in ``"maps:scale=signed:every=5"``.
    out
        A folder for the tables, the paired tests and a plot. A second call with the same folder carries on.
    split
        One of the data set's splits, ``"all"``, or a seeded one such as ``"random-test1"``.
    conditions
        Some of the data set's listening conditions. If it has none, what the models may hear: auto, mono or mute.
    convention, rate_hz, scale, every, seed
        As for `evaluate`.
    device, jobs, ray
        Where the models run, as for `predict_files`.
    force
        Replace outputs that are read-only, edited or not gazecast's own.
    reporter
        Hears of progress, and of clips that fail.

    Returns
    -------
    pandas.DataFrame
        A row for each model and condition, with each metric's mean over clips and its 95% bootstrap interval, as
        ``nss``, ``nss_low`` and ``nss_high``. ``clips_failed`` counts the clips that could not be scored.

    Raises
    ------
    InputError
        If the data set cannot be read, or a model's file or folder is missing.
    OutputError
        If an output cannot be written.
    UsageError
        If there is no such model, or an argument has a value that it cannot take.

    Examples
    --------
    >>> bright = gazecast.models.from_frames(lambda image: image.mean(axis=2), name="bright")
    >>> results = gazecast.benchmark("study", ["sr", bright], split="val")
    """
    reporter = reporter or Reporter()
    chosen = open_dataset(dataset).split(split, seed=seed)
    if not len(chosen):
        raise InputError(f"The {split} split of {chosen.path} is empty.")
    providers = _providers(models, chosen, MapFormat(scale, every), device)
    listening_conditions = conditions_of(chosen, conditions)
    paths = [Path(out, name) for name in _OUTPUTS] if out else []
    guard = OutputGuard(dataset_files(chosen), implied=paths, force=force, reporter=reporter)
    cache = Path(out, "scores") if out else None
    tables = []
    with start_workers(len(chosen), jobs, ray, device) as workers:
        for name, audio, heard in listening_conditions:
            scorer = Scorer(heard, convention_called(convention), seed, rate_hz)
            evaluator = Evaluator(scorer, list(heard), name, audio, reporter, cache, workers)
            tables += [evaluator.evaluate(provider, label) for label, provider in providers.items()]
            if all(isinstance(stimulus.gaze, Fixations) for stimulus in heard):
                tables.append(evaluator.ceiling())
    clips = pd.concat(tables, ignore_index=True)
    _check_scored(clips, reported=True)
    results = summarise(clips, seed)
    if out:
        write_files(guard, dict(zip(paths, _contents(results, clips), strict=True)))
    return results


def compare_models(scores: StrPath | pd.DataFrame) -> pd.DataFrame:
    """Test each pair of models on each metric, with a paired t test over clips.

    Parameters
    ----------
    scores
        The folder that `benchmark` wrote, or several tables of `evaluate` joined into one.

    Returns
    -------
    pandas.DataFrame
        A row for each condition, metric and pair. ``difference`` is ``first`` minus ``second``, with its 95% interval
        from ``low`` to ``high``. ``effect_size`` is Cohen's dz, and ``p_corrected`` is ``p`` after Holm's correction
        for the number of pairs.

    Raises
    ------
    InputError
        If the folder holds no scores.
    UsageError
        If a model has two scores for one clip.

    Examples
    --------
    >>> results = gazecast.benchmark("study", "sr", "scores")
    >>> pairs = gazecast.compare_models("scores").query("metric == 'nss'")
    """
    labels = ["model", "condition", "media"]
    if not isinstance(scores, pd.DataFrame):
        table = read_columns(Path(scores, _CLIPS), labels, texts=labels)
        scores = pd.DataFrame({name: table.texts(name) for name in labels})
        scores = scores.assign(**{name: table.numbers(name) for name in METRICS})
    if scores.duplicated(labels).any():
        raise UsageError("A model has two scores for one clip. Give each model a name of its own.")
    return paired_tests(scores)


def _provider_and_stimuli(
    maps: StrPath | Saliency | Model, dataset: Dataset, media: str | None, form: MapFormat
) -> tuple[MapProvider, list[Stimulus]]:
    if isinstance(maps, Saliency):
        return SingleClipProvider(maps, form), [dataset[media or maps.provenance["source"]]]
    # A folder that is called like a model is meant as the folder.
    if not isinstance(maps, str | PathLike) or (is_named(maps) and not Path(maps).is_dir()):
        return ModelProvider(maps), [dataset[media]] if media else list(dataset)
    folder = FolderProvider(Path(maps), dataset, form)
    if media:
        return SingleClipProvider(folder.path, form), [dataset[media]]
    if stimuli := folder.covered():
        return folder, stimuli
    raise InputError(
        f"Nothing in {maps} is named after a clip of {dataset.path}, such as {stem_of(dataset.stimuli[0].name)}. "
        "Say which clip the maps are of with --media."
    )


def _providers(
    models: StrPath | Model | Iterable[StrPath | Model], dataset: Dataset, form: MapFormat, device: Device
) -> dict[str, MapProvider]:
    """By a label that no other row of the results has."""
    given = listed(models)
    providers: list[MapProvider] = []
    for model in given if FLOOR in given else [*given, FLOOR]:
        for provider in _providers_of(model, dataset, form, device):
            if provider not in providers:
                providers.append(provider)
    uses = Counter(provider.name for provider in providers)
    labelled: dict[str, MapProvider] = {}
    for provider in providers:
        name = provider.name
        if uses[name] > 1 and isinstance(provider, FolderProvider):
            name = str(provider.path)
        label, number = name, 1
        while label in labelled or label == CEILING:
            number += 1
            label = f"{name} ({number})"
        labelled[label] = provider
    return labelled


def _providers_of(model: StrPath | Model, dataset: Dataset, form: MapFormat, device: Device) -> list[MapProvider]:
    """Several, if it is a pattern."""
    if not isinstance(model, str | PathLike) or (is_named(model) and is_model(model)):
        return [ModelProvider(model, device)]
    parts = _FOLDER_OPTIONS.fullmatch(str(model))
    assert parts is not None
    for option in parts[2].split(":")[1:]:
        name, value = option.split("=")
        form = replace(form, every=int(value)) if name == "every" else replace(form, scale=value)  # type: ignore[arg-type]
    found: list[StrPath] = [*matches(parts[1])] or [model]
    return [
        ModelProvider(path, device) if is_model(path) else FolderProvider(Path(path), dataset, form) for path in found
    ]


def _check_scored(clips: pd.DataFrame, *, reported: bool) -> None:
    failures = clips.loc[clips["error"] != "", "error"]
    if len(failures) == len(clips) and not reported:
        raise InputError(failures.iloc[0])
    if not len(failures) and not clips["frames"].sum():
        raise InputError("No frame has any gaze. Check that the fixations' times lie within their media.")


def _contents(results: pd.DataFrame, clips: pd.DataFrame) -> list[Content]:
    """In the order of _OUTPUTS."""
    from gazecast.reports.figures import encoded
    from gazecast.reports.scores import latex, markdown, verdicts
    from gazecast.reports.speed_plot import speed_plot

    comparisons = paired_tests(clips)
    page = markdown(results, verdicts=verdicts(results, comparisons))
    figure = speed_plot(results)
    return [results, clips, comparisons, page, latex(results), encoded(figure, "png"), encoded(figure, "svg")]
