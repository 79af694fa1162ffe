"""A scene: a stretch of one of the source's shots that is planned as a whole, in steps of about a sixth of a second."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from gazecast.active_speaker.detector import TALKING
from gazecast.delivery.reframing.bars import on_even_pixels
from gazecast.delivery.reframing.boxes import NO_BOX, Boxes, corners, from_corners, intersection
from gazecast.delivery.reframing.camera_path import TIME_SLACK_S
from gazecast.delivery.reframing.cameras import Camera
from gazecast.delivery.reframing.content import FACE_BOX, Content
from gazecast.delivery.reframing.fixes import Fix
from gazecast.delivery.reframing.text import TextLines
from gazecast.geometry import Array, Points, grid
from gazecast.saliency import Saliency

_STEP_S = 0.15  # at least; a step is a whole number of frames
_GAZE_CELLS = 64 * 36
_SAME_CUT_S = 0.3
_INTERJECTION_S = 1.0  # a shorter turn does not take the floor
_PAUSE_S = 0.5  # a shorter silence lies within a turn
_SILENCE_S, _FLOOR_KEPT = (0, 1.5, 8), (1, 0.3, 0)  # how the floor fades after a turn, unless someone else starts
_CUT_AHEAD_S = 0.15  # of a turn's first word
_LOST_FACE_S = 2.0  # a face that is missed for less than this is taken to have stayed
_SUBTITLE_GAP_S = 1.5  # on either side of a subtitle, room is kept for the next
_SLIDE_GAP_S = 2.0


class Faces(NamedTuple):
    """The faces at one step."""

    people: Array
    boxes: Boxes
    facing: Array
    confidence: Array
    floor: Array  # from 0 to 1, how surely each holds the floor


@dataclass(frozen=True)
class Scene:
    """What is seen at each step. Boxes are in pixels."""

    frames: range
    starts: Array  # each step's first frame
    times: Array  # of each step's start, and of the last one's end
    bounds: Boxes  # the picture between its bars
    fix: Fix
    cells: Points  # the places of `gaze`
    gaze: Array  # (steps, cells), each row adding up to 1
    faces: list[Faces]
    text: list[TextLines]
    slides: Boxes  # (steps, 4); NaN without a slide
    movers: list[Boxes]
    has_sound: bool

    def __len__(self) -> int:
        return len(self.starts)


def scenes_of(result: Saliency, content: Content, camera: Camera, fixes: Sequence[Fix], usual: Fix) -> Iterator[Scene]:
    """The clip, divided at its cuts and at the ends of the fixed ranges. `usual` holds outside those."""
    cuts = result.map_times[result.cuts]
    unknown_cuts = [cut for cut in cuts if np.abs(content.cuts - cut).min() > _SAME_CUT_S]
    ends = [time for fix in fixes for time in (fix.start_s, fix.end_s)]
    frames = np.searchsorted(result.times, np.array([*content.cuts[1:], *unknown_cuts, *ends]) - TIME_SLACK_S)
    text = _with_lingering_subtitles(content)
    for first, end in pairwise(sorted({0, *frames.tolist(), len(result)})):
        time = result.times[first] + TIME_SLACK_S
        fix = next((fix for fix in fixes if fix.start_s <= time < fix.end_s), usual)
        yield _scene(range(first, end), result, content, text, camera, fix)


def _scene(frames: range, result: Saliency, content: Content, text: list[TextLines], camera: Camera, fix: Fix) -> Scene:
    frame_edges = np.r_[result.times[frames.start : frames.stop + 1], result.end_s][: len(frames) + 1]
    steps = _step_edges(frame_edges)
    times, middles = frame_edges[steps], frames.start + (steps[:-1] + steps[1:]) // 2
    scale = np.tile(camera.picture_size, 2)
    shot = max(0, int(np.searchsorted(content.cuts, times[0] + TIME_SLACK_S, "right")) - 1)
    bounds = on_even_pixels(content.bounds[shot] * scale)
    samples = _nearest_samples(content, shot, result.times[middles])

    surface, shape = result.surface, result.surface.shape_of(_GAZE_CELLS)
    cells = grid(shape).reshape(-1, 2) * camera.picture_size
    is_shown = (np.abs(cells - bounds[:2]) <= bounds[2:] / 2).all(axis=1)
    gaze = np.array([surface.resize(result[frame], shape).ravel() for frame in _with_own_maps(result, middles, times)])
    gaze = (gaze[:, is_shown] + np.float32(1e-6)) * surface.weights(shape).ravel()[is_shown].astype(np.float32)
    gaze /= gaze.sum(axis=1, keepdims=True)

    return Scene(
        frames,
        frames.start + steps[:-1],
        times,
        bounds,
        fix,
        cells[is_shown],
        gaze,
        _faces(content, samples, times[:-1], camera, bounds),
        [text[sample]._replace(boxes=text[sample].boxes * scale) for sample in samples],
        _steady_slides(content.slides[samples] * scale, times[:-1], bounds),
        [content.movers[sample] * scale for sample in samples],
        content.has_sound,
    )


def _step_edges(frame_edges: Array) -> Array:
    """Indices of the frame edges between steps. What is left over joins the last step."""
    last, edges = len(frame_edges) - 1, [0]
    while (edge := int(np.searchsorted(frame_edges, frame_edges[edges[-1]] + _STEP_S))) < last:
        edges.append(edge)
    is_short = len(edges) > 1 and frame_edges[last] - frame_edges[edges[-1]] < _STEP_S
    return np.array([*(edges[:-1] if is_short else edges), last])


def _with_own_maps(result: Saliency, frames: Array, times: Array) -> Array:
    """The frames, moved on to the scene's first computed map. Before that, the maps may still be the last shot's."""
    first_map = result.map_times[min(np.searchsorted(result.map_times, times[0]), len(result.map_times) - 1)]
    return frames.clip(result.frame_at(first_map)) if times[0] <= first_map < times[-1] else frames


def _nearest_samples(content: Content, shot: int, times: Array) -> Array:
    """Among those of that shot."""
    edges = np.searchsorted(content.times, np.r_[content.cuts, np.inf][shot : shot + 2] - TIME_SLACK_S)
    own = np.arange(edges[0], max(edges[1], edges[0] + 1)).clip(max=len(content.times) - 1)
    return np.interp(times, content.times[own], own).round().astype(int)


def _with_lingering_subtitles(content: Content) -> list[TextLines]:
    """Subtitles come and go, and the layout must not change with each. So the widest one nearby counts as shown."""
    subtitles = (lines.boxes[lines.is_subtitle] for lines in content.text)
    widest = np.array([max(boxes, key=lambda box: box[2], default=NO_BOX) for boxes in subtitles])
    firsts = np.searchsorted(content.times, content.times - _SUBTITLE_GAP_S)
    ends = np.searchsorted(content.times, content.times + _SUBTITLE_GAP_S, "right")
    text = []
    for lines, first, end in zip(content.text, firsts, ends, strict=True):
        if not np.isnan(widest[first:end]).all():
            box = widest[first + np.nanargmax(widest[first:end, 2])]
            lines = TextLines(np.vstack([lines.boxes, box]), *(np.r_[flags, True] for flags in lines[1:]))
        text.append(lines)
    return text


def _steady_slides(slides: Boxes, times: Array, bounds: Boxes) -> Boxes:
    """A slide is there wherever it was found for most of the time around, with its usual box."""
    found = np.flatnonzero(~np.isnan(slides[:, 0]))
    if not len(found):
        return slides
    width = 2 * round(_SLIDE_GAP_S / _STEP_S) + 1
    usual = from_corners(median_filter(corners(slides[found]), (width, 1), mode="reflect"))
    nearest = np.interp(times, times[found], np.arange(len(found))).round().astype(int)
    is_there = median_filter(np.isin(np.arange(len(times)), found).astype(np.uint8), width, mode="reflect") > 0
    return np.where(is_there[:, None], intersection(usual[nearest], bounds), np.nan)


def _faces(content: Content, samples: Array, times: Array, camera: Camera, bounds: Boxes) -> list[Faces]:
    first, end = np.searchsorted(content.faces["sample"], [samples[0], samples[-1] + 1])
    rows_at: list[list[Array]] = [[] for _ in samples]
    latest_turn = np.full(len(samples), -np.inf)
    for person, rows in content.faces.iloc[first:end].groupby("person"):
        seen_at = content.times[rows["sample"]]
        steps = _steps_present(content.times[samples], seen_at)
        boxes = camera.unwrap(rows[FACE_BOX].to_numpy() * np.tile(camera.picture_size, 2))
        measured = np.column_stack([boxes, rows["facing"], rows["confidence"], rows["speaking"]])
        values = np.column_stack([np.interp(content.times[samples[steps]], seen_at, column) for column in measured.T])
        if not camera.layout.surface.wraps:
            values[:, :4] = intersection(values[:, :4], bounds)
        spoke_at = _last_spoke(times[steps], values[:, -1] > TALKING)
        latest_turn[steps] = np.maximum(latest_turn[steps], spoke_at)
        for step, row, time in zip(steps, values, spoke_at, strict=True):
            if row[2:4].min() > 0:
                rows_at[step].append(np.r_[person, row[:-1], time])
    faces = []
    for found, time, latest in zip(rows_at, times, latest_turn, strict=True):
        table = np.reshape(found, (-1, 8))
        spoke_at = table[:, -1]
        floor = (spoke_at == latest) * np.interp(time - spoke_at, _SILENCE_S, _FLOOR_KEPT)
        faces.append(Faces(table[:, 0].astype(int), table[:, 1:5], table[:, 5], table[:, 6], floor))
    return faces


def _steps_present(times: Array, seen_at: Array) -> Array:
    """The steps from a face's first sighting to its last, but for long absences."""
    steps = np.arange(np.searchsorted(times, seen_at[0]), np.searchsorted(times, seen_at[-1], "right"))
    before = seen_at[np.searchsorted(seen_at, times[steps], "right") - 1]
    after = seen_at[np.searchsorted(seen_at, times[steps])]
    return steps[after - before <= _LOST_FACE_S]


def _last_spoke(times: Array, is_talking: Array) -> Array:
    """At each time, when this person was last within a turn that is more than an interjection."""
    spoke_at = np.full(len(times), -np.inf)
    talking = times[is_talking]
    for turn in np.split(talking, np.flatnonzero(np.diff(talking) > _PAUSE_S + _STEP_S) + 1):
        if len(turn) and turn[-1] + _STEP_S - turn[0] >= _INTERJECTION_S:
            during = slice(*np.searchsorted(times, [turn[0] - _CUT_AHEAD_S - _STEP_S / 2, turn[-1] + TIME_SLACK_S]))
            spoke_at[during] = times[during]
    return np.maximum.accumulate(spoke_at)
