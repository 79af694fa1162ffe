"""The fixation and sample reports of SR Research's Data Viewer. Times are milliseconds, and "." is a missing value."""

from dataclasses import replace

import numpy as np

from gazecast.eyetracking.reader import Log, Reader, axes

_EYES = ("LEFT", "RIGHT", "AVERAGE")
_VIDEO_NAMES = ("VIDEO_NAME_START", "VIDEO_NAME_END")


def _samples(log: Log) -> Log:
    frames = log.numbers("VIDEO_FRAME_INDEX")
    return log.with_roles(frame=np.where(frames > 0, frames - 1, np.nan))


def _fixations(log: Log) -> Log:
    """Times count from the trial's start, and the frames under its fixations tell when the video began."""
    first, last = (log.table.texts(name) for name in _VIDEO_NAMES)
    media = np.where(log.table.is_blank(_VIDEO_NAMES[0]), last, first)
    frames = log.numbers("VIDEO_FRAME_INDEX_START")
    # Frames count from 1, and a fixation begins halfway through one on average.
    return log.with_roles(media=media, frame=np.where(frames > 0, frames - 0.5, np.nan))


_LABELS = {
    "observer": "RECORDING_SESSION_LABEL|DATA_FILE?",
    "trial": "TRIAL_INDEX|TRIAL_LABEL?",
    "condition": "condition?",
}
_FIXATIONS = Reader(
    "data-viewer",
    {
        "time": "CURRENT_FIX_START",
        "media": "|".join(_VIDEO_NAMES) + "?",
        **axes("", "CURRENT_FIX_{}", axes="xy"),
        **_LABELS,
    },
    time_unit="ms",
    clock="media",  # from the start of the trial, or of the interest period
    restarts=True,
    has_pauses=True,
    extra=("VIDEO_FRAME_INDEX_START",),
    prepare=_fixations,
)
_SAMPLES = Reader(
    "data-viewer",
    {
        "time": "TIMESTAMP",
        "onset": "IP_START_TIME|TRIAL_START_TIME?",
        "media": "VIDEO_NAME?",
        "fixation": "RIGHT_FIX_INDEX|LEFT_FIX_INDEX?",
        "message": "SAMPLE_MESSAGE?",
        **axes("", *(f"{eye}_GAZE_{{}}" for eye in _EYES), axes="xy"),
        **_LABELS,
    },
    time_unit="ms",
    clock="session",
    restarts=True,
    has_pauses=True,
    needs=("RECORDING_SESSION_LABEL|DATA_FILE|TRIAL_INDEX|TRIAL_LABEL|SAMPLE_INDEX",),
    extra=("VIDEO_FRAME_INDEX",),
    prepare=_samples,
)
READERS = (
    # The end is the stamp of a fixation's last sample, so the duration, which is a sample longer, comes first.
    replace(_FIXATIONS, roles={**_FIXATIONS.roles, "duration": "CURRENT_FIX_DURATION"}),
    replace(_FIXATIONS, roles={**_FIXATIONS.roles, "end": "CURRENT_FIX_END"}),
    _SAMPLES,
)
