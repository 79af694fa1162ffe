"""Log formats, described as data: which column plays which role."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from gazecast.errors import UsageError, one_of
from gazecast.tables import key

# The ways to give a direction or a place. Vectors have x to the right, y up and z forward.
GAZE = {
    "pixels": ("x", "y"),
    "shares": ("u", "v"),  # of the picture's width and height, from its top left corner
    "angles": ("lon", "lat"),  # to the right and upwards
    "vector": ("gaze_x", "gaze_y", "gaze_z"),
}
HEAD = {"euler": ("yaw", "pitch"), "quaternion": ("qx", "qy", "qz", "qw")}
NUMBER_ROLES = ("time", "end", "duration", "frame", "roll", "width", "height")
NUMBER_ROLES += tuple(role for roles in (*GAZE.values(), *HEAD.values()) for role in roles)  # type: ignore[assignment]
TEXT_ROLES = ("observer", "media", "recording", "condition", "group", "valid", "event", "kind")
SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
TIME_UNITS = ("auto", *SECONDS_PER, "frames")


@dataclass(frozen=True)
class Format:
    """A role names one column, or several with "|": both eyes, which are averaged, or spellings to try.

    A leading "-" reverses an axis, and a trailing "?" marks a column that may be absent.
    """

    name: str
    roles: Mapping[str, str]
    time_unit: str = "auto"
    from_first_sample: bool | None = None  # whether the clock is the tracker's; None: if it does not start near 0
    head_only: bool = False
    zero_is_lost: bool = False  # the tracker writes 0, 0 when it finds no eye
    whole_sitting: bool = False  # one clock runs through all media and the pauses between them
    sample_kind: str = ""  # rows whose `kind` is another are messages
    named_by_path: str = ""  # a pattern with the groups observer and media
    header: tuple[str, ...] = field(default=())  # the whole header, where the roles alone are too plain to tell

    def columns(self, role: str) -> list[tuple[str, int]]:
        """Names with their signs."""
        names = self.roles.get(role, "").rstrip("?").split("|")
        return [(name.strip().lstrip("-"), -1 if name.strip().startswith("-") else 1) for name in names if name.strip()]

    def missing(self, keys: list[str]) -> list[str]:
        needed = (role for role, names in self.roles.items() if not names.endswith("?"))
        return [role for role in needed if not any(key(name) in keys for name, _ in self.columns(role))]

    def fits(self, keys: list[str]) -> bool:
        return not self.missing(keys) and (not self.header or _edged(keys) == self.header)

    def way(self, ways: Mapping[str, tuple[str, ...]]) -> str | None:
        return next((way for way, roles in ways.items() if roles[0] in self.roles), None)


def _edged(keys: list[str]) -> tuple[str, ...]:
    """The named columns, after one nameless column if there is any in front."""
    return ("",) * (not keys[0]) + tuple(filter(None, keys))


def _axes(role: str, *patterns: str, axes: str = "xyz") -> dict[str, str]:
    return {role + axis: "|".join(pattern.format(axis) for pattern in patterns) for axis in axes}


_PRO_LAB = {
    "time": "Recording timestamp|Recording timestamp [ms]|Recording timestamp [μs]",
    "observer": "Participant name?",
    "recording": "Recording name?",
    "media": "Presented Media name|Presented Stimulus name?",
    "kind": "Sensor?",
    "event": "Eye movement type?",
}
_STUDIO = {
    "time": "RecordingTimestamp",
    "observer": "ParticipantName?",
    "recording": "RecordingName?",
    "media": "MediaName?",
    "event": "GazeEventType?",
}
_TRIAL = r"(?P<observer>[^/]+?)_(?:trail|trial)?(?P<media>[^/_]+)\.\w+$"
_KNOWN = (
    Format(
        "avtrack360", {"time": "sec", "yaw": "yaw", "pitch": "-pitch", "media": "filename", "observer": "label?"},
        "s", from_first_sample=False, head_only=True,
    ),
    Format(
        "ceap",
        {"time": "StartFrame", "end": "EndFrame", "lon": "Yaw", "lat": "Pitch", "media": "VideoID",
         "observer": "ParticipantID"},
        "frames",
    ),
    # The validity flags of these rows run into the number before them; a lost sample's direction is NaN anyway.
    Format(
        "salient360-video",
        {"time": "oculoTS", "frame": "currFrame", "yaw": "cam_yaw", "pitch": "-cam_pitch", "roll": "cam_roll",
         **_axes("gaze_", "meanGazeDir.{}")},
        "ns",
    ),
    # The mean direction in these files is not in the head's frame, so the two eyes are averaged instead.
    Format(
        "salient360-still",
        {"time": "OcutimeStamp", **_axes("q", "cameraRotation.{}", axes="xyzw"),
         **_axes("gaze_", "leftEyeDirection.{}", "rightEyeDirection.{}")},
        "us", from_first_sample=True,
    ),
    Format(
        "nasrabadi", {"time": "1", "gaze_x": "6", "gaze_y": "7", "gaze_z": "8"}, "s",
        from_first_sample=False, head_only=True, named_by_path=_TRIAL, header=tuple("12345678"),
    ),
    Format(
        "omniattention", {"time": "time", "u": "u", "v": "v"}, "s", from_first_sample=False, head_only=True,
        named_by_path=r"(?P<observer>[^/]+)/(?P<media>[^/]+)/uvParameters\.\w+$", header=("", "time", "u", "v"),
    ),
    Format(
        "360av-hm", {"time": "time", "u": "2dmu", "v": "2dmv"}, "s", from_first_sample=False, head_only=True,
        named_by_path=r"(?P<media>[^/]+)/(?P<observer>[^/]+)\.\w+$",
    ),
    Format(
        "smi",
        {"time": "Time", "kind": "Type", "recording": "Trial?", "event": "L Event Info|R Event Info|B Event Info?",
         **_axes("", "L POR {} [px]", "R POR {} [px]", "B POR {} [px]", axes="xy")},
        "us", from_first_sample=True, zero_is_lost=True, sample_kind="SMP",
        named_by_path=r"(?P<observer>[^/]+?)_tr(?:ai|ia)l(?P<media>\d+)\.\w+$",
    ),
    Format(
        "tobii-pro-lab", {**_PRO_LAB, "u": "Gaze point X (MCSnorm)", "v": "Gaze point Y (MCSnorm)"},
        from_first_sample=True, whole_sitting=True, sample_kind="Eye Tracker",
    ),
    Format(
        "tobii-studio",
        {**_STUDIO, **_axes("", "GazePoint{} (MCSpx)", axes="xy"), "width": "MediaWidth", "height": "MediaHeight"},
        "ms", from_first_sample=True, whole_sitting=True,
    ),
    Format(
        "tobii-studio-screen", {**_STUDIO, **_axes("", "GazePoint{} (ADCSpx)", axes="xy")}, "ms",
        from_first_sample=True, whole_sitting=True,
    ),
    Format(
        "tobii-pro-lab-screen", {**_PRO_LAB, **_axes("", "Gaze point {}", "Gaze point {} [DACS px]", axes="xy")},
        from_first_sample=True, whole_sitting=True, sample_kind="Eye Tracker",
    ),
)  # fmt: skip
_LABELS = {role: f"{role}?" for role in ("observer", "media", "condition", "group", "valid")}
# A table whose columns are simply called after their roles needs no mapping.
_PLAIN = tuple(
    Format(f"plain-{way}", {"time": "time|time_s|time_ms|timestamp|t", **{role: role for role in roles}, **_LABELS})
    for way, roles in GAZE.items()
)
FORMATS = {format.name: format for format in (*_KNOWN, *_PLAIN)}


def mapped_format(columns: str | Mapping[str, str]) -> Format:
    """From "time=t,x=gx,y=gy" or a dictionary."""
    pairs: Iterable[tuple[str, str]]
    pairs = (part.partition("=")[::2] for part in columns.split(",")) if isinstance(columns, str) else columns.items()
    roles = {one_of(role, NUMBER_ROLES + TEXT_ROLES, "column role"): str(name).strip() for role, name in pairs}
    given = [[way for way, needed in ways.items() if roles.keys() & needed] for ways in (GAZE, HEAD)]
    absent = [role for way in given[0] + given[1] for role in (GAZE | HEAD)[way] if role not in roles]
    if absent := absent + [role for role, name in roles.items() if not name]:
        raise UsageError(f"The column mapping lacks {absent[0]}. Write it as role=column, such as time=t,x=gx,y=gy.")
    if "time" not in roles or not any(given) or max(map(len, given)) > 1:
        ways = "; ".join(", ".join(needed) for needed in (GAZE | HEAD).values())
        raise UsageError(f"The column mapping needs time, and one gaze, one head or one of each from: {ways}.")
    if given[1] and given[0] and given[0][0] in ("pixels", "shares"):
        raise UsageError("A head rotation goes with the eye's angles or vector, not with a place on a picture.")
    return Format("mapped columns", roles, head_only=not given[0])
