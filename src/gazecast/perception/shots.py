"""Cuts between shots."""

from math import exp

import cv2

from gazecast.geometry import Image

_LEAST_CHANGE = 11.0  # mean grey levels
_OVER_USUAL = 2.5  # a pan changes every frame; a cut stands out from its neighbours
_MEMORY_S = 0.3


class CutDetector:
    def __init__(self) -> None:
        self._last: tuple[float, Image] | None = None
        self._usual = 0.0

    def is_cut(self, time: float, grey: Image) -> bool:
        """Whether this picture starts a new shot. The first one does not."""
        sparse = grey[:: max(1, len(grey) // 72), :: max(1, grey.shape[1] // 128)]
        thumbnail = cv2.resize(
            cv2.resize(sparse, (128, 72), interpolation=cv2.INTER_NEAREST), (32, 18), interpolation=cv2.INTER_AREA
        )
        last, self._last = self._last, (time, thumbnail)
        if last is None:
            return False
        change = cv2.mean(cv2.absdiff(thumbnail, last[1]))[0]
        cut = change > _LEAST_CHANGE + _OVER_USUAL * self._usual
        self._usual = max(0.4 * change if cut else change, self._usual * exp((last[0] - time) / _MEMORY_S))
        return cut
