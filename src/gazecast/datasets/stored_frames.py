"""Gaze that a data set stores frame by frame, as pictures or arrays."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from gazecast.datasets.ground_truth import GazeFrame
from gazecast.errors import InputError
from gazecast.files import stamp
from gazecast.geometry import Array, Points
from gazecast.media import Ticker
from gazecast.media.video.map_files import read_map

_MOST_FIXATED = 0.02  # of the pixels


@dataclass(frozen=True, eq=False)
class StoredFrames:
    known: Callable[
        [], Mapping[float, Callable[[], GazeFrame]]
    ]  # how to read each time's gaze; listed when first needed
    sources: tuple[Path, ...]

    def times(self, rate_hz: float | None) -> Array:
        ticker = Ticker(rate_hz or 1)
        return np.array([time for time in self._times if not rate_hz or ticker.due(time)])

    def at(self, time: float) -> GazeFrame:
        """Of the nearest frame that has gaze."""
        return self._readers[float(self._times[np.abs(self._times - time).argmin()])]()

    def fingerprint(self) -> str:
        return stamp(*self.sources)

    @cached_property
    def _readers(self) -> Mapping[float, Callable[[], GazeFrame]]:
        if not (readers := self.known()):
            raise InputError(f"{self.sources[0]} holds no gaze for any frame.")
        return readers

    @cached_property
    def _times(self) -> Array:
        return np.array(sorted(self._readers))


def read_gaze_frame(fixations: Path | Points | None, density: Path | None) -> GazeFrame:
    points = _fixated(fixations) if isinstance(fixations, Path) else fixations
    return GazeFrame(np.zeros((0, 2)) if points is None else points, density=read_map(density) if density else None)


def _fixated(path: Path) -> Points:
    values = read_map(path)
    # JPEG leaves faint ripples around each point.
    marked = values > (values.max() / 2 if path.suffix.lower() in (".jpg", ".jpeg") else 0)
    if marked.mean() > _MOST_FIXATED and marked.sum() > 50:
        raise InputError(f"{path} should mark single fixations, but looks like a density. Are two folders swapped?")
    return (np.argwhere(marked)[:, ::-1] + 0.5) / values.shape[::-1]
