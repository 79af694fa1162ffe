"""What a user can say about logs and the experiment behind them: the one list for the library and the command.

This module imports no numerical library, so that the command line can build its options from it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from math import atan, degrees, inf, isfinite, radians, tan
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from gazecast.errors import UsageError, one_of
from gazecast.files import StrPath
from gazecast.options import Projection

TimeUnit = Literal["auto", "s", "ms", "us", "100ns", "ns", "frames"]
AngleUnit = Literal["auto", "degrees", "radians"]
ClockKind = Literal["auto", "media", "session"]
Origin = Literal["auto", "top-left", "bottom-left", "centre", "center"]
Method = Literal["auto", "adaptive", "velocity", "cluster", "tracker", "samples"]
Lengths = tuple[float, ...]


class Flag(NamedTuple):
    """A field's form on the command line. `example` shows how several numbers are typed."""

    name: str
    help: str
    example: str = ""


@cache
def flags(options: type) -> dict[str, tuple[Any, Flag]]:
    """By name, the type and the flag of each field of a dataclass that has one."""
    hints = get_type_hints(options, include_extras=True).items()
    return {name: get_args(hint) for name, hint in hints if get_origin(hint) is Annotated}


def _settle_choices(options: object) -> None:
    """Check each choice, and bring it to lower case."""
    options_type: type = type(options)
    for name, (kind, _) in flags(options_type).items():
        if get_origin(kind) is Literal:
            object.__setattr__(options, name, one_of(getattr(options, name), get_args(kind), name.replace("_", " ")))


@dataclass(frozen=True)
class Screen:
    """The display on which a flat picture was shown. What is left out is taken from the log, where that states it.

    Parameters
    ----------
    pixels
        Its width and height. Without them the log counts in the picture's own pixels, and `width_cm` is the picture's.
    width_cm, distance_cm
        Its width, and how far it was from the eyes. Without them the picture is taken to span 33°.
    picture
        The picture's left, top, width and height on it, in pixels. By default it is as large as fits, and centred.

    Raises
    ------
    UsageError
        If a size is not above 0, or the width comes without the distance, or the picture without the pixels.

    Examples
    --------
    >>> screen = gazecast.Screen((1920, 1080), width_cm=53, distance_cm=65)
    >>> round(screen.width_deg())
    44
    """

    pixels: Annotated[
        Lengths | None, Flag("screen", "The screen's pixels, if the log counts in those.", "1920x1080")
    ] = None
    width_cm: Annotated[float | None, Flag("screen-cm", "The screen's width.")] = None
    distance_cm: Annotated[float | None, Flag("distance-cm", "From the eyes to the screen.")] = None
    picture: Annotated[
        Lengths | None, Flag("picture", "The picture's left, top, width and height on the screen.", "0,45,1440,810")
    ] = None

    def __post_init__(self) -> None:
        for name in ("pixels", "picture"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(value))
        if (self.width_cm is None) != (self.distance_cm is None):
            raise UsageError("The screen's width in centimetres and its distance are needed together.")
        well_formed = len(self.pixels or (1, 1)) == 2 and len(self.picture or (0, 0, 1, 1)) == 4
        if not well_formed or (self.picture and not self.pixels):
            raise UsageError("Give the screen as WIDTHxHEIGHT, and with it the picture as LEFT,TOP,WIDTH,HEIGHT.")
        lengths = (*(self.pixels or ()), *(self.picture or ())[2:], self.width_cm, self.distance_cm)
        if not all(0 < length < inf for length in lengths if length is not None):
            raise UsageError("The screen's sizes and its distance must be above 0.")

    @classmethod
    def spanning(cls, pixels: Lengths | None, width_deg: float) -> "Screen":
        """A screen, or a scene camera's picture, of which only the angle across is known."""
        return cls(pixels, 2 * tan(radians(width_deg) / 2), 1.0)

    def width_deg(self, share: float = 1.0) -> float | None:
        """The visual angle of that share of the width, about the centre; None without a width and a distance."""
        if self.width_cm is None or self.distance_cm is None:
            return None
        return 2 * degrees(atan(share * self.width_cm / 2 / self.distance_cm))


@dataclass(frozen=True)
class LogOptions:
    """How to read a log. Each field is a keyword of `read_log` and `prepare_gaze`, and an option of the command.

    Parameters
    ----------
    format
        A reader's name, where the file's content is not enough.
    columns
        Which column plays which role, as ``"time=t,x=gx,y=-gy"`` or a dictionary. Without the time and the gaze it
        adds to the roles of a known format, as in ``"media=video_file"``.
    time_unit
        Of the time column. By default it comes from the column's name, or else from its steps.
    angles
        The unit of angles.
    origin
        Where x and y, or u and v, are 0. From the bottom left and from the centre, y grows upwards.
    clock
        ``"media"`` if the times count from the first frame; ``"session"`` if each trial starts at its first row.
    trials
        A table with each trial's ``onset`` on the log's clock, and optionally its ``media``, ``observer``, ``trial``,
        ``end`` or ``duration``, ``condition`` and ``group``. A name may end in its unit, as ``onset_ms`` does.
    onset_message, end_message
        Text in the tracker's messages that starts a trial, or ends one. ``*`` stands for any text.
    valid_codes
        The values of the ``valid`` column that mark a good sample, such as ``"2,3"``.
    min_confidence
        Where ``valid`` is a confidence from 0 to 1, the least of a good sample. The default is Pupil Labs' own.
    """

    format: Annotated[str, Flag("format", "The log format, where its content is not enough.")] = "auto"
    columns: Annotated[
        str | Mapping[str, str] | None, Flag("columns", "Which column plays which role, as in time=t,x=gx,y=-gy.")
    ] = None
    time_unit: Annotated[TimeUnit, Flag("time-unit", "The unit of the time column.")] = "auto"
    angles: Annotated[AngleUnit, Flag("angles", "The unit of angles.")] = "auto"
    origin: Annotated[Origin, Flag("origin", "Where x and y are 0; y grows upwards unless that is the top.")] = "auto"
    clock: Annotated[
        ClockKind, Flag("clock", "Whether times count from the first frame, or a trial starts at its first row.")
    ] = "auto"
    trials: Annotated[StrPath | None, Flag("trials", "A table with the onset and the media of each trial.")] = None
    onset_message: Annotated[str, Flag("onset-message", "Text of the tracker's message that starts a trial.")] = ""
    end_message: Annotated[str, Flag("end-message", "Text of the message that ends one.")] = ""
    valid_codes: Annotated[str, Flag("valid-codes", "The codes of a good sample in the valid column, as in 2,3.")] = ""
    min_confidence: Annotated[float, Flag("min-confidence", "The least confidence of a good sample.")] = 0.6

    def __post_init__(self) -> None:
        _settle_choices(self)
        if not 0 <= self.min_confidence <= 1:
            raise UsageError("The least confidence must lie between 0 and 1.")
        if self.trials and self.onset_message:
            raise UsageError("Give a table of trials or an onset message, not both.")


