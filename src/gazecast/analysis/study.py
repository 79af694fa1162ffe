"""What a study's gaze says about its listening conditions (after OmniAVS, section III-B, and Sidaty et al.)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from gazecast.analysis.agreement import CONSISTENCY, agreement
from gazecast.analysis.permutation import Regrouping, p_value
from gazecast.datasets.dataset import Dataset, Stimulus, audio_for
from gazecast.datasets.ground_truth import Fixations
from gazecast.errors import InputError, UsageError, one_of
from gazecast.geometry import Array, Map
from gazecast.progress import Progress

ALL = "all"
BINS = (36, 72)
_HEARING = ("mute", "mono", "auto")


@dataclass(frozen=True)
class Analysis:
    dataset: Dataset
    by: str = "auto"  # the column that tells the conditions: "condition" or "group"
    permutations: int = 999
    rate_hz: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        if not (19 <= self.permutations <= 100_000 and 0 < self.rate_hz <= 120 and self.seed >= 0):
            raise UsageError("Permutations run from 19 to 100000, the rate from above 0 to 120, and the seed from 0.")
        if len({stimulus.surface.name for stimulus in self.stimuli}) > 1:
            raise InputError(f"{self.dataset.path} mixes flat and 360 media. Study them apart, with a split for each.")
        by = one_of(self.by, ("auto", "condition", "group"), "grouping")
        if by == "auto":
            by = "condition" if len(self.dataset.conditions) > 1 else "group"
        object.__setattr__(self, "by", by)
        if not self.stimuli:
            raise InputError(f"{self.dataset.path} holds no fixations.")

    @cached_property
    def stimuli(self) -> list[Stimulus]:
        return [stimulus for stimulus in self.dataset if len(stimulus.fixations)]

    def labels(self, fixations: Fixations) -> Array:
        labels = fixations.conditions if self.by == "condition" else fixations.groups
        return np.where(labels == "", "unlabelled" if self._labelled else ALL, labels)

    @cached_property
    def _labelled(self) -> bool:
        return any(any(getattr(stimulus.fixations, f"{self.by}s")) for stimulus in self.stimuli)

    @cached_property
    def conditions(self) -> list[str]:
        """From the least sound to the most."""
        found = {label for stimulus in self.stimuli for label in set(self.labels(stimulus.fixations))}
        return sorted(found, key=lambda name: (_HEARING.index(audio_for(name)), name))

    @cached_property
    def types(self) -> dict[str, list[int]]:
        """The places in `stimuli` of each video type, and of all together."""
        kinds = np.array([stimulus.kind for stimulus in self.stimuli])
        own = {kind: np.flatnonzero(kinds == kind).tolist() for kind in sorted(set(kinds.tolist()) - {""})}
        return (own if len(set(kinds)) > 1 else {}) | {ALL: list(range(len(kinds)))}

    def gaze_time(self, kind: str, condition: str) -> Map:
        """Each cell's share of the time spent looking, on a grid of BINS."""
        total = np.zeros(BINS)
        for stimulus in (self.stimuli[place] for place in self.types[kind]):
            own = stimulus.fixations.where(self.labels(stimulus.fixations) == condition)
            total += stimulus.surface.count(own.points, BINS, np.nan_to_num(own.duration_s, nan=1))
        return total / (total.sum() or 1)

    def distribution(self) -> pd.DataFrame:
        """The shares along each axis: of longitude (growing to the right) and latitude, or of x and y."""
        spherical = self.stimuli[0].surface.name == "sphere"
        axes = {"longitude": (-180, 180), "latitude": (90, -90)} if spherical else {"x": (0, 1), "y": (0, 1)}
        parts = []
        for kind in self.types:
            for condition in self.conditions:
                shares = self.gaze_time(kind, condition)
                for summed, (axis, (first, last)) in enumerate(axes.items()):
                    along = shares.sum(axis=summed)
                    centres = first + (last - first) * (np.arange(len(along)) + 0.5) / len(along)
                    columns = {"type": kind, "condition": condition, "axis": axis, "centre": centres, "share": along}
                    parts.append(pd.DataFrame(columns))
        return pd.concat(parts, ignore_index=True)

    def compare(self, progress: Progress | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Tables of consistency and of dispersion, for each video type and each pair of conditions.

        The baseline is the mean over random groups of the same size and people. For consistency, p is the share of
        those that agree no better than the conditions do; for dispersion, that differ at least as much.
        """
        regrouping, pairs = Regrouping(self.permutations, self.seed), list(combinations(self.conditions, 2))
        consistency, dispersion = [], []
        for number, pair in enumerate(pairs or [("one half", "the other")]):
            measured = []
            for stimulus in self.stimuli:
                measured.append(agreement(stimulus, self._sides(stimulus, pair), regrouping, self.rate_hz))
                if progress:
                    progress((number + len(measured) / len(self.stimuli)) / max(len(pairs), 1))
            for kind, places in self.types.items():
                head = {"type": kind, "first": pair[0], "second": pair[1]}
                values, sizes = (np.array([measured[place][part] for place in places]) for part in (0, 1))
                consistency += [head | row for row in _consistency(values[:, :3], sizes)]
                dispersion += [head | row for row in _dispersion(values[:, 3:], sizes)]
        if not consistency:
            raise InputError(f"{self.dataset.path} has no clip that two observers watched, one of each {self.by}.")
        return pd.DataFrame(consistency), pd.DataFrame(dispersion)

    def _sides(self, stimulus: Stimulus, pair: tuple[str, str]) -> Array:
        """With a single condition there is nothing to compare, so its observers are halved."""
        if len(self.conditions) == 1:
            return np.unique(stimulus.fixations.observers, return_inverse=True)[1] % 2
        labels = self.labels(stimulus.fixations)
        return np.select([labels == pair[0], labels == pair[1]], [0, 1], -1)


def _over_clips(values: Array, sizes: Array) -> tuple[Array, dict[str, int]] | None:
    """The mean of (clips, measures, groupings), over the clips that every grouping could measure."""
    usable = ~np.isnan(values).any(axis=(1, 2))
    if not usable.any():
        return None
    return values[usable].mean(axis=0), {"clips": int(usable.sum()), "group_size": int(np.median(sizes[usable]))}


def _consistency(values: Array, sizes: Array) -> Iterator[dict[str, Any]]:
    if found := _over_clips(values, sizes):
        for name, groupings in zip(CONSISTENCY, found[0], strict=True):
            real, baseline = groupings[0], groupings[1:].mean()
            change = {"change_percent": 100 * (real - baseline) / abs(baseline), "p": p_value(-groupings)}
            yield {"metric": name, "consistency": real, "baseline": baseline, **change, **found[1]}


def _dispersion(values: Array, sizes: Array) -> Iterator[dict[str, Any]]:
    if found := _over_clips(values, sizes):
        first, second = found[0]
        yield {"first_deg": first[0], "second_deg": second[0], "p": p_value(np.abs(first - second)), **found[1]}
