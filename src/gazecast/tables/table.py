"""A table that has been read: its columns by name, as numbers or as text."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gazecast.errors import InputError
from gazecast.geometry import Array

MISSING = ["", "-", ".", "nan", "NaN", "NAN", "na", "NA", "n/a", "N/A", "#N/A", "#n/a"]
MISSING += ["null", "NULL", "Null", "None", "none", "NONE"]
MISSING += ["-nan", "-nan(ind)", "nan(ind)", "-NAN(IND)", "-1.#IND"]  # as C prints them
NUMBER = re.compile(r"[-+−]?[\d.,' \u00a0\u202f]*\d[.,]?([eE][-+]?\d+)?")
_TIME_OF_DAY = r"^(?:.*[ T])?(?:(\d+):)?(\d+):(\d\d)(?:[.,:](\d+))?\s*([AaPp][Mm])?\s*(?:Z|[-+]\d\d:?\d\d)?$"
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]?$)|(?i:msg|total$|[\[(]?([mnuµμ]?s|m?sec)[\])]?$)")
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0+)?")
FORMULA = re.compile(r"'*[=+\-@\t\r]")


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
        return codes, [text[1:] if text.startswith("'") and FORMULA.match(text) else text for text in texts]

    def is_blank(self, name: str) -> Array:
        """For each row, whether the cell is empty or marks a missing value."""
        if name in self and self.rows[key(name)].dtype.kind in "fiu":
            return self.rows[key(name)].isna().to_numpy()
        return self._where_text(name, lambda text: text in MISSING, default=True)

    def has_words(self, name: str) -> Array:
        """For each row, whether the cell is text, and neither a number nor a mark for a missing one."""
        return self._where_text(name, lambda text: text not in MISSING and not NUMBER.fullmatch(text))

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
        wrong[is_text] = np.isnan(values[is_text]) & ~text.isin(MISSING).to_numpy()
        if wrong.any():
            found = str(column.iloc[np.argmax(wrong)])[:40]
            raise self.error(wrong, f"has {found!r} for {self.names[key(name)]}, where a number belongs")
        return values
