"""Areas of interest from a table, as docs/areas.md describes it."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.analysis.aoi.regions import Area, Masks, Polygons, Region, Union, corners
from gazecast.datasets.dataset import Stimulus, stem_of
from gazecast.errors import InputError
from gazecast.geometry import Array, Points
from gazecast.media.video.map_files import numbered_maps
from gazecast.tables import NoHeader, Table, fold, key, read_table

# Each column, and the other names that it goes by.
_SYNONYMS = {
    "area": ("aoi", "aoi_name", "name", "label"),
    "media": ("stimulus", "video", "image", "clip"),
    "shape": (),
    "points": ("polygon", "vertices"),
    "mask": (),
    "x0": ("left", "xmin"),
    "y0": ("top", "ymin"),
    "x1": ("right", "xmax"),
    "y1": ("bottom", "ymax"),
    "x": (),
    "y": (),
    "width": ("w",),
    "height": ("h",),
}
_TEXTS = ("area", "media", "shape", "points", "mask")
_TIMES = ("time", "start", "end")
_SHAPES = {"", "rectangle", "rect", "box", "ellipse", "circle", "polygon", "mask"}
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_ELLIPSE = np.exp(2j * np.pi * np.arange(64) / 64).view(float).reshape(-1, 2)
_ASPECT_TOLERANCE = 0.03
_MOST_CORNERS = 2000
_EDGE = 1e-9  # so that gaze on the picture's right or lower edge lies within an area that reaches it


class _Row(NamedTuple):
    place: int  # in the table
    area: str
    outline: Points | None  # as written
    mask: Path | None
    time_s: float  # NaN unless it is a keyframe
    start_s: float
    end_s: float


class AreaFile:
    """A table with a row for each shape, or for each keyframe of a shape that moves."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._table = table = _read(path)
        names = table.labels(self._column("area"))
        if (names == "").any():
            raise table.error(names == "", "names no area")
        outlines = self._outlines()
        masks = [path.parent / PureWindowsPath(text).as_posix() if text else None for text in self._texts("mask")]
        time_s, start_s, end_s = (self._seconds(name) for name in _TIMES)
        shapeless = np.array([outline is None and mask is None for outline, mask in zip(outlines, masks, strict=True)])
        if (wrong := shapeless & np.isnan(time_s)).any():
            raise table.error(
                wrong, "has no shape. Give x0, y0, x1 and y1; or x, y, width and height; points; or a mask"
            )
        if (end_s <= start_s).any():
            raise table.error(end_s <= start_s, "ends before it starts")
        self._rows: dict[str, list[_Row]] = defaultdict(list)  # by media
        values = zip(self._texts("media"), names, outlines, masks, time_s, start_s, end_s, strict=True)
        for place, (media, *row) in enumerate(values):
            self._rows[fold(media.replace("\\", "/"))].append(_Row(place, *row))
        drawn = [outline for outline in outlines if outline is not None]
        self._in_shares = bool(drawn) and max(outline.max() for outline in drawn) < 2
        self.sources = [path, *dict.fromkeys(filter(None, masks))]

    def unknown_media(self, stimuli: list[Stimulus]) -> list[str]:
        """The names in the file that are none of these."""
        known = {name for stimulus in stimuli for name in _names_of(stimulus)}
        return [name for name in self._rows if name not in known]

    def areas(self, stimulus: Stimulus) -> list[Area]:
        """Those of this stimulus, and those of the rows that name no media."""
        by_area: dict[str, list[_Row]] = defaultdict(list)
        for row in sorted((row for name in _names_of(stimulus) for row in self._rows.get(name, ())), key=_place):
            by_area[row.area].append(row)
        areas = []
        for name, rows in by_area.items():
            parts = [self._still(row, stimulus) for row in rows if np.isnan(row.time_s)]
            parts += self._moving([row for row in rows if not np.isnan(row.time_s)], stimulus)
            if parts:
                areas.append(Area(name, "drawn", parts[0] if len(parts) == 1 else Union(parts), layer="drawn"))
        return areas

    def _still(self, row: _Row, stimulus: Stimulus) -> Region:
        spans = np.array(
            [[-np.inf if np.isnan(row.start_s) else row.start_s, np.inf if np.isnan(row.end_s) else row.end_s]]
        )
        if row.mask and row.mask.is_dir():
            return _mask_folder(row.mask, spans[0], stimulus)
        if row.mask:
            return Masks(stimulus.surface, spans, [partial(_read_mask, row.mask, stimulus)])
        outline = self._shares(row, stimulus)
        self._check_on_picture([row], [outline], stimulus)
        return Polygons(stimulus.surface, spans, outline[None], outline[None])

    def _moving(self, rows: list[_Row], stimulus: Stimulus) -> list[Region]:
        """Each keyframe lasts until the next, and the last until its end, or else no longer unless it is alone."""
        if not rows:
            return []
        rows = sorted(rows, key=lambda row: row.time_s)
        times = np.array([row.time_s for row in rows])
        if (twice := np.diff(times) == 0).any():
            row = rows[np.argmax(twice) + 1]
            raise self._error(row, f"places {row.area} a second time at {row.time_s:g} s. Give each shape its own name")
        ends = np.r_[times[1:], times[-1] if len(rows) > 1 else np.inf]
        stated = np.array([row.end_s for row in rows])
        ends[-1] = ends[-1] if np.isnan(stated[-1]) else stated[-1]
        spans = np.column_stack([times, np.fmin(ends, stated)])
        regions: list[Region] = []
        if masked := [index for index, row in enumerate(rows) if row.mask]:
            readers = [partial(_read_mask, row.mask, stimulus) for row in rows if row.mask]
            regions.append(Masks(stimulus.surface, spans[masked], readers))
        outlines = {
            index: self._shares(row, stimulus)
            for index, row in enumerate(rows)
            if row.outline is not None and not row.mask
        }
        if outlines:
            self._check_on_picture([rows[index] for index in outlines], list(outlines.values()), stimulus)
            is_cut_short = spans[:, 1] < ends
            targets = [
                _target(outline, None if is_cut_short[index] else outlines.get(index + 1), stimulus)
                for index, outline in outlines.items()
            ]
            regions.append(
                Polygons(stimulus.surface, spans[list(outlines)], _padded(list(outlines.values())), _padded(targets))
            )
        return regions

    def _shares(self, row: _Row, stimulus: Stimulus) -> Points:
        assert row.outline is not None
        outline = row.outline / (1 if self._in_shares else np.array(stimulus.shape[::-1]))
        if stimulus.surface.wraps and self._is_reversed[row.place]:  # the rectangle crosses the seam
            outline[:, 0] += outline[:, 0] < outline[:, 0].mean()
        return np.where(outline == 1, 1 + _EDGE, outline)

    def _check_on_picture(self, rows: list[_Row], outlines: list[Points], stimulus: Stimulus) -> None:
        if not any((outline.min(axis=0) < 1).all() and (outline.max(axis=0) > 0).all() for outline in outlines):
            height, width = stimulus.shape
            fault = (
                f"lies outside {stimulus.name}, which is {width}×{height}. Give pixels of the picture, not the screen"
            )
            raise self._error(rows[0], fault)

    def _outlines(self) -> list[Points | None]:
        table = self._table
        shapes = np.array([key(text) for text in self._texts("shape")])
        if (unknown := ~np.isin(shapes, list(_SHAPES))).any():
            raise table.error(unknown, "has another shape than rectangle, ellipse, polygon or mask")
        boxes = self._boxes()
        self._is_reversed = boxes[:, 2] < boxes[:, 0]
        outlines: list[Points | None] = []
        for place, (shape, box, text) in enumerate(zip(shapes, boxes, self._texts("points"), strict=True)):
            if text:
                outlines.append(self._polygon(place, text))
            elif np.isnan(box).all():
                outlines.append(None)
            elif np.isnan(box).any() or box[0] == box[2] or box[1] == box[3]:
                raise table.error(np.arange(len(table)) == place, "lacks a side of its rectangle, or has no size")
            elif shape in ("ellipse", "circle"):
                self._is_reversed[place] = False
                outlines.append((box[:2] + box[2:]) / 2 + _ELLIPSE * (box[2:] - box[:2]) / 2)
            else:
                outlines.append(corners(box))
        return outlines

    def _boxes(self) -> Array:
        """x0, y0, x1 and y1 of each row. Other tools call the same corners x1, y1, x2 and y2."""
        table = self._table
        if "x2" in table and "x0" not in table:
            return np.column_stack([table.numbers(name) for name in ("x1", "y1", "x2", "y2")])
        x0, y0, x1, y1, x, y, width, height = (
            table.numbers(self._column(name)) for name in list(_SYNONYMS)[len(_TEXTS) :]
        )
        x0, y0 = np.where(np.isnan(x0), x, x0), np.where(np.isnan(y0), y, y0)
        return np.column_stack(
            [x0, y0, np.where(np.isnan(x1), x0 + width, x1), np.where(np.isnan(y1), y0 + height, y1)]
        )

    def _polygon(self, place: int, text: str) -> Points:
        text = text.replace("−", "-")
        pairs = [pair.split() for pair in text.strip(" ;").split(";")]
        if len(pairs) > 2 and all(len(pair) == 2 and not pair[0].endswith(",") for pair in pairs):
            text = text.replace(",", ".")  # with spaces within pairs and semicolons between, a comma is decimal
        numbers = _NUMBER.findall(text)
        is_clean = not re.search(r"\w", _NUMBER.sub("", text))
        if not (is_clean and len(numbers) % 2 == 0 and 3 <= len(numbers) // 2 <= _MOST_CORNERS):
            fault = f"needs 3 to {_MOST_CORNERS} corners as its points, written like 10 20; 50 20; 30 60"
            raise self._table.error(np.arange(len(self._table)) == place, fault)
        return np.array(numbers, float).reshape(-1, 2)

    def _seconds(self, name: str) -> Array:
        table = self._table
        spellings = [name] if name == "time" else [name, f"{name}_time", {"start": "onset", "end": "offset"}[name]]
        for spelling in spellings:
            if f"{spelling}_s" in table or f"{spelling}_ms" in table:
                return np.fmin(table.numbers(f"{spelling}_s"), table.numbers(f"{spelling}_ms") / 1000)
        for unclear in (*spellings, *{"time": ("t", "timestamp", "frame")}.get(name, (f"{name}_frame",))):
            if unclear in table:
                raise InputError(
                    f"{self.path} has a column {table.names[key(unclear)]!r}, which is not in a known unit. "
                    f"Give seconds as {name}_s, or milliseconds as {name}_ms."
                )
        return np.full(len(table), np.nan)

    def _column(self, name: str) -> str:
        return next((spelling for spelling in (name, *_SYNONYMS[name]) if spelling in self._table), name)

    def _texts(self, name: str) -> Array:
        return self._table.texts(self._column(name))

    def _error(self, row: _Row, fault: str) -> InputError:
        return self._table.error(np.arange(len(self._table)) == row.place, fault)


def _read(path: Path) -> Table:
    names = {key(name) for name in ("area", *_SYNONYMS["area"])}
    texts = [spelling for name in _TEXTS for spelling in (name, *_SYNONYMS[name])]
    shapes = {key(spelling) for name in ("points", "mask", "x0", "x1", "x") for spelling in (name, *_SYNONYMS[name])}
    try:
        return read_table(path, lambda keys: bool(names & set(keys) and shapes & set(keys)), texts=texts)
    except NoHeader as error:
        raise InputError(f"{error} It needs the column area, with x0, y0, x1 and y1, or points, or mask.") from error


def _place(row: _Row) -> int:
    return row.place


def _names_of(stimulus: Stimulus) -> set[str]:
    """What the media column may hold for it. A spreadsheet makes 11 of 011."""
    stem = stem_of(stimulus.name)
    return {"", fold(stimulus.name), fold(stem), str(int(stem)) if stem.isdecimal() else ""}


def _target(outline: Points, following: Points | None, stimulus: Stimulus) -> Points:
    """Where an outline moves to: the next one if it has as many corners, by the shortest way."""
    if following is None or len(following) != len(outline):
        return outline
    turns = np.round(following[:, 0].mean() - outline[:, 0].mean()) if stimulus.surface.wraps else 0
    return following - [turns, 0]


def _padded(outlines: list[Points]) -> Array:
    most = max(map(len, outlines))
    return np.array([np.pad(outline, ((0, most - len(outline)), (0, 0)), "edge") for outline in outlines])


def _mask_folder(folder: Path, span: Array, stimulus: Stimulus) -> Masks:
    """A mask for each frame in which the area is there, numbered from 1, or from 0 if there is one of that number."""
    files = numbered_maps(folder)
    times = np.r_[stimulus.frame_times, np.inf]
    frames = np.array(list(files), int) - min(1, min(files, default=1))
    if not len(frames) or frames[-1] >= len(times) - 1:
        raise InputError(f"{folder} must hold masks numbered after the {len(times) - 1} frames of {stimulus.name}.")
    spans = np.column_stack([times[frames], times[frames + 1]]).clip(*span)
    return Masks(stimulus.surface, spans, [partial(_read_mask, path, stimulus) for path in files.values()])


def _read_mask(path: Path, stimulus: Stimulus) -> Array:
    """Inside is what is opaque, if any of it is transparent, and else what is light."""
    try:
        picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    except (OSError, cv2.error) as error:
        raise InputError(f"The mask {path} cannot be read ({error}).") from error
    if picture is None:
        raise InputError(f"The mask {path} is no picture.")
    height, width = stimulus.shape
    if abs(picture.shape[1] / picture.shape[0] * height / width - 1) > _ASPECT_TOLERANCE:
        raise InputError(
            f"The mask {path} is {picture.shape[1]}×{picture.shape[0]}, and cannot cover {stimulus.name}, which is "
            f"{width}×{height}. Give it the same proportions."
        )
    channels = np.atleast_3d(picture)
    has_transparency = channels.shape[2] == 4 and np.ptp(channels[..., 3]) > 0
    values = channels[..., 3] if has_transparency else channels[..., :3].max(axis=2)
    return values > values.max() / 2
