"""From the rows of a file of areas to regions on one stimulus."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.analysis.aoi.area_file import AreaFile, ShapeRow
from gazecast.analysis.aoi.regions import Area, Masks, Polygons, Region, Union
from gazecast.datasets.dataset import Stimulus
from gazecast.errors import InputError
from gazecast.geometry import Array, Points
from gazecast.media.video.map_files import numbered_maps

_ASPECT_TOLERANCE = 0.03
_EDGE = 1e-9  # so that gaze on the picture's right or lower edge lies within an area that reaches it


class _State(NamedTuple):
    """A row, for as long as it holds."""

    row: ShapeRow
    start_s: float
    end_s: float
    following: ShapeRow | None = None  # the keyframe that it moves towards


def drawn_areas(file: AreaFile, stimulus: Stimulus) -> list[Area]:
    """The file's areas on this stimulus."""
    by_area: dict[str, list[ShapeRow]] = defaultdict(list)
    for row in file.rows_of(stimulus):
        by_area[row.area].append(_with_time(file, row, stimulus))
    areas = []
    for name, rows in by_area.items():
        _check_on_picture(file, rows, stimulus)
        stills = [_still_state(row) for row in rows if np.isnan(row.time_s)]
        folders = [state for state in stills if state.row.mask and state.row.mask.is_dir()]
        sequences = _without_overlap([state for state in stills if not (state.row.mask and state.row.mask.is_dir())])
        sequences.append(list(_keyframe_states(file, [row for row in rows if not np.isnan(row.time_s)])))
        parts = [region for states in sequences for region in _regions(file, states, stimulus)]
        parts += [_mask_folder(state, stimulus) for state in folders]
        if parts:
            areas.append(Area(name, "drawn", parts[0] if len(parts) == 1 else Union(parts), layer="drawn"))
    return areas


def _with_time(file: AreaFile, row: ShapeRow, stimulus: Stimulus) -> ShapeRow:
    if np.isnan(row.frame):
        return row
    if not 0 <= row.frame < len(stimulus.frame_times):
        raise file.error(row.place, f"is of a frame that {stimulus.name} lacks: it has {len(stimulus.frame_times)}")
    return row._replace(time_s=float(stimulus.frame_times[int(row.frame)]))


def _check_on_picture(file: AreaFile, rows: list[ShapeRow], stimulus: Stimulus) -> None:
    outlines = [_outline(file, row, stimulus) for row in rows if row.outline is not None]
    if outlines and not any(outline.min(axis=0).max() < 1 and outline.max(axis=0).min() > 0 for outline in outlines):
        height, width = stimulus.shape
        fault = f"lies outside {stimulus.name}, which is {width}×{height}. Give pixels of the picture, not the screen"
        raise file.error(rows[0].place, fault)


def _still_state(row: ShapeRow) -> _State:
    start_s = -np.inf if np.isnan(row.start_s) else row.start_s
    end_s = np.inf if np.isnan(row.end_s) else row.end_s
    return _State(row, start_s, end_s)


def _without_overlap(states: list[_State]) -> list[list[_State]]:
    """Dealt into few sequences, in each of which one state ends before the next starts."""
    sequences: list[list[_State]] = []
    for state in sorted(states, key=lambda state: state.start_s):
        free = next((sequence for sequence in sequences if sequence[-1].end_s <= state.start_s), None)
        if free is None:
            sequences.append([state])
        else:
            free.append(state)
    return sequences


def _keyframe_states(file: AreaFile, rows: list[ShapeRow]) -> Iterator[_State]:
    """Each lasts until the next. The last ends the area, unless it is alone or has an end of its own."""
    rows = sorted(rows, key=lambda row: row.time_s)
    for row, following in pairwise(rows):
        if following.time_s == row.time_s:
            fault = f"places {row.area} a second time at {row.time_s:g} s. Give each moving shape its own name"
            raise file.error(following.place, fault)
        if row.end_s < following.time_s:
            yield _State(row, row.time_s, row.end_s)
        else:
            yield _State(row, row.time_s, following.time_s, following)
    if len(rows) == 1 or (rows and not np.isnan(rows[-1].end_s)):
        yield _still_state(rows[-1]._replace(start_s=rows[-1].time_s))


def _regions(file: AreaFile, states: list[_State], stimulus: Stimulus) -> Iterator[Region]:
    if masked := [state for state in states if state.row.mask]:
        readers = [partial(_read_mask, state.row.mask, stimulus) for state in masked if state.row.mask]
        yield Masks(stimulus.surface, _spans(masked), readers)
    if outlined := [state for state in states if state.row.outline is not None]:
        first = [_outline(file, state.row, stimulus) for state in outlined]
        last = []
        for state, outline in zip(outlined, first, strict=True):
            following = state.following
            moves = following is not None and following.outline is not None and len(following.outline) == len(outline)
            last.append(
                _nearest(_outline(file, following, stimulus), outline, stimulus) if following and moves else outline
            )
        yield Polygons(stimulus.surface, _spans(outlined), _padded(first), _padded(last))


def _spans(states: list[_State]) -> Array:
    return np.array([(state.start_s, state.end_s) for state in states])


def _outline(file: AreaFile, row: ShapeRow, stimulus: Stimulus) -> Points:
    """In shares of the picture."""
    assert row.outline is not None
    outline = row.outline / (1 if file.in_shares else np.array(stimulus.shape[::-1]))
    if stimulus.surface.wraps and row.runs_leftwards:  # the rectangle crosses the seam
        outline[:, 0] += outline[:, 0] < outline[:, 0].mean()
    return np.where(outline == 1, 1 + _EDGE, outline)


def _nearest(target: Points, outline: Points, stimulus: Stimulus) -> Points:
    """The target, moved by whole turns of the sphere so that the way to it is the shortest."""
    turns = np.round(target[:, 0].mean() - outline[:, 0].mean()) if stimulus.surface.wraps else 0
    return target - [turns, 0]


def _padded(outlines: list[Points]) -> Array:
    most = max(map(len, outlines))
    return np.array([np.pad(outline, ((0, most - len(outline)), (0, 0)), "edge") for outline in outlines])


def _mask_folder(state: _State, stimulus: Stimulus) -> Masks:
    """A mask for each frame in which the area is there, numbered from 1, or from 0 if there is one of that number."""
    folder = state.row.mask
    assert folder is not None
    files = numbered_maps(folder)
    times = np.r_[stimulus.frame_times, np.inf]
    frames = np.array(list(files), int) - min(1, min(files, default=1))
    if not len(frames) or frames[-1] >= len(times) - 1:
        raise InputError(f"{folder} must hold masks numbered after the {len(times) - 1} frames of {stimulus.name}.")
    spans = np.column_stack([times[frames], times[frames + 1]]).clip(state.start_s, state.end_s)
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
