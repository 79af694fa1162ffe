"""Cutting a log into trials, and finding when each began."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from gazecast.errors import InputError
from gazecast.eyetracking.clocks import SECONDS_PER, Stamps, first_frame_time, named_unit, read_stamps
from gazecast.eyetracking.options import LogOptions
from gazecast.eyetracking.reader import IDENTIFIER_ROLES, MEDIA_NAME, TRIAL_LABELS, Log, Onset, find_columns, with_units
from gazecast.eyetracking.signals import equal_runs
from gazecast.geometry import Array
from gazecast.tables import NoHeader, find_header, fold, plain_name, read_rows

# What an onset rests on. "first fixation" is for a list of fixations on a clock that runs through several trials.
OnsetBasis = Literal["stated", "media clock", "first row", "first fixation"]
_JITTER_S = 0.1  # by which a sample may be written out of turn
_MOST_RESTARTS = 0.05  # of the steps; a table with more is sorted by something else
_MOST_OVERLAPPING = 0.25  # of one trial's fixations
_SHORTEST_RUN = 3  # rows; in shorter runs, trials are interleaved and not repeated
_LONGEST_PAUSE_S = 600.0  # within one trial
_LEAD_S = 1.0  # by which an onset may come before the first row
_LONGEST_MEDIA_S = 3 * 3600.0
_TRIAL_COLUMNS = {
    "onset": with_units("onset", "start", "start_time"),
    "end": with_units("end", "end_time", "offset"),
    "duration": with_units("duration"),
    "media": "media|stim_file|stimulus",
    "observer": "observer|participant|subject",
    "trial": "trial",
    "condition": "condition",
    "group": "group",
}


@dataclass(frozen=True)
class Trial:
    """The rows of one showing of one media to one observer."""

    rows: Array
    labels: dict[str, str]  # by role
    onset: float = np.nan  # on the log's clock, in the unit of Stamps
    basis: OnsetBasis = "stated"


def group_rows(log: Log) -> list[Trial]:
    """The rows that share their labels. Media that comes again after another, or after a pause, is another trial."""
    table, path = log.table, plain_name(log.path)
    named = re.search(log.reader.named_by_path or "$^", path.absolute().as_posix(), re.IGNORECASE)
    defaults = named.groupdict() if named else {}
    coded = {role: table.label_codes(log.column(role), defaults.get(role, "")) for role in TRIAL_LABELS}
    if log.column("observer") and "" in coded["observer"][1] and len(coded["observer"][1]) > 1:
        raise table.error(coded["observer"][1][coded["observer"][0]] == "", "names no observer")
    has_media = any(coded["media"][1])
    if has_media and "" in coded["media"][1] and not log.reader.has_pauses:
        raise table.error(coded["media"][1][coded["media"][0]] == "", f"has no value for {log.column('media')}")
    codes = pd.DataFrame({role: each[0] for role, each in coded.items()})
    group = codes.groupby(list(TRIAL_LABELS), sort=False).ngroup().to_numpy()
    trials = []
    for own in codes.groupby(["observer", "recording"], sort=False).indices.values():
        first, stop = equal_runs(group[own])
        if np.median(stop - first) >= _SHORTEST_RUN or len(first) == len(np.unique(group[own])):
            parts = np.split(own, first[1:])
        else:
            parts = [own[places] for places in pd.Series(own).groupby(group[own], sort=False).indices.values()]
        trials += [Trial(rows, {role: names[each[rows[0]]] for role, (each, names) in coded.items()}) for rows in parts]
    return [trial for trial in trials if trial.labels["media"] or not has_media]


def on_clock_of_onsets(log: Log, trials: list[Trial], options: LogOptions) -> Log:
    """Of a log's several clocks, such as the tracker's and the computer's, the one that the user's onsets lie on."""
    names = list(dict.fromkeys(column.name for column in log.columns("time") if column.name))
    if not options.trials or len(names) < 2:
        return log

    def onsets_within(other: Log) -> int:
        try:
            stamps = read_stamps(other, options.time_unit, [trial.rows for trial in trials])
            starts = np.array([onset.start for onset in read_onsets(Path(options.trials or ""), stamps)])
        except InputError:
            return 0
        return int(((starts >= stamps.starts.min() - _LEAD_S) & (starts <= stamps.starts.max())).sum())

    return max((log.changed(roles={**log.reader.roles, "time": name}) for name in names), key=onsets_within)


def in_order(log: Log, trials: list[Trial], stamps: Stamps) -> list[Trial]:
    """With their rows by time. A table may be sorted any way, but a clock that starts again means another trial."""
    ordered = []
    for trial in trials:
        steps = np.diff(stamps.starts[trial.rows])
        if log.reader.restarts and stamps.ends is not None:
            back = np.flatnonzero(stamps.starts[trial.rows[1:]] < stamps.ends[trial.rows[:-1]] - _JITTER_S / 10)
        else:
            back = (
                np.flatnonzero(steps < -max(_JITTER_S, 5 * np.median(np.abs(steps))))
                if len(steps)
                else np.zeros(0, int)
            )
        if len(back) and stamps.ends is not None and not log.reader.restarts and not _overlap(trial.rows, stamps):
            back = back[:0]  # a few fixations are only listed out of turn
        restarts = log.reader.restarts and not trial.labels["trial"]
        if 0 < len(back) < _MOST_RESTARTS * len(steps) and not log.reader.restarts:
            wrong = np.arange(len(log.table)) == trial.rows[back[0] + 1]
            raise log.table.error(wrong, "goes back in time. If a new trial starts there, map observer, media or trial")
        for rows in np.split(trial.rows, back + 1) if restarts else [trial.rows]:
            rows = rows[np.argsort(stamps.starts[rows], kind="stable")]
            pauses = np.flatnonzero(np.diff(stamps.starts[rows]) > _LONGEST_PAUSE_S) + 1
            is_session = log.reader.clock == "session" and not log.column("onset")
            ordered += [replace(trial, rows=part) for part in np.split(rows, pauses if is_session else [])]
    return ordered


def _overlap(rows: Array, stamps: Stamps) -> bool:
    """Whether these fixations cannot be one observer's in one trial."""
    assert stamps.ends is not None
    rows = rows[np.argsort(stamps.starts[rows])]
    return bool(np.mean(stamps.ends[rows[:-1]] > stamps.starts[rows[1:]] + _JITTER_S) > _MOST_OVERLAPPING)


