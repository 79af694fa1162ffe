"""BIDS eye tracking: a _physio.tsv.gz without a header for each eye, described by JSON sidecars.

The run's _events.tsv lists the stimuli, its _events.json the screen, and _physioevents.tsv.gz the tracker's events.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gazecast.errors import InputError
from gazecast.eyetracking.clocks import SECONDS_PER, named_unit, unit_of_samples
from gazecast.eyetracking.options import Screen
from gazecast.eyetracking.reader import Log, Message, Onset, Reader, covering
from gazecast.geometry import Array
from gazecast.tables import Header, Table, find_header, first_lines, key, plain_name, read_json, read_rows, read_table

_X, _Y = "x_coordinate", "y_coordinate"
_LEVELS = 4  # from a run's folder up to the data set's
Sidecar = dict[str, Any]


def _sidecar(path: Path) -> Sidecar:
    """By key, with what it inherits: the JSON files here and above whose names hold some of its name's parts."""
    parts = plain_name(path).stem.split("_")
    values: Sidecar = {}
    for folder in reversed(path.absolute().parents[: _LEVELS if "-" in parts[0] else 1]):
        for file in sorted(folder.glob("*.json"), key=lambda file: len(file.name)):
            own = file.stem.split("_")
            if own[-1] == parts[-1] and set(own) <= set(parts):
                values |= _by_key(read_json(file))
    return values


def _by_key(node: Any) -> Sidecar:
    return {key(name): value for name, value in node.items()} if isinstance(node, dict) else {}


def _samples_file(path: Path) -> Path:
    """The table itself, for a sidecar that is given in its place."""
    tables = (path.with_suffix(suffix) for suffix in (".tsv.gz", ".tsv") if path.suffix == ".json")
    return next((table for table in tables if table.is_file()), path)


def _recognises(path: Path, _: list[str]) -> bool:
    path = _samples_file(path)
    if plain_name(path).suffix.lower() == ".json":
        return False
    if not path.name.startswith("sub-") and not plain_name(path).with_suffix(".json").is_file():
        return False
    columns = _sidecar(path).get("columns")
    return isinstance(columns, list) and {key(_X), key(_Y)} <= {key(str(name)) for name in columns}


def _table(path: Path, sidecar: Sidecar, texts: tuple[str, ...] = ()) -> Table:
    names = [str(name) for name in sidecar["columns"]]
    if texts:
        return read_rows(Header(path, names, 0, "\t", tuple(first_lines(path))), texts=texts)
    header = find_header(path, lambda cells: cells[0] == "1" or key(_X) in map(key, cells))
    return read_rows(replace(header, names=names), numbers=(_X, _Y, "timestamp", "eye_timestamp"))


def _other_eye(path: Path) -> Path:
    return path.with_name(path.name.replace("recording-eye1", "recording-eye2"))


def _prepare(log: Log) -> Log:
    try:
        return _read(log)
    except (KeyError, TypeError, ValueError, IndexError, ZeroDivisionError) as error:
        raise InputError(f"{log.path} has sidecars with a missing or wrong value ({error!r}).") from error


def _read(log: Log) -> Log:
    path = _samples_file(log.path)
    sidecar = _sidecar(path)
    system = sidecar.get("samplecoordinatesystem", "gaze-on-screen")
    units = key(str(_by_key(sidecar.get(key(_X))).get("units", sidecar.get("samplecoordinateunits", "pixel"))))
    first = _table(path, sidecar)
    stamps, seconds_per, times = _times(first, sidecar)
    x, y = ([first.numbers(name)] for name in (_X, _Y))
    if (other := _other_eye(path)) != path and other.is_file():
        second = _table(other, _sidecar(other))
        own_times = _times(second, _sidecar(other))[2]
        nearest = np.searchsorted((own_times[1:] + own_times[:-1]) / 2, times)
        apart = np.abs(own_times[nearest] - times) > np.median(np.diff(times))
        x.append(np.where(apart, np.nan, second.numbers(_X)[nearest]))
        y.append(np.where(apart, np.nan, second.numbers(_Y)[nearest]))
    log = replace(log, table=first).with_roles(time=times)
    if not units.startswith(("pixel", "px")) or key(str(system)) not in ("gazeonscreen", "custom"):
        raise InputError(f"{path} holds {system} in {units}, not pixels of a screen. Map its columns with --columns.")
    log = log.with_roles(x=np.transpose(x), y=np.transpose(y))
    events = path.with_name(re.sub(r"(_recording-[^_]+)?_physio\..*", "_events.tsv", path.name))
    log = _with_stimuli(log, events, sidecar) if events != path else log
    return _with_tracker_events(log, path, lambda onsets: times[0] + (onsets - stamps[0]) * seconds_per, times)


