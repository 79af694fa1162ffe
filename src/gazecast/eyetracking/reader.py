"""What a reader of a log format is: which column plays which role, and what else it takes to get at them."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gazecast.errors import UsageError, one_of
from gazecast.eyetracking.options import AngleUnit, ClockKind, Origin, Screen, TimeUnit
from gazecast.files import VIDEO_SUFFIXES
from gazecast.geometry import Array
from gazecast.media.video.folders import STILL_SUFFIXES
from gazecast.tables import Table, key

# The ways to give a direction or a place. Vectors have x to the right, y up and z forward.
GAZE: dict[str, tuple[str, ...]] = {
    "pixels": ("x", "y"),
    "shares": ("u", "v"),  # of the picture's width and height
    "angles": ("lon", "lat"),  # to the right and upwards
    "vector": ("gaze_x", "gaze_y", "gaze_z"),
}
HEAD: dict[str, tuple[str, ...]] = {"euler": ("yaw", "pitch"), "quaternion": ("qx", "qy", "qz", "qw")}
TRIAL_LABELS = ("observer", "recording", "trial", "media", "condition", "group")
IDENTIFIER_ROLES = ("observer", "recording", "trial", "media")
PLACE_ROLES = ("left", "top", "centre_x", "centre_y", "width", "height")  # of the picture, on the screen
NUMBER_ROLES = (
    "time", "end", "duration", "onset", "frame", "fixation", "roll",
    *PLACE_ROLES,
    *(role for roles in (GAZE | HEAD).values() for role in roles),
)  # fmt: skip
TEXT_ROLES = (*TRIAL_LABELS, "valid", "event", "kind", "message", "eye")
_SUFFIXES = "|".join(sorted(suffix[1:] for suffix in STILL_SUFFIXES | VIDEO_SUFFIXES | {".xvd"}))
MEDIA_NAME = rf"(?i)[^\s:=,;\"'/\\]+\.(?:{_SUFFIXES})\b"  # a file's name within other text
_ANY_UNIT = "[*]"
_BRACKET = re.compile(r"\s*[(\[].*$")


class Column(NamedTuple):
    name: str  # as the file writes it; empty if the file lacks it
    sign: int = 1


class Onset(NamedTuple):
    """When a trial began and ended, on the log's clock. It holds for the rows that have its labels, or none."""

    start: float
    end: float = np.inf
    labels: Mapping[str, str] = {}


class Message(NamedTuple):
    time: float
    text: str
    labels: Mapping[str, str] = {}


