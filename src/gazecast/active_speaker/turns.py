"""From the table of faces to turns of speech."""

from typing import Literal, get_args

import numpy as np
import pandas as pd

from gazecast.active_speaker.detector import TALKING
from gazecast.errors import UsageError, one_of
from gazecast.geometry import Array
from gazecast.perception.features import MAP_RATE_HZ

OFF_SCREEN = "offscreen"  # the table's attribute for speech with no visible speaker, and its label in RTTM
NOBODY = 0  # the person who makes that speech
TurnOwner = Literal["track", "person"]
_PAUSE_S = 0.3  # a shorter pause lies within a turn
_SHORTEST_S = 0.25  # a shorter turn is a slip


def turns(table: pd.DataFrame, by: TurnOwner = "track") -> pd.DataFrame:
    """The stretches in which someone talks.

    A turn is a stretch with `speaking` above 0.5 that lasts 0.25 s or more. Pauses under 0.3 s lie within it.

    Parameters
    ----------
    table
        What `gazecast.speakers` gives, or its CSV file read by pandas.
    by
        A ``"track"``'s turn ends at a cut, and a ``"person"``'s runs on. By person, speech with no visible speaker is
        given to person 0; a CSV file does not hold that speech.

    Returns
    -------
    pandas.DataFrame
        A row for each turn in order of time, with the columns track (or person), start_s and end_s.

    Raises
    ------
    UsageError
        If `by` is neither, or the table lacks that column.

    Examples
    --------
    >>> turns = gazecast.turns(gazecast.speakers("talk.mp4"), by="person")
    >>> seconds = (turns["end_s"] - turns["start_s"]).groupby(turns["person"]).sum()
    """
    owner = one_of(by, get_args(TurnOwner), "owner of a turn")
    if owner not in table:
        raise UsageError(f"This table has no column {owner}. Make it anew with gazecast.speakers.")
    steps = np.diff(np.unique(table["time_s"]))
    period_s = min(float(np.median(steps)), 1 / MAP_RATE_HZ) if len(steps) else 0.0
    found = [
        (number, *stretch)
        for number, times in table[table["speaking"] > TALKING].groupby(owner)["time_s"]
        for stretch in stretches(np.sort(times), period_s)
    ]
    if owner == "person":
        found += [(NOBODY, start_s, end_s) for start_s, end_s in table.attrs.get(OFF_SCREEN, ())]
    columns = {owner: int, "start_s": float, "end_s": float}
    return pd.DataFrame(found, columns=list(columns)).astype(columns).sort_values("start_s", ignore_index=True)


def stretches(times: Array, period_s: float, shortest_s: float = _SHORTEST_S) -> list[tuple[float, float]]:
    """The starts and ends of runs of rising times, each of which stands for `period_s`."""
    runs = np.split(times, np.flatnonzero(np.diff(times) > _PAUSE_S + period_s) + 1)
    spans = [(float(run[0]), float(run[-1]) + period_s) for run in runs]
    return [(start, end) for start, end in spans if end - start >= shortest_s]
