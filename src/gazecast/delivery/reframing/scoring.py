"""What each framing is worth at each step of a scene. The unit is all of the viewers' gaze, held for that step."""

from collections.abc import Sequence

import numpy as np

from gazecast.delivery.reframing.boxes import Boxes, corners, from_corners
from gazecast.delivery.reframing.cameras import Camera
from gazecast.delivery.reframing.compositing import pane_sizes
from gazecast.delivery.reframing.framings import CLOSE_UP_FACE, LOOK_ROOM, Framing, gaze_on
from gazecast.delivery.reframing.scenes import Faces, Scene
from gazecast.delivery.reframing.text import TextLines, with_margins
from gazecast.geometry import Array

# How much gaze counts, by its distance from the window's middle; 1 is the edge.
_GAZE_DISTANCES, _GAZE_WORTH = (0, 0.5, 0.85, 1, 1.1), (1, 0.97, 0.9, 0.4, 0)
_GAZE_BESIDE_SPEAKER, _GAZE_BESIDE_FOLLOWED = 0.9, 0.1  # how much it still counts while such a person is seen
_SPEAKER, _SILENT_SPEAKER = 1.4, 0.3  # showing the face that holds the floor; without sound, that is less sure
_FOLLOWED = 2.0  # showing the person whom the editor named
_WATCHED_FACE = 0.6  # showing a face, times the gaze on it; half as much beside a speaker
_SMALL_FACE, _MISPLACED_FACE = 0.45, 0.15  # the shares of a face's worth that are lost if it is tiny, or at the edge
_CUT_FACE, _GRAZED_HEAD = 1.5, 0.03  # the second is a share of the first
_TIGHT_HEAD = 0.5  # the share of a face's worth that goes with the share of the head that is shown
_REPEATED_FACE = 0.5  # in both panes of a split
_FACE_MARGINS = (1.2, 1.35)  # a head is this much wider and taller than the box of its face
_BACK_OF_HEAD = 0.4  # in widths of the face: how much farther it reaches behind one in profile
_BACKGROUND_FACE = (0.3, 0.6)  # between these shares of the tallest face's height, one comes to matter
_DOUBTFUL_FACE = (0.45, 0.7)  # and between these confidences
_MANY_FACES = 6  # in a crowd some are always cut, so each matters less
_NEEDED_TEXT, _CUT_TEXT = 2.0, 3.0
_CUT_SIGN, _CUT_WATCHED_SIGN, _CUT_SIGNS_AT_MOST = 0.1, 1.0, 0.3  # any other text; the second times the gaze on it
_SLIDE = 1.5
_TEXT_IN_FORCED_CROP = 0.1  # where the frame cannot widen, it must not flee from text into an empty margin
_MOVER_MARGIN = 1.3
_ACTION, _ACTION_IN_FORCED_CROP = 0.8, 0.25  # showing all that moves and is watched, where no face leads
_ACTION_GAZE = 0.02  # a moving thing with this share of the gaze on it counts fully
_SHRUNK = 1.0  # times the share by which a fit is smaller than a crop, or than the frame
_SPLIT = 0.4
_WHOLE = 0.999  # the share of a box from which it counts as all shown


