"""Tables whose columns are simply called after their roles, and bare rows of time, x and y."""

import numpy as np

from gazecast.errors import InputError
from gazecast.eyetracking.reader import GAZE, Log, Reader, with_units


def _by_position(log: Log) -> Log:
    if np.mean(np.diff(log.table.numbers("1")) < 0) > 0.05:
        raise InputError(f"{log.path} has no header, and its first column is no time. Try --columns time=3,x=1,y=2.")
    return log.noting(f"{log.path} has no header, so its first columns are read as time, x and y.")


_LABELS = {role: f"{role}?" for role in ("observer", "media", "trial", "condition", "group", "message")}
_LABELS["valid"] = "valid|confidence?"
_START = with_units("start", "start_time", "start_timestamp")
_TIMES = (
    {"time": _START, "end": with_units("end", "end_time", "end_timestamp")},
    {"time": _START, "duration": with_units("duration", "dur")},
    {"time": with_units("time", "timestamp", "t")},
)
_NAMED = tuple(
    Reader(f"plain-{way}", {**times, **{role: role for role in roles}, **_LABELS}, angles="auto")
    for way, roles in GAZE.items()
    for times in reversed(_TIMES)
)
# A fourth column is the pupil's size, in the order that BIDS and EyeLink share.
_BARE = tuple(
    Reader("plain-rows", {"time": "1", "x": "2", "y": "3"}, header=tuple(header), prepare=_by_position)
    for header in ("123", "1234")
)
READERS = (*_NAMED, *_BARE)