@dataclass(frozen=True)
class Reader:
    """A log format. Pass it to `register_reader`.

    Parameters
    ----------
    name
        What ``--format`` calls it.
    roles
        The column for each role. ``a|b`` names both eyes, or spellings to try. A leading ``-`` reverses an axis, a
        trailing ``?`` marks a role that may be absent, ``[*]`` after a name stands for any unit in brackets or none,
        and ``#4`` is the fourth column. A table is of this format if it has every other role.
    time_unit, angles, origin, clock
        The format's defaults for those `LogOptions`.
    valid_codes
        The values of ``valid`` that mark a good sample, if it is no yes or no and no confidence.
    sample_kind
        Rows whose ``kind`` is another are no samples.
    head_only
        Whether the log holds the head's direction and not the eyes'.
    head_worn
        Whether the tracker is worn, so that much gaze off the picture is no reason to leave a trial out.
    shares_of_screen
        Whether ``u`` and ``v`` are shares of the screen, and not of the picture.
    has_pauses
        Whether rows without a ``media`` are pauses, and not mistakes.
    restarts
        Whether a clock that goes back starts another trial, and is no mistake.
    onset_message
        A regular expression for the messages that start a trial, if a log has any.
    screen
        What is known of the screen or the scene camera.
    named_by_path
        A regular expression for the file's path, with groups such as ``observer`` and ``media``.
    needs
        Columns that a table must have besides those of the roles. They are read as text, for `prepare`.
    extra
        Columns of numbers that are read for `prepare` if they are there.
    header
        The whole header, where the roles alone are too plain to tell the format by.
    recognises
        For a file that is no plain table: says from its path and its first lines whether it is of this format.
    prepare
        Turns the `Log` as it was read into the one to use. With `recognises` it is given an empty one to fill.
    companions
        Patterns for the names of the other files that the tracker exports, which are passed over in a folder.
    supersedes
        Gives the files that hold the same recording as this one, which are passed over beside it.

    Examples
    --------
    >>> roles = {"time": "Clock", "x": "LeftX|RightX", "y": "LeftY|RightY", "valid": "LeftOk|RightOk?"}
    >>> gazecast.register_reader(gazecast.Reader("acme", roles, time_unit="us", clock="session"))
    """

    name: str
    roles: Mapping[str, str] = field(default_factory=dict)
    time_unit: TimeUnit = "auto"
    angles: AngleUnit = "degrees"
    origin: Origin = "top-left"
    clock: ClockKind = "auto"
    valid_codes: Collection[object] = ()
    sample_kind: str = ""
    head_only: bool = False
    head_worn: bool = False
    shares_of_screen: bool = False
    has_pauses: bool = False
    restarts: bool = False
    onset_message: str = ""
    screen: Screen = field(default_factory=Screen)
    named_by_path: str = ""
    needs: Sequence[str] = ()
    extra: Sequence[str] = ()
    header: tuple[str, ...] = ()
    recognises: Callable[[Path, list[str]], bool] | None = None
    prepare: Callable[["Log"], "Log"] | None = None
    companions: Sequence[str] = ()
    supersedes: Callable[[Path], Iterable[Path]] | None = None

    def __post_init__(self) -> None:
        for role in self.roles:
            one_of(role, NUMBER_ROLES + TEXT_ROLES, "column role")

    def required(self) -> list[str]:
        """The columns that a table of this format must have, as the roles spell them."""
        return [*(spec for spec in self.roles.values() if not spec.endswith("?")), *self.needs]

    def fits(self, names: list[str]) -> bool:
        """Whether a table with these columns is of this format."""
        if self.header and self.header != ("",) * (names[:1] == [""]) + tuple(filter(None, map(key, names))):
            return False
        return all(any(column.name for column in find_columns(spec, names)) for spec in self.required())

    def way(self, ways: Mapping[str, tuple[str, ...]]) -> str | None:
        """Which of the ways in GAZE, or in HEAD, its roles take."""
        return next((way for way, roles in ways.items() if roles[0] in self.roles), None)


@dataclass(frozen=True)
class Log:
    """What a reader found in one file: a table with a row for each sample or fixation, and what stood around it.

    Attributes
    ----------
    table
        Its ``path``, and its columns by ``numbers(name)``, ``texts(name)`` and ``vectors(name, length)``.
    reader
        Which column plays which role.
    messages, onsets
        The messages that are no rows of the table, and the trials that another file lists, in the unit of ``time``.
    notes
        What the user should be told.
    """

    table: Table
    reader: Reader
    messages: Sequence[Message] = ()
    onsets: Sequence[Onset] = ()
    notes: Sequence[str] = ()

    @property
    def path(self) -> Path:
        """The file that was read."""
        return self.table.path

    def columns(self, role: str) -> list[Column]:
        """One for each name that the role lists, whether or not the file has it."""
        return find_columns(self.reader.roles.get(role, ""), list(self.table.names.values()))

    def column(self, role: str) -> str:
        """The first of the role's columns that the file has; empty if it has none."""
        return next((column.name for column in self.columns(role) if column.name), "")

    def numbers(self, spec: str) -> Array:
        """The first of the columns "a|b" that the file has, or NaN."""
        found = (column.name for column in find_columns(spec, list(self.table.names.values())) if column.name)
        return self.table.numbers(next(found, ""))

    def with_roles(self, **values: Any) -> "Log":
        """With these values, one for each row, in these roles. An array (rows, 2) holds both eyes."""
        columns: dict[str, Any] = {}
        roles = {}
        for role, value in values.items():
            eyes = {f"{role} of eye {n + 1}": eye for n, eye in enumerate(value.T)} if np.ndim(value) == 2 else None
            columns |= (own := eyes or {f"{role} as read": value})
            roles[role] = "|".join(own)
        return replace(self, table=self.table.with_columns(columns)).changed(roles={**self.reader.roles, **roles})

    def changed(self, **fields: Any) -> "Log":
        """With these fields of its reader changed, such as the ``screen`` that this file states."""
        return replace(self, reader=replace(self.reader, **fields))

    def noting(self, note: str) -> "Log":
        """With one more thing that the user should be told."""
        return replace(self, notes=(*self.notes, note))


