"""Planning the camera's path. Each scene is planned as a whole, so the camera can move just as its subject does."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import ceil

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gazecast.delivery.reframing.boxes import Boxes
from gazecast.delivery.reframing.camera_path import CameraPath
from gazecast.delivery.reframing.cameras import Camera, same_aspect
from gazecast.delivery.reframing.framings import Framer, Framing
from gazecast.delivery.reframing.scenes import Scene
from gazecast.delivery.reframing.scoring import Scorer
from gazecast.delivery.reframing.search import Transitions, best_states
from gazecast.geometry import Array, Shape

SHORTEST_SHOT_S = 1.5
# What a change must win back, in seconds of everybody's gaze.
_CUT_COST, _JUMP_CUT_COST, _LAYOUT_CHANGE_COST = 0.2, 0.5, 0.6
_SAME_LOOK = 0.25  # what it is worth to keep the layout across one of the source's cuts
_PAN_START_COST = 0.04
_PANNING_COST = 0.01  # for each second
_PAN_COST, _FAST_PAN_COST = 0.05, 0.08  # for each window's width; the second times the speed in widths a second
_FASTEST_PAN = 1.1  # in widths a second
_NEIGHBOURS = 15  # the places that a pan can reach in one step, at most
_JUMP_CUT_DISTANCE, _JUMP_CUT_ZOOM = 0.45, 1.4  # a cut that moves fewer widths, and zooms less, looks like a glitch
_EASING_S = 0.35  # the deviation of the Gaussian that smooths a pan
_EASING_STEP_S = 0.04
_LEAD_S = 0.15  # by which the camera runs ahead of its subject
_FEWEST_PIXELS = 360  # of the source, along a zoomed window's longer side
_MOST_ENLARGEMENT, _FULL_HD_PX = 2, 1920  # nor is a window enlarged more than this to the output, or to full HD


def sharp_zoom(crop_size: Array, shape: Shape | None) -> float:
    """How far the source's resolution lets a crop of this size zoom in, for an output of that shape or the default."""
    output_px = min(max(shape) if shape else crop_size.max(), _FULL_HD_PX)
    return max(1.0, crop_size.max() / max(_FEWEST_PIXELS, output_px / _MOST_ENLARGEMENT))


def plan(
    scenes: Iterable[Scene],
    times: Array,
    camera: Camera,
    aspect: float,
    *,
    shape: Shape | None = None,
    max_zoom: float | None = None,
) -> CameraPath:
    """The path through these scenes, for frames at these times and an output of that aspect and perhaps `shape`."""
    windows = np.full((len(times), 2, 4), np.nan)
    layouts, starts_shot = np.full(len(times), "crop", object), np.zeros(len(times), bool)
    crop_sizes = []
    for scene in scenes:
        crop_sizes.append(camera.crop_size(aspect, scene.bounds))
        framings = Framer(scene, camera, aspect, max_zoom or sharp_zoom(crop_sizes[-1], shape)).framings()
        before = max(0, scene.frames.start - 1)
        goes_on = [_looks_alike(framing, layouts[before], windows[before, 0]) for framing in framings]
        chosen, cuts = _choose(scene, framings, _SAME_LOOK * np.array(goes_on), camera, aspect)
        frame_edges = np.r_[scene.starts, scene.frames.stop]
        for first, end in pairwise([0, *np.flatnonzero(cuts).tolist(), len(scene)]):
            frames, steps = slice(frame_edges[first], frame_edges[end]), range(first, end)
            keys = np.array([_windows_at(framings[chosen[step]], step) for step in steps])
            key_times = (scene.times[first:end] + scene.times[first + 1 : end + 1]) / 2
            windows[frames, : keys.shape[1]] = _eased(keys, key_times, times[frames], camera)
            layouts[frames], starts_shot[frames.start] = framings[chosen[first]].layout, True
    return CameraPath(camera, aspect, times, starts_shot.cumsum() - 1, layouts, windows, max(crop_sizes, key=np.prod))


def _windows_at(framing: Framing, step: int) -> Boxes:
    return framing.windows[min(step, len(framing.windows) - 1)]


def _looks_alike(framing: Framing, layout: str, window: Boxes) -> bool:
    """Whether it has that layout and those proportions, so that the picture's borders stay where they are."""
    own = framing.windows[0, 0]
    return framing.layout == layout and bool(same_aspect(own[2] / own[3], window[2] / window[3]))


