"""Adding trials to a data set in our own layout. The caller holds the folder's lock."""

from collections import Counter
from os.path import relpath
from pathlib import Path

import numpy as np
import pandas as pd

from gazecast.datasets.assembly import Viewed
from gazecast.datasets.dataset import TRIAL_COLUMNS, TRIAL_TEXTS, Stimulus
from gazecast.datasets.layouts import own
from gazecast.datasets.observers import Fingerprint, LogSource, name_observers
from gazecast.datasets.trials import TrialGaze
from gazecast.errors import InputError
from gazecast.eyetracking.events import EVENTS
from gazecast.files import check_writable
from gazecast.geometry import Array
from gazecast.tables import Table, fold, key, write_csv

_WHO = ["media", "observer", "condition"]  # new gaze replaces old gaze that has the same
_NUMBERS: tuple[str, ...] = (
    "start_s",
    "end_s",
    "width_deg",
    "width",
    "height",
    "fps",
    "start_ms",
    "duration_ms",
    "x",
    "y",
    "amplitude_deg",
)
_NUMBERS += tuple(name for name in TRIAL_COLUMNS if name not in (*TRIAL_TEXTS, "excluded"))
_OPTIONAL = ("condition", "group", "trial")


def add(folder: Path, viewed: list[Viewed], observer: str = "") -> tuple[pd.DataFrame, list[str]]:
    """Write a data set, or add to the one that is there. `observer` names them all.

    Gives the quality table of the new trials, and the observers whose earlier gaze on some media is replaced.
    """
    old = {name: _as_written(_old_table(folder, name)) for name in own.TABLES if (folder / name).exists()}
    if old and not {own.INDEX, own.FIXATIONS} <= old.keys():
        raise InputError(f"{folder} has {', '.join(old)}, but is no whole data set. Choose a new --out.")
    trials = [(each.stimulus, trial) for each in viewed for trial in each.trials]
    labels = _labels(folder, trials, old.get(own.QUALITY), observer)
    new = {
        own.FIXATIONS: _joined(labels, [_fixation_columns(*each) for each in trials]),
        own.EVENTS: _joined(labels.drop(columns="group"), [_event_columns(trial) for _, trial in trials]),
        own.QUALITY: _quality_rows(labels, [trial for _, trial in trials]),
    }
    tables = {
        own.INDEX: _index(
            folder, [each.stimulus for each in viewed if len(each.stimulus.fixations)], old.get(own.INDEX)
        )
    }
    replaced: list[str] = []
    for name, rows in new.items():
        earlier = old.get(name, rows[:0])
        again = _who(earlier).isin(_who(labels))
        replaced += earlier["observer"][again].tolist() if name == own.FIXATIONS else []
        tables[name] = pd.concat([part for part in (earlier[~again], rows) if len(part)] or [rows], ignore_index=True)
    if tables[own.FIXATIONS].empty:
        raise InputError(f"{folder} would be left without gaze: {new[own.QUALITY]['reason'].iloc[0]}.")
    if set(tables[own.FIXATIONS]["event"].dropna()) <= {"fixation"}:
        tables[own.FIXATIONS] = tables[own.FIXATIONS].drop(columns="event")
    tables[own.QUALITY]["fixations"] = tables[own.QUALITY]["fixations"].round().astype("Int64")
    for name in tables:
        check_writable(folder / name)
    # The index comes first: with it, the older fixations are still a whole data set.
    for name, table in tables.items():
        if table.empty:
            (folder / name).unlink(missing_ok=True)
            continue
        unused = [column for column in _OPTIONAL if column in table and not table[column].fillna("").any()]
        write_csv(table.drop(columns=unused if name != own.QUALITY else []), folder / name)
    return new[own.QUALITY], list(dict.fromkeys(replaced))


def _old_table(folder: Path, name: str) -> Table:
    return own.read_index(folder) if name == own.INDEX else own.read_own_table(folder, name)


def _as_written(table: Table) -> pd.DataFrame:
    """With the user's own columns too."""
    titles = {
        key(name): name
        for name in (*_NUMBERS, *TRIAL_COLUMNS, "event", "split", "projection", "type", "path", "sound", "start")
    }
    columns = {}
    for name, column in table.rows.items():
        title = titles.get(name, table.names[name])
        is_number = title in _NUMBERS or column.dtype.kind in "fiu"
        columns[title] = pd.Series(table.numbers(name) if is_number else table.texts(name)).replace("", None)
    return pd.DataFrame(columns)


def _who(table: pd.DataFrame) -> pd.MultiIndex:
    labels = table.reindex(columns=_WHO).astype(object).fillna("")
    return pd.MultiIndex.from_arrays(
        [each.map({text: fold(text) for text in each.unique()}) for _, each in labels.items()]
    )


