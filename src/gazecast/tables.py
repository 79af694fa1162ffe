"""Tables of text, read as people really save them and written so that spreadsheets keep text as text."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, TextIO

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gazecast.errors import InputError
from gazecast.files import StrPath, atomic
from gazecast.geometry import Array

IsHeader = Callable[[list[str]], bool]  # of a line's cells
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
MOST_TITLE_LINES, MOST_COLUMNS = 200, 20_000
_SAMPLED_LINES, _SAMPLED_CHARACTERS = 2000, 8_000_000
_SEPARATORS = "\t;,| "
_MISSING = ["", "-", ".", "nan", "NaN", "NAN", "na", "NA", "n/a", "N/A", "#N/A", "null", "NULL", "Null", "None", "none"]
_MISSING += [
    "NONE",
    "#n/a",
    "-nan",
    "-nan(ind)",
    "nan(ind)",
    "-NAN(IND)",
    "-1.#IND",
]  # the last as C on Windows prints it
_NUMBER = re.compile(r"[-+−]?[\d.,' \u00a0\u202f]*\d[.,]?([eE][-+]?\d+)?")
_TIME_OF_DAY = r"^(?:.*[ T])?(?:(\d+):)?(\d+):(\d\d)(?:[.,:](\d+))?\s*([AaPp][Mm])?\s*(?:Z|[-+]\d\d:?\d\d)?$"
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]?$)|(?i:msg|total$|[\[(]?([mnuµμ]?s|m?sec)[\])]?$)")
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0+)?")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def fold(text: str) -> str:
    """A label without the differences that typing makes."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


@lru_cache(maxsize=4096, typed=True)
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

    def with_columns(self, columns: dict[str, Any]) -> "Table":
        """With these columns added or replaced. A table without columns takes its length from them."""
        added = {key(name): values for name, values in columns.items()}
        if len(self.rows.columns):
            rows = self.rows.assign(**added)
        else:
            rows = pd.DataFrame(added)
            rows.index = pd.RangeIndex(1, len(rows) + 1, name="sample")
        return replace(self, rows=rows, names=self.names | {key(name): name for name in columns})

    def with_identifiers(self, *names: str) -> "Table":
        """Without the decimals that a spreadsheet adds to a column of whole numbers, as in observer 9115.0."""
        columns = {}
        for name in (name for name in names if name in self):
            codes, texts = self._distinct(name, "")
            numbers = {text: _WHOLE_NUMBER.fullmatch(text) for text in texts if text}
            if all(numbers.values()):
                plain = [found[1] if (found := numbers.get(text)) else text for text in texts]
                columns[key(name)] = np.array(plain, object)[codes]
        return replace(self, rows=self.rows.assign(**columns)) if columns else self

    def texts(self, name: str, default: str = "") -> Array:
        """Without outer spaces; `default` for a column that the file lacks."""
        codes, values = self._distinct(name, default)
        return np.array(values, object)[codes]

    def labels(self, name: str, default: str = "") -> Array:
        """Texts that name things. Those that are only typed differently are one, spelled as it first is."""
        codes, values = self.label_codes(name, default)
        return values[codes]

    def label_codes(self, name: str, default: str = "") -> tuple[Array, Array]:
        """The `labels` as each row's index into an array of the distinct ones."""
        codes, values = self._distinct(name, default)
        first: dict[str, str] = {}
        places, labels = pd.factorize(np.array([first.setdefault(fold(value), value) for value in values], object))
        return places[codes], labels

    def _distinct(self, name: str, default: str) -> tuple[Array, list[str]]:
        if name not in self:
            return np.zeros(len(self), np.intp), [default]
        codes, values = pd.factorize(self.rows[key(name)], use_na_sentinel=False)
        texts = ("" if pd.isna(value) else unicodedata.normalize("NFC", str(value).strip()) for value in values)
        return codes, [text[1:] if text.startswith("'") and _FORMULA.match(text) else text for text in texts]

    def is_blank(self, name: str) -> Array:
        """For each row, whether the cell is empty or marks a missing value."""
        if name in self and self.rows[key(name)].dtype.kind in "fiu":
            return self.rows[key(name)].isna().to_numpy()
        return self._where_text(name, lambda text: text in _MISSING, default=True)

    def has_words(self, name: str) -> Array:
        """For each row, whether the cell is text, and neither a number nor a mark for a missing one."""
        return self._where_text(name, lambda text: text not in _MISSING and not _NUMBER.fullmatch(text))

    def is_comment(self, name: str) -> Array:
        """For each row, whether the cell begins a comment or a message, or is the column's name, unit or total."""
        return self._where_text(name, lambda text: text == name or bool(_COMMENT.match(text)))

    def _where_text(self, name: str, test: Callable[[str], bool], *, default: bool = False) -> Array:
        if name not in self or self.rows[key(name)].dtype.kind in "fiu":
            return np.full(len(self), default)
        codes, texts = self._distinct(name, "")
        return np.array([test(text) for text in texts], bool)[codes]

    def vectors(self, name: str, length: int) -> Array:
        """(rows, length) from cells such as "(0.1, 0.2)"; NaN for a cell that is anything else."""
        cells = pd.Series(self.texts(name), dtype=object).str.strip("()[] ")
        parts = cells.str.split(r"\s*;\s*|,\s+|\s+", regex=True)
        parts = parts.where(parts.str.len() == length, cells.str.split(","))
        whole = [row if len(row) == length else [""] * length for row in parts]
        flat = pd.Series(np.ravel(np.array(whole, object)), dtype=object).str.replace(",", ".")
        return pd.to_numeric(flat, "coerce").to_numpy(float).reshape(-1, length)

    def clock_seconds(self, name: str) -> Array | None:
        """Seconds from text such as 14:30:19.250, running on past midnight; None if the column holds no such text."""
        column = self.rows[key(name)].dropna()
        if column.dtype.kind in "fiu" or not len(column) or not re.match(_TIME_OF_DAY, str(column.iloc[0]).strip()):
            return None
        texts = pd.Series(self.texts(name), dtype=object)
        hours, minutes, seconds, fraction, half = (part for _, part in texts.str.extract(_TIME_OF_DAY).items())
        if (wrong := (seconds.isna() & (texts != "")).to_numpy()).any():
            raise self.error(wrong, f"has {texts[np.argmax(wrong)][:40]!r} for {name}, where a time of day belongs")
        hours = hours.astype(float).fillna(0)
        hours = hours.where(half.isna(), hours % 12 + 12 * half.isin(["pm", "PM"]))
        total = (
            3600 * hours
            + 60 * minutes.astype(float)
            + seconds.astype(float)
            + ("0." + fraction.fillna("0")).astype(float)
        )
        day = 24 * 3600
        return (total + day * (total.ffill().diff() < -day / 2).cumsum()).to_numpy(float)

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


