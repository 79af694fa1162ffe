"""Vive Pro Eye (SRanipal) and Varjo headsets, as their makers' tools and the usual Unity scripts log them.

Unity has x to the right, y up and z forward, and its pitch grows downwards. SRanipal's x points to the left.
"""

from dataclasses import replace

import numpy as np

from gazecast.eyetracking.options import Screen
from gazecast.eyetracking.reader import GAZE, HEAD, Log, Reader, axes

_HAS_DIRECTION = [mask for mask in range(32) if mask & 2]  # of SRanipal's five validity bits
_VARJO_VALID = 2  # 0 is invalid, and 1 means that the headset is being adjusted
_VARJO_VIEW = Screen.spanning(None, 90.0)


def _note_no_head(log: Log) -> Log:
    return log.noting(f"{log.path} has no head rotation, so its directions count from the headset's own front.")


def _vive(log: Log) -> Log:
    """Its stamp is a signed 32-bit count of milliseconds, which is often negative and may run over."""
    stamps = log.table.numbers(name := log.column("time"), required=True)
    log = (
        log.with_roles(time=np.unwrap(stamps, period=2.0**32)).changed(time_unit="ms") if "ms" in name.lower() else log
    )
    return log if log.reader.way(HEAD) else _note_no_head(log)


def _varjo_rotation(log: Log) -> Log:
    """Some scripts leave out the quaternion's w, and some write Euler angles under the same names."""
    x, y, z, w = (log.numbers(f"HMD_rotation_{axis}") for axis in "xyzw")
    squares = x**2 + y**2 + z**2
    if np.isnan(squares).all():
        return _note_no_head(log)
    if np.nanmax(squares) > 1.01:
        return log.with_roles(yaw=y, pitch=-x, roll=z)
    return log.with_roles(qx=x, qy=y, qz=z, qw=np.where(np.isnan(w), np.sqrt((1 - squares).clip(0)), w))


def _varjo_view(log: Log) -> Log:
    """Varjo Base gives the place in its recording of the left eye's view, from −1 to 1 with y upwards."""
    x, y = (log.numbers(f"gaze_projected_to_left_view_{axis}") for axis in "xy")
    return log.with_roles(u=(1 + x) / 2, v=(1 - y) / 2)


def _varjo_example(log: Log) -> Log:
    gaze, head = log.table.vectors("CombinedGazeForward", 3), log.table.vectors("HMDRotation", 4)
    return log.with_roles(**dict(zip((*GAZE["vector"], *HEAD["quaternion"]), (*gaze.T, *head.T), strict=True)))


_VIVE = Reader(
    "vive",
    {
        "time": "time_stamp(ms)|time(100ns)",
        "frame": "time(UnityVideoPlayer)?",
        "valid": "eye_valid_L|eye_valid_R?",
        **axes("gaze_", "gaze_direct_L.{}", "gaze_direct_R.{}"),
        "gaze_x": "-gaze_direct_L.x|-gaze_direct_R.x",
    },
    clock="session",
    valid_codes=_HAS_DIRECTION,
    prepare=_vive,
)
READERS = (
    replace(_VIVE, roles={**_VIVE.roles, "yaw": "helmet_rot_y", "pitch": "-helmet_rot_x", "roll": "helmet_rot_z"}),
    _VIVE,
    Reader(
        "varjo-base",
        {"time": "relative_to_video_first_frame_timestamp", "valid": "status"},
        time_unit="ns",
        clock="media",
        valid_codes=(_VARJO_VALID,),
        screen=_VARJO_VIEW,
        needs=("gaze_projected_to_left_view_x", "gaze_projected_to_left_view_y"),
        prepare=_varjo_view,
    ),
    Reader(
        "varjo",
        {"time": "raw_timestamp", "valid": "status", **axes("gaze_", "gaze_forward_{}")},
        time_unit="ns",
        clock="session",
        valid_codes=(_VARJO_VALID,),
        extra=[f"HMD_rotation_{axis}" for axis in "xyzw"],
        prepare=_varjo_rotation,
    ),
    Reader(
        "varjo",
        {"time": "CaptureTime", "valid": "GazeStatus"},
        time_unit="ns",
        clock="session",
        valid_codes=("valid", _VARJO_VALID),
        needs=("CombinedGazeForward", "HMDRotation"),
        prepare=_varjo_example,
    ),
    Reader(
        "varjo",
        {"time": "CaptureTime", "valid": "GazeStatus", **axes("gaze_", "CombinedGazeForward{}")},
        time_unit="ns",
        clock="session",
        valid_codes=("valid", _VARJO_VALID),
        extra=[f"HMD_rotation_{axis}" for axis in "xyzw"],
        prepare=_varjo_rotation,
    ),
)
