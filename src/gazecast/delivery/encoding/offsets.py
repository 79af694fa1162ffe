"""From maps to the quantiser offsets that spend bits where people look."""

from functools import lru_cache

import numpy as np

from gazecast.geometry import Array, Map, Shape
from gazecast.media import Layout
from gazecast.saliency import Saliency

# Three steps of QP for each doubling of a block's weight minimise the weighted squared error at a given rate.
_QP_PER_DOUBLING = 3.0
_EVEN_SHARE = 0.4  # of the weight, which is spread evenly so that the rest stays watchable
_BLUR, _SMOOTH_S = 0.015, 0.3  # in picture widths and in seconds
BOUNDS = (-9, 6)


class Offsets:
    """They follow the computed maps, each smoothed with its neighbours in the same shot."""

    def __init__(self, result: Saliency, layout: Layout, strength: float) -> None:
        self._result, self._layout, self._strength = result, layout, strength
        self._shots = np.cumsum(result.cuts)
        self._of_map = lru_cache(1)(self._computed)

    def __call__(self, time: float, shape: Shape) -> Array:
        """Whole steps of QP, on a grid over the upright frame."""
        return self._of_map(max(0, int(np.searchsorted(self._result.map_times, time + 1e-4)) - 1), shape)

    def _computed(self, index: int, shape: Shape) -> Array:
        result, times = self._result, self._result.map_times
        near = np.arange(*np.searchsorted(times, times[index] + np.array([-2, 2.5]) * _SMOOTH_S))
        near = near[self._shots[near] == self._shots[index]]
        weights = np.exp(-0.5 * ((times[near] - times[index]) / _SMOOTH_S - 0.25) ** 2)
        density: Map = np.average([result.maps[each] for each in near], axis=0, weights=weights).astype(np.float32)
        shown = self._layout.to_frame(result.surface.blur(density, _BLUR), shape)
        offsets = -self._strength * _QP_PER_DOUBLING * np.log2(_EVEN_SHARE + (1 - _EVEN_SHARE) * shown)
        # Six steps halve a block's bits. This shift keeps a CRF's file about as large as it would have been.
        offsets += 6 * np.log2(np.mean(2 ** (-offsets.clip(*BOUNDS) / 6)))
        return np.round(offsets.clip(*BOUNDS)).astype(np.int8)
