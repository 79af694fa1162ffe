"""Gazepoint: the exports of Gazepoint Analysis, and records of its Open Gaze API. Places are shares of the screen."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gazecast.eyetracking.reader import Log, Reader

_OF_FIXATIONS = ("FPOGS", "FPOGD", "FPOGID", "FPOGV", "FPOGX", "FPOGY", "MEDIA_ID")
_ROUNDING_S = 1e-4


def _prepare(log: Log) -> Log:
    """A row tells of the fixation under way: its start, its duration so far, and whether it is one yet."""
    table = log.table
    starts, durations, ids, valid = (table.numbers(name) for name in _OF_FIXATIONS[:4])
    if np.isnan(starts + durations + ids).all():
        return log
    times = table.numbers(log.column("time"))
    if np.mean(ids[1:] != ids[:-1]) > 0.9:  # the export with a row for each fixation
        log = log.with_roles(time=starts, duration=durations, u=table.numbers("FPOGX"), v=table.numbers("FPOGY"))
        return log.with_roles(valid=np.nan_to_num(valid, nan=1))
    # The flag comes some samples after the start, and the next number a little after the end.
    run = np.cumsum(np.r_[True, (ids[1:] != ids[:-1]) | (times[1:] < times[:-1])])
    spans = pd.DataFrame({"start": starts, "end": starts + durations}).where(pd.Series(valid == 1), axis=0).groupby(run)
    first, last = spans["start"].transform("min").to_numpy(), spans["end"].transform("max").to_numpy()
    fixation = pd.Series(np.where((times >= first - _ROUNDING_S) & (times <= last + _ROUNDING_S), run, np.nan))
    coming_start, coming = (pd.Series(each).where(fixation.notna()).bfill() for each in (first, run))
    return log.with_roles(fixation=fixation.fillna(coming.where(times >= coming_start - _ROUNDING_S)).to_numpy())


def _fixations_beside(path: Path) -> list[Path]:
    return [path.with_name(path.name.replace("_all_gaze", "_fixations"))] if "_all_gaze" in path.name else []


_BEST = Reader(
    "gazepoint",
    {"time": "TIME[*]", "u": "BPOGX", "v": "BPOGY", "valid": "BPOGV?", "media": "MEDIA_NAME?", "message": "USER?"},
    time_unit="s",
    shares_of_screen=True,
    restarts=True,
    has_pauses=True,
    named_by_path=r"(?P<observer>[^/]+)_(all_gaze|fixations)\.\w+$",
    extra=_OF_FIXATIONS,
    prepare=_prepare,
    companions=("data_summary_export*",),
    supersedes=_fixations_beside,
)
READERS = (
    _BEST,
    replace(_BEST, roles={**_BEST.roles, "u": "LPOGX|RPOGX", "v": "LPOGY|RPOGY", "valid": "LPOGV|RPOGV?"}),
    replace(_BEST, roles={**_BEST.roles, "u": "FPOGX", "v": "FPOGY", "valid": "FPOGV?"}),
)
