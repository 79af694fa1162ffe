"""Writing the tables, texts and figures of a benchmark or a study."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from gazecast.datasets.dataset import Dataset
from gazecast.datasets.layouts import own
from gazecast.outputs import OutputGuard
from gazecast.tables import write_csv

Content: TypeAlias = pd.DataFrame | str | bytes


def dataset_files(dataset: Dataset) -> list[Path]:
    """What no output may replace."""
    return [dataset.path / own.INDEX, dataset.path / own.FIXATIONS, *(stimulus.path for stimulus in dataset)]


def write_files(guard: OutputGuard, contents: Mapping[Path, Content]) -> None:
    """Tables become CSV, with six decimals for all but p values, which must not round to 0."""
    for path, content in contents.items():
        with guard.writing(path) as draft:
            if isinstance(content, pd.DataFrame):
                rounded = content.select_dtypes("float").columns.difference(["p", "p_corrected"])
                write_csv(content.round(dict.fromkeys(rounded, 6)), draft)
            else:
                draft.write_bytes(content.encode() if isinstance(content, str) else content)


def write_report(
    guard: OutputGuard, folder: Path, tables: Mapping[str, pd.DataFrame], files: Mapping[str, str | bytes]
) -> None:
    """The tables as <name>.csv, and then the other files."""
    contents: dict[Path, Content] = {folder / f"{name}.csv": table for name, table in tables.items()}
    write_files(guard, contents | {folder / name: content for name, content in files.items()})