def _times(table: Table, sidecar: Sidecar) -> tuple[Array, float, Array]:
    """The stamps, their unit in seconds, and the seconds on the run's clock, on which the first is at StartTime."""
    name = next((name for name in ("timestamp", "eye_timestamp") if name in table), "")
    if not name:
        stamps, seconds_per = np.arange(len(table), dtype=float), 1 / float(sidecar["samplingfrequency"])
    else:
        stamps = table.numbers(name, required=True)
        stated = named_unit(str(_by_key(sidecar.get(key(name))).get("units", "")))
        seconds_per = SECONDS_PER[unit_of_samples(table.path, name, stated, stamps)[0]]
    return stamps, seconds_per, float(sidecar.get("starttime", 0)) + (stamps - stamps[0]) * seconds_per


def _with_stimuli(log: Log, events: Path, sidecar: Sidecar) -> Log:
    shown = _by_key(_sidecar(events).get("stimuluspresentation")) or _by_key(sidecar.get("stimuluspresentation"))
    pixels, size_m, distance_m = (shown.get(name) for name in ("screenresolution", "screensize", "screendistance"))
    if isinstance(pixels, list):
        distance_m = distance_m[-1] if isinstance(distance_m, list) else distance_m
        if isinstance(size_m, list) and isinstance(distance_m, int | float):
            log = log.changed(screen=Screen(tuple(pixels), 100 * size_m[0], 100 * distance_m))
        else:
            log = log.changed(screen=Screen(tuple(pixels)))
    origin = "-".join(shown.get("screenorigin", ("top", "left"))).lower()
    if origin not in (origins := {"top-left": "top-left", "bottom-left": "bottom-left", "center-center": "centre"}):
        raise InputError(f"{log.path} counts from the screen's {origin}. Map it with --columns, and reverse the axes.")
    log = log.changed(origin=origins[origin])
    if not events.is_file():
        return log
    table = read_table(events, lambda keys: "onset" in keys, texts=("stim_file",), numbers=("onset", "duration"))
    rows = zip(table.numbers("onset"), table.numbers("duration"), table.texts("stim_file"), strict=True)
    onsets = [
        Onset(start, start + duration if duration > 0 else np.inf, {"media": media})
        for start, duration, media in rows
        if key(media) not in ("", "na") and not np.isnan(start)
    ]
    return replace(log, onsets=onsets)


def _with_tracker_events(log: Log, path: Path, on_run_clock: Callable[[Array], Array], times: Array) -> Log:
    file = path.with_name(path.name.replace("_physio.", "_physioevents."))
    if file == path or not file.is_file() or "columns" not in (sidecar := _sidecar(file)):
        return log
    table = _table(file, sidecar, texts=("trial_type", "message"))
    starts, texts = on_run_clock(table.numbers("onset")), table.texts("message")
    fixations = table.texts("trial_type") == "fixation"
    index = covering(times, starts[fixations], (starts + table.numbers("duration"))[fixations] - 1e-6)
    log = log.with_roles(fixation=np.where(index >= 0, index, np.nan))
    return replace(
        log, messages=[Message(*each) for each in zip(starts, texts, strict=True) if key(each[1]) not in ("", "na")]
    )


def _same_recording(path: Path) -> list[Path]:
    if path.suffix == ".json":
        return []
    tables = {path, _other_eye(path)}
    return [*(tables - {path}), *(plain_name(table).with_suffix(".json") for table in tables)]


READERS = (
    Reader(
        "bids",
        time_unit="s",
        clock="media",
        named_by_path=r"(?P<observer>sub-[a-z\d]+)[^/]*$",
        recognises=_recognises,
        prepare=_prepare,
        companions=("*.json", "*.tsv", "*.tsv.gz", "*.nii.gz", "changes*"),
        supersedes=_same_recording,
    ),
)
