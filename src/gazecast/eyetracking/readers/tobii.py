"""Tobii: the data exports of Pro Lab and Studio, and gaze data as the Pro SDK hands it over.

DACS and ADCS are coordinates of the display, and MCS those of the media shown on it. All count from the top left.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from gazecast.eyetracking.options import Screen
from gazecast.eyetracking.reader import Log, Reader, axes
from gazecast.eyetracking.signals import median
from gazecast.geometry import Array
from gazecast.tables import fold

_EYES = ("left", "right")
_RESOLUTION = ("Recording resolution width[*]", "Recording resolution height[*]")
_FOR_GEOMETRY = tuple(
    f"{name.format(eye)} [DACS {unit}]"
    for eye in _EYES
    for name, unit in (("Gaze point {} X", "mm"), ("Gaze point {} X", "px"), ("Eye position {} Z", "mm"))
)
_STIMULUS_START = re.compile(r"(?i)(stimulus|movie|image)start$")
_EVENT_LEAD_ROWS = 5  # within which a stimulus's name follows the event of its start
_CAMERA_SIZE = ("Recording media width[*]", "Recording media height[*]")
_GLASSES_WIDTH_DEG = 90.0  # between the scene cameras of Glasses 2 (82°) and 3 (95°)


def _pro_lab(log: Log) -> Log:
    pixels = tuple(_usual(log.numbers(name)) for name in _RESOLUTION)
    if all(pixels):
        log = log.changed(screen=Screen(pixels, *_geometry(log, pixels[0])))
    return _shown(log)


def _geometry(log: Log, width_px: float) -> tuple[float | None, float | None]:
    """The screen's width and distance in centimetres, from the gaze that is given in millimetres too."""
    for start in (0, 3):
        in_mm, in_px, distance_mm = (log.numbers(name) for name in _FOR_GEOMETRY[start : start + 3])
        pitch_mm, distance = _usual(in_mm / np.where(in_px > 100, in_px, np.nan)), _usual(distance_mm)
        if pitch_mm and distance:
            return pitch_mm * width_px / 10, distance / 10
    return None, None


def _usual(values: Array) -> float:
    return median(values, values > 0)


def _shown(log: Log) -> Log:
    """Without the names that Tobii gives to the times when nothing was shown."""
    codes, names = log.table.label_codes(log.column("media"))
    shown = np.array(["" if fold(name) in ("no media", "eyetracker calibration") else name for name in names], object)
    return _with_repeats(log.with_roles(media=shown[codes]))


def _with_repeats(log: Log) -> Log:
    """A stimulus that is shown twice in a row keeps its name, and only the event of its start tells the two apart."""
    codes, events = log.table.label_codes(log.column("message"))
    starts = np.flatnonzero(np.array([bool(_STIMULUS_START.search(event)) for event in events], bool)[codes])
    is_event = (events != "")[codes]
    media = pd.Series(log.table.label_codes(log.column("media"))[0]).mask(is_event).ffill()
    runs = media.diff().ne(0).cumsum().to_numpy()[(starts + _EVENT_LEAD_ROWS).clip(max=len(media) - 1)]
    if not len(repeats := starts[1:][runs[1:] == runs[:-1]]):
        return log
    showings = np.searchsorted(repeats, np.arange(len(media)), "right").astype(str).astype(object)
    return log.with_roles(recording=log.table.texts(log.column("recording")) + "/" + showings)


def _glasses(log: Log) -> Log:
    pixels = tuple(_usual(log.numbers(name)) for name in _CAMERA_SIZE)
    return log.changed(screen=Screen.spanning(pixels, _GLASSES_WIDTH_DEG)) if all(pixels) else log


def _sdk(log: Log) -> Log:
    points = [log.table.vectors(f"{eye}_gaze_point_on_display_area", 2) for eye in _EYES]
    return log.with_roles(u=np.array(points)[..., 0].T, v=np.array(points)[..., 1].T)


