"""Tables of text, read as people really save them and written so that spreadsheets keep text as text."""

import csv
import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gazecast.errors import InputError
from gazecast.files import StrPath, atomic
from gazecast.geometry import Array

IsHeader = Callable[[list[str]], bool]  # of a line's keys
MOST_TITLE_LINES, MOST_COLUMNS = 200, 20_000
_SAMPLED_LINES = 2000
_SEPARATORS = "\t;,| "
_MISSING = ["", "-", ".", "nan", "NaN", "NAN", "na", "NA", "n/a", "N/A", "#N/A", "null", "NULL", "Null", "None", "none"]
_NUMBER = re.compile(r"[-+−]?[\d.,' \u00a0\u202f]*\d[.,]?([eE][-+]?\d+)?")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def fold(text: str) -> str:
    """A label without the differences that typing makes."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def key(name: object) -> str:
    """A name without the case, spacing and punctuation that vary between copies."""
    return re.sub(r"[\W_]", "", fold(str(name)))


@dataclass(frozen=True)
class Table:
    """Columns by key. Rows are indexed by their line in the file, or by their order in JSON."""

    path: Path
    rows: pd.DataFrame
    names: dict[str, str]  # of every column in the file, as written there
    decimal: str = "."

    def __contains__(self, name: str) -> bool:
        return key(name) in self.rows

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, kept: Array) -> "Table":
        return replace(self, rows=self.rows[kept])

    def texts(self, name: str, default: str = "") -> Array:
        """Without outer spaces; `default` for a column that the file lacks."""
        if name not in self:
            return np.full(len(self), default, object)
        codes, values = pd.factorize(self.rows[key(name)].fillna(""))
        cleaned = (unicodedata.normalize("NFC", str(value).strip()) for value in values)
        return np.array([text[text.startswith("'") and bool(_FORMULA.match(text)) :] for text in cleaned], object)[
            codes
        ]

    def labels(self, name: str, default: str = "") -> Array:
        """Texts that name things. Those that are only typed differently are one, spelled as it first is."""
        codes, values = pd.factorize(self.texts(name, default))
        first: dict[str, str] = {}
        return np.array([first.setdefault(fold(value), value) for value in values], object)[codes]

    def numbers(self, name: str, *, required: bool = False) -> Array:
        """NaN where a value, or the whole column, is missing."""
        column = self.rows.get(key(name), pd.Series(np.nan, self.rows.index))
        values = column.to_numpy(float) if column.dtype.kind in "fiu" else self._parse(name, column)
        values = np.where(np.isfinite(values), values, np.nan)
        if required and np.isnan(values).any():
            raise self.error(np.isnan(values), f"has no value for {self.names.get(key(name), name)}")
        return values

    def error(self, wrong: ArrayLike, fault: str) -> InputError:
        """About the first of the wrong rows."""
        return InputError(f"{self.path}, {self.rows.index.name} {self.rows.index[np.argmax(wrong)]}, {fault}.")

    def _parse(self, name: str, column: pd.Series) -> Array:
        is_text = np.array([isinstance(cell, str) for cell in column], bool)
        text = column[is_text].astype(str).str.strip().str.replace("−", "-")
        group = re.escape(",."[self.decimal == ","]) + "' \u00a0\u202f"
        grouped = text.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+({re.escape(self.decimal)}\d*)?")
        plain = text.mask(grouped, text[grouped].str.replace(f"[{group}]", "", regex=True))
        values = np.full(len(column), np.nan)
        values[~is_text] = column[~is_text].to_numpy(float)
        values[is_text] = pd.to_numeric(
            plain.str.translate({44: 46, 46: 44}) if self.decimal == "," else plain, "coerce"
        )
        wrong = np.zeros(len(column), bool)
        wrong[is_text] = np.isnan(values[is_text]) & ~text.isin(_MISSING).to_numpy()
        if wrong.any():
            found = str(column.iloc[np.argmax(wrong)])[:40]
            raise self.error(wrong, f"has {found!r} for {self.names[key(name)]}, where a number belongs")
        return values


class NoHeader(InputError):
    """No line of the file names the wanted columns."""


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def read_table(
    path: Path, is_header: IsHeader, *, texts: Collection[str] = (), numbers: Collection[str] | None = None
) -> Table:
    """The named columns that the file has; without `numbers`, all columns. A title may stand above the header.

    A file of numbers without a header gets the column names 1, 2, 3...
    """
    if path.suffix.lower() == ".json":
        return _read_json(path, is_header)
    with open_text(path) as file:
        head = list(islice(file, _SAMPLED_LINES))
        skipped, separator, names = _find_header(path, head, is_header)
        keys, text_keys = [key(name) for name in names], {key(name) for name in texts}
        wanted = set(keys) - {""} if numbers is None else text_keys | {key(name) for name in numbers}
        places = {place: name for place, name in enumerate(keys) if name in wanted}
        if len(set(places.values())) < len(places):
            twice = next(names[place] for place, name in places.items() if keys.count(name) > 1)
            raise InputError(f"{path} has two columns called {twice!r}. Remove or rename one.")
        sample = [_cells(line, separator) for line in head[skipped:]]
        for line, cells in enumerate(sample, skipped + 1):
            if any(cells[len(names) :]):
                raise InputError(
                    f"{path}, line {line}, has {len(cells)} values for {len(names)} columns. If the numbers have "
                    "decimal commas, save it with semicolons or tabs between the columns."
                )
        numeric = [place for place, name in places.items() if name not in text_keys]
        decimal = _decimal_mark(path, [{row[at] for row in sample if at < len(row)} for at in numeric], separator)
        if not any(map(any, sample)):
            raise InputError(f"{path} has a header but no rows.")
        file.seek(0)
        try:
            rows = pd.read_csv(
                _AfterTitle(file, skipped, separator, len(names)), sep=r"\s+" if separator == " " else separator,
                usecols=list(places), index_col=False, skip_blank_lines=False, skipinitialspace=True, decimal=decimal,
                dtype={place: str for place in places if place not in numeric}, keep_default_na=False,
                na_values={place: _MISSING if place in numeric else [""] for place in places}, low_memory=False,
            )  # fmt: skip
        except pd.errors.ParserError as error:
            raise InputError(f"{path} is damaged ({str(error).strip()}).") from error
    rows.columns, rows.index = list(places.values()), pd.RangeIndex(skipped + 1, skipped + 1 + len(rows), name="line")
    return Table(path, rows.dropna(how="all"), dict(zip(keys, names, strict=True)), decimal)


def read_columns(path: Path, required: Collection[str], texts: Collection[str] = ()) -> Table:
    """A table that must have these columns."""
    try:
        return read_table(path, lambda keys: {key(name) for name in required} <= set(keys), texts=texts)
    except NoHeader as error:
        raise InputError(f"{error} It needs the columns {', '.join(required)}.") from error


def write_csv(table: pd.DataFrame, path: StrPath) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which `Table.texts` takes off again."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    texts = {name: column.map(inert) for name, column in table.items() if column.dtype.kind not in "fiub"}
    with atomic(path) as draft:
        table.assign(**texts).rename(columns=inert).to_csv(draft, index=False, lineterminator="\n")


class _AfterTitle:
    """The file's rows under a header of numbers, so that the parser knows how many columns there are."""

    def __init__(self, file: TextIO, skipped: int, separator: str, columns: int) -> None:
        self._file, self._header = file, separator.join(map(str, range(columns))) + "\n"
        for _ in range(skipped):
            file.readline()

    def read(self, size: int = -1) -> str:
        header, self._header = self._header, ""
        return header + self._file.read(size)

    def __iter__(self) -> Iterator[str]:
        return iter(self._file)


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip(" \n")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _find_header(path: Path, head: list[str], is_header: IsHeader) -> tuple[int, str, list[str]]:
    """The number of lines before the rows, the separator, and the columns' names."""
    widest: list[str] = []
    for number, line in enumerate(head[:MOST_TITLE_LINES]):
        for separator in _SEPARATORS:
            if not 1 < len(cells := _cells(line, separator)) <= MOST_COLUMNS:
                continue
            if is_header([key(cell) for cell in cells]) and not all(_NUMBER.fullmatch(cell or "0") for cell in cells):
                return number + 1, separator, cells
            filled = [cell for cell in cells if cell]
            wrong = [cell for cell in cells[: len(filled)] if not _NUMBER.fullmatch(cell)]
            if len(filled) > max(2, len(widest), 2 * len(wrong)):  # rows of numbers, and no header above them
                if not is_header(places := [str(place + 1) for place in range(len(filled))]):
                    raise _no_header(path, cells)
                return number, separator, places
            if separator != " " and len(filled) > len(widest) and len(wrong) > len(filled) / 2:
                widest = filled
    raise _no_header(path, widest)


