"""Models that compare each place's colour or patch with others."""

import cv2
import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import pdist, squareform

from gazecast.geometry import Map
from gazecast.models.classical.blocks import distances, eccentricities, filtered, lab, smooth, stretch
from gazecast.models.classical.frame_input import FrameInput

_PATCH, _COMPONENTS = 14, 11
_RADII, _SAMPLES, _COLOUR_SIGMA = (13, 25, 38), 8, 10.0


def achanta(frame: FrameInput) -> Map:
    """The distance from the picture's mean colour (Achanta, Hemami, Estrada and Süsstrunk 2009)."""
    colours = smooth(lab(frame.rgb(320 * 180)), 1, frame.surface)
    mean = np.array([frame.surface.mean(plane) for plane in cv2.split(colours)], np.float32)
    return np.sqrt(np.vecdot(colours - mean, colours - mean))


def fes(frame: FrameInput, prior: bool = True) -> Map:
    """How unlike a pixel is to sparse samples on circles around it (Tavakoli, Rahtu and Heikkilä 2011)."""
    surface, colours = frame.surface, lab(frame.rgb(128 * 171))
    (height, width), reach, profile = colours.shape[:2], max(_RADII), frame.fitted["fes_prior"]
    around = surface.pad(cv2.copyMakeBorder(colours, reach, reach, 0, 0, cv2.BORDER_REPLICATE), reach)
    chance = (
        np.interp(eccentricities((height, width), surface), np.linspace(0, 1, len(profile)), profile) if prior else 0.5
    )
    total = np.zeros((height, width), np.float32)
    for radius in _RADII:
        alike = np.zeros_like(total)
        for turn in np.exp(2j * np.pi * np.arange(_SAMPLES) / _SAMPLES) * radius + reach * (1 + 1j):
            step = around[round(turn.imag) :, round(turn.real) :][:height, :width] - colours
            alike += np.exp(cv2.transform(step * step, np.ones((1, 3))).clip(max=4000) / (-2 * _COLOUR_SIGMA**2))
        salient = 1 / (1 + alike * (1 - chance) / (_SAMPLES * _COLOUR_SIGMA * chance))
        total += smooth(salient.astype(np.float32), 5.2, surface) ** 30 / len(_RADII)
    return total


def rcss(frame: FrameInput) -> Map:
    """Each pixel's distance from the means of the random windows that hold it (Vikram, Tscherepanow, Wrede 2012)."""
    surface, random = frame.surface, np.random.default_rng(0)
    colours = smooth(lab(frame.rgb(240 * 135)), 0.8, surface)
    (height, width), count = colours.shape[:2], round(0.02 * colours[..., 0].size)
    rows, columns = (np.sort(random.integers(side, size=(count, 2))) + np.arange(2) for side in (height, width))
    if surface.wraps:  # a window may start anywhere, and run on into a second copy
        columns += (random.integers(width, size=count) - columns[:, 0])[:, None]
        colours = np.tile(colours, (1, 2, 1))
    total = np.zeros_like(colours)
    for (top, bottom), (left, right) in zip(rows.tolist(), columns.tolist(), strict=True):
        window = colours[top:bottom, left:right]
        total[top:bottom, left:right] += cv2.absdiff(window, cv2.mean(window))  # type: ignore[call-overload]
    values = np.linalg.norm(total.reshape(height, -1, width, 3).sum(axis=1), axis=-1)
    levels = cv2.convertScaleAbs(stretch(values.round(1)), alpha=255)
    return filtered(lambda each: cv2.medianBlur(each, 5), levels, 2, surface) * np.float32(np.ptp(values) / 255)


def swd(frame: FrameInput) -> Map:
    """How unlike a patch is to the others, the near ones most (Duan, Wu, Miao, Qing and Fu 2011)."""
    surface = frame.surface
    rows, columns = shape = surface.shape_of(32 * 18)
    colours = cv2.cvtColor(frame.rgb((rows * _PATCH, columns * _PATCH)), cv2.COLOR_RGB2YCrCb)
    patches = colours.reshape(rows, _PATCH, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1)
    patches = np.abs(patches - patches.mean(axis=0, dtype=np.float64)).astype(np.float32)
    strengths, places = eigh(patches @ patches.T, subset_by_index=[len(patches) - _COMPONENTS, len(patches) - 1])
    places *= strengths > 1e-5 * (1 + strengths[-1])  # a plain picture has fewer components, and the rest are noise
    unlike = (squareform(pdist(places, "cityblock")) / (1 + distances(shape, surface))) @ surface.weights(shape).ravel()
    values = (unlike.reshape(shape) * (1 - eccentricities(shape, surface))).astype(np.float32)
    return filtered(lambda each: cv2.GaussianBlur(each, (3, 3), 3), values, 1, surface)
