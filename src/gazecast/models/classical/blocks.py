"""What the classical models are built from. Filters continue across the sphere's seam."""

from collections.abc import Callable
from functools import cache, lru_cache

import cv2
import numpy as np

from gazecast.geometry import Array, Map, Shape, Surface, grid


def stretch(values: Map) -> Map:
    """To the range 0 to 1. A map that is constant, but for rounding, becomes zeros."""
    low, high = float(values.min()), float(values.max())
    return (values - low) / (high - low) if high - low > 1e-6 + 1e-5 * abs(high) else np.zeros_like(values)


def filtered(operation: Callable[[Array], Array], image: Array, reach: int, surface: Surface) -> Array:
    """An operation that keeps the image's size and looks that many pixels aside."""
    return operation(surface.pad(image, reach))[:, reach:-reach] if surface.wraps else operation(image)


def smooth(image: Array, sigma: float, surface: Surface) -> Array:
    """A Gaussian blur in pixels."""
    reach = max(1, round(3 * sigma))
    return filtered(lambda each: cv2.GaussianBlur(each, (2 * reach + 1,) * 2, sigma), image, reach, surface)


def correlate(image: Array, kernel: Array, surface: Surface) -> Array:
    return filtered(lambda each: cv2.filter2D(each, -1, kernel), image, max(1, kernel.shape[1] // 2), surface)


def pyramid(image: Array, levels: int, surface: Surface) -> list[Array]:
    """Gaussian, with each level half the size of the one before."""
    images = [image]
    for _ in range(levels - 1):
        half = tuple(max(1, round(side / 2)) for side in images[-1].shape[:2])
        images.append(surface.resize(smooth(images[-1], 0.85, surface), half))
    return images


def opponents(rgb: Array) -> tuple[Map, Map]:
    """Red against green and blue against yellow, from broadly tuned colours (Itti, Koch and Niebur 1998)."""
    r, g, b = cv2.split(rgb)
    tuned = (r - (g + b) / 2, g - (r + b) / 2, b - (r + g) / 2, np.minimum(r, g) - b)
    red, green, blue, yellow = (np.maximum(colour, 0) for colour in tuned)
    return red - green, blue - yellow


def intensity(rgb: Array) -> Map:
    return cv2.transform(rgb, np.full((1, 3), 1 / 3))


def lab(rgb: Array) -> Array:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)


@cache
def gabors(size: int, period: float, sigma: float, elongation: float = 1.0) -> list[tuple[Array, ...]]:
    """An even and an odd filter, of zero mean and unit energy, for each of four orientations."""

    def kernel(angle: float, phase: float) -> Array:
        values = cv2.getGaborKernel((size, size), sigma, angle, period, 1 / elongation, phase, cv2.CV_32F)
        return (values - values.mean()) / np.linalg.norm(values - values.mean())

    return [(kernel(angle, 0), kernel(angle, np.pi / 2)) for angle in np.arange(4) * np.pi / 4]


def oriented(grey: Map, bank: list[tuple[Array, ...]], surface: Surface) -> list[Map]:
    return [np.abs(correlate(grey, even, surface)) + np.abs(correlate(grey, odd, surface)) for even, odd in bank]


def promote(values: Map, surface: Surface) -> Map:
    """Itti's operator: the stretched map times (1 − m)², where m is the mean of its lesser peaks above a tenth."""
    values = stretch(values)
    highest = filtered(lambda each: cv2.dilate(each, None), values, 1, surface)  # type: ignore[call-overload]
    peaks = values[(values == highest) & (values > 0.1)]
    return values * (1 - (float(peaks.sum()) - 1) / (len(peaks) - 1)) ** 2 if len(peaks) > 1 else values


def fade(values: Map, cells: int, surface: Surface) -> Map:
    """Down towards the picture's edges, of which a sphere has none at its seam."""
    down, across = (
        np.minimum(np.minimum(np.arange(n), np.arange(n)[::-1]) + 1, cells + 1) / (cells + 1) for n in values.shape
    )
    return values * np.outer(down, 1 if surface.wraps else across).astype(np.float32)


@lru_cache(maxsize=16)
def eccentricities(shape: Shape, surface: Surface) -> Map:
    return surface.eccentricity(grid(shape)).astype(np.float32)


@lru_cache(maxsize=4)
def distances(shape: Shape, surface: Surface) -> Array:
    """Between all pairs of cells, in cell widths."""
    points = grid(shape).reshape(-1, 2)
    return (surface.distance(points[:, None], points) * shape[1]).astype(np.float32)


def rarity(codes: Array, surface: Surface) -> Map:
    """The negative log of the share of the picture that has each pixel's code."""
    return -np.log(np.bincount(codes.ravel(), surface.weights(codes.shape).ravel()) + 1e-6).astype(np.float32)[codes]
