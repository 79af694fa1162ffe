"""Our own layout: index.csv, fixations.csv and media/, as docs/formats.md describes it."""

from collections import defaultdict
from os.path import relpath
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from gazecast.datasets.dataset import Dataset, Stimulus
from gazecast.datasets.ground_truth import Fixations
from gazecast.errors import InputError
from gazecast.eyetracking.screen import check_inside
from gazecast.geometry import Array, Sphere
from gazecast.options import Projection
from gazecast.tables import Table, fold, read_columns, write_csv

INDEX, FIXATIONS = "index.csv", "fixations.csv"
_INDEX_TEXTS = ("media", "split", "projection", "type", "path", "sound")
_FIXATION_TEXTS = ("media", "observer", "condition", "group")
_LONGEST_S = 48 * 3600


def read(folder: Path) -> Dataset:
    index, table = _read_tables(folder)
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
    for wrong, fault in (
        ((sizes < 1).any(axis=1), "has a width or height below 1"),
        ((spans[:, 1] < spans[:, 0]) | (np.diff(spans)[:, 0] > _LONGEST_S), "ends before it starts, or after 48 hours"),
        (~np.isin(projections, get_args(Projection)), f"has another projection than {', '.join(get_args(Projection))}"),
        ((angles <= 0) | (angles >= 180), "has a width_deg outside 0 to 180"),
    ):
        if wrong.any():
            raise index.error(wrong, fault)
    everything, rows = _fixations(table, sizes[places], spans[places, 1]), places.groupby(places).indices
    stimuli, splits = [], defaultdict(list)
    extras = zip(*(index.texts(name) for name in ("split", "type", "path", "sound")), index.numbers("fps"), strict=True)
    for place, (split, kind, path, sound, fps) in enumerate(extras):
        own, size = everything.where(rows.get(place, np.zeros(0, int))), tuple(map(round, sizes[place]))
        stimuli.append(
            Stimulus(
                names[place], folder / (path or f"media/{names[place]}"), _on_picture(table, names[place], own, size),
                projections[place], size, None if np.isnan(spans[place, 1]) else tuple(spans[place].tolist()),
                fps if fps > 0 else None, folder / sound if sound else None,
                None if np.isnan(angles[place]) else angles[place], kind,
            )
        )  # fmt: skip
        if split:
            splits[fold(split)].append(names[place])
    return Dataset(folder, "gazecast", stimuli, dict(splits))


def _read_tables(folder: Path) -> tuple[Table, Table]:
    return (
        read_columns(folder / INDEX, ("media", "width", "height"), _INDEX_TEXTS),
        read_columns(folder / FIXATIONS, ("media", "observer", "x", "y"), _FIXATION_TEXTS),
    )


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
    start_s[ends_s == 0] = np.nan
    conditions, groups = (table.labels(name) for name in ("condition", "group"))
    return Fixations(points, start_s, duration_s, table.labels("observer"), conditions, groups)


def _on_picture(table: Table, name: str, fixations: Fixations, size: tuple[int, ...]) -> Fixations:
    whole = f"{name}, which is {size[0]}×{size[1]}"
    check_inside(table.path, fixations.points, size[0] / size[1], whole, f"Check its size in {INDEX}")
    if len(fixations) >= 10 and min(size) > 2 and np.nanmax(fixations.points * size) <= 1.1:
        raise InputError(f"{table.path}: x and y on {name} all lie below 1.1. They must be pixels, not shares.")
    return fixations.where(((fixations.points >= 0) & (fixations.points <= 1)).all(axis=1))


def add(folder: Path, stimuli: list[Stimulus]) -> list[str]:
    """Write a data set, or add to the one that is there. Gives the observers whose gaze on some media is replaced."""
    replaced = []
    index = pd.DataFrame([_index_row(folder, stimulus) for stimulus in stimuli])
    table = pd.concat([_fixation_rows(stimulus) for stimulus in stimuli], ignore_index=True)
    if (folder / INDEX).exists() or (folder / FIXATIONS).exists():
        old_index, old_table = (_as_written(old) for old in _read_tables(folder))
        known = old_index.set_index("media")
        for stimulus in stimuli:
            if stimulus.name in known.index and tuple(known.loc[stimulus.name, ["width", "height"]]) != stimulus.size:
                raise InputError(f"{folder} already holds gaze on {stimulus.name} at another size. Choose a new --out.")
        index = known.combine_first(index.set_index("media")).reset_index()[[*dict.fromkeys([*old_index, *index])]]
        ends = pd.Series({stimulus.name: stimulus.span_s[1] for stimulus in stimuli if stimulus.span_s})
        index["end_s"] = np.fmax(index["end_s"], index["media"].map(ends))
        who = ["media", "observer", "condition"]
        old_who, new_who = (pd.MultiIndex.from_frame(t.reindex(columns=who).fillna("")) for t in (old_table, table))
        replaced = list(old_table["observer"][old_who.isin(new_who)].unique())
        table = pd.concat([old_table[~old_who.isin(new_who)], table], ignore_index=True)
    # The index comes first: with it, the older fixations are still a whole data set.
    write_csv(index.dropna(axis=1, how="all").astype({"width": int, "height": int}), folder / INDEX)
    write_csv(
        table.drop(columns=[name for name in ("condition", "group") if table[name].isna().all()]), folder / FIXATIONS
    )
    return replaced


def _as_written(table: Table) -> pd.DataFrame:
    """With the user's own columns too."""
    numbers = {name.replace("_", ""): name for name in ("start_s", "end_s", "width_deg", "start_ms", "duration_ms")}
    numbers |= {name: name for name in ("width", "height", "fps", "x", "y")}
    columns = {}
    for name, column in table.rows.items():
        title = numbers.get(name, name if name in _INDEX_TEXTS + _FIXATION_TEXTS else table.names[name])
        texts = name not in numbers and column.dtype.kind not in "fiub"
        columns[title] = pd.Series(table.texts(name) if texts else table.numbers(name)).replace("", None)
    return pd.DataFrame(columns)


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
        "width_deg": None
        if isinstance(stimulus.surface, Sphere)
        else stimulus.width_deg and round(stimulus.width_deg, 2),
        "fps": stimulus.fps,
        "path": Path(relpath(stimulus.path.resolve(), folder.resolve())).as_posix() if elsewhere else None,
    }


def _fixation_rows(stimulus: Stimulus) -> pd.DataFrame:
    fixations = stimulus.fixations
    x, y = (fixations.points * stimulus.shape[::-1]).round(2).T
    start, end = ((1000 * time).round(2) for time in (fixations.start_s, fixations.start_s + fixations.duration_s))
    timed = {"start_ms": start, "duration_ms": (end - start).round(2), "x": x, "y": y}
    labels = pd.DataFrame({"condition": fixations.conditions, "group": fixations.groups}).replace("", None)
    return pd.DataFrame({"media": stimulus.name, "observer": fixations.observers, **timed, **labels})
