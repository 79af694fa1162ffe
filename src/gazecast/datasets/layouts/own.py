"""Our own layout: index.csv, fixations.csv, quality.csv and media/, as docs/formats.md describes it."""

from collections import defaultdict
from pathlib import Path
from typing import cast, get_args

import numpy as np
import pandas as pd

from gazecast.datasets.dataset import TRIAL_COLUMNS, TRIAL_TEXTS, Dataset, Stimulus
from gazecast.datasets.ground_truth import Fixations
from gazecast.errors import InputError
from gazecast.eyetracking.screen import check_inside
from gazecast.geometry import Array
from gazecast.options import Projection, Start
from gazecast.tables import NoHeader, Table, fold, key, read_columns

INDEX, FIXATIONS, QUALITY, EVENTS = "index.csv", "fixations.csv", "quality.csv", "events.csv"
TABLES = (INDEX, FIXATIONS, QUALITY, EVENTS)
_INDEX_TEXTS = ("media", "split", "projection", "type", "path", "sound", "start")
_LABELS = ("media", "observer", "condition", "group", "trial", "event")
# For each table, the columns that it must have and those that are text.
_COLUMNS = {
    INDEX: (("media", "width", "height"), _INDEX_TEXTS),
    FIXATIONS: (("media", "observer", "x", "y"), _LABELS),
    QUALITY: (("media", "observer", "excluded"), (*TRIAL_TEXTS, "excluded")),
    EVENTS: (("media", "observer", "event", "start_ms"), _LABELS),
}
_SUMMARY_ROWS = ("total", "totals", "grandtotal", "sum", "mean", "average")
_LONGEST_S = 48 * 3600


def read(folder: Path) -> Dataset:
    index, table = read_index(folder), read_own_table(folder, FIXATIONS)
    quality = read_quality(folder)
    table = _without_excluded(table, quality)
    names, media = index.texts("media"), table.texts("media")
    for wrong, fault in ((names == "", "names no media"), (pd.Index(names).duplicated(), "lists its media again")):
        if wrong.any():
            raise index.error(wrong, fault)
    spelling = {fold(name): place for place, name in enumerate(names)} | {n: p for p, n in enumerate(names)}
    places = pd.Series(media).map({name: spelling.get(name, spelling.get(fold(name), -1)) for name in set(media)})
    if (unknown := (places < 0).to_numpy()).any():
        raise table.error(unknown, f"is about {media[np.argmax(unknown)]!r}, which {INDEX} does not list")
    sizes = np.column_stack([index.numbers(side, required=True) for side in ("width", "height")])
    spans = np.column_stack([np.nan_to_num(index.numbers("start_s")), index.numbers("end_s")])
    projections, angles = [text.casefold() or "auto" for text in index.texts("projection")], index.numbers("width_deg")
    starts = [text.casefold() or "forward" for text in index.texts("start")]
    for wrong, fault in (
        (~np.isin(starts, get_args(Start)), f"has another start than {' or '.join(get_args(Start))}"),
        ((sizes < 1).any(axis=1), "has a width or height below 1"),
        ((spans[:, 1] < spans[:, 0]) | (np.diff(spans)[:, 0] > _LONGEST_S), "ends before it starts, or after 48 hours"),
        (~np.isin(projections, get_args(Projection)), f"has another projection than {', '.join(get_args(Projection))}"),
        ((angles <= 0) | (angles >= 180), "has a width_deg outside 0 to 180"),
    ):
        if wrong.any():
            raise index.error(wrong, fault)
    everything, rows = _fixations(table, sizes[places], spans[places, 1]), places.groupby(places).indices
    stimuli, splits = [], defaultdict(list)
    rates = index.numbers("fps")
    extras = zip(*(index.texts(name) for name in ("split", "type", "path", "sound")), strict=True)
    for place, (split, kind, path, sound) in enumerate(extras):
        name, size = names[place], tuple(map(round, sizes[place]))
        stimulus = Stimulus(
            name,
            folder / (path or f"media/{name}"),
            _on_picture(table, name, everything.where(rows.get(place, np.zeros(0, int))), size),
            projections[place],
            size,
            span_s=None if np.isnan(spans[place, 1]) else tuple(spans[place].tolist()),
            fps=rates[place] if rates[place] > 0 else None,
            sound=folder / sound if sound else None,
            width_deg=None if np.isnan(angles[place]) else angles[place],
            kind=kind,
            start=cast(Start, starts[place]),
        )
        stimuli.append(stimulus)
        if split:
            splits[fold(split)].append(names[place])
    return Dataset(folder, "gazecast", stimuli, dict(splits), quality)


