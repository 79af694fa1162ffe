"""What draws the eye in a single picture, from the shipped network."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazecast.cues.runtime import WEIGHTS, session, usable_cores
from gazecast.geometry import Array, Image, Map, Surface
from gazecast.media import Picture

NETWORK = "appearance.onnx"


class Look(NamedTuple):
    image: Image  # the canvas that the network saw
    gaze: Map  # log density, without a prior and up to a constant
    faces: Array  # the face head's output, for `find_faces`


class Appearance:
    def __init__(self, surface: Surface, weights: Path = WEIGHTS) -> None:
        self._canvas = surface.canvas
        self._session = session(weights / NETWORK, min(4, max(1, usable_cores() // 2)))

    def look(self, picture: Picture) -> Look:
        image = self._canvas.draw(picture.rgb(self._canvas.picture_shape))
        gaze, faces = self._session.run(None, {"image": image[np.newaxis]})
        return Look(image, self._canvas.read(gaze[0]), self._canvas.fold(faces[0]))
