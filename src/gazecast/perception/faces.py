"""Faces, from the appearance network's second head."""

from typing import NamedTuple

import cv2
import numpy as np

from gazecast.geometry import Array, Points, Surface

# For each cell of FACE_STRIDE pixels the head gives the log odds of a face's centre, the face's log width and height
# in cells, and the offsets to its centre, eyes and mouth in face sizes times OFFSET_GAIN.
FACE_STRIDE, FACE_CHANNELS, OFFSET_GAIN = 8, 9, 3.0
FAINTEST = 0.15  # confidence; enough to keep a known face, not to start one
MOST_FACES = 64


class Face(NamedTuple):
    centre: Points
    size: Points  # in shares of the picture's width and height
    mouth: Points  # from the centre
    confidence: float

    @property
    def box(self) -> Array:
        return np.r_[self.centre - self.size / 2, self.centre + self.size / 2]


def find_faces(output: Array, surface: Surface) -> list[Face]:
    """The faces in the head's folded output, the surest first."""
    odds = output[0]
    highest = cv2.dilate(surface.pad(odds, 1), np.ones((3, 3), np.uint8))[:, 1:-1]
    rows, columns = np.nonzero((odds == highest) & (odds > np.log(FAINTEST / (1 - FAINTEST))))
    order = np.argsort(-odds[rows, columns])[: 2 * MOST_FACES]
    faces: list[Face] = []
    for face in _read(output, surface, np.column_stack([columns, rows])[order]):
        if not faces or separation(surface, [face], faces).min() > 0.5:
            faces.append(face)
    return faces[:MOST_FACES]


def separation(surface: Surface, first: list[Face], second: list[Face]) -> Array:
    """The distances between centres, as (first, second), in the larger face's size."""
    a, b = (np.array([(face.centre, face.size) for face in faces]) for faces in (first, second))
    steps = surface.offset(a[:, None, 0], b[None, :, 0]) / np.maximum(a[:, None, 1], b[None, :, 1])
    return np.linalg.norm(steps, axis=-1)


def _read(output: Array, surface: Surface, peaks: Array) -> list[Face]:
    """Each face as the mean of what the cells around its peak say."""
    canvas, cells = surface.canvas, np.array(output.shape[:0:-1])
    around = peaks[:, None] + 0.5 + np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
    values = np.moveaxis(output[:, *surface.pixels(around / cells, output.shape[1:])], 0, -1)
    chances = 1 / (1 + np.exp(-values[..., 0]))
    weights = (chances**2 / np.square(chances).sum(axis=1, keepdims=True))[..., None]
    sides = np.exp(values[..., 1:3])
    reach = np.sqrt(sides.prod(axis=-1, keepdims=True)) / OFFSET_GAIN
    centres, mouths = ((weights * (around + reach * values[..., k : k + 2])).sum(axis=1) for k in (3, 7))
    half = (weights * sides).sum(axis=1) / 2
    first, last, mouths = (canvas.to_picture(points / cells) for points in (centres - half, centres + half, mouths))
    middle = (first + last) / 2
    found = zip(surface.contain(middle), last - first, mouths - middle, chances[:, 4].tolist(), strict=True)
    return [Face(*fields) for fields in found if fields[1].min() > 0]