def with_onsets(log: Log, trials: list[Trial], stamps: Stamps, options: LogOptions) -> list[Trial]:
    """From the user's table or message, else from what the log states, else by the kind of its clock."""
    scale = SECONDS_PER[stamps.unit]
    if options.trials:
        onsets = read_onsets(Path(options.trials), stamps)
    else:
        stated = [Onset(scale * each.start, scale * each.end, each.labels) for each in log.onsets]
        onsets = _message_onsets(log, options, scale, fallback=not stated) or stated
    if onsets:
        if not (trials := list(_cut(log.path, trials, stamps, onsets))):
            source = options.trials or "its messages"
            raise InputError(f"{log.path} has no gaze in any trial of {source}. Check the observers, media and onsets.")
    else:
        stated_onsets, frames = (log.table.numbers(log.column(role)) for role in ("onset", "frame"))
        stated_onsets *= SECONDS_PER.get(named_unit(log.column("onset")), scale)
        clock = log.reader.clock if options.clock == "auto" else options.clock
        sessions = _observers_with_one_clock(trials, stamps) if clock == "auto" else set()
        trials = [
            _with_onset(trial, stamps, stated_onsets, frames, clock, trial.labels["observer"] in sessions)
            for trial in trials
        ]
        if options.clock != "auto":
            trials = [replace(trial, basis="stated") for trial in trials]
    return [_until_end_message(log, trial, stamps, options.end_message) for trial in trials]


