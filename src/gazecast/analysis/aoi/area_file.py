"""Reading a table of areas of interest, as docs/areas.md describes it."""

import logging
import re
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from gazecast.analysis.aoi.regions import corners
from gazecast.datasets.dataset import Stimulus, stem_of
from gazecast.errors import InputError
from gazecast.geometry import Array, Points
from gazecast.tables import NoHeader, fold, key, read_table

_TEXTS = {
    "area": ("aoi", "aoi_name", "area_name", "name", "label"),
    "media": ("stimulus", "video", "image", "clip", "file", "filename", "media_name", "stimulus_name"),
    "shape": (),
    "points": ("polygon", "vertices"),
    "mask": (),
}
_NUMBERS = {
    "x0": ("left", "xmin", "x"),
    "y0": ("top", "ymin", "y"),
    "x1": ("right", "xmax"),
    "y1": ("bottom", "ymax"),
    "width": ("w",),
    "height": ("h",),
    "frame": (),
}
_TIMES = {"time": ("t", "timestamp"), "start": ("start_time", "onset"), "end": ("end_time", "offset"), "duration": ()}
_SYNONYMS = _TEXTS | _NUMBERS | _TIMES  # the other names that each column goes by
_SECONDS_PER_UNIT = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "msec": 1e-3}
_ABOUT_TIME = re.compile("time|start|end|onset|offset|duration|frame|t$")
_ROUND_SHAPES = ("ellipse", "circle")
_SHAPES = ("", "rectangle", "rect", "box", "polygon", "mask", *_ROUND_SHAPES)
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_TURN = np.linspace(0, 2 * np.pi, 64, endpoint=False)
_UNIT_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])
_MOST_CORNERS = 2000
_LARGEST_SHARE = 2  # a shape on the sphere may reach past the seam

logger = logging.getLogger(__name__)


class ShapeRow(NamedTuple):
    """One row of the file. Numbers that it does not give are NaN."""

    place: int  # in the table
    area: str
    outline: Points | None  # as written
    runs_leftwards: bool  # a rectangle whose x1 lies below its x0
    mask: Path | None
    time_s: float  # of a keyframe
    frame: float  # from 0, in place of time_s
    start_s: float
    end_s: float


