"""What a single picture holds, by the appearance network: what draws the eye, faces and text."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.devices import usable_cores
from gazecast.geometry import Array, Image, Map, Surface
from gazecast.geometry.canvas import Canvas
from gazecast.media import Picture
from gazecast.perception.faces import Face, find_faces, merge_passes, mirror_face_output
from gazecast.perception.runtime import WEIGHTS, session

NETWORK = "appearance.onnx"
OUTPUTS = ["gaze", "faces", "text"]
_MOST_THREADS = 4
_CELL, _STILL_LEVELS = 8, 40  # a picture is unchanged while no cell's mean colour has moved by this much
_FINE_ZOOM = 2
_FINE_GAZE_SHARE = 0.3  # of a still's log density; chosen on held-out training pictures


class Appearance(NamedTuple):
    """What the network found in one picture. The maps have the surface's `map_shape`."""

    image: Image  # the canvas
    gaze: Map  # log density, without a prior and up to a constant
    faces: list[Face]  # the surest first
    text: Map  # the probability of lying on a line of text; see `find_text_lines`


class AppearanceNetwork:
    """Runs the network on the pictures of one clip.

    Parameters
    ----------
    surface
        What the pictures show: a plane or a sphere.
    weights
        The folder of the networks.
    device
        Where ONNX Runtime runs it.
    """

    def __init__(self, surface: Surface, weights: Path = WEIGHTS, device: str = "cpu") -> None:
        self._canvas = surface.canvas
        self._session = session(weights / NETWORK, min(_MOST_THREADS, max(1, usable_cores() // 2)), device)
        self._last: tuple[Image, Appearance] | None = None

    def run(self, picture: Picture, *, refresh: bool = True) -> Appearance:
        """One pass. Unless `refresh`, the last answer serves for as long as the picture has hardly changed."""
        image = _draw(self._canvas, picture)
        cells = cv2.resize(image, None, fx=1 / _CELL, fy=1 / _CELL, interpolation=cv2.INTER_AREA)
        if refresh or not self._last or cv2.norm(cells, self._last[0], cv2.NORM_INF) > _STILL_LEVELS:
            self._last = cells, _read(self._canvas, image, *self._outputs(image))
        return self._last[1]._replace(image=image)

    def run_on_still(self, picture: Picture) -> Appearance:
        """A still can afford ten times the work: it is also seen mirrored, and enlarged for small faces and text."""
        coarse = self._run_both_ways(self._canvas, picture)
        fine = self._run_both_ways(_enlarged(self._canvas, _FINE_ZOOM), picture)
        return Appearance(
            coarse.image,
            coarse.gaze + np.float32(_FINE_GAZE_SHARE) * (fine.gaze - coarse.gaze),
            merge_passes(self._canvas.surface, coarse.faces, fine.faces),
            np.maximum(coarse.text, fine.text),
        )

    def _run_both_ways(self, canvas: Canvas, picture: Picture) -> Appearance:
        image = _draw(canvas, picture)
        gaze, faces, text = self._outputs(image)
        mirrored_gaze, mirrored_faces, _ = self._outputs(cv2.flip(image, 1))
        gaze = (gaze + mirrored_gaze[:, ::-1]) / 2
        faces = (faces + mirror_face_output(mirrored_faces)) / 2
        return _read(canvas, image, gaze, faces, text)

    def _outputs(self, image: Image) -> list[Array]:
        return [output[0] for output in self._session.run(OUTPUTS, {"image": image[np.newaxis]})]


def _draw(canvas: Canvas, picture: Picture) -> Image:
    return canvas.draw(picture.rgb(canvas.picture_shape))


def _read(canvas: Canvas, image: Image, gaze: Array, faces: Array, text: Array) -> Appearance:
    text_probability = 0.5 + 0.5 * np.tanh(canvas.read(text) / 2)  # the logistic function, without overflow
    return Appearance(image, canvas.read(gaze), find_faces(canvas.fold(faces), canvas.surface), text_probability)


def _enlarged(canvas: Canvas, zoom: int) -> Canvas:
    rows, columns = canvas.picture_shape
    picture_shape = zoom * rows, zoom * columns
    return replace(canvas, picture_shape=picture_shape, height=zoom * canvas.height, margin=zoom * canvas.margin)