@dataclass(frozen=True)
class Setup:
    """What the logs do not say about an experiment, how to find fixations in them, and which trials to leave out.

    Parameters
    ----------
    screen
        The display on which flat pictures were shown.
    size
        The picture's width and height in pixels, where its file is not at hand.
    projection
        How the picture shows the scene, as for `predict`.
    fps
        The frame rate, for times that count frames or for a folder of frames.
    offset_s
        Seconds to add to every time.
    turn_deg
        Degrees to add to every longitude.
    method
        ``"adaptive"`` is `label_events`. ``"velocity"`` (I-VT) and ``"cluster"`` have a fixed threshold. ``"tracker"``
        takes the tracker's own fixations, and ``"samples"`` keeps every sample. ``"auto"`` is ``"samples"`` for head
        directions, ``"velocity"`` if there is a threshold, and otherwise ``"adaptive"``.
    threshold
        Degrees a second for ``"velocity"`` (30), or degrees for ``"cluster"`` (1).
    condition, group, observer
        Labels for all these logs, in place of their own.
    max_loss
        A trial is left out if the eye was lost for more than this share of it,
    max_off_picture
        or if more than this share of its gaze lies off the picture (but for trackers that are worn),
    max_precision_deg
        or if its samples within fixations lie farther apart than this (root mean square).
    correct_drift
        Whether each trial began on a cross in the picture's centre, so that its first gaze can be moved there.

    Raises
    ------
    UsageError
        If a value is out of its range.

    Examples
    --------
    >>> setup = gazecast.Setup(gazecast.Screen((1920, 1080), 53, 65), condition="mono", max_loss=0.25)
    """

    screen: Screen = field(default_factory=Screen)
    size: Annotated[Lengths | None, Flag("size", "The picture's pixels, without --media.", "1920x1080")] = None
    projection: Annotated[Projection, Flag("projection", "How the picture shows the scene.")] = "auto"
    fps: Annotated[float | None, Flag("fps", "The frame rate, for times in frames or a folder of frames.")] = None
    offset_s: Annotated[float, Flag("offset", "Seconds to add to every time.")] = 0.0
    turn_deg: Annotated[float, Flag("turn", "Degrees to add to every longitude.")] = 0.0
    method: Annotated[Method, Flag("method", "How to find fixations.")] = "auto"
    threshold: Annotated[float | None, Flag("threshold", "Degrees a second for velocity; degrees for cluster.")] = None
    condition: Annotated[str, Flag("condition", "The condition of these logs, such as mute or ambix.")] = ""
    group: Annotated[str, Flag("group", "The group of these observers.")] = ""
    observer: Annotated[str, Flag("observer", "Whose logs these are [default: as they say, or their names].")] = ""
    max_loss: Annotated[float, Flag("max-loss", "Leave out a trial with a larger share of lost samples.")] = 0.5
    max_off_picture: Annotated[float, Flag("max-off-picture", "The same, for gaze off the picture.")] = 0.5
    max_precision_deg: Annotated[float | None, Flag("max-precision", "The same, for noise in degrees (RMS).")] = None
    correct_drift: Annotated[bool, Flag("correct-drift", "Move each trial's first gaze to the centre.")] = False

    def __post_init__(self) -> None:
        _settle_choices(self)
        if self.size is not None:
            object.__setattr__(self, "size", tuple(round(side) if isfinite(side) else 0 for side in self.size))
        positive = (*(self.size or ()), self.fps, self.threshold, self.max_precision_deg)
        if not all(0 < value < inf for value in positive if value is not None) or len(self.size or (1, 1)) != 2:
            raise UsageError(
                "The size (WIDTHxHEIGHT), the frame rate, the threshold and the precision must be above 0."
            )
        if not (isfinite(self.offset_s) and isfinite(self.turn_deg)):
            raise UsageError("The offset and the turn must be numbers.")
        if not (0 <= self.max_loss <= 1 and 0 <= self.max_off_picture <= 1):
            raise UsageError("The largest loss and the largest share off the picture must lie between 0 and 1.")
        if self.threshold and self.method not in ("auto", "velocity", "cluster"):
            raise UsageError(f"The method {self.method} takes no threshold. Choose velocity or cluster.")
