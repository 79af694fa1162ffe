"""Whether a study's conditions differ in where gaze goes, and in how it scatters (after OmniAVS, section III-B).

The observer is the unit throughout: p comes from regrouping observers, and intervals from leaving some out.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gazecast.analysis.agreement import CONSISTENCY, agreement
from gazecast.analysis.design import Design
from gazecast.analysis.jackknife import blocks_of, distance_interval, interval
from gazecast.analysis.permutation import Member, Regrouping, p_values
from gazecast.datasets.dataset import Stimulus
from gazecast.errors import InputError, UsageError
from gazecast.geometry import Array
from gazecast.progress import Progress

HALVES = ("one half", "the other")  # what is compared in a study with a single condition
_PERMUTATIONS = (19, 100_000)  # the fewest and the most
_HIGHEST_RATE_HZ = 120
_FEWEST_MOMENTS = 5  # of a short clip, so that one shared saccade or blink does not hide it
_JACKKNIFE_GROUPINGS = 16  # the real one, and enough random ones for a baseline

_HEAD = ["type", "first", "second"]
_TAIL = ["difference", "low", "high", "p", "p_corrected", "clips", "group_size"]
_COLUMNS = {
    "pairs": ["first", "second", "compared", "reason", "clips", "group_size", "paired", "smallest_p"],
    "consistency": [*_HEAD, "metric", "consistency", "baseline", "change_percent", *_TAIL],
    "dispersion": [*_HEAD, "first_deg", "second_deg", *_TAIL],
    "unused": ["first", "second", "observer", "condition", "clips", "at_random"],
}

_Pair = tuple[str, str]
_Row = dict[str, Any]


class _ClipMeasures(NamedTuple):
    whole: Array  # (measures, groupings)
    jackknife: Array  # (measures, blocks, _JACKKNIFE_GROUPINGS)
    group_size: int
    paired: bool
    unused: set[Member]  # to make the groups equal


class _Test(NamedTuple):
    table: str
    row: _Row
    statistics: Array  # by grouping; higher speaks more for an effect


@dataclass(frozen=True)
class Comparison:
    """Compares each pair of a design's conditions, on the clips that both were watched under."""

    design: Design
    permutations: int = 999
    rate_hz: float = 1.0  # of the moments that are compared
    seed: int = 0

    def __post_init__(self) -> None:
        fewest, most = _PERMUTATIONS
        if not (fewest <= self.permutations <= most and 0 < self.rate_hz <= _HIGHEST_RATE_HZ and self.seed >= 0):
            raise UsageError(
                f"Permutations run from {fewest} to {most}, the rate from above 0 to {_HIGHEST_RATE_HZ}, "
                "and the seed from 0."
            )
        if len({stimulus.surface.name for stimulus in self.design.stimuli}) > 1:
            path = self.design.dataset.path
            raise InputError(f"{path} mixes flat and 360 media. Study them apart, with a split for each.")

    def tables(self, progress: Progress | None = None) -> dict[str, pd.DataFrame]:
        """The tables "pairs", "consistency", "dispersion" and "unused", as docs/studies.md describes them."""
        pairs = list(combinations(self.design.conditions, 2)) or [HALVES]
        rows: dict[str, list[_Row]] = {name: [] for name in _COLUMNS}
        for number, pair in enumerate(pairs):
            clips = []
            for measures in self._measure(pair):
                clips.append(measures)
                if progress:
                    progress((number + len(clips) / len(self.design.stimuli)) / len(pairs))
            for name, row in self._rows(pair, clips):
                rows[name].append({"first": pair[0], "second": pair[1]} | row)
        tables = {name: pd.DataFrame(rows[name], columns=columns) for name, columns in _COLUMNS.items()}
        # Each pair is regrouped on its own, so across pairs the correction is Bonferroni's.
        compared = tables["pairs"]["compared"].sum()
        for table in tables.values():
            for column in table.columns.intersection(["p_corrected", "smallest_p"]):
                table[column] = (compared * table[column].astype(float)).clip(upper=1)
        return tables

    def _measure(self, pair: _Pair) -> Iterator[_ClipMeasures]:
        regrouping = Regrouping(self.permutations, self.seed)
        stimuli = self.design.stimuli
        all_sides = [self._sides(stimulus, pair) for stimulus in stimuli]
        observers = [
            [set(stimulus.fixations.observers[sides == side]) for side in (0, 1)]
            for stimulus, sides in zip(stimuli, all_sides, strict=True)
        ]
        all_groupings = regrouping.of_clips(observers)
        block_of = blocks_of({member for groupings in all_groupings for member in groupings.members}, regrouping)
        blocks = np.arange(max(block_of.values(), default=0) + 1)
        for stimulus, sides, watched, groupings in zip(stimuli, all_sides, observers, all_groupings, strict=True):
            members = groupings.members
            groups = np.stack([groupings.in_first, ~groupings.in_first])
            kept = np.array([block_of[name] for _, name in members], int) != blocks[:, None]
            thinned = [groups[:, :_JACKKNIFE_GROUPINGS] & without_block for without_block in kept]
            all_groups = np.concatenate([groups, *thinned], axis=1)
            values = agreement(stimulus, sides, members, all_groups, self._rate_hz_for(stimulus))
            whole, jackknife = np.split(values, [groups.shape[1]], axis=1)
            jackknife = jackknife.reshape(len(values), len(blocks), _JACKKNIFE_GROUPINGS)
            unused = {(side, name) for side in (0, 1) for name in watched[side]} - set(members) if members else set()
            yield _ClipMeasures(whole, jackknife, len(members) // 2, groupings.paired, unused)

    def _rate_hz_for(self, stimulus: Stimulus) -> float:
        start_s, end_s = stimulus.span_s or (0, 0)
        return max(self.rate_hz, _FEWEST_MOMENTS / (end_s - start_s)) if end_s > start_s else self.rate_hz

    def _sides(self, stimulus: Stimulus, pair: _Pair) -> Array:
        """For each fixation, 0 or 1 if it belongs to the first or the second of the pair, and else -1."""
        if len(self.design.conditions) == 1:
            return np.unique(stimulus.fixations.observers, return_inverse=True)[1] % 2
        labels = self.design.labels(stimulus.fixations)
        return np.select([labels == pair[0], labels == pair[1]], [0, 1], -1)

    def _rows(self, pair: _Pair, clips: list[_ClipMeasures]) -> Iterator[tuple[str, _Row]]:
        """Each with the name of its table."""
        tests = []
        for kind, places in self.design.types.items():
            own = [clips[place] for place in places]
            for test in (*_consistency_tests(own), *_dispersion_tests(own)):
                test.row["type"] = kind
                tests.append(test)
        shared = [clip for clip in clips if clip.group_size]
        if not tests:
            reason = "both never had gaze at one sampled moment (see --rate)" if shared else "they share no clip"
            yield "pairs", {"compared": False, "reason": reason, "clips": len(shared), "group_size": 0}
            return
        found = p_values(np.array([test.statistics for test in tests]))
        for test, raw, corrected in zip(tests, found.raw, found.corrected, strict=True):
            yield test.table, test.row | {"p": raw, "p_corrected": corrected}
        summary = {"compared": True, "reason": "", "smallest_p": found.smallest, **_sizes(shared)}
        paired = all(clip.paired for clip in shared)
        yield "pairs", summary | {"paired": paired}
        unused = Counter(member for clip in shared for member in clip.unused)
        for (side, observer), count in sorted(unused.items()):
            yield "unused", {"observer": observer, "condition": pair[side], "clips": count, "at_random": not paired}


def _consistency_tests(clips: list[_ClipMeasures]) -> Iterator[_Test]:
    """The baseline is the mean over random groups of the same size and people, and an effect lies below it."""
    for measure, name in enumerate(CONSISTENCY):
        if averaged := _over_clips(clips, measure):
            whole, jackknife, sizes = averaged
            real, baseline = whole[0], whole[1:].mean()
            shortfalls = jackknife[:, 1:].mean(axis=1) - jackknife[:, 0]
            least, most = distance_interval(baseline - real, shortfalls, whole[1:].var())
            change_percent = 100 * (real - baseline) / abs(baseline) if baseline else np.nan
            row = {"metric": name, "consistency": real, "baseline": baseline, "change_percent": change_percent}
            most = np.minimum(most, baseline - min(real, 0))  # groups can hardly agree less than not at all
            row |= {"difference": real - baseline, "low": -most, "high": -least}
            yield _Test("consistency", row | sizes, -whole)


def _dispersion_tests(clips: list[_ClipMeasures]) -> Iterator[_Test]:
    if averaged := _over_clips(clips, slice(len(CONSISTENCY), None)):
        (first, second), jackknife, sizes = averaged
        difference = second[0] - first[0]
        low, high = interval(difference, jackknife[1, :, 0] - jackknife[0, :, 0])
        row = {"first_deg": first[0], "second_deg": second[0], "difference": difference, "low": low, "high": high}
        yield _Test("dispersion", row | sizes, np.abs(second - first))


def _over_clips(clips: list[_ClipMeasures], measures: int | slice) -> tuple[Array, Array, _Row] | None:
    """The means of some measures, over the clips on which every grouping gives them, and the `_sizes` of those."""
    usable = [clip for clip in clips if not np.isnan(clip.whole[measures]).any()]
    if not usable:
        return None
    jackknives = []
    for clip in usable:
        # A clip that cannot spare a block counts as it is.
        jackknife, unthinned = clip.jackknife[measures], clip.whole[measures][..., None, :_JACKKNIFE_GROUPINGS]
        jackknives.append(np.where(np.isnan(jackknife), unthinned, jackknife))
    whole = np.mean([clip.whole[measures] for clip in usable], axis=0)
    return whole, np.mean(jackknives, axis=0), _sizes(usable)


def _sizes(clips: list[_ClipMeasures]) -> _Row:
    return {"clips": len(clips), "group_size": int(np.median([clip.group_size for clip in clips]))}
