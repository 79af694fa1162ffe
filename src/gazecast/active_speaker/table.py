"""Who talks when, as a table with a row for each face in each frame."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from gazecast.active_speaker.detector import TALKING, AnalysedFrame, TrackedFace
from gazecast.active_speaker.people import PeopleWeights, group_tracks
from gazecast.active_speaker.traits import Traits
from gazecast.active_speaker.turns import OFF_SCREEN, stretches
from gazecast.geometry import Array
from gazecast.media import Layout, Ticker
from gazecast.perception.features import MAP_RATE_HZ, FrameFeatures
from gazecast.perception.runtime import WEIGHTS
from gazecast.perception.spectra import Spectra

BOX = ["x0", "y0", "x1", "y1"]
COLUMNS = ["time_s", "track", *BOX, "speaking", "person"]
_LOOKS_RATE_HZ = 2
_SHORTEST_OFF_SCREEN_S = 0.6  # anything shorter is the edge of a visible speaker's turn


@dataclass
class _Tracklet:
    """A stretch over which a track is shown without a break."""

    track: int
    frames: list[int] = field(default_factory=list)  # at which it was measured
    measured: list[Array] = field(default_factory=list)  # the box's centre and size, and the chance of talking
    end: int | None = None  # the first frame without it


class SpeakerTable:
    """Collects the faces of a pass over a clip, fills in the frames between them, and groups them into people."""

    def __init__(self, layout: Layout, weights: Path = WEIGHTS) -> None:
        self._layout, self._weights = layout, weights
        self._times = array("d")
        self._off_screen_times = array("d")
        self._tracklets: list[_Tracklet] = []
        self._shown: dict[int, _Tracklet] = {}
        self._traits: dict[int, Traits] = defaultdict(Traits)
        self._looks_ticker = Ticker(_LOOKS_RATE_HZ)
        self._spectra: list[Spectra] = []  # since the last map

    def add(self, features: FrameFeatures, faces: list[TrackedFace] | None) -> None:
        """Call once for each frame; `faces` is None where none were looked for."""
        frame = len(self._times)
        self._times.append(features.time)
        if features.spectra:
            self._spectra.append(features.spectra)
        if faces is None:
            return
        self._note_traits(features, faces)
        if (features.speech or 0) > TALKING and not any(tracked.is_talking for tracked in faces):
            self._off_screen_times.append(features.time)
        for track in self._shown.keys() - {tracked.track for tracked in faces}:
            self._shown.pop(track).end = frame
        for tracked in faces:
            if tracked.track not in self._shown:
                self._shown[tracked.track] = _Tracklet(tracked.track)
                self._tracklets.append(self._shown[tracked.track])
            tracklet = self._shown[tracked.track]
            tracklet.frames.append(frame)
            tracklet.measured.append(np.array([*tracked.face.centre, *tracked.face.size, tracked.speaking]))

    def recorded(self, frames: Iterable[AnalysedFrame]) -> Iterator[AnalysedFrame]:
        """The same frames, each added as it passes."""
        for features, faces in frames:
            self.add(features, faces)
            yield features, faces

    def table(self) -> pd.DataFrame:
        """A row for each face in each frame. Its ``attrs["offscreen"]`` lists the speech that none of them makes."""
        measured = COLUMNS[:-1]
        rows = [self._rows(tracklet) for tracklet in self._tracklets]
        table = pd.DataFrame(np.vstack([np.zeros((0, len(measured))), *rows]), columns=measured)
        table = table.astype({"track": int}).sort_values(["time_s", "track"], ignore_index=True)
        spans = table.groupby("track")["time_s"].agg(["min", "max"])
        traits = [self._traits[track] for track in spans.index]
        people = group_tracks(traits, spans.to_numpy(), PeopleWeights.read(self._weights))
        table["person"] = people[np.searchsorted(spans.index, table["track"])]
        table.attrs[OFF_SCREEN] = self._off_screen()
        return table

    def _note_traits(self, features: FrameFeatures, faces: list[TrackedFace]) -> None:
        looks_due = self._looks_ticker.due(features.time)
        for tracked in faces:
            if features.appearance and (looks_due or tracked.track not in self._traits):
                self._traits[tracked.track].see(features.appearance.image, tracked.face, self._layout.surface)
        talking = [tracked.track for tracked in faces if tracked.is_talking]
        if len(talking) == 1 and self._spectra and features.speech and not features.cut:
            self._traits[talking[0]].hear(self._spectra)
        self._spectra = []

    def _off_screen(self) -> list[tuple[float, float]]:
        if not self._off_screen_times:
            return []
        frame_s = float(np.median(np.diff(self._times))) if len(self._times) > 1 else 0.0
        period_s = max(1 / MAP_RATE_HZ, min(frame_s, 1.0))
        found = stretches(np.frombuffer(self._off_screen_times), period_s, _SHORTEST_OFF_SCREEN_S)
        return [(start, min(end, self._times[-1] + frame_s)) for start, end in found]

    def _rows(self, tracklet: _Tracklet) -> Array:
        surface, times = self._layout.surface, np.frombuffer(self._times)
        measured_at, shown_at = times[tracklet.frames], times[tracklet.frames[0] : tracklet.end]
        centres, sizes, chances = np.split(np.array(tracklet.measured), [2, 4], axis=1)

        def interpolated(values: Array) -> Array:
            return np.column_stack([np.interp(shown_at, measured_at, column) for column in values.T])

        steps = surface.offset(centres[:-1], centres[1:])
        unbroken = centres[0] + np.vstack([[0, 0], steps.cumsum(axis=0)])  # across the seam
        centre = surface.contain(interpolated(unbroken))
        half = interpolated(sizes) / 2
        box = np.hstack([centre - half, centre + half]) * np.tile(self._layout.picture_shape[::-1], 2)
        return np.column_stack([shown_at, np.full(len(shown_at), tracklet.track), box, interpolated(chances)])
