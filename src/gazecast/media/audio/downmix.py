"""Mixing loudspeaker channels down: to stereo, or to mid (the mono mix) and side (left minus right)."""

from collections.abc import Sequence

import numpy as np

from gazecast.geometry import Array

LEFT, CENTRE, RIGHT = 1, 0, -1
# FFmpeg's names for the loudspeakers on each side.
_LEFT_NAMES = {"FL", "BL", "SL", "FLC", "WL", "DL", "SDL", "SSL", "TFL", "TBL", "TSL", "BFL", "BIL"}
_RIGHT_NAMES = {"FR", "BR", "SR", "FRC", "WR", "DR", "SDR", "SSR", "TFR", "TBR", "TSR", "BFR", "BIR"}
# Left and right correlate below the first only where one is wired the wrong way round: the widest mixes stay near 0.
# Between the two, the last decision holds.
_OPPOSITE_PHASE, _IN_PHASE = -0.6, 0.2


def sides_of(channel_names: Sequence[str]) -> tuple[int, ...]:
    """LEFT, CENTRE or RIGHT for each channel. Where the names tell no sides, the first two are left and right."""
    sides = tuple(LEFT if name in _LEFT_NAMES else RIGHT if name in _RIGHT_NAMES else CENTRE for name in channel_names)
    if len(sides) < 2 or (LEFT in sides and RIGHT in sides):
        return sides
    return (LEFT, RIGHT, *[CENTRE] * (len(sides) - 2))


def stereo_matrix(count: int, sides: Sequence[int] = ()) -> Array:
    """(2, count) to left and right. A centre channel goes to both at −3 dB, and unrelated channels keep their level."""
    places = _known_or_usual(count, sides)
    gains = np.stack([places == LEFT, places == RIGHT]) + np.sqrt(0.5) * (places == CENTRE)
    return (gains / np.linalg.norm(gains, axis=1, keepdims=True)).astype(np.float32)


def _known_or_usual(count: int, sides: Sequence[int]) -> Array:
    return np.array(sides if len(sides) == count else sides_of([""] * count), np.float32)


class Downmixer:
    """Turns one track's blocks, in order, into mid and side. A right side in opposite phase is inverted first.

    Parameters
    ----------
    sides
        LEFT, CENTRE or RIGHT for each channel. Blocks with another number of channels are mixed by `sides_of`.
    """

    def __init__(self, sides: Sequence[int] = ()) -> None:
        self._sides = sides
        self._polarity = 1

    def mid_and_side(self, samples: Array) -> Array:
        """From (channels, count) to (2, count). For stereo, left is mid + side and right is mid − side."""
        count = len(samples)
        sides = _known_or_usual(count, self._sides)
        self._follow_polarity(samples[sides == LEFT].sum(axis=0), samples[sides == RIGHT].sum(axis=0))
        gains = np.where(sides == RIGHT, self._polarity, 1).astype(np.float32) / count
        return np.stack([gains, gains * sides]) @ samples

    def _follow_polarity(self, left: Array, right: Array) -> None:
        norms = float(np.linalg.norm(left)) * float(np.linalg.norm(right))
        if norms == 0:
            return
        correlation = float(left @ right) / norms
        if correlation < _OPPOSITE_PHASE:
            self._polarity = -1
        elif correlation > _IN_PHASE:
            self._polarity = 1
