"""What a model says about each frame, and how the frames between its maps are filled in."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gazecast.geometry import Map


class Estimate(NamedTuple):
    time: float
    density: Map | None = None  # None between computed maps; never for the first frame or at a cut
    cut: bool = False  # a new shot starts with this frame


def between(before: Estimate, after: Estimate | None, time: float) -> Map:
    """The map at a time from `before` up to `after`: blended within a shot, held before a cut and at the end."""
    assert before.density is not None
    if after is None or after.cut or after.density is None:
        return before.density.copy()
    share = np.float32((time - before.time) / (after.time - before.time))
    return before.density + share * (after.density - before.density)


class Interpolator:
    """Gives every frame its map as soon as the next computed one is known."""

    def __init__(self) -> None:
        self._last: Estimate | None = None
        self._waiting: list[float] = []

    def push(self, estimate: Estimate) -> list[tuple[float, Map]]:
        if estimate.density is None:
            self._waiting.append(estimate.time)
            return []
        ready = self.flush(estimate)
        self._last = estimate
        return [*ready, (estimate.time, estimate.density.copy())]

    def flush(self, after: Estimate | None = None) -> list[tuple[float, Map]]:
        waiting, self._waiting = self._waiting, []
        return [(time, between(self._last, after, time)) for time in waiting] if self._last else []


def interpolate(estimates: Iterable[Estimate]) -> Iterator[tuple[float, Map]]:
    interpolator = Interpolator()
    for estimate in estimates:
        yield from interpolator.push(estimate)
    yield from interpolator.flush()
