"""Finding a table's header, separator and decimal mark, as people really save them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TextIO

import pandas as pd

from gazecast.errors import InputError
from gazecast.tables.table import MISSING, NUMBER, Table, key

IsHeader = Callable[[list[str]], bool]  # of a line's cells
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
MOST_TITLE_LINES, MOST_COLUMNS = 200, 20_000
_SAMPLED_LINES, _SAMPLED_CHARACTERS = 2000, 8_000_000
_SEPARATORS = "\t;,| "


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
            words = [cell for cell in filled if not NUMBER.fullmatch(cell) and cell not in MISSING]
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
    return any(len(cells) == len(row) and not any(map(NUMBER.fullmatch, cells)) for cells in titles)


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
                na_values={place: MISSING if place in numeric else [""] for place in places},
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
    numbers = sorted(cell.lstrip("-+−") for cell in set().union(*columns) if NUMBER.fullmatch(cell))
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