class Scorer:
    """Values the framings of one scene."""

    def __init__(self, scene: Scene, framings: Sequence[Framing], camera: Camera, aspect: float) -> None:
        self._scene, self._camera, self._framings = scene, camera, framings
        self._is_split = np.array([framing.layout == "split" for framing in framings])
        # The rows of all that follows are windows: first each framing's first, then the second of each split.
        panes = [(number, 0) for number in range(len(framings))]
        panes += [(number, 1) for number in np.flatnonzero(self._is_split).tolist()]
        self._windows = np.array([framings[number].windows[0, pane] for number, pane in panes])
        self._pane_heights = np.array([pane_sizes(framings[n].windows[0], aspect)[pane, 1] for n, pane in panes])
        self._followers = [row for row, (number, _) in enumerate(panes) if len(framings[number].windows) > 1]
        self._followed = np.array([framings[panes[row][0]].windows[:, panes[row][1]] for row in self._followers])
        self._coverage = self._coverage_of(self._windows)
        self._costs = self._layout_costs(aspect)

    def values(self) -> Array:
        """As (steps, framings)."""
        return np.array([self._values_at(step) for step in range(len(self._scene))], np.float32)

    def _values_at(self, step: int) -> Array:
        scene = self._scene
        self._move_followers(step)
        gaze, faces = scene.gaze[step], scene.faces[step]
        values = self._gaze_weight(faces) * self._gaze_held(gaze) - self._costs
        text_weight = _TEXT_IN_FORCED_CROP if scene.fix.layout == "crop" else 1
        if len(faces.people):
            values += self._face_values(faces, gaze)
        if len(scene.text[step].boxes):
            values += text_weight * self._text_values(scene.text[step], gaze)
        if not np.isnan(scene.slides[step, 0]):
            slide_shown = self._in_any(self._shares_shown(scene.slides[step, None]))[:, 0]
            values += text_weight * _SLIDE * slide_shown**4
        if len(scene.movers[step]):
            values += self._action_values(scene.movers[step], faces, gaze)
        return values

    def _layout_costs(self, aspect: float) -> Array:
        count = len(self._framings)
        crop_height = self._camera.crop_size(aspect, self._scene.bounds)[1]
        scale = (self._pane_heights * crop_height / self._windows[:, 3])[:count]
        whole_frame = _SHRUNK * (1 - scale).clip(0)
        is_fit = np.array([framing.layout == "fit" for framing in self._framings])
        padding = _SHRUNK * (1 - self._pane_heights[:count]) * is_fit
        return np.where(self._is_split, _SPLIT, np.maximum(whole_frame, padding))

    def _move_followers(self, step: int) -> None:
        if self._followers:
            moved = (self._followed[:, step] != self._windows[self._followers]).any(axis=1)
            if moved.any():
                rows = np.array(self._followers)[moved]
                self._windows[rows] = self._followed[moved, step]
                self._coverage[rows] = self._coverage_of(self._windows[rows])

    def _coverage_of(self, windows: Boxes) -> Array:
        """How much the gaze on each cell counts in each window. An edge that is the picture's own takes nothing."""
        camera = self._camera
        places = camera.project(windows, self._scene.cells)
        worth = np.interp(np.abs(places), _GAZE_DISTANCES, _GAZE_WORTH)
        if not camera.layout.surface.wraps:
            spans_picture = windows[:, None, 2:] >= self._scene.bounds[2:] - 2
            room = (corners(windows) - corners(self._scene.bounds))[:, None]
            at_border = np.where(places < 0, room[..., :2] <= 1, room[..., 2:] >= -1)
            worth = np.where(spans_picture, 1, np.where(at_border, np.maximum(worth, _GAZE_WORTH[2]), worth))
        return worth.prod(axis=2).astype(np.float32)

    def _gaze_weight(self, faces: Faces) -> float:
        if self._scene.fix.person in faces.people:
            return _GAZE_BESIDE_FOLLOWED
        return 1 - (1 - _GAZE_BESIDE_SPEAKER) * faces.floor.max(initial=0) * self._scene.has_sound

    def _gaze_held(self, gaze: Array) -> Array:
        count = len(self._framings)
        held = (self._coverage[:count] @ gaze).astype(float)
        if self._is_split.any():
            held[self._is_split] = np.maximum(self._coverage[:count][self._is_split], self._coverage[count:]) @ gaze
        return held

    def _in_any(self, values: Array) -> Array:
        """From (windows, things) to (framings, things): the higher of a split's two."""
        count = len(self._framings)
        highest = values[:count].copy()
        highest[self._is_split] = np.maximum(highest[self._is_split], values[count:])
        return highest

    def _shares_shown(self, boxes: Boxes, bounds: Boxes | None = None) -> Array:
        """Of each box in each window, leaving aside what lies beyond the bounds."""
        if not self._camera.layout.surface.wraps:
            limits = corners(self._scene.bounds if bounds is None else bounds)
            boxes = from_corners(corners(boxes).clip(np.tile(limits[:2], 2), np.tile(limits[2:], 2)))
        first, last = self._camera.project_boxes(self._windows, boxes)
        inside = (last.clip(max=1) - first.clip(min=-1)).clip(0)
        return (inside / (last - first).clip(1e-6)).prod(axis=2)

    def _face_values(self, faces: Faces, gaze: Array) -> Array:
        scene, heights = self._scene, faces.boxes[:, 3]
        is_followed = faces.people == scene.fix.person
        speaker = _SPEAKER if scene.has_sound else _SILENT_SPEAKER
        watched = _WATCHED_FACE * (1 - faces.floor.max() / 2) * gaze_on(faces.boxes, scene.cells, gaze)
        worth = speaker * faces.floor + watched
        worth = np.where(is_followed, _FOLLOWED, worth * (not is_followed.any()))

        face_shown = self._shares_shown(faces.boxes)
        head_shown = self._shares_shown(_heads(faces))
        size = heights / self._windows[:, 3:] * self._pane_heights[:, None] / CLOSE_UP_FACE
        places = self._camera.project(self._windows, faces.boxes[:, :2])
        off_across = places[..., 0] + 2 * LOOK_ROOM * faces.facing.clip(-1, 1)
        off_down = (np.abs(places[..., 1] + 0.3) - 0.3).clip(0)  # a face belongs in the upper half
        misplaced = (off_across**2 + off_down**2).clip(max=1)
        quality = (
            face_shown**3
            * (1 - _TIGHT_HEAD * (1 - head_shown))
            * (1 - _SMALL_FACE * (1 - size).clip(0) - _MISPLACED_FACE * misplaced)
        )

        # Grazing the hair is a small fault, and any part of the face a whole one.
        is_cut = (face_shown > 0) & (face_shown < _WHOLE)
        if scene.fix.layout == "crop":  # a face that is larger than the window cannot be helped
            is_cut &= face_shown < _WHOLE * (self._windows[:, None, 2:] / faces.boxes[:, 2:]).clip(max=1).prod(axis=2)
        cut = np.maximum(is_cut, _GRAZED_HEAD * ((head_shown > 0) & (head_shown < _WHOLE)))
        matters = (
            np.interp(heights / heights.max(), _BACKGROUND_FACE, (0.1, 1)) * min(1, _MANY_FACES / len(heights)) ** 2
        )
        matters *= np.interp(faces.confidence, _DOUBTFUL_FACE, (0.1, 1))
        values = self._in_any(quality) @ worth - _CUT_FACE * self._in_any(cut) @ matters
        count = len(self._framings)
        if np.isnan(scene.slides[:, 0]).all():  # a slide's pane may well hold its presenter too
            repeated = np.minimum(face_shown[:count][self._is_split], face_shown[count:])
            values[self._is_split] -= _REPEATED_FACE * repeated @ matters
        return values

    def _text_values(self, text: TextLines, gaze: Array) -> Array:
        boxes = with_margins(text.boxes, self._scene.bounds)
        shown = self._shares_shown(boxes, self._camera.picture)
        on_picture = self._shares_shown(boxes)
        is_whole = np.where(text.is_subtitle, shown, np.maximum(shown, on_picture)) > _WHOLE
        is_cut = self._in_any((self._shares_shown(text.boxes, self._camera.picture) > 0) & ~is_whole)
        sign_costs = (_CUT_SIGN + _CUT_WATCHED_SIGN * gaze_on(text.boxes, self._scene.cells, gaze)) * ~text.is_read
        values = -(is_cut @ sign_costs).clip(max=_CUT_SIGNS_AT_MOST) - _CUT_TEXT * is_cut[:, text.is_read].any(axis=1)
        if text.is_needed.any():
            values += _NEEDED_TEXT * self._in_any(is_whole)[:, text.is_needed].mean(axis=1)
        return values

    def _action_values(self, movers: Boxes, faces: Faces, gaze: Array) -> Array:
        """Gaze goes to one player at a time, but a viewer misses any that leaves the frame."""
        cells = self._scene.cells
        weights = (gaze_on(movers, cells, gaze) / _ACTION_GAZE).clip(max=1)
        led_by_faces = max(faces.floor.max(initial=0), 2 * gaze_on(faces.boxes, cells, gaze).sum())
        shown = self._in_any(self._shares_shown(movers * [1, 1, _MOVER_MARGIN, 1])) @ weights / max(1, weights.sum())
        worth = _ACTION_IN_FORCED_CROP if self._scene.fix.layout == "crop" else _ACTION
        return worth * max(0, 1 - led_by_faces) * shown**2


def _heads(faces: Faces) -> Boxes:
    behind = _BACK_OF_HEAD * faces.facing.clip(-1, 1) * faces.boxes[:, 2]
    heads = faces.boxes * [1, 1, *_FACE_MARGINS]
    heads[:, 0] -= behind / 2
    heads[:, 2] += np.abs(behind)
    return heads
