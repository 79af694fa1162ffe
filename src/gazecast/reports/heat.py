"""A density drawn over a picture."""

from functools import cache

import cv2
import numpy as np

from gazecast.geometry import Array, Image, Map, Shape
from gazecast.media import Layout

LONGEST_SIDE = 1920  # of rendered output; the maps hold far less detail
_LEAST_PEAK = 6.0  # a map that stays near chance is not stretched into a hot spot


def render_shape(shape: Shape, longest: int = LONGEST_SIDE) -> Shape:
    """The size at which such a frame is rendered, with the even sides that H.264 needs."""
    scale = min(1.0, longest / max(shape))
    return tuple(max(2, 2 * round(side * scale / 2)) for side in shape)


def levels(density: Map) -> Map:
    """From 0 to 1, as colours show it."""
    return np.sqrt(density / max(float(density.max()), _LEAST_PEAK))


def paint(image: Image, density: Map, layout: Layout) -> Image:
    """The upright frame with the density over it, in the frame's own layout."""
    shape = image.shape[:2]
    # Colouring a smaller picture and enlarging that looks the same, and is several times as fast.
    small = layout.to_frame(levels(density), tuple(min(side, max(2, side // 6 * 2, 240)) for side in shape))
    codes = cv2.convertScaleAbs(small, alpha=255)
    light, clear = (cv2.resize(cv2.applyColorMap(codes, table), shape[::-1]) for table in tables())
    return cv2.add(cv2.multiply(np.ascontiguousarray(image), clear, scale=1 / 255), light)


@cache
def tables() -> tuple[Array, Array]:
    """For each level, the light that is added and the share of the picture that shows through."""
    codes = np.arange(256, dtype=np.uint8)
    colours = cv2.applyColorMap(codes, cv2.COLORMAP_TURBO).reshape(256, 1, 3)[..., ::-1]
    opacity = np.interp(codes, (35, 130), (0, 0.55))[:, None, None]
    return (colours * opacity).astype(np.uint8), np.broadcast_to(255 * (1 - opacity), colours.shape).astype(
        np.uint8, "C"
    )