def find_columns(spec: str, names: list[str]) -> list[Column]:
    """The columns that a role such as "-a|-b[*]?" asks for, among a file's."""
    wanted = [part.strip() for part in spec.rstrip("?").split("|") if part.strip()]
    return [Column(_find(part.lstrip("-"), names), -1 if part.startswith("-") else 1) for part in wanted]


def _find(wanted: str, names: list[str]) -> str:
    if re.fullmatch(r"#\d+", wanted):
        return names[int(wanted[1:]) - 1] if 0 < int(wanted[1:]) <= len(names) else ""
    target = key(wanted)
    found = next((name for name in names if key(name) == target), "")
    if found or not wanted.endswith(_ANY_UNIT):
        return found
    return next((name for name in names if key(_BRACKET.sub("", name)) == target), "")


def axes(role: str, *patterns: str, axes: str = "xyz") -> dict[str, str]:
    """Roles whose columns differ in the axis alone: axes("gaze_", "left.{}", "right.{}")."""
    return {role + axis: "|".join(pattern.format(axis) for pattern in patterns) for axis in axes}


def with_units(*names: str) -> str:
    """A role for any of these names, with or without a unit of time."""
    return "|".join(name + unit for name in names for unit in ("[*]", "_s", "_ms", "_us", "_ns"))


def parse_roles(columns: str | Mapping[str, str]) -> dict[str, str]:
    """From "time=t,x=gx,y=gy" or a dictionary."""
    pairs: Iterable[tuple[str, str]]
    pairs = (part.partition("=")[::2] for part in columns.split(",")) if isinstance(columns, str) else columns.items()
    roles = {one_of(role, NUMBER_ROLES + TEXT_ROLES, "column role"): str(name).strip() for role, name in pairs}
    ways = [needed for needed in (GAZE | HEAD).values() if roles.keys() & needed]
    absent = [role for needed in ways for role in needed if role not in roles]
    if absent := absent + [role for role, name in roles.items() if not name]:
        raise UsageError(f"The column mapping lacks {absent[0]}. Write it as role=column, such as time=t,x=gx,y=gy.")
    return roles


def mapped_reader(roles: Mapping[str, str]) -> Reader | None:
    """The reader of a table whose gaze the user has mapped; None for a mapping that only adds to a known format."""
    gaze, head = ([way for way, needed in ways.items() if needed[0] in roles] for ways in (GAZE, HEAD))
    if not gaze and not head:
        return None
    if "time" not in roles or len(gaze) > 1 or len(head) > 1:
        ways = "; ".join(", ".join(needed) for needed in (GAZE | HEAD).values())
        raise UsageError(f"The column mapping needs time, and one gaze, one head or one of each from: {ways}.")
    if head and gaze and gaze[0] in ("pixels", "shares"):
        raise UsageError("A head rotation goes with the eye's angles or vector, not with a place on a picture.")
    return Reader("mapped columns", roles, angles="auto", head_only=not gaze)


def covering(times: Array, starts: Array, ends: Array) -> Array:
    """For each time, the index of the interval that holds it, or −1. The intervals are in order, with their ends."""
    index = np.searchsorted(starts, times, "right") - 1
    return np.where((index >= 0) & (times <= np.r_[ends, np.nan][index]), index, -1)
