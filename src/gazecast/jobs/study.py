"""Analysing a study, and writing its report."""

from pathlib import Path

import pandas as pd

from gazecast.analysis.attributes import ATTRIBUTES, attributes
from gazecast.analysis.comparison import Comparison
from gazecast.analysis.design import Design
from gazecast.analysis.distribution import distribution
from gazecast.analysis.options import Grouping
from gazecast.datasets.dataset import Dataset
from gazecast.datasets.layouts import open_dataset
from gazecast.files import StrPath
from gazecast.jobs.report_files import dataset_files, write_report
from gazecast.outputs import OutputGuard
from gazecast.progress import Reporter


def study(
    dataset: StrPath | Dataset,
    out: StrPath | None = None,
    *,
    split: str = "all",
    by: Grouping = "auto",
    permutations: int = 999,
    rate_hz: float = 1.0,
    seed: int = 0,
    force: bool = False,
    reporter: Reporter | None = None,
) -> dict[str, pd.DataFrame]:
    """Test whether gaze differs between a study's conditions, and describe it.

    Parameters
    ----------
    dataset
        A data set with fixations, or its folder.
    out
        A folder for the report ``study.html``, its tables as CSV and its figures as SVG.
    split
        One of the data set's splits, or ``"all"``.
    by
        The column of the fixations whose values are compared. ``"auto"`` takes the conditions if there are several.
    permutations
        How many random groupings of the observers to test against.
    rate_hz
        How many moments a second are compared.
    seed
        For the random groupings.
    force
        Replace outputs that are read-only, edited or not gazecast's own.
    reporter
        Hears of progress and of what was left out.

    Returns
    -------
    dict of pandas.DataFrame
        ``"pairs"`` has a row for each pair of conditions, with the reason if it could not be compared.
        ``"consistency"`` and ``"dispersion"`` hold the tests. ``"observers"``, ``"excluded"`` and ``"unused"`` say who
        took part and who was left out. ``"distribution"`` and ``"attributes"`` describe the gaze and the clips.

    Raises
    ------
    InputError
        If the data set cannot be read, has no fixations, or mixes flat and 360 media.
    OutputError
        If an output cannot be written.
    UsageError
        If an argument has a value that it cannot take.

    Examples
    --------
    >>> tables = gazecast.study("study", permutations=99)
    >>> found = tables["consistency"].query("p_corrected <= 0.05")
    """
    reporter = reporter or Reporter()
    whole = open_dataset(dataset)
    design = Design(whole.split(split, seed=seed), by)
    comparison = Comparison(design, permutations, rate_hz, seed)
    page = Path(out, "study.html") if out else None
    guard = OutputGuard(dataset_files(whole), implied=[page], force=force, reporter=reporter)
    tables = comparison.tables(reporter.task(Path("conditions")))
    tables |= {"observers": design.observers(), "excluded": design.excluded(), "distribution": distribution(design)}
    tables["attributes"] = _attributes(design, reporter)
    if out:
        from gazecast.reports.study import study_report

        write_report(guard, Path(out), tables, study_report(comparison, tables))
    return tables


def _attributes(design: Design, reporter: Reporter) -> pd.DataFrame:
    present = [stimulus for stimulus in design.stimuli if stimulus.path.exists()]
    if absent := len(design.stimuli) - len(present):
        reporter.note(f"The media of {absent} clips are not there, so their content is not described.")
    rows = []
    for number, stimulus in enumerate(present):
        reporter.progress("content", number / len(present))
        rows.append({"media": stimulus.name, "type": stimulus.kind} | attributes(stimulus.open("mono")))
    return pd.DataFrame(rows, columns=["media", "type", *ATTRIBUTES])