def _with_onset(trial: Trial, stamps: Stamps, onsets: Array, frames: Array, clock: str, runs_on: bool) -> Trial:
    times = stamps.starts[trial.rows]
    for onset in (first_frame_time(times, frames[trial.rows]), onsets[trial.rows[0]]):
        if not np.isnan(onset):
            return replace(trial, onset=onset)
    if clock == "media":
        return replace(trial, onset=0.0)
    if runs_on and stamps.ends is not None:
        return replace(trial, onset=times[0], basis="first fixation")
    if clock == "session" or runs_on:
        return replace(trial, onset=times[0], basis="stated" if stamps.ends is None and not runs_on else "first row")
    impossible = stamps.unit != "frames" and (times[0] > _LONGEST_MEDIA_S or times[-1] < 0)
    return (
        replace(trial, onset=times[0], basis="first row")
        if impossible
        else replace(trial, onset=0.0, basis="media clock")
    )


def _observers_with_one_clock(trials: list[Trial], stamps: Stamps) -> set[str]:
    """Those whose trials follow each other without any overlap, which clocks that restart would not give."""
    spans = defaultdict(list)
    for trial in trials:
        if len(trial.rows) >= _SHORTEST_RUN:
            spans[trial.labels["observer"]].append(stamps.starts[trial.rows[[0, -1]]].tolist())
    ordered = {observer: np.array(sorted(own)) for observer, own in spans.items() if len(own) > 1}
    return {observer for observer, own in ordered.items() if (own[1:, 0] > own[:-1, 1]).all()}


def _pattern(text: str) -> str:
    return "(?i)" + ".*".join(re.escape(part) for part in text.strip().split("*"))


def _message_onsets(log: Log, options: LogOptions, scale: float, *, fallback: bool) -> list[Onset]:
    pattern = _pattern(options.onset_message) if options.onset_message else log.reader.onset_message * fallback
    onsets = []
    for message in log.messages if pattern else ():
        if re.search(pattern, message.text):
            media = re.search(r"(?i)message:\s*(.+\.\w+)\s*$", message.text) or re.search(MEDIA_NAME, message.text)
            named = {"media": media[media.lastindex or 0]} if media and re.search(MEDIA_NAME, media[0]) else {}
            onsets.append(Onset(scale * message.time, labels={**message.labels, **named}))
    if options.onset_message and not onsets:
        examples = ", ".join(repr(text[:40]) for text in list(dict.fromkeys(m.text for m in log.messages))[-8:])
        raise InputError(
            f"{log.path} has no message with {options.onset_message!r}. It has {examples or 'none at all'}."
        )
    return onsets


def _until_end_message(log: Log, trial: Trial, stamps: Stamps, text: str) -> Trial:
    if not text:
        return trial
    found = [each for each in log.messages if re.search(_pattern(text), each.text)]
    if not found:
        raise InputError(f"{log.path} has no message with {text!r}. Check --end-message.")
    ends = (SECONDS_PER[stamps.unit] * each.time for each in found if _agree(each.labels, trial.labels))
    end = min((time for time in ends if time > trial.onset), default=np.inf)
    return replace(trial, rows=trial.rows[stamps.starts[trial.rows] < end])


def _agree(wanted: Mapping[str, str], labels: dict[str, str]) -> bool:
    """Whether no label that both have differs."""
    return all(
        not value or not labels[role] or _name(role, value) == _name(role, labels[role])
        for role, value in wanted.items()
        if role in IDENTIFIER_ROLES
    )


@lru_cache(maxsize=4096)
def _name(role: str, label: str) -> str:
    return fold(Path(label.replace("\\", "/")).stem if role == "media" else label)


