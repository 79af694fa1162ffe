"""A density drawn over a picture."""

from functools import cache

import cv2
import numpy as np

from gazecast.geometry import Array, Image, Map, Shape
from gazecast.media import Layout
from gazecast.sizes import even_shape

LONGEST_SIDE = 1920  # of rendered output; the maps hold far less detail
_LEAST_PEAK = 6.0  # a map that stays near chance is not stretched into a hot spot
_CLEAR_UP_TO, _FULL_FROM, _FULL_OPACITY = 35, 130, 0.55  # two levels of 255, between which the opacity rises


def limited_shape(shape: Shape, longest: int = LONGEST_SIDE) -> Shape:
    """The shape, scaled down if need be so that neither side exceeds `longest`."""
    scale = min(1.0, longest / max(shape))
    return tuple(max(1, round(side * scale)) for side in shape)


def render_shape(shape: Shape, longest: int = LONGEST_SIDE) -> Shape:
    """The size at which such a frame is rendered as video."""
    return even_shape(limited_shape(shape, longest))


def levels(density: Map) -> Map:
    """From 0 to 1, as colours show it."""
    return np.sqrt(density / max(float(density.max()), _LEAST_PEAK))


def paint(image: Image, density: Map, layout: Layout) -> Image:
    """The upright frame with the density over it, in the frame's own layout."""
    shape = image.shape[:2]
    # Colouring a smaller picture and enlarging that looks the same, and is several times as fast.
    small_shape = tuple(min(side, max(side // 6 * 2, 240)) for side in shape)  # a third, but 240 pixels at least
    small = layout.to_frame(levels(density), small_shape)
    codes = cv2.convertScaleAbs(small, alpha=255)
    light, clear = (cv2.resize(cv2.applyColorMap(codes, table), shape[::-1]) for table in tables())
    return cv2.add(cv2.multiply(np.ascontiguousarray(image), clear, scale=1 / 255), light)


@cache
def tables() -> tuple[Array, Array]:
    """For each level, the light that is added and the share of the picture that shows through."""
    codes = np.arange(256, dtype=np.uint8)
    colours = cv2.applyColorMap(codes, cv2.COLORMAP_TURBO).reshape(256, 1, 3)[..., ::-1]
    opacity = np.interp(codes, (_CLEAR_UP_TO, _FULL_FROM), (0, _FULL_OPACITY))[:, None, None]
    light = colours * opacity
    clear = np.broadcast_to(255 * (1 - opacity), colours.shape)
    return light.astype(np.uint8), clear.astype(np.uint8, "C")
