"""From a log of any format to its recordings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from gazecast.errors import InputError, UsageError, one_of
from gazecast.eyetracking.clocks import SECONDS_PER, Stamps, read_stamps
from gazecast.eyetracking.options import LogOptions, Screen
from gazecast.eyetracking.points import Space, event_labels, gaze_points
from gazecast.eyetracking.reader import (
    GAZE,
    IDENTIFIER_ROLES,
    MEDIA_NAME,
    NUMBER_ROLES,
    PLACE_ROLES,
    TEXT_ROLES,
    Log,
    Message,
    Reader,
    find_columns,
    mapped_reader,
    parse_roles,
)
from gazecast.eyetracking.readers import all_readers
from gazecast.eyetracking.screen import Placement
from gazecast.eyetracking.signals import respaced, sample_period
from gazecast.eyetracking.trials import OnsetBasis, Trial, group_rows, in_order, on_clock_of_onsets, with_onsets
from gazecast.files import StrPath
from gazecast.geometry import Array, Points
from gazecast.tables import Header, NoHeader, Table, find_header, first_lines, fold, key, plain_name, read_rows

_FILE_NAMES = {"uvparameters": "omniattention"}  # of formats whose columns have plain names
_MOST_UNTIMED = 0.01  # of the rows
_ONSET_WORDS = re.compile(r"(?i)onset|start|begin|play|[ _]on$")
_SAME_TIME_S = 0.05
NATIVE_FORMATS = {
    ".edf": "Convert it with SR Research's edf2asc",
    ".idf": "Export it as text with SMI's IDF Converter or BeGaze",
    ".xlsx": "Save it as CSV in UTF-8",
    ".pldata": "Export the recording with Pupil Player",
}


@dataclass(frozen=True)
class Recording:
    """One trial: one observer's gaze during one showing of a picture or video.

    Attributes
    ----------
    path
        The log.
    observer, media, condition, group, trial
        Its labels. The observer is the file's name, and the others are empty, where the log does not say.
    times
        (rows,): seconds from the first frame, or frames if `in_frames`.
    ends
        (rows,) where the log lists fixations, and None where it lists samples.
    points
        (rows, 2), with y downwards and NaN where the eye was lost.
    space
        What the points count: ``"pixels"``, or shares of the ``"picture"``, the ``"screen"`` or the ``"sphere"``.
    events, fixation_ids
        (rows,): the tracker's own labels in lower case, and its number for each fixation (NaN between them).
    screen, placement
        What the log says of the screen, and of the picture's place on it.
    origin
        The shares of the screen from which pixels count.
    onset, basis
        The first frame's time on the log's own clock, and what that rests on.
    notes
        What was assumed in reading it.
    """

    path: Path
    reader: Reader
    observer: str
    media: str
    condition: str
    group: str
    trial: str
    times: Array
    ends: Array | None
    points: Points
    space: Space
    events: Array
    fixation_ids: Array
    screen: Screen = field(default_factory=Screen)
    placement: Placement | None = None
    origin: tuple[float, ...] = (0, 0)
    onset: float = 0.0
    basis: OnsetBasis = "stated"
    in_frames: bool = False
    named_after_file: bool = False
    notes: tuple[str, ...] = ()


class _NoGaze(InputError):
    """The columns of this form of a format are empty, so another form may serve."""


def read_log(path: StrPath, **options: Any) -> list[Recording]:
    """Read an eye tracker's or a head tracker's log.

    Parameters
    ----------
    path
        A log of a known format, or any table given ``columns``. It may be compressed with gzip, bzip2, xz or zip.
    **options
        How to read it; see `LogOptions`.

    Returns
    -------
    list of Recording
        One for each trial, in the file's order for each observer.

    Raises
    ------
    InputError
        If the file is missing, damaged or of an unknown format, or holds values that cannot be right.
    UsageError
        If an option has a value that it cannot take.

    Examples
    --------
    >>> [recording] = gazecast.read_log("odd.csv", columns="time=t,u=gx,v=-gy")
    >>> recording.times[:2], recording.points[:2], recording.space
    """
    path, settings = Path(path), LogOptions(**options)
    readers, header = recognise(path, settings)
    added = parse_roles(settings.columns) if settings.columns else {}
    for reader in readers:
        try:
            recordings = list(_recordings(_samples(_load(path, reader, header, added)), settings))
        except _NoGaze:
            continue
        if not recordings:
            raise InputError(f"{path} holds no gaze after its trials' onsets. Check them, or pass --clock session.")
        return recordings
    raise InputError(f"{path} holds no valid gaze sample.")


def recognise(path: Path, options: LogOptions) -> tuple[list[Reader], Header | None]:
    """The forms of one format that fit a file, and its table's header if it is a plain table.

    Raises NoHeader if it is of no known format.
    """
    if advice := NATIVE_FORMATS.get(path.suffix.lower()):
        raise InputError(f"{path} is not text. {advice}.")
    candidates = _candidates(path, options)
    lines = first_lines(path, "replace")
    for reader in candidates:
        if reader.recognises and (len(candidates) == 1 or reader.recognises(path, lines)):
            return [reader], None
    tables = [reader for reader in candidates if not reader.recognises]
    try:
        header = find_header(path, lambda names: any(reader.fits(names) for reader in tables))
    except NoHeader as error:
        if len({reader.name for reader in candidates}) > 1:
            raise NoHeader(f"{error} Say what they hold, as in --columns time=t,x=gx,y=gy.") from error
        wanted = (spec.lstrip("-").replace("[*]", "") for spec in tables[0].required())
        raise NoHeader(f"{error} It needs {', '.join(wanted)}.") from error
    fitting = [reader for reader in tables if reader.fits(header.names)]
    maker = fitting[0].name.split("-")[0]
    return [reader for reader in fitting if reader.name.split("-")[0] == maker], header


def _candidates(path: Path, options: LogOptions) -> list[Reader]:
    readers = all_readers()
    name = one_of(options.format, dict.fromkeys(["auto", *(reader.name.lower() for reader in readers)]), "log format")
    if options.columns and (mapped := mapped_reader(parse_roles(options.columns))):
        if name != "auto":
            raise UsageError("Give a log format or a mapping of the gaze's columns, not both.")
        return [mapped]
    if name == "auto" and not options.columns:
        name = _FILE_NAMES.get(key(plain_name(path).stem), name)
    if name != "auto":
        return [replace(reader, header=()) for reader in readers if reader.name.lower() == name]
    return readers


def _load(path: Path, reader: Reader, header: Header | None, added: dict[str, str]) -> Log:
    """`added` are the user's own roles, which override the reader's."""
    spare_media = _media_column(header) if header else {}
    if header is None:
        table = Table(path, pd.DataFrame(), {})
    else:
        specs = [*reader.roles.items(), *spare_media.items(), *added.items()]
        texts = _names(header, [*(spec for role, spec in specs if role in TEXT_ROLES), *reader.needs])
        numbers = _names(header, [*(spec for role, spec in specs if role in NUMBER_ROLES), *reader.extra])
        table = read_rows(header, texts=texts - numbers, numbers=numbers)
    log = Log(table, reader)
    log = reader.prepare(log) if reader.prepare else log
    if not log.column("media") or log.table.is_blank(log.column("media")).all():
        log = log.changed(roles={**log.reader.roles, **spare_media})
    log = log.changed(roles={**log.reader.roles, **added})
    if "valid" in added:
        log = log.changed(valid_codes=())
    if missing := [spec for role, spec in added.items() if not log.column(role) and not spec.endswith("?")]:
        raise InputError(
            f"{path} has no column called {missing[0]}. It has {', '.join(log.table.names.values())[:300]}."
        )
    if not log.column("time"):
        raise UsageError(f"The reader {reader.name} gives no time for {path}. Give it that role.")
    if log.reader.has_pauses and (media := log.column("media")):
        log = log.with_roles(media=np.where(log.table.is_blank(media), "", log.table.texts(media)))
    return replace(log, table=log.table.with_identifiers(*map(log.column, IDENTIFIER_ROLES)))


def _names(header: Header, specs: list[str]) -> set[str]:
    return {column.name for spec in specs for column in find_columns(spec, header.names) if column.name}


def _media_column(header: Header) -> dict[str, str]:
    """The role for the column that names a picture or a video in every row, unless another names different ones."""
    rows = [row for row in header.sample()[:: len(header.lines) // 20 + 1] if any(row)]
    naming = [
        place
        for place in range(len(header.names) if rows else 0)
        if all(place < len(row) and re.search(MEDIA_NAME + "$", row[place][-200:]) for row in rows)
    ]
    distinct = {tuple(PureWindowsPath(row[place]).stem for row in rows) for place in naming}
    return {"media": f"#{naming[0] + 1}"} if len(distinct) == 1 else {}


def _samples(log: Log) -> Log:
    """With the messages taken out of its table, and without the rows that hold no gaze or the other eye's."""
    table, reader = log.table, log.reader
    first, second = (log.column(role) for role in GAZE.get(reader.way(GAZE) or "", ("", ""))[:2])
    is_sample = np.ones(len(table), bool)
    if reader.sample_kind and (kind := log.column("kind")):
        codes, kinds = table.label_codes(kind)
        is_sample = np.array([fold(each) == fold(reader.sample_kind) for each in kinds])[codes]
    # In a plain table, a message stands where the gaze would.
    stray = table.has_words(first) & table.is_blank(second) & is_sample
    is_sample &= ~stray & ~table.is_comment(log.column("time"))
    untimed = table.is_blank(log.column("time")) & is_sample
    if untimed.sum() <= max(1, _MOST_UNTIMED * len(table)) < is_sample.sum() / 2:
        is_sample &= ~untimed  # such as the last row of a log that was cut off
    if (flags := [column.name for column in log.columns("valid") if column.name]) and first:
        is_sample &= ~np.all([table.is_blank(name) for name in (*flags, first)], axis=0)
    log = replace(log, messages=[*log.messages, *_messages(log, is_sample, stray, first)], table=table.where(is_sample))
    if log.column("eye"):
        eyes = log.table.label_codes(log.column("eye"))[0]
        log = replace(log, table=log.table.where(eyes == np.bincount(eyes, minlength=1).argmax()))
    if not len(log.table):
        raise _NoGaze
    return log


