"""A log's time stamps: their unit, their order and their zero."""

import re
from dataclasses import dataclass

import numpy as np

from gazecast.errors import InputError
from gazecast.eyetracking.formats import SECONDS_PER
from gazecast.geometry import Array
from gazecast.tables import Table, key

_NAMED_UNITS = {
    "ms": r"ms|msec|millis(econds)?",
    "us": r"[uμµ]s|[uμµ]sec|micros(econds)?",
    "ns": r"ns|nanos(econds)?",
    "s": r"s|secs?|seconds",
    "frames": r"frames?",
}
# Each range spans a factor of 1000 at most, so that only one unit fits.
_SAMPLE_S, _FIXATION_S = (0.0003, 0.3), (0.02, 20.0)
_NEAR_ZERO_S = 2.0
_JITTER_S = 0.1  # by which a sample may be written out of turn


@dataclass(frozen=True)
class Clock:
    unit: str
    guess: str = ""

    @property
    def scale(self) -> float:
        """Seconds per unit. Frames stay frames until their rate is known."""
        return SECONDS_PER.get(self.unit, 1.0)

    def in_order(self, table: Table, rows: Array, times: Array) -> Array:
        """The rows by time. A table may be sorted any way, but a clock that starts again means another recording."""
        steps = np.diff(times[rows]) * self.scale
        back = np.flatnonzero(steps < -max(_JITTER_S, 5 * np.median(np.abs(steps)))) if len(steps) else steps
        if 0 < len(back) < 0.05 * len(steps):
            restart = np.arange(len(table)) == rows[back[0] + 1]
            raise table.error(restart, "goes back in time. If a new recording starts there, map observer and media")
        return rows[np.argsort(times[rows], kind="stable")]

    def zero(self, times: Array, frames: Array, from_first_sample: bool | None) -> float:
        """The time stamp at which the first frame was shown."""
        # A counter of frames tells it best: players take a while to start, and may first repeat a stale count.
        advances = np.flatnonzero(np.diff(frames) > 0) + 1
        if len(advances) > 1:
            period = (times[advances[-1]] - times[advances[0]]) / max(frames[advances[-1]] - frames[advances[0]], 1)
            return float(np.median(times[advances] - period * frames[advances]))
        if from_first_sample is None:
            from_first_sample = self.unit != "frames" and times[0] * self.scale > _NEAR_ZERO_S
        return float(times[0]) if from_first_sample else 0.0


def find_clock(table: Table, column: str, unit: str, lengths: Array, *, of_fixations: bool) -> Clock:
    """From the given unit, else the column's name, else the `lengths` of samples or fixations."""
    name = table.names[key(column)]
    if unit == "auto":
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]", " ", name).casefold()
        unit = next((unit for unit, words in _NAMED_UNITS.items() if re.search(rf"\b({words})\b", spaced)), unit)
    lengths = np.abs(lengths[lengths != 0])
    if unit == "frames" or not len(lengths):
        return Clock("s" if unit == "auto" else unit)
    usual, (least, most) = float(np.median(lengths)), _FIXATION_S if of_fixations else _SAMPLE_S
    fitting = next((name for name, scale in SECONDS_PER.items() if least <= usual * scale < most), None)
    what = f"{table.path}: {'fixations last' if of_fixations else f'{name} steps by'} about {usual:.6g}"
    if unit != "auto":
        if not least / 3 <= usual * SECONDS_PER[unit] <= 5 * most:
            raise InputError(f"{what}, which cannot be {unit}." + f" Try --time-unit {fitting}." * bool(fitting))
        return Clock(unit)
    if fitting is None or (usual <= 19 and of_fixations and (lengths % 1 == 0).all()) or usual == 1:
        raise InputError(f"{what}, which does not tell its unit. Pass --time-unit with s, ms, us, ns or frames.")
    return Clock(fitting, f"{what}, so it is read as {fitting}.")
