"""Who talks when, as a table with a row for each face in each frame."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gazecast.active_speaker.detector import TALKING, AnalysedFrame, TrackedFace
from gazecast.active_speaker.probability import DELAY_S
from gazecast.geometry import Array
from gazecast.media import Layout
from gazecast.perception.features import MAP_RATE_HZ

BOX = ["x0", "y0", "x1", "y1"]
COLUMNS = ["time_s", "track", *BOX, "speaking"]
_PAUSE_S, _SHORTEST_S = 0.3, 0.25  # a shorter pause lies within a turn, and a shorter turn is a slip


@dataclass
class _Tracklet:
    """A stretch over which a track is shown without a break."""

    track: int
    frames: list[int] = field(default_factory=list)  # at which it was measured
    measured: list[Array] = field(default_factory=list)  # the box's centre and size, and the chance of talking
    end: int | None = None  # the first frame without it


class SpeakerTable:
    """Collects the faces of a pass over a clip, and fills in the frames between their measurements."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._times = array("d")
        self._tracklets: list[_Tracklet] = []
        self._shown: dict[int, _Tracklet] = {}

    def add(self, time: float, faces: list[TrackedFace] | None) -> None:
        """Call once for each frame; `faces` is None where none were looked for."""
        frame = len(self._times)
        self._times.append(time)
        if faces is None:
            return
        for track in self._shown.keys() - {tracked.track for tracked in faces}:
            self._shown.pop(track).end = frame
        for tracked in faces:
            if tracked.track not in self._shown:
                self._shown[tracked.track] = _Tracklet(tracked.track)
                self._tracklets.append(self._shown[tracked.track])
            self._shown[tracked.track].frames.append(frame)
            self._shown[tracked.track].measured.append(np.r_[tracked.face.centre, tracked.face.size, tracked.speaking])

    def recorded(self, frames: Iterable[AnalysedFrame]) -> Iterator[AnalysedFrame]:
        """The same frames, each added as it passes."""
        for features, faces in frames:
            self.add(features.time, faces)
            yield features, faces

    def table(self) -> pd.DataFrame:
        """A row for each face in each frame."""
        rows = [self._rows(tracklet) for tracklet in self._tracklets]
        table = pd.DataFrame(np.vstack([np.zeros((0, len(COLUMNS))), *rows]), columns=COLUMNS)
        return table.astype({"track": int}).sort_values(["time_s", "track"], ignore_index=True)

    def _rows(self, tracklet: _Tracklet) -> Array:
        surface, times = self._layout.surface, np.frombuffer(self._times)
        measured_at, shown_at = times[tracklet.frames], times[tracklet.frames[0] : tracklet.end]
        centres, sizes, chances = np.split(np.array(tracklet.measured), [2, 4], axis=1)

        def interpolated(values: Array, at: Array) -> Array:
            return np.column_stack([np.interp(at, measured_at, column) for column in values.T])

        steps = surface.offset(centres[:-1], centres[1:])
        unbroken = centres[0] + np.vstack([[0, 0], steps.cumsum(axis=0)])  # across the seam
        centre = surface.contain(interpolated(unbroken, shown_at))
        half = interpolated(sizes, shown_at) / 2
        box = np.hstack([centre - half, centre + half]) * np.tile(self._layout.picture_shape[::-1], 2)
        speaking = interpolated(chances, shown_at + DELAY_S)
        return np.column_stack([shown_at, np.full(len(shown_at), tracklet.track), box, speaking])


def turns(table: pd.DataFrame) -> pd.DataFrame:
    """The stretches in which a track of `speakers` talks, with columns track, start_s and end_s."""
    steps = np.diff(table["time_s"].unique())
    period = min(float(np.median(steps)), 1 / MAP_RATE_HZ) if len(steps) else 0.0
    found = defaultdict(list)
    for track, rows in table[table["speaking"] > TALKING].groupby("track"):
        times = rows["time_s"].to_numpy()
        for stretch in np.split(times, np.flatnonzero(np.diff(times) > _PAUSE_S + period) + 1):
            if stretch[-1] + period - stretch[0] >= _SHORTEST_S:
                for name, value in (("track", track), ("start_s", stretch[0]), ("end_s", stretch[-1] + period)):
                    found[name].append(value)
    return pd.DataFrame(found, columns=["track", "start_s", "end_s"]).sort_values("start_s", ignore_index=True)