def _cut(path: Path, trials: list[Trial], stamps: Stamps, onsets: Sequence[Onset]) -> Iterator[Trial]:
    """Each onset goes to the nearest of each observer's trials that agree with it, and lasts until the next there."""
    own_names = {fold(name) for name in (plain_name(path).stem, path.absolute().parent.name)}
    spans = np.array([stamps.starts[trial.rows[[0, -1]]] for trial in trials])
    by_observer = defaultdict(list)
    for place, trial in enumerate(trials):
        by_observer[fold(trial.labels["observer"])].append(place)
    given: dict[int, list[Onset]] = defaultdict(list)
    for onset in sorted(onsets, key=lambda each: each.start):
        who = fold(onset.labels.get("observer", ""))
        # A log that names no observer is that of the one after whom it, or its folder, is named.
        observers = [who, *[""] * (who in own_names)] if who else list(by_observer)
        for own in (by_observer.get(observer, []) for observer in observers):
            # An onset between two trials belongs to the one that follows.
            places = np.array(own, int)[spans[own, 1] > onset.start]
            places = places[[_agree(onset.labels, trials[place].labels) for place in places]]
            distances = (spans[places, 0] - onset.start).clip(0)
            for place in places[distances == distances.min(initial=np.inf)]:
                given[int(place)].append(onset)
    for place, own_onsets in sorted(given.items()):
        trial = trials[place]
        starts = stamps.starts[trial.rows]
        ends = starts if stamps.ends is None else stamps.ends[trial.rows] - 1e-6
        for onset, following in zip(own_onsets, [*(each.start for each in own_onsets[1:]), np.inf], strict=True):
            first, stop = (
                np.searchsorted(ends, onset.start - 1e-9),
                np.searchsorted(starts, min(onset.end, following) - 1e-9),
            )
            if first < stop:
                labels = trial.labels | {role: value for role, value in onset.labels.items() if value}
                yield Trial(trial.rows[first:stop], labels, onset.start)


def read_onsets(path: Path, stamps: Stamps) -> list[Onset]:
    """A table of trials, in seconds on the log's clock."""
    try:
        header = find_header(
            path, lambda names: any(each.name for each in find_columns(_TRIAL_COLUMNS["onset"], names))
        )
    except NoHeader as error:
        raise InputError(f"{error} A table of trials needs onset_s or onset_ms, and may have media.") from error
    found = {
        role: [each.name for each in find_columns(spec, header.names) if each.name]
        for role, spec in _TRIAL_COLUMNS.items()
    }
    names = {role: each[0] if each else "" for role, each in found.items()}
    labels = [role for role in TRIAL_LABELS if names.get(role)]
    times = [names[role] for role in ("onset", "end", "duration")]
    table = read_rows(header, texts=[names[role] for role in labels], numbers=[name for name in times if name])
    table = table.with_identifiers(*(names[role] for role in labels if role in IDENTIFIER_ROLES))
    starts = table.clock_seconds(names["onset"])
    if starts is None:
        values = table.numbers(names["onset"], required=True)
        unit = named_unit(names["onset"])
        unit = _unit_of_onsets(path, values, stamps) if unit == "auto" else unit
        starts = values * SECONDS_PER[unit]
    else:
        unit = "s"

    def seconds(name: str) -> Array:
        text = table.clock_seconds(name) if name else None
        return table.numbers(name) * SECONDS_PER.get(named_unit(name), SECONDS_PER[unit]) if text is None else text

    ends = np.nan_to_num(np.fmin(seconds(names["end"]), starts + seconds(names["duration"])), nan=np.inf)
    if (ends <= starts).any():
        raise table.error(ends <= starts, "ends before it starts")
    texts = {role: table.labels(names[role]) for role in labels}
    return [Onset(starts[row], ends[row], {role: texts[role][row] for role in labels}) for row in range(len(table))]


def _unit_of_onsets(path: Path, values: Array, stamps: Stamps) -> str:
    """Seconds or the log's own unit, if only one of them puts the onsets among its rows."""
    first, last = stamps.starts.min(), stamps.starts.max()
    apart = np.diff(np.unique(values)).max(initial=0) or np.inf
    units = {
        unit
        for unit in ("s", stamps.unit)
        if first - _LEAD_S <= values.max() * SECONDS_PER[unit] <= last and apart * SECONDS_PER[unit] > _JITTER_S
    }
    if len(units) != 1 and stamps.unit != "s" and values.any():
        raise InputError(f"{path} does not tell the unit of its onsets. Call the column onset_s or onset_ms.")
    return units.pop() if units else "s"
