"""What draws the eye in a single picture, from the shipped network."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.devices import usable_cores
from gazecast.geometry import Image, Map, Surface
from gazecast.media import Picture
from gazecast.perception.faces import Face, find_faces
from gazecast.perception.runtime import WEIGHTS, session

NETWORK = "appearance.onnx"
_CELL, _STILL_LEVELS = 8, 40  # a picture is unchanged while no cell's mean colour has moved by this much


class Appearance(NamedTuple):
    image: Image  # the canvas
    gaze: Map  # log density, without a prior and up to a constant
    faces: list[Face]


class AppearanceNetwork:
    def __init__(self, surface: Surface, weights: Path = WEIGHTS, device: str = "cpu") -> None:
        self._canvas = surface.canvas
        self._session = session(weights / NETWORK, min(4, max(1, usable_cores() // 2)), device)
        self._last: tuple[Image, Appearance] | None = None

    def run(self, picture: Picture, *, refresh: bool = True) -> Appearance:
        """Unless `refresh`, the network's last answer serves for as long as the picture has hardly changed."""
        canvas = self._canvas
        image = canvas.draw(picture.rgb(canvas.picture_shape))
        cells = cv2.resize(image, None, fx=1 / _CELL, fy=1 / _CELL, interpolation=cv2.INTER_AREA)
        if refresh or not self._last or cv2.norm(cells, self._last[0], cv2.NORM_INF) > _STILL_LEVELS:
            gaze, faces = self._session.run(None, {"image": image[np.newaxis]})
            self._last = (
                cells,
                Appearance(image, canvas.read(gaze[0]), find_faces(canvas.fold(faces[0]), canvas.surface)),
            )
        return self._last[1]._replace(image=image)