@dataclass(frozen=True)
class Header:
    """Where a file's table begins, and what its columns are called."""

    path: Path
    names: list[str]  # 1, 2, 3... for a file of numbers without a header
    skipped: int = 0  # lines before the first row
    separator: str = ","
    lines: tuple[str, ...] = ()  # the file's first ones
    records: pd.DataFrame | None = None  # of JSON, which has to be read whole

    def sample(self) -> list[list[str]]:
        """The cells of the first rows."""
        return [_cells(line, self.separator) for line in self.lines[self.skipped :]]


def plain_name(path: Path) -> Path:
    """The path without the suffix of its compression."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path


@contextmanager
def open_text(path: Path, errors: str = "strict") -> Iterator[TextIO]:
    """UTF-8 text, unpacked if the file's suffix says that it is compressed."""
    try:
        with io.TextIOWrapper(_open_bytes(path), "utf-8-sig", errors) as file:
            yield file
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Export it again, or save it, as text in UTF-8.") from error
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile) as error:
        raise InputError(f"{path} cannot be unpacked ({error}). It may be cut off; copy it again.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error


def _open_bytes(path: Path) -> IO[bytes]:
    if path.suffix.lower() != ".zip":
        openers: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
        return openers.get(path.suffix.lower(), open)(path, "rb")
    with zipfile.ZipFile(path) as archive:
        members = [each for each in archive.infolist() if not each.is_dir() and "__MACOSX" not in each.filename]
        if len(members) != 1 or members[0].flag_bits & 1:
            raise InputError(f"{path} holds {len(members)} files, or has a password. Unpack it, and pass the folder.")
        return archive.open(members[0])


def first_lines(path: Path, errors: str = "strict") -> list[str]:
    with open_text(path, errors) as file:
        lines: list[str] = []
        room = _SAMPLED_CHARACTERS
        while room and len(lines) < _SAMPLED_LINES and (line := file.readline(room)):
            lines.append(line)
            room -= len(line)
        return lines


def read_json(path: Path) -> Any:
    with open_text(path) as file:
        try:
            return json.load(file)
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON ({error}).") from error


def find_header(path: Path, is_header: IsHeader) -> Header:
    """The first line whose cells `is_header` accepts, with any usual separator. A title may stand above it."""
    if plain_name(path).suffix.lower() == ".json":
        return _json_header(path, is_header)
    lines = tuple(first_lines(path))
    widest: list[str] = []
    headless: Header | None = None
    for number, line in enumerate(lines[:MOST_TITLE_LINES]):
        for separator in _SEPARATORS:
            if separator not in line or not 1 < len(cells := _cells(line, separator)) <= MOST_COLUMNS:
                continue
            filled = [cell for cell in cells if cell]
            words = [cell for cell in filled if not _NUMBER.fullmatch(cell) and cell not in _MISSING]
            if words and is_header(cells):
                return Header(path, cells, number + 1, separator, lines)
            if headless or line.startswith("#"):
                continue
            if len(filled) > max(2, len(widest), 2 * len(words)) and not _is_named(lines[:number], separator, filled):
                headless = Header(path, [str(place + 1) for place in range(len(filled))], number, separator, lines)
                widest = filled
            elif separator != " " and len(filled) > len(widest) and len(words) > len(filled) / 2:
                widest = filled
    if headless and is_header(headless.names):
        return headless
    raise _no_header(path, widest)


def _is_named(above: tuple[str, ...], separator: str, row: list[str]) -> bool:
    """Whether a line above a row of numbers has a word for each of its columns."""
    titles = ([cell for cell in _cells(line, separator) if cell] for line in above if not line.startswith("#"))
    return any(len(cells) == len(row) and not any(map(_NUMBER.fullmatch, cells)) for cells in titles)


def read_rows(header: Header, *, texts: Collection[str] = (), numbers: Collection[str] | None = None) -> Table:
    """The named columns that the file has; without `numbers`, all columns."""
    path, names, separator = header.path, header.names, header.separator
    keys, text_keys = [key(name) for name in names], {key(name) for name in texts}
    if header.records is not None:
        return Table(path, header.records, dict(zip(keys, names, strict=True)))
    wanted = set(keys) - {""} if numbers is None else text_keys | {key(name) for name in numbers}
    places = {place: name for place, name in enumerate(keys) if name in wanted}
    if len(set(places.values())) < len(places):
        twice = next(names[place] for place, name in places.items() if keys.count(name) > 1)
        raise InputError(f"{path} has two columns called {twice!r}. Remove or rename one.")
    sample = header.sample()
    for line, cells in enumerate(sample, header.skipped + 1):
        if any(cells[len(names) :]):
            raise InputError(
                f"{path}, line {line}, has {len(cells)} values for {len(names)} columns. If the numbers have "
                "decimal commas, save it with semicolons or tabs between the columns."
            )
    if not any(map(any, sample)):
        raise InputError(f"{path} has a header but no rows.")
    numeric = [place for place, name in places.items() if name not in text_keys]
    decimal = _decimal_mark(path, [{row[at] for row in sample if at < len(row)} for at in numeric], separator)
    with open_text(path) as file:
        try:
            rows = pd.read_csv(
                _AfterTitle(file, header.skipped, separator, len(names)),
                sep=r"\s+" if separator == " " else separator,
                usecols=list(places),
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                decimal=decimal,
                dtype={place: str for place in places if place not in numeric},
                keep_default_na=False,
                na_values={place: _MISSING if place in numeric else [""] for place in places},
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            raise InputError(f"{path} is damaged ({str(error).strip()}).") from error
    rows.columns = list(places.values())
    rows.index = pd.RangeIndex(header.skipped + 1, header.skipped + 1 + len(rows), name="line")
    return Table(path, rows.dropna(how="all"), dict(zip(keys, names, strict=True)), decimal)


def read_table(
    path: Path, is_header: IsHeader, *, texts: Collection[str] = (), numbers: Collection[str] | None = None
) -> Table:
    """`read_rows` under the line whose keys `is_header` accepts."""
    header = find_header(path, lambda names: is_header([key(name) for name in names]))
    return read_rows(header, texts=texts, numbers=numbers)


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


def _json_header(path: Path, is_header: IsHeader) -> Header:
    """A row for each innermost object, with the plain values of the objects around it."""

    def is_nested(value: Any) -> bool:
        return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(v, dict | list) for v in value))

    def records(node: Any, around: dict[str, Any]) -> Iterator[dict[str, Any]]:
        if isinstance(node, list):
            for item in node:
                yield from records(item, around)
        elif isinstance(node, dict):
            inner = [value for value in node.values() if is_nested(value) or value == []]
            plain = {name: value for name, value in node.items() if not is_nested(value)}
            own = around | {name: str(value) if isinstance(value, list) else value for name, value in plain.items()}
            yield from records(inner, own) if inner else [own]

    try:
        rows = pd.DataFrame(list(records(read_json(path), {})), dtype=object)
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply to be a table.") from error
    names = list({key(name): name for name in rows}.values())
    if not is_header(names):
        raise _no_header(path, names)
    rows = rows.T.groupby(key, sort=False).first().T if len(names) < rows.shape[1] else rows.rename(columns=key)
    return Header(path, names, records=rows.set_index(pd.RangeIndex(1, len(rows) + 1, name="record")))
