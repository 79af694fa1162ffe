"""Analysing a study, and writing its report."""

from pathlib import Path

import pandas as pd

from gazecast.analysis.attributes import ATTRIBUTES, attributes
from gazecast.analysis.study import Analysis
from gazecast.datasets.dataset import Dataset
from gazecast.datasets.layouts import open_dataset
from gazecast.files import StrPath, atomic
from gazecast.progress import Reporter
from gazecast.tables import write_csv


def study(
    dataset: StrPath | Dataset,
    out: StrPath | None = None,
    *,
    split: str = "all",
    by: str = "auto",
    permutations: int = 999,
    rate_hz: float = 1.0,
    seed: int = 0,
    reporter: Reporter | None = None,
) -> dict[str, pd.DataFrame]:
    """The tables "distribution", "consistency", "dispersion" and "attributes".

    `by` is the column of the fixations to compare: "condition" or "group". `out` gets them as CSV, and study.html.
    """
    reporter = reporter or Reporter()
    analysis = Analysis(open_dataset(dataset).split(split, seed=seed), by, permutations, rate_hz, seed)
    present, rows = [stimulus for stimulus in analysis.stimuli if stimulus.path.exists()], []
    if absent := len(analysis.stimuli) - len(present):
        reporter.note(f"The media of {absent} clips are not there, so their content is not described.")
    for number, stimulus in enumerate(present):
        reporter.progress("content", number / len(present))
        rows.append({"media": stimulus.name, "type": stimulus.kind, **attributes(stimulus.open("mono"))})
    consistency, dispersion = analysis.compare(reporter.task(Path("conditions")))
    tables = {"distribution": analysis.distribution(), "consistency": consistency, "dispersion": dispersion}
    tables["attributes"] = pd.DataFrame(rows, columns=["media", "type", *ATTRIBUTES])
    if out:
        from gazecast.reports.study import study_page

        page = study_page(analysis, tables)
        for name, table in tables.items():
            write_csv(table.round(6), Path(out, f"{name}.csv"))
        with atomic(path := Path(out, "study.html")) as draft:
            draft.write_text(page, "utf-8")
        reporter.wrote(path)
    return tables
