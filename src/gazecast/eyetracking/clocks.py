"""A log's time stamps: the unit of each column, and the moment at which a frame counter was 0."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazecast.errors import InputError
from gazecast.eyetracking.reader import Log
from gazecast.eyetracking.signals import sample_period
from gazecast.geometry import Array

SECONDS_PER = {
    "s": 1.0,
    "ms": 1e-3,
    "us": 1e-6,
    "100ns": 1e-7,
    "ns": 1e-9,
    "frames": 1.0,
}  # frames, until their rate is known
_UNIT_WORDS = {
    "100ns": r"100 ?ns|ticks",
    "ms": r"ms|msec|millis(econds?)?",
    "us": r"[uμµ]s|[uμµ]sec|micros(econds?)?",
    "ns": r"ns|nanos(econds?)?",
    "s": r"s|secs?|seconds?",
    "frames": r"frames?( (index|number|no|nr|count))?\W*$",
}
_INFERRED_UNITS = ("s", "ms", "us", "ns")
# Each range spans a factor of 1000 at most, so that only one of those units fits.
_SAMPLE_S, _FIXATION_S = (0.0003, 0.3), (0.02, 20.0)
_MOST_FRAMES = 100  # that a fixation lasts
# The years 2000 to 2100 in the 100 ns ticks of .NET, and of Windows' file times.
_TICK_DATES = ((6.3e17, 6.63e17), (1.26e17, 1.58e17))


class Stamps(NamedTuple):
    """A log's times in seconds on its own clock, or in frames."""

    starts: Array
    ends: Array | None  # where it lists fixations
    unit: str  # of the time column
    note: str = ""


def named_unit(name: str) -> str:
    """The unit that a column's name states, or "auto"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]", " ", name).casefold()
    return next((unit for unit, pattern in _UNIT_WORDS.items() if re.search(rf"\b({pattern})(?!\w)", words)), "auto")


def read_stamps(log: Log, given_unit: str, groups: list[Array]) -> Stamps:
    """Each column has its own unit: the given one, else that of its name, else the only one that fits its values.

    `groups` are the rows of each trial.
    """
    table, name = log.table, log.column("time")
    times, unit = _read(log, name)
    unit = next((each for each in (given_unit, unit, log.reader.time_unit) if each != "auto"), "auto")
    ordered = [np.sort(times[rows]) for rows in groups]
    end_name, duration_name = log.column("end"), log.column("duration")
    if not (end_name or duration_name):
        unit, note = unit_of_samples(log.path, name, unit, max(ordered, key=len))
        return Stamps(times * SECONDS_PER[unit], None, unit, note)
    if end_name:
        ends, own_unit = _read(log, end_name)
        if "auto" not in (unit, own_unit) and given_unit == "auto":
            ends = ends * (SECONDS_PER[own_unit] / SECONDS_PER[unit])
        lengths = ends - times + (unit == "frames")
        unit, note = _unit_of_fixations(log.path, "fixations last", unit, lengths)
        durations = lengths * SECONDS_PER[unit]
    else:
        lengths = table.numbers(duration_name, required=True)
        steps = np.concatenate([np.diff(each) for each in ordered])
        if unit == "auto":
            unit, note = _unit_of_fixations(
                log.path, f"{name} steps by", unit, steps if steps.any() else lengths, lengths
            )
        else:
            note = ""
        durations = _durations(log.path, duration_name, lengths, unit)
        if (
            steps.any()
            and unit != "frames"
            and np.median(steps[steps > 0]) * SECONDS_PER[unit] < np.median(durations) / 100
        ):
            raise InputError(f"{log.path}: fixations last far longer than {name} steps in {unit}. Check --time-unit.")
    if (lengths < 0).any():
        raise table.error(lengths < 0, "ends before it starts")
    return Stamps(times * SECONDS_PER[unit], times * SECONDS_PER[unit] + durations, unit, note)


def _read(log: Log, name: str) -> tuple[Array, str]:
    seconds = log.table.clock_seconds(name)
    if seconds is None:
        return log.table.numbers(name, required=True), named_unit(name)
    if np.isnan(seconds).any():
        raise log.table.error(np.isnan(seconds), f"has no value for {name}")
    return seconds, "s"


def _durations(path: Path, name: str, lengths: Array, time_unit: str) -> Array:
    """In the unit of their name, else that of the starts if it fits, else the one that does."""
    unit, usual = named_unit(name), float(np.median(lengths))
    if unit == "auto" and (time_unit == "frames" or _is_possible(usual, time_unit, _FIXATION_S) or not usual):
        unit = time_unit
    if (unit == "frames") != (time_unit == "frames"):
        raise InputError(f"{path} counts either its starts or its durations in frames. Give both in seconds.")
    return lengths * SECONDS_PER[_unit_of_fixations(path, "fixations last", unit, lengths)[0]]


def unit_of_samples(path: Path, name: str, unit: str, times: Array) -> tuple[str, str]:
    """The stated unit if it can be right, or for "auto" the one that fits, with a note that says so."""
    period = sample_period(times)
    if unit == "auto" and any(first < times[0] < last for first, last in _TICK_DATES):
        return "100ns", f"{path}: {name} holds dates in ticks, so it is read as 100ns."
    return _settled(f"{path}: {name} steps by about {period:.6g}", unit, period, _SAMPLE_S, doubtful=period == 1)


def _unit_of_fixations(
    path: Path, what: str, unit: str, lengths: Array, durations: Array | None = None
) -> tuple[str, str]:
    lengths = np.abs(lengths[lengths != 0])
    usual = float(np.median(lengths)) if len(lengths) else 0.0
    may_be_frames = (
        usual < 20 and not (lengths % 1).any() and (durations is None or bool((durations < _MOST_FRAMES).all()))
    )
    return _settled(f"{path}: {what} about {usual:.6g}", unit, usual, _FIXATION_S, doubtful=may_be_frames)


def _settled(what: str, unit: str, usual: float, range_s: tuple[float, float], *, doubtful: bool) -> tuple[str, str]:
    if unit == "frames" or not usual:
        return "s" if unit == "auto" else unit, ""
    fitting = next((each for each in _INFERRED_UNITS if range_s[0] <= usual * SECONDS_PER[each] < range_s[1]), None)
    if unit != "auto":
        if not _is_possible(usual, unit, range_s):
            raise InputError(f"{what}, which cannot be {unit}." + f" Try --time-unit {fitting}." * bool(fitting))
        return unit, ""
    if fitting is None or doubtful:
        raise InputError(f"{what}, which does not tell its unit. Pass --time-unit with {', '.join(SECONDS_PER)}.")
    return fitting, f"{what}, so it is read as {fitting}."


def _is_possible(usual: float, unit: str, range_s: tuple[float, float]) -> bool:
    return range_s[0] / 3 <= usual * SECONDS_PER[unit] <= 3 * range_s[1]


def first_frame_time(times: Array, frames: Array) -> float:
    """When a frame counter, or a player's clock, was 0; NaN if it does not run.

    That tells the onset best: players take a while to start, and may first repeat a stale count.
    """
    advances = np.flatnonzero(np.diff(frames) > 0) + 1
    if len(advances) < 2:
        return np.nan
    times, frames = times[advances], frames[advances]
    span = max(1, len(advances) // 4)
    period = np.median((times[span:] - times[:-span]) / np.maximum(frames[span:] - frames[:-span], 1e-9))
    return float(np.median(times - period * frames))