class AreaFile:
    """A table with a row for each shape, or for each keyframe of a shape that moves."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._used: set[str] = set()
        texts = [spelling for name in _TEXTS for spelling in _spellings(name)]
        try:
            self._table = read_table(path, _is_header, texts=texts)
        except NoHeader as error:
            raise InputError(
                f"{error} It needs the column area, with x0, y0, x1 and y1, or points, or mask."
            ) from error
        rows = self._read_rows()
        self._by_media: dict[str, list[ShapeRow]] = defaultdict(list)
        for media, row in zip(self._texts("media"), rows, strict=True):
            self._by_media[fold(media.replace("\\", "/"))].append(row)
        self._check_unused()
        self.in_shares = all(row.outline.max() < _LARGEST_SHARE for row in rows if row.outline is not None)
        self.sources = [path, *dict.fromkeys(row.mask for row in rows if row.mask)]

    def rows_of(self, stimulus: Stimulus) -> list[ShapeRow]:
        """Those that name it or no media at all, in the file's order."""
        rows = [row for name in _names_of(stimulus) for row in self._by_media.get(name, ())]
        return sorted(rows, key=lambda row: row.place)

    def unknown_media(self, stimuli: list[Stimulus]) -> list[str]:
        """The names in the file that are none of these."""
        known = {name for stimulus in stimuli for name in _names_of(stimulus)}
        return [name for name in self._by_media if name not in known]

    def error(self, place: int, fault: str) -> InputError:
        return self._table.error(np.arange(len(self._table)) == place, fault)

    def _read_rows(self) -> list[ShapeRow]:
        names = self._table.labels(self._column("area"))
        boxes = self._boxes()
        shapes = [key(text) for text in self._texts("shape")]
        polygons, masks = self._texts("points"), self._texts("mask")
        times = self._times()
        rows = []
        for place, (name, box, shape) in enumerate(zip(names, boxes, shapes, strict=True)):
            if not name:
                raise self.error(place, "names no area")
            if shape not in _SHAPES:
                raise self.error(place, "has another shape than rectangle, ellipse, polygon or mask")
            is_box = not (masks[place] or polygons[place] or np.isnan(box).all())
            outline = self._polygon(place, polygons[place]) if polygons[place] else None
            if is_box:
                outline = self._box_outline(place, box, is_round=shape in _ROUND_SHAPES)
            mask = self.path.parent / PureWindowsPath(masks[place]).as_posix() if masks[place] else None
            runs_leftwards = is_box and shape not in _ROUND_SHAPES and box[2] < box[0]
            row = ShapeRow(place, name, None if mask else outline, runs_leftwards, mask, *times[place])
            if outline is None and mask is None and np.isnan([row.time_s, row.frame]).all():
                raise self.error(place, "has no shape. Give x0, y0, x1 and y1, or points, or a mask")
            if row.end_s <= np.fmax(row.start_s, row.time_s):
                raise self.error(place, "ends before it starts")
            rows.append(row)
        return rows

    def _boxes(self) -> Array:
        """x0, y0, x1 and y1 of each row. Other tools call the same corners x1, y1, x2 and y2."""
        names = ("x1", "y1", "x2", "y2") if "x2" in self._table else ("x0", "y0", "x1", "y1")
        boxes = np.column_stack([self._numbers(name) for name in names])
        by_size = boxes[:, :2] + np.column_stack([self._numbers("width"), self._numbers("height")])
        boxes[:, 2:] = np.where(np.isnan(boxes[:, 2:]), by_size, boxes[:, 2:])
        return boxes

    def _box_outline(self, place: int, box: Array, *, is_round: bool) -> Points:
        first, last = box[:2], box[2:]
        if np.isnan(box).any() or (first == last).any():
            raise self.error(place, "lacks a side of its rectangle, or has no size")
        return (first + last) / 2 + _UNIT_CIRCLE * (last - first) / 2 if is_round else corners(box)

    def _polygon(self, place: int, text: str) -> Points:
        text = text.replace("−", "-")
        pairs = [pair.split() for pair in text.strip(" ;").split(";")]
        if len(pairs) > 2 and all(len(pair) == 2 and not pair[0].endswith(",") for pair in pairs):
            text = text.replace(",", ".")  # with spaces within pairs and semicolons between, a comma is decimal
        numbers = _NUMBER.findall(text)
        has_words = re.search(r"\w", _NUMBER.sub("", text))
        if has_words or len(numbers) % 2 or not 3 <= len(numbers) // 2 <= _MOST_CORNERS:
            raise self.error(place, f"needs 3 to {_MOST_CORNERS} corners as its points, as in 10 20; 50 20; 30 60")
        return np.array(numbers, float).reshape(-1, 2)

    def _times(self) -> Array:
        """The last four fields of each `ShapeRow`. Frames count from 1, or from 0 if the file has a frame 0."""
        time_s, start_s, end_s, duration_s = (self._seconds(name) for name in _TIMES)
        frames = self._numbers("frame")
        frames = np.where(np.isnan(time_s), frames - (not (frames == 0).any()), np.nan)
        first_s = np.nan_to_num(np.fmax(start_s, time_s))
        return np.column_stack([time_s, frames, start_s, np.where(np.isnan(end_s), first_s + duration_s, end_s)])

    def _seconds(self, name: str) -> Array:
        seconds = np.full(len(self._table), np.nan)
        for spelling in _spellings(name):
            for unit, factor in _SECONDS_PER_UNIT.items():
                if f"{spelling}_{unit}" in self._table:
                    seconds = np.fmin(seconds, factor * self._numbers(f"{spelling}_{unit}"))
        return seconds

    def _check_unused(self) -> None:
        """To ignore a column of times would show an area throughout."""
        unused = {name: written for name, written in self._table.names.items() if name and name not in self._used}
        for name, written in unused.items():
            if _ABOUT_TIME.match(name):
                raise InputError(
                    f"{self.path} has a column {written!r}, whose unit is not clear. "
                    "Call it time_s, start_s or end_s for seconds, or time_ms, start_ms or end_ms."
                )
        if unused:
            logger.info("%s: these columns are not used: %s.", self.path, ", ".join(unused.values()))

    def _column(self, name: str) -> str:
        found = next((spelling for spelling in _spellings(name) if spelling in self._table), name)
        self._used.add(key(found))
        return found

    def _texts(self, name: str) -> Array:
        return self._table.texts(self._column(name))

    def _numbers(self, name: str) -> Array:
        """From whichever of its spellings a row fills."""
        values = np.full(len(self._table), np.nan)
        for spelling in _spellings(name):
            self._used.add(key(spelling))
            values = np.where(np.isnan(values), self._table.numbers(spelling), values)
        return values


def _spellings(name: str) -> tuple[str, ...]:
    return name, *_SYNONYMS.get(name, ())


def _is_header(keys: list[str]) -> bool:
    def has(name: str) -> bool:
        return any(key(spelling) in keys for spelling in _spellings(name))

    return has("area") and any(map(has, ("x0", "x1", "points", "mask")))


def _names_of(stimulus: Stimulus) -> set[str]:
    """What the media column may hold for it. A spreadsheet makes 11 of 011."""
    stem = stem_of(stimulus.name)
    return {"", fold(stimulus.name), fold(stem), str(int(stem)) if stem.isdecimal() else ""}