_PRO_LAB = Reader(
    "tobii-pro-lab",
    {
        "time": "Recording timestamp[*]",
        "observer": "Participant name?",
        "recording": "Recording name?",
        "media": "Presented Media name|Presented Stimulus name?",
        "kind": "Sensor?",
        "valid": "Validity left|Validity right?",
        "event": "Eye movement type?",
        "fixation": "Eye movement type index?",
        "message": "Event|Event value?",
        "left": "Presented Media position X[*]?",
        "top": "Presented Media position Y[*]?",
        "width": "Presented Media width[*]?",
        "height": "Presented Media height[*]?",
    },
    clock="session",
    sample_kind="Eye Tracker",
    has_pauses=True,
    extra=(*_RESOLUTION, *_FOR_GEOMETRY),
    prepare=_pro_lab,
)
_STUDIO = Reader(
    "tobii-studio",
    {
        "time": "RecordingTimestamp",
        "observer": "ParticipantName?",
        "recording": "RecordingName?",
        "media": "MediaName?",
        "valid": "ValidityLeft|ValidityRight?",
        "event": "GazeEventType?",
        "fixation": "FixationIndex?",
        "message": "StudioEvent|StudioEventData|ExternalEvent|ExternalEventValue?",
        "width": "MediaWidth?",
        "height": "MediaHeight?",
    },
    time_unit="ms",
    clock="session",
    valid_codes=(0, 1),  # 0 is certain and 4 is lost; Tobii advises leaving out 2 and above
    has_pauses=True,
    prepare=_shown,
)
_STUDIO_PLACE = {"left": "MediaPosX[*]?", "top": "MediaPosY[*]?"}
_STUDIO_2 = {"time": "Timestamp", "media": "StimuliName?", "message": "Event|Descriptor?", **_STUDIO_PLACE}
_SDK = Reader(
    "tobii-sdk",
    {
        "time": "device_time_stamp|system_time_stamp",
        "valid": "left_gaze_point_validity|right_gaze_point_validity?",
    },
    time_unit="us",
    clock="session",
    shares_of_screen=True,
)


def _form(reader: Reader, name: str = "", **roles: str) -> Reader:
    return replace(reader, name=reader.name + name, roles={**reader.roles, **roles})


def _xy(*patterns: str) -> dict[str, str]:
    return axes("", *patterns, axes="xy")


def _uv(*patterns: str) -> dict[str, str]:
    return dict(zip("uv", _xy(*patterns).values(), strict=True))


_SDK_GAZE = _uv(*(f"{eye}_gaze_point_on_display_area_{{}}" for eye in _EYES))
_GLASSES = replace(
    _PRO_LAB,
    screen=Screen.spanning((1920, 1080), _GLASSES_WIDTH_DEG),
    head_worn=True,
    extra=_CAMERA_SIZE,
    prepare=_glasses,
)
# Of the forms that fit a file, the first with any gaze in its columns is used.
READERS = (
    _form(_PRO_LAB, **_uv("Gaze point {} [MCS norm]")),
    _form(_PRO_LAB, **_uv("Gaze point left {} [MCS norm]", "Gaze point right {} [MCS norm]")),
    replace(_form(_STUDIO, **_xy("GazePoint{} (MCSpx)")), needs=("MediaWidth", "MediaHeight")),
    _form(_STUDIO, "-screen", **_xy("GazePoint{} (ADCSpx)"), **_STUDIO_PLACE),
    _form(_STUDIO, "-screen", **_xy("GazePointLeft{} (ADCSpx)", "GazePointRight{} (ADCSpx)"), **_STUDIO_PLACE),
    _form(_STUDIO, **_xy("GazePoint{}Left", "GazePoint{}Right"), **_STUDIO_2),
    _form(_STUDIO, **_xy("GazePoint{}"), **_STUDIO_2),
    _form(_PRO_LAB, "-screen", **_xy("Gaze point {} [DACS px]")),
    replace(_form(_GLASSES, "-glasses", **_xy("Gaze point {}")), needs=("Gaze point 3D X[*]|Gyro X[*]",)),
    _form(_PRO_LAB, "-screen", **_xy("Gaze point {}")),
    _form(_PRO_LAB, "-screen", **_xy("Gaze point left {} [DACS px]", "Gaze point right {} [DACS px]")),
    _form(_PRO_LAB, "-screen", **_xy("Gaze point left {}", "Gaze point right {}")),
    _form(_GLASSES, "-glasses", **_xy("Gaze point {} [MCS px]")),
    _form(_SDK, **_SDK_GAZE, valid="left_gaze_point_valid|right_gaze_point_valid"),  # as Titta calls the flags
    _form(_SDK, **_SDK_GAZE),
    replace(_SDK, needs=("left_gaze_point_on_display_area|right_gaze_point_on_display_area",), prepare=_sdk),
)
