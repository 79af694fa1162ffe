"""Measuring gaze in areas of interest."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, get_args

import pandas as pd

from gazecast.analysis.aoi.area_file import AreaFile
from gazecast.analysis.aoi.automatic import FoundAreas, find_areas
from gazecast.analysis.aoi.comparisons import compare_areas
from gazecast.analysis.aoi.drawn import drawn_areas
from gazecast.analysis.aoi.measures import COLUMNS, measure
from gazecast.analysis.aoi.regions import Area
from gazecast.analysis.design import Design
from gazecast.analysis.options import AutomaticArea, Grouping
from gazecast.datasets.dataset import Dataset, Stimulus
from gazecast.datasets.layouts import open_dataset
from gazecast.errors import InputError, UsageError, one_of
from gazecast.files import StrPath
from gazecast.jobs.report_files import dataset_files, write_report
from gazecast.lists import listed
from gazecast.outputs import OutputGuard
from gazecast.progress import Reporter

_WIDEST_MARGIN_DEG = 30
_PICTURED_CLIPS = 4
_WHOLE_NUMBERS = ("person", "fixations", "visits", "transitions_in", "transitions_out", "speaker_changes", "count")


def aoi(
    dataset: StrPath | Dataset,
    out: StrPath | None = None,
    *,
    areas: StrPath | None = None,
    find: Literal["all"] | AutomaticArea | Iterable[AutomaticArea] | None = None,
    margin_deg: float = 0.5,
    split: str = "all",
    by: Grouping = "auto",
    force: bool = False,
    reporter: Reporter | None = None,
) -> dict[str, pd.DataFrame]:
    """Measure each observer's gaze in areas of interest, which are drawn in a file or found in the media.

    Parameters
    ----------
    dataset
        A data set with fixations, or its folder.
    out
        A folder for the tables as CSV, the report ``aoi.html`` and its figures as SVG.
    areas
        A CSV file of rectangles, ellipses, polygons and masks, which may move. docs/areas.md has its columns.
    find
        The areas to find in the media. By default all of them, unless `areas` is given.
    margin_deg
        How far the faces and the text that are found reach past their boxes, to allow for the tracker's error.
    split
        One of the data set's splits, or ``"all"``.
    by
        The column of the fixations whose values are compared. ``"auto"`` takes the conditions if there are several.
    force
        Replace outputs that are read-only, edited or not gazecast's own.
    reporter
        Hears of progress and of what was left out.

    Returns
    -------
    dict of pandas.DataFrame
        ``"measures"`` has a row for each trial and area, with its dwell, first look, visits and transitions.
        ``"transitions"`` counts the moves between each two areas, and ``"speaker_changes"`` has the delay of each
        trial's gaze after each change of speaker. ``"tests"`` compares conditions, and talking with silent faces.

    Raises
    ------
    InputError
        If the data set, the file of areas or the media cannot be read, or no clip has any area.
    OutputError
        If an output cannot be written.
    UsageError
        If an argument has a value that it cannot take.

    Examples
    --------
    >>> measures = gazecast.aoi("study", find=["eyes", "mouths"])["measures"]
    >>> dwell = measures.groupby(["area", "condition"])["dwell_share"].mean()
    """
    reporter = reporter or Reporter()
    kinds = _kinds(find if find is not None or areas else "all")
    if not 0 <= margin_deg <= _WIDEST_MARGIN_DEG:
        raise UsageError(f"The margin runs from 0 to {_WIDEST_MARGIN_DEG}°, not {margin_deg}.")
    whole = open_dataset(dataset)
    design = Design(whole.split(split), by)
    file = AreaFile(Path(areas)) if areas else None
    page = Path(out, "aoi.html") if out else None
    inputs = [*dataset_files(whole), *(file.sources if file else ())]
    guard = OutputGuard(inputs, implied=[page], force=force, reporter=reporter)
    drawn = [drawn_areas(file, stimulus) if file else [] for stimulus in design.stimuli]
    if file:
        _check_media(file, whole, reporter)
    if kinds and (absent := [stimulus.path for stimulus in design.stimuli if not stimulus.path.exists()]):
        raise InputError(f"{absent[0]} does not exist, and areas are to be found in it. Put it there, or pass --areas.")

    parts = []
    examples: list[tuple[Stimulus, list[Area]]] = []
    for stimulus, own in zip(design.stimuli, drawn, strict=True):
        found = find_areas(stimulus, kinds, margin_deg, reporter.task(stimulus.path)) if kinds else FoundAreas([], [])
        all_areas = _with_distinct_names(own, found.areas, stimulus)
        parts.append(measure(stimulus, all_areas, found.speaker_changes))
        if len(parts[-1]["measures"]) and len(examples) < _PICTURED_CLIPS:
            examples.append((stimulus, all_areas))
    tables = {name: _joined([part[name] for part in parts], columns) for name, columns in COLUMNS.items()}
    _check_measured(tables["measures"], design, kinds, reporter)
    tables["tests"] = compare_areas(design, tables["measures"])
    if out:
        from gazecast.reports.aoi import aoi_report

        write_report(guard, Path(out), tables, aoi_report(design, tables, examples))
    return tables


def _kinds(find: str | Iterable[str] | None) -> list[str]:
    names = [one_of(name, ("all", *get_args(AutomaticArea)), "automatic area") for name in listed(find)]
    return list(get_args(AutomaticArea)) if "all" in names else names


def _check_media(file: AreaFile, dataset: Dataset, reporter: Reporter) -> None:
    if unknown := file.unknown_media(list(dataset)):
        names = ", ".join(unknown[:5]) + (", ..." if len(unknown) > 5 else "")
        reporter.note(f"{file.path} has areas on media that {dataset.path} lacks, which are left out: {names}.")


def _with_distinct_names(drawn: list[Area], found: list[Area], stimulus: Stimulus) -> list[Area]:
    if twice := {area.name for area in drawn} & {area.name for area in found}:
        raise InputError(
            f"{stimulus.name} has a drawn area and an automatic one called {min(twice)!r}. Rename the first."
        )
    return drawn + found


def _joined(tables: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    joined = pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=columns)
    return joined.astype({name: "Int64" for name in _WHOLE_NUMBERS if name in joined})


def _check_measured(measures: pd.DataFrame, design: Design, kinds: list[str], reporter: Reporter) -> None:
    if not len(measures):
        advice = (
            f"Nothing of {', '.join(kinds)} was found." if kinds else "Check the names of the media, and the times."
        )
        raise InputError(f"No clip of {design.dataset.path} has any area of interest while it was watched. {advice}")
    if bare := len(design.stimuli) - measures["media"].nunique():
        reporter.note(f"{bare} of the {len(design.stimuli)} clips have no area of interest, and so no rows.")
    if lacking := [kind for kind in kinds if kind not in set(measures["kind"])]:
        reporter.note(f"Not found in any clip: {', '.join(lacking)}.")