def _messages(log: Log, is_sample: Array, stray: Array, gaze_column: str) -> Iterator[Message]:
    names = [column.name for column in log.columns("message") if column.name]
    among_numbers = log.reader.roles.get("message", "").startswith("#")
    said = np.any([stray, *(~log.table.is_blank(name) for name in names)], axis=0) & ~(is_sample & among_numbers)
    table = log.table.where(said & ~log.table.is_comment(log.column("time")) & ~log.table.is_blank(log.column("time")))
    if not len(table):
        return
    times = table.clock_seconds(log.column("time"))
    times = table.numbers(log.column("time")) if times is None else times
    parts = [
        np.where(table.has_words(gaze_column) & ~among_numbers, table.texts(gaze_column), ""),
        *map(table.texts, names),
    ]
    labels = {role: table.labels(log.column(role)) for role in ("observer", "recording", "trial")}
    last = None
    for row, words in enumerate(zip(*parts, strict=True)):
        # Some trackers repeat a message on every sample until the next.
        repeated = last is not None and last == (table.rows.index[row] - 1, words)
        last = table.rows.index[row], words
        if not repeated:
            yield Message(times[row], " ".join(filter(None, words)), {role: own[row] for role, own in labels.items()})


def _recordings(log: Log, options: LogOptions) -> Iterator[Recording]:
    points, space, origin = gaze_points(log, options)
    if np.isnan(points).any(axis=1).all():
        raise _NoGaze
    trials = group_rows(log)
    log = on_clock_of_onsets(log, trials, options)
    stamps = read_stamps(log, options.time_unit, [trial.rows for trial in trials])
    trials = with_onsets(log, in_order(log, trials, stamps), stamps, options)
    events, fixation_ids = event_labels(log), _fixation_ids(log)
    places = np.column_stack([log.table.numbers(log.column(role)) for role in PLACE_ROLES])
    notes = tuple(filter(None, (*log.notes, stamps.note, _unused_messages(log, options, trials, stamps))))
    for trial in trials:
        times = stamps.starts[trial.rows] - trial.onset
        ends = None if stamps.ends is None else stamps.ends[trial.rows] - trial.onset
        shown = times >= -1e-9 if ends is None else ends > 0
        rows, times = trial.rows[shown], times[shown].clip(0)
        if not len(rows):
            continue
        if ends is None and stamps.unit != "frames":
            times = respaced(times, sample_period(times))
            times -= min(times[0], 0)  # the first burst was taken before it was stamped
        yield Recording(
            log.path,
            log.reader,
            trial.labels["observer"] or plain_name(log.path).stem,
            media=trial.labels["media"],
            condition=trial.labels["condition"],
            group=trial.labels["group"],
            trial=trial.labels["trial"],
            times=times,
            ends=None if ends is None else ends[shown],
            points=points[rows],
            space=space,
            events=events[rows],
            fixation_ids=fixation_ids[rows],
            screen=log.reader.screen,
            placement=_placement(*places[rows[len(rows) // 2]]),
            origin=origin,
            onset=trial.onset,
            basis=trial.basis,
            in_frames=stamps.unit == "frames",
            named_after_file=not (log.column("observer") and trial.labels["observer"]),
            notes=notes,
        )


def _placement(
    left: float, top: float, centre_x: float, centre_y: float, width: float, height: float
) -> Placement | None:
    if width <= 0 or height <= 0:
        return None
    if not np.isnan(left + top):
        return Placement(left, top, width, height)
    return None if np.isnan(centre_x + centre_y) else Placement(centre_x, centre_y, width, height, anchor=0.5)


def _fixation_ids(log: Log) -> Array:
    """From the tracker's numbers for its fixations, its labels, or both."""
    numbered = (log.table.numbers(column.name) for column in log.columns("fixation"))
    ids = next((each for each in numbered if not np.isnan(each).all()), None)
    if not log.column("event"):
        return np.full(len(log.table), np.nan) if ids is None else ids
    return np.where(np.isin(event_labels(log), ("fixation", "visual intake")), 0 if ids is None else ids, np.nan)


def _unused_messages(log: Log, options: LogOptions, trials: list[Trial], stamps: Stamps) -> str:
    """A note on messages that may tell the onsets better than what was used."""
    if not log.messages or options.onset_message or options.trials:
        return ""
    if trials[0].basis != "stated":
        return f"{log.path} has messages such as {log.messages[0].text[:40]!r}; --onset-message starts a trial at one."
    likely = [message for message in log.messages if _ONSET_WORDS.search(message.text)]
    times = SECONDS_PER[stamps.unit] * np.array([message.time for message in likely])
    for trial in (trial for trial in trials if len(trial.rows)):
        first, last = stamps.starts[trial.rows[[0, -1]]]
        if trial.onset > first + _SAME_TIME_S:  # the log gave an onset of its own
            continue
        for place in np.flatnonzero((times > first + _SAME_TIME_S) & (times < (first + last) / 2)):
            if all(label in ("", trial.labels[role]) for role, label in likely[place].labels.items()):
                return (
                    f"{log.path}: a trial starts with its recording, but has the message {likely[place].text[:40]!r} "
                    "later. If that is when the media appeared, pass it to --onset-message."
                )
    return ""