def _labels(
    folder: Path, trials: list[tuple[Stimulus, TrialGaze]], quality: pd.DataFrame | None, observer: str
) -> pd.DataFrame:
    """A row for each trial, with its source, an observer who is nobody else, and a label that tells showings apart."""
    recordings = [trial.recording for _, trial in trials]
    rows = [
        (stimulus.name, r.observer, r.condition, r.group, r.trial)
        for (stimulus, _), r in zip(trials, recordings, strict=True)
    ]
    labels = pd.DataFrame(rows, columns=["media", "observer", "condition", "group", "trial"], dtype=object)
    paths = pd.Series([each.path.resolve() for each in recordings])
    unnamed = np.array([each.named_after_file for each in recordings])
    prints = {
        path: Fingerprint.of(path, _relative(path, folder), _showings(part)) for path, part in labels.groupby(paths)
    }
    labels["source"] = [str(prints[path]) for path in paths]
    if observer:
        labels["observer"] = observer
    elif unnamed.any():
        known = []
        if quality is not None:
            stored = quality.reindex(columns=list(labels)).astype(object).fillna("")
            groups = stored[stored["source"] != ""].groupby(["observer", "source"])
            known = [(name, _source(Path(), part)) for (name, _), part in groups]
        new = [_source(path, part) for path, part in labels[unnamed].groupby(paths[unnamed], sort=False)]
        labels.loc[unnamed, "observer"] = paths[unnamed].map(name_observers(new, known))
    counts = Counter(zip(*(labels[name] for name in (*_WHO, "trial")), strict=True))
    numbers: Counter[tuple[str, ...]] = Counter()
    any_repeated = max(counts.values()) > 1
    for row, showing in enumerate(zip(*(labels[name].tolist() for name in (*_WHO, "trial")), strict=True)):
        numbers[showing] += 1
        # An empty cell among numbers would drop out of a grouping by trial in R or pandas.
        if counts[showing] > 1 or (any_repeated and not showing[-1]):
            labels.loc[row, "trial"] = "-".join(filter(None, (showing[-1], str(numbers[showing]))))
    return labels


def _source(path: Path, labels: pd.DataFrame) -> LogSource:
    """From the labels of one log's trials."""
    first = labels.iloc[0]
    fingerprint = Fingerprint.parse(first["source"])
    return LogSource(path, fingerprint, first["observer"], _showings(labels), frozenset(labels["group"]))


def _showings(labels: pd.DataFrame) -> frozenset[tuple[str, str]]:
    return frozenset(zip(labels["media"], labels["condition"], strict=True))


def _joined(labels: pd.DataFrame, parts: list[dict[str, Array]]) -> pd.DataFrame:
    """Each trial's columns, after its labels."""
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    rows = labels.iloc[np.repeat(np.arange(len(parts)), [len(part["start_ms"]) for part in parts])]
    table = rows.reset_index(drop=True).assign(**columns)
    return table[["media", "observer", *columns, *(name for name in _OPTIONAL if name in table)]]


def _milliseconds(start_s: Array, end_s: Array) -> dict[str, Array]:
    start, end = ((1000 * time).round(2) + 0.0 for time in (start_s, end_s))
    return {"start_ms": start, "duration_ms": (end - start).round(2)}


def _fixation_columns(stimulus: Stimulus, trial: TrialGaze) -> dict[str, Array]:
    fixations = trial.fixations.where(slice(0 if trial.exclusion else None))
    x, y = (fixations.points * stimulus.shape[::-1]).round(2).T + 0.0
    times = _milliseconds(fixations.start_s, fixations.start_s + fixations.duration_s)
    return {**times, "x": x, "y": y, "event": fixations.events}


def _event_columns(trial: TrialGaze) -> dict[str, Array]:
    events, kept = trial.events, slice(0 if trial.exclusion else None)
    times = _milliseconds(events.start_s[kept], events.end_s[kept])
    return {"event": EVENTS[events.kinds[kept]], **times, "amplitude_deg": events.amplitude_deg[kept].round(2)}


def _quality_rows(labels: pd.DataFrame, trials: list[TrialGaze]) -> pd.DataFrame:
    table = pd.concat([labels, pd.DataFrame([trial.quality for trial in trials]).round(3)], axis=1)
    table["fixations"] = [int((trial.fixations.events == "fixation").sum()) for trial in trials]
    table["reason"] = [trial.exclusion for trial in trials]
    return table.assign(excluded=table["reason"] != "")[list(TRIAL_COLUMNS)]


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another of Windows' drives
        return path.resolve().as_posix()


def _index(folder: Path, stimuli: list[Stimulus], old: pd.DataFrame | None) -> pd.DataFrame:
    """What the index says already stays, but for an end that comes later."""
    if not stimuli:
        return pd.DataFrame() if old is None else old.astype({"width": int, "height": int})
    index = pd.DataFrame([_index_row(folder, stimulus) for stimulus in stimuli])
    if old is not None:
        known = old.set_index("media")
        for stimulus in stimuli:
            if stimulus.name in known.index and tuple(known.loc[stimulus.name, ["width", "height"]]) != stimulus.size:
                raise InputError(f"{folder} already holds gaze on {stimulus.name} at another size. Choose a new --out.")
        ends = index.set_index("media")["end_s"]
        index = known.combine_first(index.set_index("media")).reset_index()[[*dict.fromkeys([*old, *index])]]
        index["end_s"] = np.fmax(index["end_s"], index["media"].map(ends))
    return index.dropna(axis=1, how="all").astype({"width": int, "height": int})


def _index_row(folder: Path, stimulus: Stimulus) -> dict[str, object]:
    assert stimulus.size and stimulus.span_s
    elsewhere = stimulus.path.exists() and stimulus.path.resolve() != (folder / "media" / stimulus.name).resolve()
    return {
        "media": stimulus.name,
        "width": stimulus.size[0],
        "height": stimulus.size[1],
        "start_s": round(stimulus.span_s[0], 4),
        "end_s": round(stimulus.span_s[1], 4),
        "projection": stimulus.projection,
        "width_deg": round(stimulus.width_deg, 2) if stimulus.width_deg and stimulus.projection == "flat" else None,
        "fps": stimulus.fps,
        "path": _relative(stimulus.path, folder) if elsewhere else None,
    }
