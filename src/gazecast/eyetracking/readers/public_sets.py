"""The logs of public data sets of gaze and head movement in 360 video."""

from pathlib import Path

import numpy as np

from gazecast.eyetracking.reader import Log, Reader, axes
from gazecast.tables import key, read_columns

_FRAME_RATES = "VideoInfo.json"  # beside CEAP's logs


def _with_frame_rates(log: Log) -> Log:
    """CEAP counts frames, and lists the rate of each video in another file."""
    if not (path := log.path.with_name(_FRAME_RATES)).is_file():
        return log
    info = read_columns(path, ("VideoID", "FrameRate"))
    known = dict(zip(map(key, info.texts("VideoID")), info.numbers("FrameRate", required=True), strict=True))
    rates = np.array([known.get(key(name), 0.0) for name in log.table.texts("VideoID")])
    if (rates <= 0).any():
        return log
    first, last = (log.table.numbers(name, required=True) for name in ("StartFrame", "EndFrame"))
    return log.with_roles(time=first / rates, end=(last + 1) / rates).changed(time_unit="s")


def _frame_rates_beside(path: Path) -> list[Path]:
    return [path.with_name(_FRAME_RATES)]


def _note_sphere_yaw(log: Log) -> Log:
    """The makers' toolbox never reads this column, so nothing says which way it turns the picture."""
    turns = np.unique(log.numbers("sphere_yaw").round(1))
    if len(turns) != 1 or not turns[0] % 360 > 0:
        return log
    return log.noting(f"{log.path} has a sphere_yaw of {turns[0]:g}°, which is not applied; --turn turns the gaze.")


READERS = (
    Reader(
        "avtrack360",
        {"time": "sec", "yaw": "yaw", "pitch": "-pitch", "media": "filename", "observer": "label?"},
        time_unit="s",
        clock="media",
        head_only=True,
    ),
    Reader(
        "ceap",
        {
            "time": "StartFrame",
            "end": "EndFrame",
            "lon": "Yaw",
            "lat": "Pitch",
            "media": "VideoID",
            "observer": "ParticipantID",
        },
        time_unit="frames",
        clock="media",
        prepare=_with_frame_rates,
        supersedes=_frame_rates_beside,
    ),
    # The validity flags of these rows run into the number before them; a lost sample's direction is NaN anyway.
    Reader(
        "salient360-video",
        {
            "time": "oculoTS",
            "frame": "currFrame",
            "yaw": "cam_yaw",
            "pitch": "-cam_pitch",
            "roll": "cam_roll",
            **axes("gaze_", "meanGazeDir.{}"),
        },
        time_unit="ns",
        clock="session",
        extra=("sphere_yaw",),
        prepare=_note_sphere_yaw,
    ),
    # The mean direction in these files is not in the head's frame, so the two eyes are averaged instead.
    Reader(
        "salient360-still",
        {
            "time": "OcutimeStamp",
            **axes("q", "cameraRotation.{}", axes="xyzw"),
            **axes("gaze_", "leftEyeDirection.{}", "rightEyeDirection.{}"),
        },
        time_unit="us",
        clock="session",
    ),
    Reader(
        "nasrabadi",
        {"time": "1", "gaze_x": "6", "gaze_y": "7", "gaze_z": "8"},
        time_unit="s",
        clock="media",
        head_only=True,
        named_by_path=r"(?P<observer>[^/]+?)_(?:trail|trial)?(?P<media>[^/_]+)\.\w+$",
        header=tuple("12345678"),
    ),
    Reader(
        "omniattention",
        {"time": "time", "u": "u", "v": "v"},
        time_unit="s",
        clock="media",
        head_only=True,
        named_by_path=r"(?P<observer>[^/]+)/(?P<media>[^/]+)/uvParameters\.\w+$",
        header=("", "time", "u", "v"),
    ),
    Reader(
        "360av-hm",
        {"time": "time", "u": "2dmu", "v": "2dmv"},
        time_unit="s",
        clock="media",
        head_only=True,
        named_by_path=r"(?P<media>[^/]+)/(?P<observer>[^/]+)\.\w+$",
    ),
)
