"""How each trial's gaze meets the areas of one stimulus.

Fixations are cut into slices wherever an area comes, goes or moves, so that each slice is wholly inside or outside.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazecast.analysis.aoi.automatic import LISTENERS, SPEAKER, SpeakerChange
from gazecast.analysis.aoi.regions import Area, Boxes, merged, span_at
from gazecast.analysis.design import TRIAL, onsets_s, scanpaths
from gazecast.datasets.dataset import Stimulus
from gazecast.errors import InputError
from gazecast.geometry import Array

COLUMNS = {
    "measures": [
        *TRIAL, "area", "kind", "person", "size", "shown_s", "dwell_s", "dwell_share", "fixations", "visits",
        "first_look_s", "first_fixation_s", "transitions_in", "transitions_out", "share_per_face", "speaker_changes",
        "delay_s",
    ],
    "transitions": [*TRIAL, "from", "to", "count"],
    "speaker_changes": [*TRIAL, "time_s", "person", "already_there", "delay_s"],
}  # fmt: skip
LONGEST_DELAY_S = 3.0  # a later look is not taken for a response
_SHORTEST_SLICE_S = 1e-6  # what is shorter comes of rounding


class _Slices(NamedTuple):
    """In the order of trial and time."""

    fixation: Array
    trial: Array
    start_s: Array
    length_s: Array  # 1 for a fixation of unknown duration
    time_s: Array  # at which the areas are looked up
    points: Array


class _Hits(NamedTuple):
    """The fixations that touch an area."""

    fixations: Array
    inside_s: Array


def measure(
    stimulus: Stimulus, areas: Sequence[Area], changes: Sequence[SpeakerChange] = ()
) -> dict[str, pd.DataFrame]:
    """The tables of COLUMNS, with rows for each trial."""
    gaze = _TrialGaze(stimulus, areas)
    areas = [area for area in areas if len(gaze.shown(area))]
    rows, hits = {}, {}
    for area in areas:
        rows[area.name], hits[area.name] = gaze.in_area(area)
    transitions = []
    for layer in dict.fromkeys(area.layer for area in areas if area.layer):
        # Where areas lie within one another, a fixation belongs to the smallest.
        names = sorted((area.name for area in areas if area.layer == layer), key=lambda name: rows[name]["size"].iat[0])
        transitions.append(counts := gaze.transitions({name: hits[name] for name in names}))
        for name in names:
            for column, end in (("transitions_in", "to"), ("transitions_out", "from")):
                own = counts[counts[end] == name]
                rows[name][column] = gaze.total(own["row"].to_numpy(), own["count"].to_numpy())
    responses = gaze.responses(changes)
    automatic = {area.kind: area.region for area in areas if isinstance(area.region, Boxes)}
    if SPEAKER in automatic:
        by_trial = responses.groupby("row")
        rows[SPEAKER]["speaker_changes"] = by_trial.size().reindex(gaze.trials.index, fill_value=0)
        rows[SPEAKER]["delay_s"] = by_trial["delay_s"].median()
    if LISTENERS in automatic:
        for role in (SPEAKER, LISTENERS):
            rows[role]["share_per_face"] = gaze.share_per_face(automatic[role], automatic[LISTENERS].spans)
    parts = {
        "measures": [table.rename_axis("row").reset_index() for table in rows.values()],
        "transitions": transitions,
    }
    parts["speaker_changes"] = [responses]
    return {name: gaze.labelled(tables, COLUMNS[name]) for name, tables in parts.items()}


class _TrialGaze:
    """The gaze of all trials on one stimulus. Measures come as arrays with an entry for each trial."""

    def __init__(self, stimulus: Stimulus, areas: Sequence[Area]) -> None:
        self.trials, self._fixations, self._trial_of = scanpaths(stimulus)
        self._is_still = bool(np.isnan(self._fixations.start_s).all())
        self._span = np.array([0, np.inf]) if self._is_still else _video_span(stimulus)
        self._onsets_s = onsets_s(self._fixations)
        cuts = np.unique(np.concatenate([np.zeros(0), *(area.region.change_times for area in areas)]))
        cuts = cuts[(cuts > self._span[0]) & (cuts < self._span[1])]
        self._is_timed = not np.isnan(self._onsets_s + self._fixations.duration_s).any()
        if len(cuts) and not self._is_timed:
            raise InputError(f"An area of {stimulus.name} changes over time, but its fixations have no times.")
        self._slices = self._sliced(cuts) if self._is_timed else self._unsliced()

    def shown(self, area: Area) -> Array:
        """The ranges in which the area is there and gaze was recorded."""
        return merged(area.region.spans.clip(*self._span))

    def in_area(self, area: Area) -> tuple[pd.DataFrame, _Hits]:
        slices, fixations, shown = self._slices, self._fixations, self.shown(area)
        inside = area.region.contains(slices.time_s, slices.points)
        available = span_at(shown, slices.time_s) >= 0
        dwell = self.total(slices.trial[inside], slices.length_s[inside])
        watched = self.total(slices.trial[available], slices.length_s[available])
        inside_s = np.bincount(slices.fixation[inside], slices.length_s[inside], len(fixations))
        touched = np.flatnonzero(inside_s)
        trials = self._trial_of[touched]
        opens_visit = (np.diff(touched, prepend=-2) > 1) | (np.diff(trials, prepend=-1) > 0)
        resting = touched[fixations.events[touched] == "fixation"]
        has_durations = not np.isnan(fixations.duration_s).any()
        columns = {
            "area": area.name,
            "kind": area.kind,
            "person": area.person,
            "size": area.region.size(shown),
            "shown_s": np.nan if np.isinf(shown).any() else np.diff(shown).sum(),
            "dwell_s": dwell if has_durations else np.nan,
            "dwell_share": dwell / np.where(watched, watched, np.nan),
            "fixations": self.total(self._trial_of[resting]),
            "visits": self.total(trials[opens_visit]),
            "first_look_s": self._first(slices.trial[inside], slices.start_s[inside]) - shown[0, 0],
            "first_fixation_s": self._first(self._trial_of[resting], fixations.duration_s[resting]),
        }
        return pd.DataFrame(columns), _Hits(touched, inside_s[touched])

    def transitions(self, hits: dict[str, _Hits]) -> pd.DataFrame:
        """How often gaze goes from one of these areas to another, passing over fixations that are in none.

        A fixation belongs to the area in which it spends the longest, and to the first of several such.
        """
        longest_s = np.zeros(len(self._fixations))
        owners = np.full(len(self._fixations), -1)
        for index, (fixations, inside_s) in enumerate(hits.values()):
            wins = inside_s > longest_s[fixations] + _SHORTEST_SLICE_S / 2
            longest_s[fixations[wins]], owners[fixations[wins]] = inside_s[wins], index
        trials, names = self._trial_of[owners >= 0], np.array(list(hits), object)[owners[owners >= 0]]
        moves = (trials[1:] == trials[:-1]) & (names[1:] != names[:-1])
        steps = pd.DataFrame({"row": trials[1:][moves], "from": names[:-1][moves], "to": names[1:][moves]})
        return steps.value_counts(sort=False).reset_index()

    def share_per_face(self, faces: Boxes, spans: Array) -> Array:
        """The share of the gaze within those ranges that one of the faces gets."""
        slices = self._slices
        during = span_at(spans, slices.time_s) >= 0
        inside = during & faces.contains(slices.time_s, slices.points)
        dwell = self.total(slices.trial[inside], slices.length_s[inside] / faces.count(slices.time_s[inside]))
        watched = self.total(slices.trial[during], slices.length_s[during])
        return dwell / np.where(watched, watched, np.nan)

    def responses(self, changes: Sequence[SpeakerChange]) -> pd.DataFrame:
        """For each change of speaker and each trial with gaze just then, how long it took to reach the new one."""
        slices = self._slices
        columns: dict[str, list[Array]] = defaultdict(list)
        for change in changes:
            end_s = min(change.end_s, change.start_s + LONGEST_DELAY_S)
            during = np.flatnonzero((slices.time_s >= change.start_s) & (slices.time_s < end_s))
            inside = during[change.face.contains(slices.time_s[during], slices.points[during])]
            watching, places = np.unique(slices.trial[during], return_index=True)
            delay_s = (self._first(slices.trial[inside], slices.start_s[inside]) - change.start_s)[watching]
            # Gaze that is between two fixations on that face has not moved either.
            first = during[places]
            before = np.maximum(first - 1, 0)
            was_there = change.face.contains(slices.time_s[before], slices.points[before])
            stays = was_there & (first > 0) & (slices.trial[before] == watching) & np.isin(first, inside)
            already_there = stays | (delay_s < _SHORTEST_SLICE_S)
            columns["row"].append(watching)
            columns["time_s"].append(np.full(len(watching), change.start_s))
            columns["person"].append(np.full(len(watching), change.person))
            columns["already_there"].append(already_there)
            columns["delay_s"].append(np.where(already_there, np.nan, delay_s))
        if not changes:
            return pd.DataFrame({"row": np.zeros(0, int), "delay_s": np.zeros(0)})
        return pd.DataFrame({name: np.concatenate(parts) for name, parts in columns.items()})

    def labelled(self, tables: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
        """The tables as one, in the order of the trials, with each trial's labels in place of its `row`."""
        if not tables:
            return pd.DataFrame(columns=columns)
        joined = pd.concat(tables, ignore_index=True).sort_values("row", kind="stable")
        return joined.join(self.trials, on="row").reindex(columns=columns)

    def total(self, trials: Array, values: Array | None = None) -> Array:
        """Each trial's sum of the values, or its number of entries."""
        return np.bincount(trials, values, minlength=len(self.trials))

    def _first(self, trials: Array, values: Array) -> Array:
        """Each trial's first value, or NaN."""
        first = np.full(len(self.trials), np.nan)
        present, places = np.unique(trials, return_index=True)
        first[present] = values[places]
        return first

    def _sliced(self, cuts: Array) -> _Slices:
        starts = self._onsets_s.clip(*self._span)
        ends = (self._onsets_s + self._fixations.duration_s).clip(*self._span)
        bounds = np.r_[-np.inf, cuts, np.inf]
        first_bound = np.searchsorted(bounds, starts, "right") - 1
        counts = np.maximum(np.searchsorted(bounds, ends) - first_bound, 0)
        fixation = np.repeat(np.arange(len(starts)), counts)
        bound = np.arange(len(fixation)) - (counts.cumsum() - counts - first_bound)[fixation]
        start_s = np.maximum(bounds[bound], starts[fixation])
        length_s = np.minimum(bounds[bound + 1], ends[fixation]) - start_s
        kept = length_s > _SHORTEST_SLICE_S
        fixation, start_s, length_s = fixation[kept], start_s[kept], length_s[kept]
        points = self._fixations.points[fixation]
        return _Slices(fixation, self._trial_of[fixation], start_s, length_s, start_s + length_s / 2, points)

    def _unsliced(self) -> _Slices:
        durations = self._fixations.duration_s
        count = len(durations)
        lengths = np.ones(count) if np.isnan(durations).any() else durations
        return _Slices(
            np.arange(count), self._trial_of, self._onsets_s, lengths, np.zeros(count), self._fixations.points
        )


def _video_span(stimulus: Stimulus) -> Array:
    if stimulus.span_s:
        return np.array(stimulus.span_s, float)
    fixations = stimulus.fixations
    return np.array([min(0, np.nanmin(fixations.start_s)), np.nanmax(fixations.start_s + fixations.duration_s)])
