"""One picture of all the shots, by which a result can be judged at a glance."""

from math import ceil, sqrt
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow

from gazecast.delivery.reframing.boxes import corners
from gazecast.delivery.reframing.camera_path import CameraPath
from gazecast.delivery.reframing.compositing import Colour, compose
from gazecast.delivery.reframing.content import FACE_BOX, Content
from gazecast.geometry import Image
from gazecast.sizes import even_shape

SHEET_SUFFIXES = (".png", ".jpg", ".jpeg")
_HEIGHT_PX, _LEAST_HEIGHT_PX = 240, 90  # of a shot's pictures
_FULL_SIZE_SHOTS = 60  # with more, the pictures shrink
_GAP_PX, _CAPTION_PX = 6, 22
_PAPER, _INK, _PERSON_INK = (32, 32, 32), (235, 235, 235), (120, 255, 120)
_WINDOW_INKS = ((255, 210, 0), (0, 200, 255))


class ContactSheet:
    """For each shot: the source with its windows and people's numbers, and the output's start, middle and end."""

    def __init__(self, path: CameraPath, background: Colour | None, content: Content | None) -> None:
        self._path, self._background, self._content = path, background, content
        self._shots = path.shot_frames()
        self._height = max(_LEAST_HEIGHT_PX, round(_HEIGHT_PX * min(1, sqrt(_FULL_SIZE_SHOTS / len(self._shots)))))
        self._wanted = {frame for shot in self._shots for frame in _shown_frames(shot)}
        self._middles = {_shown_frames(shot)[1] for shot in self._shots}
        self._outputs: dict[int, Image] = {}
        self._sources: dict[int, Image] = {}

    def wants(self, time: float) -> bool:
        """Whether the frame at that time is on the sheet."""
        return self._path.frame_at(time) in self._wanted

    def add(self, time: float, image: Image) -> None:
        """Take a picture of the source's surface, if it is wanted."""
        frame = self._path.frame_at(time)
        if frame in self._wanted:
            self._outputs[frame] = compose(self._path, frame, image, self._shape(self._path.aspect), self._background)
        if frame in self._middles:
            self._sources[frame] = self._annotated(frame, image)

    def write(self, file: Path) -> None:
        """Call once the frames have passed."""
        cards = [self._card(number, shot) for number, shot in enumerate(self._shots)]
        height, width = cards[0].shape[:2]
        columns = max(1, round(sqrt(len(cards) * height / width)))
        cards += [np.full_like(cards[0], _PAPER)] * (-len(cards) % columns)
        rows = [np.hstack(cards[row * columns :][:columns]) for row in range(ceil(len(cards) / columns))]
        Pillow.fromarray(np.vstack(rows)).save(file)

    def _shape(self, aspect: float) -> tuple[int, ...]:
        return even_shape((self._height, self._height * aspect))

    def _annotated(self, frame: int, image: Image) -> Image:
        camera = self._path.camera
        shape = self._shape(camera.layout.surface.aspect)
        small = cv2.resize(image, shape[::-1], interpolation=cv2.INTER_AREA)
        last_pixel = np.array(shape[::-1]) - 1
        for window, ink in zip(self._path.shown(frame), _WINDOW_INKS, strict=False):
            points = (camera.outline(window) / camera.picture_size * last_pixel).round().astype(np.int32)
            crosses_seam = camera.layout.surface.wraps & (np.abs(np.diff(points[:, 0])) > shape[1] / 2)
            cv2.polylines(small, np.split(points, np.flatnonzero(crosses_seam) + 1), False, ink, 2, cv2.LINE_AA)
        if content := self._content:
            sample = min(int(np.searchsorted(content.times, self._path.times[frame])), len(content.times) - 1)
            faces = content.faces[content.faces["sample"] == sample]
            for person, box in zip(faces["person"], faces[FACE_BOX].to_numpy(), strict=True):
                left, _, _, bottom = (corners(box) * np.tile(last_pixel, 2)).astype(int).tolist()
                _write(small, f"person {person}", (max(0, left), min(bottom + 14, shape[0] - 4)), _PERSON_INK)
        return small

    def _card(self, number: int, shot: range) -> Image:
        first, middle, last = _shown_frames(shot)
        # A damaged video may lack a frame that its index lists.
        no_source = np.zeros((*self._shape(self._path.camera.layout.surface.aspect), 3), np.uint8)
        no_output = np.zeros((*self._shape(self._path.aspect), 3), np.uint8)
        pictures = [self._sources.get(middle, no_source)]
        pictures += [self._outputs.get(frame, no_output) for frame in (first, middle, last)]
        margins = (_CAPTION_PX, _GAP_PX, _GAP_PX, _GAP_PX)
        card = np.hstack([cv2.copyMakeBorder(each, *margins, cv2.BORDER_CONSTANT, value=_PAPER) for each in pictures])
        start, end = (_clock(self._path.times[frame]) for frame in (first, last))
        _write(card, f"shot {number}   {start} to {end}   {self._path.layouts[first]}", (_GAP_PX, 16), _INK)
        return card


def _shown_frames(shot: range) -> tuple[int, int, int]:
    return shot[0], shot[len(shot) // 2], shot[-1]


def _clock(time: float) -> str:
    minutes, seconds = divmod(round(max(time, 0), 2), 60)
    return f"{minutes:.0f}:{seconds:05.2f}"


def _write(image: Image, text: str, place: tuple[int, int], ink: Colour) -> None:
    font, size = cv2.FONT_HERSHEY_SIMPLEX, 0.42
    (width, height), descent = cv2.getTextSize(text, font, size, 1)
    cv2.rectangle(image, (place[0], place[1] - height), (place[0] + width, place[1] + descent), _PAPER, cv2.FILLED)
    cv2.putText(image, text, place, font, size, ink, 1, cv2.LINE_AA)
