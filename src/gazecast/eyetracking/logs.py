"""One reader for every log format."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gazecast.errors import InputError, UsageError, one_of
from gazecast.eyetracking.clocks import Clock, find_clock
from gazecast.eyetracking.directions import sphere_points
from gazecast.eyetracking.formats import (
    FORMATS,
    GAZE,
    HEAD,
    NUMBER_ROLES,
    TEXT_ROLES,
    TIME_UNITS,
    Format,
    mapped_format,
)
from gazecast.eyetracking.screen import check_inside
from gazecast.files import StrPath
from gazecast.geometry import Array
from gazecast.tables import NoHeader, Table, fold, key, read_columns, read_table

_VALID = {"1": True, "true": True, "valid": True, "yes": True, "ok": True}
_VALID |= dict.fromkeys(("0", "false", "invalid", "no", ""), False)
_FILE_NAMES = {"uvparameters": "omniattention"}
FRAME_RATES = "VideoInfo.json"  # beside CEAP's logs


@dataclass(frozen=True)
class Recording:
    """One observer watching one picture or video."""

    path: Path
    observer: str
    media: str  # empty if the log does not say
    condition: str
    group: str
    times: Array  # from the first frame: seconds or, if `in_frames`, frames
    ends: Array | None  # where the log lists fixations instead of samples
    points: Array  # NaN where the eye was lost
    space: str  # of the points: "sphere" or "picture" (both in shares), or "pixels"
    events: Array  # the tracker's own labels, in lower case
    format: Format
    in_frames: bool = False
    guesses: str = ""


def read_log(
    path: StrPath,
    *,
    format: str = "auto",
    columns: str | Mapping[str, str] | None = None,
    time_unit: str = "auto",
    angles: str = "auto",
) -> list[Recording]:
    """The recordings in a log of a known format, or in any table given a mapping from roles to `columns`."""
    path, time_unit = Path(path), one_of(time_unit, TIME_UNITS, "time unit")
    angles = one_of(angles, ("auto", "degrees", "radians"), "angle unit")
    table, found = _open(
        path,
        _candidates(_FILE_NAMES.get(key(path.stem), format) if format == "auto" and not columns else format, columns),
    )
    table = _samples(table, found)
    points, space = _points(table, found, angles if columns or found.name.startswith("plain") else "degrees")
    points[~_valid(table, found)] = np.nan
    if np.isnan(points).any(axis=1).all():
        raise InputError(f"{path} holds no valid gaze sample.")
    return list(_recordings(table, found, points, space, found.time_unit if time_unit == "auto" else time_unit))


def _candidates(format: str, columns: str | Mapping[str, str] | None) -> list[Format]:
    format = one_of(format, ("auto", *FORMATS), "log format")
    if columns and format != "auto":
        raise UsageError("Give a log format or a column mapping, not both.")
    if columns:
        return [mapped_format(columns)]
    return list(FORMATS.values()) if format == "auto" else [replace(FORMATS[format], header=())]


def _open(path: Path, candidates: list[Format]) -> tuple[Table, Format]:
    def names(roles: tuple[str, ...]) -> list[str]:
        return [name for format in candidates for role in roles for name, _ in format.columns(role)]

    def is_header(keys: list[str]) -> bool:
        return any(format.fits(keys) for format in candidates)

    try:
        table = read_table(path, is_header, texts=names(TEXT_ROLES), numbers=names(NUMBER_ROLES))
    except NoHeader as error:
        if len(candidates) > 1:
            raise InputError(f"{error} Say what they hold, as in --columns time=t,x=gx,y=gy.") from error
        wanted = (name.lstrip("-") for name in candidates[0].roles.values() if not name.endswith("?"))
        raise InputError(f"{error} It needs {', '.join(wanted)}.") from error
    return table, next(format for format in candidates if format.fits(list(table.names)))


def _column(table: Table, format: Format, role: str) -> str:
    return next((name for name, _ in format.columns(role) if name in table), "\0")


def _lower(texts: Array) -> Array:
    codes, values = pd.factorize(texts)
    return np.array([fold(value) for value in values], object)[codes]


def _samples(table: Table, format: Format) -> Table:
    """Without messages, and without the stretches in which nothing was shown."""
    if format.sample_kind and (kind := _column(table, format, "kind")) in table:
        table = table.where(_lower(table.texts(kind)) == format.sample_kind.casefold())
    if (media := _column(table, format, "media")) in table and (shown := table.texts(media) != "").any():
        if not shown.all() and not format.whole_sitting:
            raise table.error(~shown, f"has no value for {media}")
        table = table.where(shown)
    if not len(table):
        raise InputError(f"{table.path} holds no gaze samples.")
    return table


def _values(table: Table, format: Format, roles: tuple[str, ...]) -> Array:
    """(samples, roles), as the mean over the eyes that were found."""
    eyes = []
    for columns in zip(
        *(format.columns(role) or [("\0", 1)] * len(format.columns(roles[0])) for role in roles), strict=False
    ):
        if columns[0][0] in table:
            eye = np.column_stack([table.numbers(name) for name, _ in columns])
            if format.zero_is_lost:
                eye[(eye == 0).all(axis=1)] = np.nan
            signs = np.array([sign for _, sign in columns])
            eyes.append(eye * signs + (signs < 0) * np.isin(roles, GAZE["shares"]))
    if len(eyes) == 1:
        return eyes[0]
    found = np.isfinite(eyes).all(axis=2, keepdims=True) & np.any(eyes, axis=2, keepdims=True)
    return np.where(found, eyes, 0).sum(axis=0) / np.where(found.any(axis=0), found.sum(axis=0), np.nan)


def _points(table: Table, format: Format, angles: str) -> tuple[Array, str]:
    way = format.way(GAZE)
    if format.way(HEAD) or way in ("angles", "vector"):
        return sphere_points(table.path, format, lambda roles: _values(table, format, roles), angles), "sphere"
    assert way is not None
    points = _values(table, format, GAZE[way])
    if way == "pixels":
        # A reversed axis is negative here, and is counted from the far edge once that is known.
        points[np.isin(points, (0, -1, 1)).all(axis=1) & (points[:, 0] ** 2 == points[:, 1] ** 2)] = np.nan
        if "width" not in format.roles:
            return points, "pixels"
        points /= np.where((sizes := _values(table, format, ("width", "height"))) > 0, sizes, np.nan)
        points += [format.columns(role)[0][1] < 0 for role in GAZE[way]]
    points[(points == -1).all(axis=1)] = np.nan
    check_inside(table.path, points, 1, "the range of shares, 0 to 1", "If they are pixels, map them to x and y")
    return points, "sphere" if format.head_only else "picture"


def _valid(table: Table, format: Format) -> Array:
    valid = _lower(table.texts(_column(table, format, "event"))) != "blink"
    flags = [(name, sign) for name, sign in format.columns("valid") if name in table]
    found = np.zeros(len(table), bool) if flags else True
    for name, sign in flags:
        texts = pd.Series(_lower(table.texts(name)))
        meanings = texts.map({text: _VALID.get(re.sub(r"[.,]0+$", "", text)) for text in texts.unique()})
        if sign < 0:
            found |= texts.str.fullmatch(r"0([.,]0+)?|false|no").to_numpy(bool)
        elif (unknown := meanings.isna().to_numpy()).any():
            advice = f"If 0 marks a good sample, map it as valid=-{name}"
            raise table.error(unknown, f"has {texts[np.argmax(unknown)]!r} for {name}, which is no yes or no. {advice}")
        else:
            found |= meanings.to_numpy(bool)
    return valid & found


def _recordings(table: Table, format: Format, points: Array, space: str, unit: str) -> Iterator[Recording]:
    match = re.search(format.named_by_path or "$^", table.path.absolute().as_posix(), re.IGNORECASE)
    defaults = {"observer": table.path.stem} | (match.groupdict() if match else {})
    roles = ("observer", "media", "condition", "group", "recording")
    labels = pd.DataFrame(
        {role: table.labels(_column(table, format, role), defaults.get(role, "")) for role in roles}, dtype=object
    )
    if (nameless := (labels["observer"] == "").to_numpy()).any():
        raise table.error(nameless, "names no observer")
    column, events = _column(table, format, "time"), _lower(table.texts(_column(table, format, "event")))
    times = table.numbers(column, required=True)
    ends, frames = None, table.numbers(_column(table, format, "frame"))
    if "end" in format.roles or "duration" in format.roles:
        ends = table.numbers(_column(table, format, "end" if "end" in format.roles else "duration"), required=True)
        ends = ends + (unit == "frames") if "end" in format.roles else ends + times
        if (ends < times).any():
            raise table.error(ends < times, "ends before it starts")
    showings = [
        (label, part)
        for label, rows in labels.groupby(list(roles), sort=False).indices.items()
        # Within a sitting, the same media may come twice.
        for part in (np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if format.whole_sitting else [rows])
    ]
    lengths = np.concatenate([np.diff(times[rows]) for _, rows in showings]) if ends is None else ends - times
    clock: Clock = find_clock(table, column, unit, lengths, of_fixations=ends is not None)
    rates = _frame_rates(table.path) if clock.unit == "frames" else {}
    for (observer, media, condition, group, _), rows in showings:
        rows = clock.in_order(table, rows, times)
        scale = 1 / rates[key(media)] if key(media) in rates else clock.scale
        zero = clock.zero(times[rows], frames[rows], format.from_first_sample if ends is None else False)
        rows = rows[times[rows] >= zero]
        yield Recording(
            table.path, observer, media, condition, group, (times[rows] - zero) * scale,
            None if ends is None else (ends[rows] - zero) * scale, points[rows], space, events[rows], format,
            in_frames=clock.unit == "frames" and key(media) not in rates, guesses=clock.guess,
        )  # fmt: skip


def _frame_rates(log: Path) -> dict[str, float]:
    if not (path := log.with_name(FRAME_RATES)).is_file():
        return {}
    table = read_columns(path, ("VideoID", "FrameRate"))
    rates = zip(table.texts("VideoID"), table.numbers("FrameRate", required=True), strict=True)
    return {key(name): rate for name, rate in rates if rate > 0}