def read_own_table(folder: Path, name: str) -> Table:
    return read_columns(folder / name, *_COLUMNS[name]).with_identifiers("observer", "trial")


def read_index(folder: Path) -> Table:
    """Without the sums that a spreadsheet puts under it."""
    index = read_own_table(folder, INDEX)
    names = index.texts("media")
    is_summary = np.array([key(name) in _SUMMARY_ROWS and not (folder / "media" / name).exists() for name in names])
    return index.where(~is_summary)


def read_quality(folder: Path) -> pd.DataFrame:
    """No rows if the data set has no such table."""
    try:
        table = read_own_table(folder, QUALITY) if (folder / QUALITY).is_file() else None
    except NoHeader:  # a table of the user's own that has the same name
        table = None
    if table is None:
        return pd.DataFrame(columns=TRIAL_COLUMNS)
    columns = {name: table.labels(name) if name in TRIAL_TEXTS else None for name in TRIAL_COLUMNS}
    columns["excluded"] = np.array([fold(text) in ("true", "yes", "1", "x") for text in table.texts("excluded")])
    return pd.DataFrame({name: table.numbers(name) if own is None else own for name, own in columns.items()})


def _without_excluded(table: Table, quality: pd.DataFrame) -> Table:
    """The user may mark further trials as excluded."""
    which = ["media", "observer", "condition", "trial"]
    excluded = quality.loc[quality["excluded"].astype(bool), which]
    if excluded.empty:
        return table
    trials = pd.MultiIndex.from_arrays([table.labels(name) for name in which])
    return table.where(~trials.isin(pd.MultiIndex.from_frame(excluded)))


def _fixations(table: Table, sizes: Array, ends_s: Array) -> Fixations:
    points = np.column_stack([table.numbers("x"), table.numbers("y")]) / sizes
    if np.isnan(points).any(axis=1).all():
        raise InputError(f"{table.path} has no row with both x and y.")
    start_s, duration_s = table.numbers("start_ms") / 1000, table.numbers("duration_ms") / 1000
    if (untimed := (ends_s > 0) & np.isnan(start_s + duration_s)).any():
        raise table.error(untimed, "is on a video, and needs start_ms and duration_ms")
    if (duration_s < 0).any():
        raise table.error(duration_s < 0, "has a negative duration")
    if 0 < np.nan_to_num(duration_s[ends_s > 0]).max(initial=0) < 0.004:
        raise InputError(f"{table.path}: no fixation lasts even 4 ms. Its times may be seconds, not milliseconds.")
    labels = (table.labels(name) for name in ("observer", "condition", "group", "trial"))
    codes, kinds = table.label_codes("event")
    events = np.array([fold(kind) or "fixation" for kind in kinds], object)[codes]
    observers, conditions, groups, trials = labels
    timed_s = np.where(ends_s == 0, np.nan, start_s)
    return Fixations(points, timed_s, duration_s, observers, conditions, groups, trials, events=events, onset_s=start_s)


def _on_picture(table: Table, name: str, fixations: Fixations, size: tuple[int, ...]) -> Fixations:
    whole = f"{name}, which is {size[0]}×{size[1]}"
    check_inside(table.path, fixations.points, size[0] / size[1], whole, f"Check its size in {INDEX}")
    if len(fixations) >= 10 and min(size) > 2 and np.nanmax(fixations.points * size) <= 1.1:
        raise InputError(f"{table.path}: x and y on {name} all lie below 1.1. They must be pixels, not shares.")
    return fixations.where(((fixations.points >= 0) & (fixations.points <= 1)).all(axis=1))
