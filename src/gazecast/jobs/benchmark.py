"""Scoring maps and models against a data set."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from gazecast.datasets.dataset import Dataset, Stimulus, audio_for, stem_of
from gazecast.datasets.ground_truth import Fixations
from gazecast.datasets.layouts import open_dataset, own
from gazecast.errors import InputError, one_of
from gazecast.evaluation.conventions import convention_called
from gazecast.evaluation.runs import Run
from gazecast.evaluation.scoring import Scorer
from gazecast.evaluation.sources import GivenSource, ModelSource, Source, StoredSource, source_of
from gazecast.evaluation.summary import summarise
from gazecast.files import StrPath, atomic, matches, protect
from gazecast.models import is_named
from gazecast.progress import Reporter
from gazecast.saliency import Saliency
from gazecast.tables import write_csv
from gazecast.workers import hire

_HEARINGS = {"auto": "auto", "ambisonics": "auto", "mono": "mono", "mute": "mute"}


def evaluate(
    maps: StrPath | Saliency,
    dataset: StrPath | Dataset,
    out: StrPath | None = None,
    *,
    media: str | None = None,
    split: str = "all",
    condition: str | None = None,
    convention: str = "gazecast",
    rate_hz: float | None = None,
    seed: int = 0,
    reporter: Reporter | None = None,
) -> pd.DataFrame:
    """A row of scores for each clip that has maps, which `out` also gets as CSV.

    `maps` is a result, its file, a folder of numbered maps, or a folder with one of those for each clip.
    `media` names the clip where the maps' own name does not. `condition` picks the gaze of one listening condition.
    """
    whole = open_dataset(dataset).split(split, seed=seed)
    inputs = [None if isinstance(maps, Saliency) else maps, whole.path / own.INDEX, whole.path / own.FIXATIONS]
    protect(inputs, *filter(None, [out]))
    [(label, _, heard)] = conditions_of(whole, [condition]) if condition else [("all", "auto", whole)]
    source: Source
    if isinstance(maps, Saliency):
        source, stimuli = GivenSource(maps), [heard[media or maps.provenance["source"]]]
    elif not Path(maps).exists():
        raise InputError(f"{maps} does not exist.")
    elif media:
        source, stimuli = GivenSource(Path(maps)), [heard[media]]
    else:
        source = StoredSource(Path(maps), heard)
        if not (stimuli := source.covered()):
            raise InputError(
                f"Nothing in {maps} is named after a clip of {whole.path}, such as {stem_of(whole.stimuli[0].name)}. "
                "Say which clip the maps are of with --media."
            )
    scorer = Scorer(heard, convention_called(convention), seed, rate_hz)
    clips = Run(scorer, stimuli, label, "auto", reporter or Reporter()).of(source)
    _check_scored(clips, reported=reporter is not None)
    if out:
        write_csv(clips.round(6), out)
    return clips


def benchmark(
    dataset: StrPath | Dataset,
    models: str | Iterable[StrPath] = "default",
    out: StrPath | None = None,
    *,
    split: str = "all",
    conditions: str | Sequence[str] | None = None,
    convention: str = "gazecast",
    rate_hz: float | None = None,
    seed: int = 0,
    device: str = "cpu",
    jobs: int | None = None,
    ray: str | None = None,
    reporter: Reporter | None = None,
) -> pd.DataFrame:
    """A row of mean scores for each model and listening condition, with the prior and the other observers.

    `models` are names, or folders of maps. `conditions` are the data set's own or, if it has none, what the models
    may hear: auto, mono or mute. With `out`, tables and a plot are written there, and a second run carries on.
    `device`, `jobs` and `ray` say where the models run, as for `predict_files`.
    """
    from gazecast.reports.scores import FLOOR

    chosen, reporter = open_dataset(dataset).split(split, seed=seed), reporter or Reporter()
    if not len(chosen):
        raise InputError(f"The {split} split of {chosen.path} is empty.")
    typed = [
        each for model in _listed(models) for each in (is_named(str(model)) and [model]) or matches(model) or [model]
    ]
    sources = {str(model): source_of(model, chosen, device) for model in typed}
    sources = sources if FLOOR in sources else {**sources, FLOOR: ModelSource(FLOOR)}
    uses, cache, tables = Counter(source.name for source in sources.values()), Path(out, "scores") if out else None, []
    hearings = list(conditions_of(chosen, conditions or ()))
    with hire(len(chosen), jobs, ray, device) as workers:
        for label, audio, heard in hearings:
            scorer = Scorer(heard, convention_called(convention), seed, rate_hz)
            run = Run(scorer, list(heard), label, audio, reporter, cache, workers)
            tables += [run.of(source, name if uses[source.name] > 1 else None) for name, source in sources.items()]
            if all(isinstance(stimulus.gaze, Fixations) for stimulus in heard):
                tables.append(run.ceiling())
    clips = pd.concat(tables, ignore_index=True)
    _check_scored(clips, reported=True)
    results = summarise(clips, seed)
    if out:
        _write(Path(out), results, clips, reporter)
    return results


def _listed(names: str | Iterable[StrPath]) -> list[StrPath]:
    return [name.strip() for name in names.split(",") if name.strip()] if isinstance(names, str) else list(names)


def conditions_of(dataset: Dataset, names: str | Sequence[str]) -> Iterator[tuple[str, str, Dataset]]:
    """Each condition's name, what models hear under it, and its gaze."""
    wanted, recorded = _listed(names), {name.casefold(): name for name in dataset.conditions}
    if not recorded:
        for name in [one_of(str(each), _HEARINGS, "condition") for each in wanted] or ["auto"]:
            yield name, _HEARINGS[name], dataset
        return
    for name in [recorded[one_of(str(each), recorded, "condition")] for each in wanted] or recorded.values():
        stimuli: list[Stimulus] = [stimulus.under(name) for stimulus in dataset]
        yield name, audio_for(name), replace(dataset, stimuli=[each for each in stimuli if len(each.fixations)])


def _check_scored(clips: pd.DataFrame, *, reported: bool) -> None:
    failures = clips.loc[clips["error"] != "", "error"]
    if len(failures) == len(clips) and not reported:
        raise InputError(failures.iloc[0])
    if not len(failures) and not clips["frames"].sum():
        raise InputError("No frame has any gaze. Check that the fixations' times lie within their media.")


def _write(folder: Path, results: pd.DataFrame, clips: pd.DataFrame, reporter: Reporter) -> None:
    from gazecast.reports.figures import save_figure
    from gazecast.reports.scores import latex, markdown, speed_plot

    for name, table in (("results.csv", results), ("clips.csv", clips)):
        write_csv(table.round(6), folder / name)
        reporter.wrote(folder / name)
    for name, text in (("results.md", markdown(results)), ("results.tex", latex(results))):
        with atomic(folder / name) as draft:
            draft.write_text(text, "utf-8")
        reporter.wrote(folder / name)
    with atomic(folder / "speed.png") as draft:
        save_figure(speed_plot(results), draft, dpi=150)
    reporter.wrote(folder / "speed.png")
