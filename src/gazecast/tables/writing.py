"""Writing tables so that spreadsheets keep text as text."""

from typing import Any

import pandas as pd

from gazecast.files import StrPath, atomic
from gazecast.tables.table import FORMULA


def write_csv(table: pd.DataFrame, path: StrPath) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which `Table.texts` takes off again."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell

    texts = {name: column.map(inert) for name, column in table.items() if column.dtype.kind not in "fiub"}
    with atomic(path) as draft:
        table.assign(**texts).rename(columns=inert).to_csv(draft, index=False, lineterminator="\n")
