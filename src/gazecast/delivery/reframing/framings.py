"""The framings between which the planner chooses for a scene."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from gazecast.delivery.reframing.boxes import (
    Boxes,
    area,
    bounding,
    corners,
    from_corners,
    intersection,
    largest_inside,
    with_size,
)
from gazecast.delivery.reframing.cameras import Camera, same_aspect
from gazecast.delivery.reframing.compositing import half_aspect, stacking_axis
from gazecast.delivery.reframing.scenes import Scene
from gazecast.delivery.reframing.text import with_margins
from gazecast.geometry import Array
from gazecast.reframe_options import ShotLayout

# A face's height, and its centre's distance from the top, in shares of its window's height.
CLOSE_UP_FACE = 0.14
_WIDE_SHOT_FACE = 0.1  # a shot with smaller faces is zoomed in on
_PANE_FACE, _LARGEST_PANE_FACE = 0.3, 0.5
_FACE_FROM_TOP, _PANE_FACE_FROM_TOP = 0.3, 0.4
LOOK_ROOM = 0.08  # in shares of the window's width, by which a face in profile stands back from the middle
_SIDESTEPS = (-0.2, -0.1, 0, 0.1, 0.2)  # of a close-up, in its widths, so that one of them misses the neighbours
_LEAST_ZOOM = 1.15  # any less is not worth the loss of sharpness
_DEAD_ZONE = 0.12  # in shares of a window's sides: a subject may stray so far before the window follows
_FOLLOW_STEPS = 3  # the deviation of the Gaussian that eases it
_MOST_CLOSE_UPS, _MOST_IN_SPLITS = 6, 4  # people
_ROUNDING_PX = 4  # that a window may lose when it is put on whole pixels
_FIT_WIDTHS = 6  # from just wider than a crop to the whole picture
_FIT_COARSENESS = 3
_LARGEST_FIRST_PANE = 0.7  # of the output
_CLEAR_OF_TEXT = 0.7  # the share of its height that a crop must keep when it passes above a line of text


class Framing(NamedTuple):
    """One way to show a scene."""

    layout: ShotLayout
    windows: Boxes  # (steps, panes, 4); with one row if they do not follow a subject
    sweep: int = -1  # the camera can pan between the framings of one sweep


@dataclass(frozen=True)
class Framer:
    """Makes the framings of one scene, for an output of one aspect."""

    scene: Scene
    camera: Camera
    aspect: float
    max_zoom: float

    def framings(self) -> list[Framing]:
        """Those that the scene's `fix` allows."""
        fix = self.scene.fix
        if fix.window:
            return [self._fixed()]
        if fix.layout == "crop":
            return self._crops()
        if fix.layout == "split":
            return self._splits() or self._overviews_with_detail()
        if fix.layout == "fit":
            return self._sweep("fit", self.camera.overview(self._with_text)[2:], self._with_text, 0, _FIT_COARSENESS)
        return [*self._crops(), *self._splits(), *self._fits()]

    @property
    def _crop_size(self) -> Array:
        return self.camera.crop_size(self.aspect, self.scene.bounds)

    @property
    def _with_text(self) -> Boxes:
        """The picture between its bars, and as much of them as has subtitles on it."""
        lines = np.vstack([text.boxes[text.is_subtitle] for text in self.scene.text]) * [1, 1, 1, 2]
        box = bounding(np.vstack([self.scene.bounds, lines]))
        return from_corners(corners(box).clip(0, np.tile(self.camera.picture_size, 2)))

    def _fixed(self) -> Framing:
        fix, camera = self.scene.fix, self.camera
        values = np.array([fix.window])
        [window] = camera.contain(camera.from_columns(values, np.array([self.aspect])), camera.picture)
        is_crop = same_aspect(window[2] / window[3], self.aspect)
        return Framing("crop" if is_crop else "fit", window[None, None])

    def _sweep(self, layout: ShotLayout, size: Array, bounds: Boxes, sweep: int, coarseness: int = 1) -> list[Framing]:
        return [Framing(layout, window[None, None], sweep) for window in self.camera.sweep(size, bounds, coarseness)]

    def _crops(self) -> list[Framing]:
        framings = self._sweep("crop", self._crop_size, self.scene.bounds, sweep=0)
        if (above := self._above_text()) is not None:
            framings += self._sweep("crop", self.camera.crop_size(self.aspect, above), above, sweep=1)
        for person in self._main_people(_MOST_CLOSE_UPS):
            framings += self._close_ups(person)
        return framings

    def _above_text(self) -> Boxes | None:
        """The picture above the subtitles or headlines at its bottom, if there are any and a crop may zoom so far."""
        lines = np.vstack([text.boxes[text.is_read] for text in self.scene.text])
        left, top, right, bottom = corners(self.scene.bounds)
        tops = lines[:, 1] - lines[:, 3]
        tops = tops[(top + _CLEAR_OF_TEXT * (bottom - top) < tops) & (tops < bottom)]
        if not len(tops) or self.max_zoom == 1 or self.camera.layout.surface.wraps:
            return None
        return from_corners([left, top, right, top + 2 * ((tops.min() - top) // 2)])

    def _close_ups(self, person: int) -> Iterator[Framing]:
        face, facing = self._track(person)
        face_share = np.median(face[:, 3]) / self._crop_size[1]
        zoom = min(self.max_zoom, CLOSE_UP_FACE / face_share)
        if face_share < _WIDE_SHOT_FACE and zoom >= _LEAST_ZOOM:
            for sidestep in _SIDESTEPS:
                windows = self._following(face, self._crop_size / zoom, sidestep + LOOK_ROOM * facing, _FACE_FROM_TOP)
                yield Framing("crop", windows[:, None])

    def _fits(self) -> list[Framing]:
        bounds = self._with_text
        whole = self.camera.overview(bounds)[2:]
        if same_aspect(whole[0] / whole[1], self.aspect) and np.allclose(whole, self._crop_size, rtol=0.02):
            return []
        narrowest = largest_inside(whole, self.aspect)
        sizes = np.geomspace(narrowest, whole, _FIT_WIDTHS + 1)[1:]
        framings = []
        for sweep, size in enumerate(sizes, 2):
            if sweep == _FIT_WIDTHS + 1 or (size / narrowest).max() > _LEAST_ZOOM:
                framings += self._sweep("fit", size, bounds, sweep, _FIT_COARSENESS)
        return framings

    def _splits(self) -> list[Framing]:
        people = self._main_people(_MOST_IN_SPLITS)
        tracks = [self._track(person) for person in people]
        framings = []
        for (first, one), (second, other) in combinations(zip(people, tracks, strict=True), 2):
            if any(first in faces.people and second in faces.people for faces in self.scene.faces):
                framings.append(self._two_people(one, other))
        slides = self.scene.slides[~np.isnan(self.scene.slides[:, 0])]
        if len(slides):
            slide = self._with_its_lines(from_corners(np.median(corners(slides), axis=0)))
            framings += [self._above(slide, *track) for track in tracks]
        return framings

    def _with_its_lines(self, slide: Boxes) -> Boxes:
        """A slide's window, with room for the lines that reach its edge."""
        lines = np.vstack([text.boxes[text.is_needed & ~text.is_subtitle] for text in self.scene.text])
        own = lines[area(intersection(lines, slide)) > 0]
        window = bounding(np.vstack([slide, with_margins(own, self.scene.bounds)]))
        window[2:] += _ROUNDING_PX
        return intersection(window, self.scene.bounds)

    def _two_people(self, *tracks: tuple[Boxes, float]) -> Framing:
        """The one on the left comes first. The windows do not overlap, unless the faces need more room."""
        faces = np.array([np.median(face, axis=0) for face, _ in tracks])
        aspect, picture_size = half_aspect(self.aspect), self.camera.picture_size
        step = self.camera.layout.surface.offset(*faces[:, :2] / picture_size) * picture_size
        tallest = max(abs(step[0]) / aspect, abs(step[1]))
        panes = [self._pane(face, facing, aspect, tallest) for face, facing in tracks]
        return Framing("split", np.stack(panes if step[0] > 0 else panes[::-1], axis=1))

    def _above(self, overview: Boxes, subject: Boxes, facing: float) -> Framing:
        """A slide or the whole picture, and then a subject in the rest of the output."""
        overview = self.camera.snap(overview)
        first_aspect = overview[2] / overview[3]
        is_stacked = stacking_axis(self.aspect) == 1
        taken = self.aspect / first_aspect if is_stacked else first_aspect / self.aspect
        left_over = 1 - taken if taken <= _LARGEST_FIRST_PANE else 0.5
        second = self._pane(subject, facing, self.aspect / left_over if is_stacked else self.aspect * left_over)
        return Framing("split", np.stack([np.broadcast_to(overview, second.shape), second], axis=1))

    def _overviews_with_detail(self) -> list[Framing]:
        """For a split that is forced on a scene without two subjects."""
        scene, overview = self.scene, self.camera.overview(self._with_text)
        if people := self._main_people(_MOST_IN_SPLITS):
            subjects = [self._track(person) for person in people]
        else:
            peaks = self.camera.unwrap(with_size(scene.cells[scene.gaze.argmax(axis=1)], self._crop_size * _PANE_FACE))
            subjects = [(median_filter(peaks, (4 * _FOLLOW_STEPS + 1, 1), mode="nearest"), 0.0)]
        if self.camera.layout.surface.wraps:
            overview = np.r_[np.median(subjects[0][0][:, 0]) % self.camera.picture_size[0], overview[1:]]
        return [self._above(overview, *subject) for subject in subjects]

    def _pane(self, face: Boxes, facing: float, aspect: float, tallest: float = np.inf) -> Boxes:
        largest = self.camera.crop_size(aspect, self.scene.bounds)
        # A pane spans the output one way, so it is as sharp as a crop with that same side.
        across = 1 - stacking_axis(self.aspect)
        sharpest = largest[1] / largest[across] * self._crop_size[across] / self.max_zoom
        face_height = np.median(face[:, 3])
        height = min(
            largest[1], max(sharpest, face_height / _LARGEST_PANE_FACE, min(face_height / _PANE_FACE, tallest))
        )
        return self._following(face, np.array([aspect, 1]) * height, LOOK_ROOM * facing, _PANE_FACE_FROM_TOP)

    def _main_people(self, most: int) -> list[int]:
        """Those who are followed, speak most or are looked at most."""
        scene, weights = self.scene, Counter[int]()
        for faces, gaze in zip(scene.faces, scene.gaze, strict=True):
            shares = gaze_on(faces.boxes, scene.cells, gaze)
            weights.update(dict(zip(faces.people.tolist(), faces.floor + shares, strict=True)))
        return sorted(weights, key=lambda person: (person != scene.fix.person, -weights[person]))[:most]

    def _track(self, person: int) -> tuple[Boxes, float]:
        """A face's box at every step, held where it is not seen, and the side that it mostly faces."""
        steps, boxes, facing = [], [], []
        for step, faces in enumerate(self.scene.faces):
            for index in np.flatnonzero(faces.people == person):
                steps.append(step)
                boxes.append(faces.boxes[index])
                facing.append(faces.facing[index])
        columns = [np.interp(np.arange(len(self.scene)), steps, column) for column in np.transpose(boxes)]
        return np.column_stack(columns), float(np.clip(np.mean(facing), -1, 1))

    def _following(self, subject: Boxes, size: Array, ahead: float, from_top: float) -> Boxes:
        """Windows that stand still while the subject stays near its place in them."""
        wanted = subject[:, :2] + size * [ahead, 0.5 - from_top]
        centres = np.column_stack([_steadied(*each) for each in zip(wanted.T, _DEAD_ZONE * size, strict=True)])
        if self.scene.fix.is_still:
            centres[:] = np.median(wanted, axis=0)
        windows = self.camera.contain(with_size(centres, size), self.scene.bounds)
        return self.camera.snap(windows)


def gaze_on(boxes: Boxes, cells: Array, gaze: Array) -> Array:
    """The share of the gaze that lies on or just around each box."""
    margin = np.ptp(cells[:, 0]) / 50
    is_near = (np.abs(cells - boxes[:, None, :2]) < boxes[:, None, 2:] / 2 + margin).all(axis=2)
    return is_near @ gaze


def _steadied(wanted: Array, dead_zone: float) -> Array:
    """The middle of each stretch that stays within the dead zone, with eased moves from one to the next."""
    held, start = np.empty_like(wanted), 0
    low = high = wanted[0]
    for step, value in enumerate(wanted):
        if max(high, value) - min(low, value) > 2 * dead_zone:
            held[start:step], start, low, high = (low + high) / 2, step, value, value
        low, high = min(low, value), max(high, value)
    held[start:] = (low + high) / 2
    return gaussian_filter1d(held, _FOLLOW_STEPS, mode="nearest")
