"""Where faces and text are. People notice damage to them even when few look there, so their offsets are capped."""

import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator

import numpy as np

from gazecast.active_speaker.detector import AnalysedFrame
from gazecast.geometry import Array, Surface
from gazecast.perception.appearance import Appearance
from gazecast.perception.text import TEXT_THRESHOLD

NOTHING, FACE, TEXT = 0, 1, 2  # each needs more care than the one before


class ProtectedRegions:
    """A mask over the surface for each time at which the clip was analysed. They are kept compressed."""

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._times: list[float] = []
        self._masks: list[bytes] = []

    def add(self, time: float, appearance: Appearance) -> None:
        """Call in the order of time."""
        surface, shape = self._surface, self._surface.map_shape
        mask = np.full(shape, NOTHING, np.uint8)
        columns, rows = ((np.arange(count) + 0.5) / count for count in shape[::-1])
        for face in appearance.faces:
            across = np.abs(surface.offset(face.centre, np.column_stack([columns, columns]))[:, 0])
            down = np.abs(rows - face.centre[1])
            reach = face.size / 2 + 0.5 / np.array(shape[::-1])  # so that every pixel that it touches counts
            mask[np.ix_(down <= reach[1], across <= reach[0])] = FACE
        mask[surface.resize((appearance.text > TEXT_THRESHOLD).astype(np.float32), shape) > 0] = TEXT
        self._times.append(time)
        self._masks.append(zlib.compress(mask.tobytes(), 1))

    def recorded(self, frames: Iterable[AnalysedFrame]) -> Iterator[AnalysedFrame]:
        """The same frames, each added as it passes."""
        for frame in frames:
            features = frame[0]
            if features.appearance is not None:
                self.add(features.time, features.appearance)
            yield frame

    def during(self, start_s: float, end_s: float) -> Array:
        """NOTHING, FACE or TEXT for each pixel of a map: the most that was seen in that time or just around it."""
        first = max(0, bisect_left(self._times, start_s) - 1)
        last = bisect_left(self._times, end_s)
        mask = np.full(self._surface.map_shape, NOTHING, np.uint8)
        for packed in self._masks[first : last + 1]:
            np.maximum(mask, np.frombuffer(zlib.decompress(packed), np.uint8).reshape(mask.shape), out=mask)
        return mask
