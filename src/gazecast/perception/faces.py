"""Faces, from the appearance network's second head."""

from typing import NamedTuple

import cv2
import numpy as np

from gazecast.geometry import Array, Points, Surface

# For each cell of FACE_STRIDE pixels the head gives the log odds of a face's centre, the face's log width and height
# in cells, and the offsets to its centre, eyes and mouth in face sizes times OFFSET_GAIN.
FACE_STRIDE, FACE_CHANNELS, OFFSET_GAIN = 8, 9, 3.0
_LOG_ODDS, _LOG_SIDES, _OFFSETS = 0, slice(1, 3), slice(3, 9)
FAINTEST = 0.15  # confidence; enough to keep a known face, not to start one
MOST_FACES = 128
_SAME_FACE = 0.5  # two detections whose centres are closer than this, in face sizes, are of one face
# In pixels of height: small faces are judged mostly by the enlarged pass, and large ones by the usual pass.
_SMALL_FACE, _LARGE_FACE = 10, 60
# On the odds. One pass is cautious, since a video gives a false face many chances; passes that agree need not be.
_AGREEMENT_GAIN = 1.6
_NEIGHBOURS = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
_OWN_CELL = 4  # among the neighbours


class Face(NamedTuple):
    """A detected face. Every place and size is (x, y) in shares of the picture's width and height."""

    centre: Points
    size: Points
    mouth: Points  # from the centre
    confidence: float
    eyes: Points = np.zeros(2)  # the point between them, from the centre

    @property
    def box(self) -> Array:
        """x0, y0, x1, y1."""
        return np.r_[self.centre - self.size / 2, self.centre + self.size / 2]


def find_faces(output: Array, surface: Surface) -> list[Face]:
    """The faces in the head's folded output, the surest first."""
    log_odds = output[_LOG_ODDS]
    highest = cv2.dilate(surface.pad(log_odds, 1), np.ones((3, 3), np.uint8))[:, 1:-1]
    rows, columns = np.nonzero((log_odds == highest) & (log_odds > np.log(FAINTEST / (1 - FAINTEST))))
    if not len(rows):
        return []
    surest = np.argsort(-log_odds[rows, columns])[: 2 * MOST_FACES]
    return without_duplicates(surface, _read_peaks(output, surface, np.column_stack([columns, rows])[surest]))


def without_duplicates(surface: Surface, faces: list[Face]) -> list[Face]:
    """Non-maximum suppression: of the detections of one face, the first is kept."""
    if len(faces) < 2:
        return faces
    same = separation(surface, faces, faces) <= _SAME_FACE
    kept: list[int] = []
    for index in range(len(faces)):
        if not same[index, kept].any():
            kept.append(index)
    return [faces[index] for index in kept[:MOST_FACES]]


def mirror_face_output(output: Array) -> Array:
    """The head's output for a mirrored picture, as it would be for the picture itself."""
    mirrored = output[..., ::-1].copy()
    mirrored[_OFFSETS][::2] *= -1
    return mirrored


def merge_passes(surface: Surface, coarse: list[Face], fine: list[Face]) -> list[Face]:
    """The faces of a picture that was seen at its usual size and enlarged. Each pass counts by how well it sees one."""
    faces = without_duplicates(surface, sorted(coarse + fine, key=lambda face: -face.confidence))
    if not faces:
        return []
    heights = [face.size[1] * surface.canvas.picture_shape[0] for face in faces]
    coarse_shares = np.interp(np.log(heights), np.log([_SMALL_FACE, _LARGE_FACE]), [0.2, 0.8])
    confidences = coarse_shares * _confidences(surface, faces, coarse)
    confidences += (1 - coarse_shares) * _confidences(surface, faces, fine)
    odds = _AGREEMENT_GAIN * confidences / (1 - confidences + 1e-6)
    confidences = odds / (1 + odds)
    return [faces[index]._replace(confidence=float(confidences[index])) for index in np.argsort(-confidences)]


def _confidences(surface: Surface, faces: list[Face], detections: list[Face]) -> Array:
    """That of each face's best detection, or 0."""
    if not detections:
        return np.zeros(len(faces))
    same = separation(surface, faces, detections) <= _SAME_FACE
    return (same * [face.confidence for face in detections]).max(axis=1)


def separation(surface: Surface, first: list[Face], second: list[Face]) -> Array:
    """The distances between centres, as (first, second), in the larger face's size."""
    first_centres, first_sizes = np.array([(face.centre, face.size) for face in first]).transpose(1, 0, 2)
    second_centres, second_sizes = np.array([(face.centre, face.size) for face in second]).transpose(1, 0, 2)
    offsets = surface.offset(first_centres[:, None], second_centres)
    return np.linalg.norm(offsets / np.maximum(first_sizes[:, None], second_sizes), axis=-1)


def _read_peaks(output: Array, surface: Surface, peaks: Array) -> list[Face]:
    """Each face as the mean of what the cells around its peak say."""
    grid_size = np.array(output.shape[:0:-1])
    cells = peaks[:, None] + 0.5 + _NEIGHBOURS
    rows, columns = surface.pixels(cells / grid_size, output.shape[1:])
    values = np.moveaxis(output[:, rows, columns], 0, -1)
    confidences = 1 / (1 + np.exp(-values[..., _LOG_ODDS]))
    weights = confidences**2 / np.square(confidences).sum(axis=1, keepdims=True)

    sides = np.exp(values[..., _LOG_SIDES])
    offsets = values[..., _OFFSETS] * np.sqrt(sides.prod(axis=-1, keepdims=True)) / OFFSET_GAIN
    landmarks = cells[:, :, None] + offsets.reshape(*cells.shape[:2], 3, 2)
    centres, eyes, mouths = np.einsum("fn,fnlc->lfc", weights, landmarks)
    half = np.einsum("fn,fnc->fc", weights, sides) / 2

    on_canvas = np.array([centres - half, centres + half, eyes, mouths]) / grid_size
    first, last, eyes, mouths = surface.canvas.to_picture(on_canvas)
    centres, sizes = (first + last) / 2, last - first
    contained = surface.contain(centres)
    return [
        Face(contained[k], sizes[k], mouths[k] - centres[k], float(confidences[k, _OWN_CELL]), eyes[k] - centres[k])
        for k in np.flatnonzero(sizes.min(axis=1) > 0)
    ]