def _choose(
    scene: Scene, framings: Sequence[Framing], head_starts: Array, camera: Camera, aspect: float
) -> tuple[Array, Array]:
    """The framing at each step, and whether a cut leads to it. The scene's first gains its `head_starts`."""
    no_cuts = np.zeros(len(scene), bool)
    if len(framings) == 1:
        return np.zeros(len(scene), int), no_cuts
    durations = np.diff(scene.times)
    values = Scorer(scene, framings, camera, aspect).values() * durations[:, None].astype(np.float32)
    values[0] += head_starts
    if scene.fix.is_still or len(scene) == 1:
        return np.full(len(scene), values.sum(axis=0).argmax()), no_cuts
    transitions = _transitions(framings, camera, float(np.median(durations)))
    states, cuts = best_states(np.tile(values, 2), transitions, ceil(SHORTEST_SHOT_S / durations.min() - 1e-9))
    return states % len(framings), cuts


def _transitions(framings: Sequence[Framing], camera: Camera, step_s: float) -> Transitions:
    """Each framing is two states: first with the camera at rest, and then with it panning."""
    count, own = len(framings), np.arange(len(framings))
    windows = np.array([framing.windows[len(framing.windows) // 2, 0] for framing in framings])
    layouts, sweeps = np.array([each.layout for each in framings]), np.array([each.sweep for each in framings])
    offsets = camera.project(windows, windows[:, :2]) / 2 * windows[:, None, 2:]
    apart = np.linalg.norm(offsets, axis=2) / windows[:, 2:].min(axis=1, keepdims=True)  # in windows' shorter sides

    can_pan = (sweeps[:, None] == sweeps) & (sweeps >= 0)
    distances = np.where(can_pan, apart, np.inf)
    distances[own, own] = 0
    neighbours = np.argsort(distances, axis=1, kind="stable")[:, :_NEIGHBOURS]
    distances = np.take_along_axis(distances, neighbours, axis=1)
    pan_costs = _PANNING_COST * step_s + distances * (_PAN_COST + _FAST_PAN_COST * distances / step_s)
    nearest = distances[:, 1:2]
    pan_costs[distances > np.maximum(_FASTEST_PAN * step_s, 1.01 * nearest)] = np.inf

    predecessors = np.tile(np.column_stack([own, neighbours + count]), (2, 1))
    step_costs = np.full(predecessors.shape, np.inf, np.float32)
    step_costs[:count, :2] = 0  # resting on, or coming to rest
    step_costs[count:, 0], step_costs[count:, 1:] = _PAN_START_COST, pan_costs

    is_alike = np.abs(np.log(windows[:, None, 3] / windows[:, 3])) < np.log(_JUMP_CUT_ZOOM)
    cut_costs = np.where((apart < _JUMP_CUT_DISTANCE) & is_alike, _JUMP_CUT_COST, _CUT_COST)
    aspects = windows[:, 2] / windows[:, 3]
    looks_alike = (layouts[:, None] == layouts) & same_aspect(aspects[:, None], aspects)
    cut_costs = np.where(looks_alike, cut_costs, _LAYOUT_CHANGE_COST)
    return Transitions(predecessors, step_costs, np.tile(cut_costs.astype(np.float32), (2, 2)))


def _eased(keys: Boxes, key_times: Array, times: Array, camera: Camera) -> Boxes:
    """The windows (frames, panes, 4) of one shot from those of its steps, smoothed and a little early."""
    if (keys == keys[0]).all():
        return keys[:1]
    keys = camera.unwrap(keys)
    fine_times = np.arange(key_times[0], key_times[-1] + _EASING_STEP_S, _EASING_STEP_S)
    sigma = _EASING_S / _EASING_STEP_S
    margin = ceil(4 * sigma)
    columns = []
    for column in keys.reshape(len(keys), -1).T:
        # Mirrored through its ends, so that a shot which starts or ends in a pan keeps that speed.
        padded = np.pad(np.interp(fine_times, key_times, column), margin, "reflect", reflect_type="odd")
        smooth = gaussian_filter1d(padded, sigma)[margin:-margin].clip(column.min(), column.max())
        columns.append(np.interp(times + _LEAD_S, fine_times, smooth))
    return camera.contain(np.column_stack(columns).reshape(len(times), -1, 4), camera.picture)
