"""How a mouth moved between two pictures, with the head's own movement taken out."""

from typing import NamedTuple

import cv2
import numpy as np

from gazecast.geometry import Array, Image, Points, Surface, grid
from gazecast.perception.faces import Face

_SIDE = 32
_EXTENT = 0.9  # of the face's size: from the eyes to below the chin
_LIPS = np.s_[12:21, 10:22]
_SMALLEST = 10  # pixels across the crop, below which a mouth is a smudge

_CELLS = grid((8, 8)).reshape(-1, 2) - 0.5
_IS_MOUTH = (np.abs(_CELLS[:, 0]) < 0.25) & (_CELLS[:, 1] > -0.13) & (_CELLS[:, 1] < 0.25)
_IS_HEAD = (np.abs(_CELLS[:, 0]) < 0.38) & (_CELLS[:, 1] < -0.13)


class LipMotion(NamedTuple):
    features: Array  # the flow of lips and jaw, folded about the face's midline, and the change in the lips' shading
    mouth: float  # flow around the mouth that no rigid movement explains, in crop pixels
    head: float  # the same around the nose and cheeks: the floor of noise


def lip_motion(before: Image, after: Image, face: Face, surface: Surface) -> tuple[LipMotion, Points] | None:
    """The mouth's motion from where `face` lies in `before`, and the step that the head took."""
    side = _EXTENT * np.sqrt(face.size.prod() / surface.aspect)
    size, centre, pixels = side * np.array([1, surface.aspect]), face.centre + face.mouth, np.array(after.shape[::-1])
    if (size * pixels).min() < _SMALLEST or before.shape != after.shape:
        return None
    first, second = (_crop(surface, image, centre, size) for image in (before, after))
    flow, step = _flow(first, second), np.zeros(2)
    if np.abs(shift := _head(flow)).max() > 0.8:  # flow is precise only over small distances, so follow the head
        step = np.round(shift / _SIDE * size * pixels) / pixels
        flow = _flow(first, second := _crop(surface, after, centre + step, size))
    flow -= _head(flow)
    down, outwards = (flow[:, :4, 1] + flow[:, :3:-1, 1])[2:, 2:], (flow[:, :4, 0] - flow[:, :3:-1, 0])[3:6, 1:]
    shading = (np.sort(second[_LIPS], axis=None) - np.sort(first[_LIPS], axis=None)).reshape(4, -1).mean(axis=1) / 10
    features = np.concatenate([down.ravel(), outwards.ravel(), shading])
    return LipMotion(features, _bending(flow, _IS_MOUTH), _bending(flow, _IS_HEAD)), step


def _crop(surface: Surface, image: Image, centre: Points, size: Points) -> Array:
    """With even brightness and contrast, so that dark faces and dim rooms move as much as bright ones."""
    crop = surface.crop(image, centre, size, (_SIDE, _SIDE)).astype(np.float32)
    mean, deviation = (value.item() for value in cv2.meanStdDev(crop))
    return (crop - mean) * (40 / (deviation + 8))


def _flow(first: Array, second: Array) -> Array:
    flow = cv2.calcOpticalFlowFarneback(first, second, None, 0.5, 1, 5, 2, 5, 1.1, 0)
    return cv2.resize(flow, (8, 8), interpolation=cv2.INTER_AREA)


def _head(flow: Array) -> Array:
    return flow[:3, 2:6].mean(axis=(0, 1))


def _bending(flow: Array, cells: Array) -> float:
    """What is left of the cells' vertical flow once a shift and a roll are taken out."""
    down, across = flow[..., 1].ravel()[cells], _CELLS[cells, 0]
    return float(np.std(down - across * (across @ down) / (across @ across)))
