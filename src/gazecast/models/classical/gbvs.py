"""Graph-based saliency (Harel, Koch and Perona 2006), and the same with faces (Cerf, Harel, Einhäuser, Koch 2008)."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from gazecast.geometry import Array, Map, Shape, Surface
from gazecast.models.classical.blocks import distances, fade, gabors, oriented, pyramid, smooth, stretch
from gazecast.models.classical.frame_input import FrameInput

_PIXELS = 160 * 90
_OPPONENT_AXES = np.array([[0.3, 0.59, 0.11], [1, -1, 0], [-0.5, -0.5, 1]], np.float32)  # in place of a monitor's DKL
_STEPS = 12


def gbvs(frame: FrameInput) -> Map:
    return _graph(frame, 32, lambda rgb, _: list(cv2.split(cv2.transform(rgb, _OPPONENT_AXES))))


def smvj(frame: FrameInput) -> Map:
    def colours(rgb: Array, brightest: Map) -> list[Map]:
        r, g, b = cv2.split(rgb)
        return [np.abs(each) / (brightest + 0.01) for each in (b - np.minimum(r, g), r - g)]

    surface = frame.surface
    base = surface.resize(stretch(_graph(frame, 40, colours)), surface.map_shape)
    faces = np.zeros_like(base)
    for face in frame.faces():
        radius = (face.size[0] + face.size[1] / surface.aspect) / 4
        faces += surface.blob(face.centre, radius / np.sqrt(2) * np.array([1, surface.aspect]), base.shape)
    return (3 * base + stretch(faces)) / 4


def _graph(frame: FrameInput, side: int, colours: Callable[[Array, Map], list[Map]]) -> Map:
    surface, features = frame.surface, []
    shape = surface.shape_of(round(side**2 / max(surface.aspect, 1 / surface.aspect)))
    for rgb in pyramid(frame.rgb(_PIXELS), 3, surface):
        r, g, b = cv2.split(rgb)
        brightest = np.maximum(np.maximum(r, g), b)
        edges = [
            fade(each, min(13, len(r) // 3), surface) for each in oriented(brightest, gabors(11, np.pi, 2, 2), surface)
        ]
        features += [stretch(surface.resize(each, shape)) for each in (brightest, *colours(rgb, brightest), *edges)]
    total = (equilibria(np.array(features), surface) ** 1.5).sum(axis=0)
    return smooth(fade(total, 4, surface), 0.02 * side, surface)


def equilibria(maps: Array, surface: Surface) -> Array:
    """For maps from 0 to 1, where a walk settles that prefers steps to unlike cells nearby, with a mean of 1.

    The steps' weights are symmetric, so a cell's share is simply the sum of its weights. That sum is made for a few
    values that a cell might have, all in one product, and interpolated at the value that it has.
    """
    values, levels = maps.reshape(len(maps), -1).T, np.linspace(0, 1, _STEPS + 1, dtype=np.float32) ** 2
    unlike = np.abs(values[..., None] - levels)
    sums = (nearness(maps.shape[1:], surface) @ unlike.reshape(len(values), -1)).reshape(unlike.shape)
    below = np.minimum(np.sqrt(values) * _STEPS, _STEPS - 1).astype(np.intp)
    low, high = (np.take_along_axis(sums, (below + step)[..., None], axis=-1)[..., 0] for step in (0, 1))
    totals = low + (high - low) * (values - levels[below]) / np.diff(levels)[below]
    return (totals / (totals.mean(axis=0) + 1e-12)).T.reshape(maps.shape)


@lru_cache(maxsize=4)
def nearness(shape: Shape, surface: Surface) -> Array:
    near = np.exp(-0.5 * (distances(shape, surface) / (0.15 * np.mean(shape))) ** 2) * surface.weights(shape).ravel()
    return np.where(near > 1e-12, near, 0).astype(np.float32)  # tinier numbers slow the product down
