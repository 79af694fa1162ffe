"""Saliency by colour induction (Murray, Vanrell, Otazu and Parraga 2011)."""

from functools import cache
from math import exp, log2
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.geometry import Array, Map, Surface
from gazecast.models.classical.blocks import correlate
from gazecast.models.classical.frame_input import FrameInput

_PIXELS, _FIRST_SCALE = 320 * 180, 2  # the scales count as on a picture twice as wide
_BINOMIAL = np.array([[1, 4, 6, 4, 1]], np.float32) / 16
_CENTRE, _SURROUND = 6, 26


class Sensitivity(NamedTuple):
    """The extended contrast sensitivity function."""

    gain: float
    finer: float
    coarser: float
    floor_width: float
    peak: float
    floor_from: float

    def of(self, contrast: Map, scale: int) -> Map:
        gain = self.gain * exp(-0.5 * ((scale - self.peak) / (self.finer if scale <= self.peak else self.coarser)) ** 2)
        return gain * contrast + exp(-0.5 * (min(scale - self.floor_from, 0) / self.floor_width) ** 2)


_INTENSITY = Sensitivity(4.981624, 1.021035, 1.048155, 0.212226, 4, 4.530974)
_COLOUR = Sensitivity(3.611746, 1.360638, 0.796124, 0.348766, 4.724440, 5.059210)


def murray(frame: FrameInput) -> Map:
    rgb = frame.rgb(_PIXELS)
    r, g, b = cv2.split(np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92))
    light = r + g + b
    channels = (((r - g) / (light + 1e-6), _COLOUR), ((r + g - 2 * b) / (light + 1e-6), _COLOUR), (light, _INTENSITY))
    last = min(7, _FIRST_SCALE - 1 + int(log2(min(light.shape))))
    weights = [_induced(channel, range(_FIRST_SCALE, last + 1), kind, frame.surface) for channel, kind in channels]
    return np.linalg.norm([each / each.mean() for each in weights], axis=0)


def _induced(channel: Map, scales: range, sensitivity: Sensitivity, surface: Surface) -> Map:
    """The wavelet transform inverted with each coefficient's weight in its place."""
    if not scales:
        return np.ones_like(channel)
    across, down = correlate(channel, _BINOMIAL, surface), correlate(channel, _BINOMIAL.T, surface)
    both = correlate(across, _BINOMIAL.T, surface)
    coarser = surface.resize(both, tuple(max(1, side // 2) for side in both.shape))
    total = surface.resize(_induced(coarser, scales[1:], sensitivity, surface), channel.shape)
    for detail, kernels in zip(
        (channel - across, channel - down, across + down - channel - both), _windows(), strict=True
    ):
        centre, surround = (correlate(np.square(detail), kernel, surface).clip(0) for kernel in kernels)
        ratio = np.square(centre / (surround + 1e-6))
        total += sensitivity.of(ratio / (1 + ratio), scales[0])
    return total


@cache
def _windows() -> list[list[Array]]:
    """The centre's and the surround's mean, along a row, a column and both diagonals."""
    flank = np.ones(_SURROUND)
    lines = np.ones(2 * _CENTRE + 1), np.r_[flank, np.zeros(2 * _CENTRE + 1), flank]
    shapes = ([line[None] for line in lines], [line[:, None] for line in lines])
    crosses = [np.maximum(np.diag(line), np.diag(line)[::-1]) for line in lines]
    return [[(kernel / kernel.sum()).astype(np.float32) for kernel in pair] for pair in (*shapes, crosses)]