def _no_header(path: Path, cells: list[str]) -> NoHeader:
    shown = ", ".join(cell[:30] for cell in cells[:12]) + ", ..." * (len(cells) > 12)
    return NoHeader(f"{path} has other columns than expected ({shown})." if cells else f"{path} holds no table.")


def _decimal_mark(path: Path, columns: list[set[str]], separator: str) -> str:
    """The mark that some number shows to be decimal. 1,234 alone shows nothing."""
    numbers = sorted(cell.lstrip("-+−") for cell in set().union(*columns) if _NUMBER.fullmatch(cell))
    shown = {}
    for mark, other in (".,", ",."):
        m, o = re.escape(mark), re.escape(other)
        sure = re.compile(
            rf"(0?|\d{{4,}}|.*[{o}' \u00a0\u202f]\d{{3}}){m}\d+|\d+{m}(\d\d?|\d{{4,}}|\d+[eE].*)|\d+({o}\d{{3}}){{2,}}"
        )
        if example := next(filter(sure.fullmatch, numbers), None):
            shown[mark] = example
    if len(shown) > 1:
        raise InputError(f"{path} mixes decimal points and commas ({shown['.']} and {shown[',']}). Use one kind.")
    # Points beside whole numbers are how a spreadsheet with decimal commas groups thousands.
    mixed = [cell for cells in columns if separator != "," and any(map(str.isdigit, cells)) for cell in sorted(cells)]
    doubtful = [number for number in numbers if "," in number] + [c for c in mixed if re.fullmatch(r"\d+\.\d{3}", c)]
    if doubtful and not shown:
        raise InputError(
            f"{path} has numbers such as {doubtful[0]}, whose mark could be for decimals or thousands. "
            "Save it with commas between the columns, decimal points, and no thousands separators."
        )
    return next(iter(shown), ".")


def _read_json(path: Path, is_header: IsHeader) -> Table:
    """A row for each innermost object, with the plain values of the objects around it."""

    def records(node: Any, around: dict[str, Any]) -> Iterator[dict[str, Any]]:
        if isinstance(node, list):
            for item in node:
                yield from records(item, around)
        elif isinstance(node, dict):
            inner = [value for value in node.values() if isinstance(value, dict | list)]
            own = around | {name: value for name, value in node.items() if not isinstance(value, dict | list)}
            yield from records(inner, own) if inner else [own]

    with open_text(path) as file:
        try:
            rows = pd.DataFrame(list(records(json.load(file), {})), dtype=object)
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON ({error}).") from error
    names = {key(name): name for name in rows}
    if not is_header(list(names)):
        raise _no_header(path, list(names.values()))
    rows = rows.T.groupby(key, sort=False).first().T if len(names) < rows.shape[1] else rows.rename(columns=key)
    return Table(path, rows.set_index(pd.RangeIndex(1, len(rows) + 1, name="record")), names)
