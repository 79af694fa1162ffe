"""A model's maps as the page stores them, with their scores against real gaze."""

import zlib
from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

import numpy as np

from gazecast.datasets.ground_truth import Fixations
from gazecast.evaluation.metrics import nss
from gazecast.geometry import Array, Map, Points, Surface
from gazecast.media import Ticker
from gazecast.reports.heat import levels
from gazecast.saliency import Estimate
from gazecast.saliency.estimates import between

LEVELS_PER_DOUBLING = 16  # a level is a byte: 0 is chance or less, 16 twice chance, 32 four times
SOUND_PEAK = 64  # what a map of sound direction is scaled to, since only its outline is drawn
_MAP_PIXELS = 128 * 64
_SCORE_RATE_HZ = 6
_COMPARED_MAPS = 20
_SAME_LEVELS = 0.5  # the mean difference that saving a map, which rounds it, stays below


class Scorer:
    """The NSS of a model's maps as they are shown, on frames that are the same for every model."""

    def __init__(self, surface: Surface, fixations: Fixations) -> None:
        self._surface, self._fixations = surface, fixations
        self._conditions = named_conditions(fixations)
        self._ticker = Ticker(_SCORE_RATE_HZ)
        self._latest: Estimate | None = None
        self._times: list[float] = []
        self._rows: list[list[float | None]] = []  # for those of the times whose maps are known

    def add(self, estimate: Estimate) -> None:
        """Call once for each frame."""
        if estimate.density is not None:
            self._catch_up(estimate)
            self._latest = estimate
        if self._ticker.due(estimate.time) and self._latest is not None:
            self._times.append(estimate.time)

    def describe(self, zero_s: float) -> dict[str, Any]:
        """The times, and the scores for all observers and then for each condition; None where nobody fixates."""
        self._catch_up(None)
        return {
            "times": [round(time - zero_s, 4) for time in self._times],
            "values": list(zip(*self._rows, strict=True)),
        }

    def _catch_up(self, following: Estimate | None) -> None:
        for time in self._times[len(self._rows) :]:
            assert self._latest is not None
            density, live = between(self._latest, following, time), self._fixations.live(time)
            groups = [live, *(live[self._fixations.conditions[live] == name] for name in self._conditions)]
            self._rows.append([self._score(density, self._fixations.points[group]) for group in groups])

    def _score(self, density: Map, points: Points) -> float | None:
        return round(nss(density, points, surface=self._surface), 2) if len(points) else None


class MapLayer:
    """Collects a model's estimates, at about a kilobyte a map. With `fixations`, `scorer` has their scores."""

    def __init__(self, surface: Surface, fixations: Fixations | None = None) -> None:
        self.shape = surface.shape_of(_MAP_PIXELS)
        self.frame_times: list[float] = []
        self.times: list[float] = []
        self.cuts: list[bool] = []
        self.peaks: list[int] = []
        self.scorer = Scorer(surface, fixations) if fixations else None
        self._surface = surface
        self._packed: list[bytes] = []

    def add(self, estimate: Estimate) -> None:
        """Call once for each frame."""
        self.frame_times.append(estimate.time)
        if self.scorer:
            self.scorer.add(estimate)
        if estimate.density is None:
            return
        small = self._surface.resize(np.asarray(estimate.density, np.float32), self.shape)
        coded = (LEVELS_PER_DOUBLING * np.log2(small.clip(min=1))).round().clip(max=255).astype(np.uint8)
        self.times.append(estimate.time)
        self.cuts.append(bool(estimate.cut))
        self.peaks.append(int(coded.max()))
        self._packed.append(zlib.compress(coded.tobytes(), 1))

    def extend(self, estimates: Iterable[Estimate]) -> "MapLayer":
        for estimate in estimates:
            self.add(estimate)
        return self

    def levels(self, index: int) -> Array:
        """That map's levels, row after row."""
        return np.frombuffer(zlib.decompress(self._packed[index]), np.uint8)

    def agrees_with(self, other: "MapLayer") -> bool:
        """Whether the two are the same prediction."""
        if len(self.times) != len(other.times) or self.shape != other.shape:
            return False
        compared = range(0, len(self.times), max(1, len(self.times) // _COMPARED_MAPS))
        return all(np.abs(self.levels(i).astype(int) - other.levels(i)).mean() < _SAME_LEVELS for i in compared)

    def excerpt(self, start_s: float, end_s: float, zero_s: float) -> tuple[dict[str, Any], bytes]:
        """The maps needed between those times. Each byte is the step from the level before, which deflates well."""
        first = max(0, bisect_right(self.times, start_s) - 1)
        last = min(len(self.times), bisect_right(self.times, end_s) + 1)
        coded = np.concatenate([self.levels(index) for index in range(first, last)])
        timing = {"times": [round(time - zero_s, 4) for time in self.times[first:last]], "cuts": self.cuts[first:last]}
        return {**timing, "height": self.shape[0], "width": self.shape[1]}, np.diff(
            coded, prepend=np.uint8(0)
        ).tobytes()


def sound_layer(surface: Surface, estimates: Iterable[Estimate]) -> MapLayer:
    """Maps of sound direction, each scaled to its own peak."""
    scaled = (
        Estimate(time, SOUND_PEAK * levels(density) ** 2) for time, density, _ in estimates if density is not None
    )
    return MapLayer(surface).extend(scaled)


def named_conditions(fixations: Fixations | None) -> list[str]:
    """The conditions that can be told apart; none if all gaze is of one."""
    found = set(fixations.conditions) if fixations else set()
    return sorted(found - {""}) if len(found) > 1 else []
