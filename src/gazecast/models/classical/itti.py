"""Centre against surround in intensity, colour and orientation (Itti, Koch and Niebur 1998)."""

import numpy as np

from gazecast.geometry import Array, Map, Surface
from gazecast.models.classical.blocks import gabors, intensity, opponents, oriented, promote, pyramid
from gazecast.models.classical.frame_input import FrameInput

_PIXELS = 160 * 90  # level 2 of a picture 640 wide, the finest that the model uses
_CENTRES, _SURROUNDS, _SUMMED = (0, 1, 2), (3, 4), 2


def itti(frame: FrameInput) -> Map:
    return np.mean([promote(values, frame.surface) for values in conspicuities(frame)], axis=0)


def conspicuities(frame: FrameInput) -> list[Map]:
    """Of intensity, colour and orientation."""
    surface, rgb = frame.surface, frame.rgb(_PIXELS)
    grey, levels = intensity(rgb), max(_CENTRES) + max(_SURROUNDS) + 1
    # Hue cannot be seen in the dark.
    colours = [pyramid(each * (grey > 0.1 * grey.max()) / (grey + 1e-6), levels, surface) for each in opponents(rgb)]
    greys = pyramid(grey, levels, surface)
    angles = zip(*(oriented(level, gabors(9, 7, 2.33), surface) for level in greys), strict=True)
    return [
        _contrast(greys, surface),
        _contrast(colours[0], surface) + _contrast(colours[1], surface),
        np.sum([promote(_contrast(list(levels), surface), surface) for levels in angles], axis=0),
    ]


def _contrast(levels: list[Array], surface: Surface) -> Map:
    total = np.zeros_like(levels[_SUMMED])
    for centre in _CENTRES:
        for step in _SURROUNDS:
            difference = np.abs(levels[centre] - surface.resize(levels[centre + step], levels[centre].shape))
            total += surface.resize(promote(difference, surface), total.shape)
    return total
