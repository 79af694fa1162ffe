"""Who talks when, as a table with a row for each face in each frame."""

from array import array
from collections import defaultdict

import numpy as np
import pandas as pd

from gazecast.cues.faces import Face
from gazecast.cues.speaking import DELAY_S
from gazecast.files import StrPath
from gazecast.geometry import Array
from gazecast.media import Clip
from gazecast.models.default.evidence import LOOK_HZ, observe
from gazecast.models.default.weights import Fitted
from gazecast.prediction import as_clip
from gazecast.progress import Progress, tracked

BOX = ["x0", "y0", "x1", "y1"]
TALKING = 0.5
_PAUSE_S, _SHORTEST_S = 0.3, 0.25  # a shorter pause lies within a turn, and a shorter turn is a slip


def speakers(
    source: StrPath | Clip,
    audio: str = "auto",
    projection: str = "auto",
    *,
    stereo: str = "auto",
    sound: StrPath | None = None,
    fps: float | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Columns time_s, track, x0, y0, x1, y1 and speaking, a probability.

    Boxes are in pixels of the upright picture: one eye, and equirectangular for 360, where a box on the seam reaches
    past the left or right edge. A track is one face within one shot. The options are those of `open_clip`.
    """
    clip = as_clip(source, audio=audio, projection=projection, stereo=stereo, sound=sound, fps=fps)
    odds, times = Fitted.read().odds, array("d")
    runs: list[tuple[int, list[Array]]] = []  # a track's unbroken sightings
    open_runs: dict[int, list[Array]] = {}
    for time, evidence in tracked(observe(clip), clip, progress):
        times.append(time)
        if evidence:
            for run in open_runs.values():
                run[-1][1] = len(times) - 1
            before, open_runs = open_runs, {}
            for (track, face, _), chance in zip(evidence.people, evidence.speaking(odds), strict=True):
                if track not in before:
                    runs.append((track, []))
                open_runs[track] = before.get(track, runs[-1][1])
                open_runs[track].append(_sighting(len(times) - 1, face, chance))
    for run in open_runs.values():
        run[-1][1] = len(times)
    rows = [_per_frame(track, np.array(run), np.frombuffer(times), clip) for track, run in runs]
    table = pd.DataFrame(np.vstack([np.zeros((0, 7)), *rows]), columns=["time_s", "track", *BOX, "speaking"])
    return table.astype({"track": int}).sort_values(["time_s", "track"], ignore_index=True)


def _sighting(frame: int, face: Face, chance: float) -> Array:
    """The frame, the frame at which the next look is taken, the box's centre and size, and the chance of talking."""
    return np.r_[frame, frame + 1, face.centre, face.size, chance]


def _per_frame(track: int, sightings: Array, times: Array, clip: Clip) -> Array:
    seen, shown = times[sightings[:, 0].astype(int)], times[int(sightings[0, 0]) : int(sightings[-1, 1])]
    steps = clip.surface.offset(sightings[:-1, 2:4], sightings[1:, 2:4])
    path = sightings[0, 2:4] + np.vstack([[0, 0], steps.cumsum(axis=0)])  # unbroken across the seam
    x, y, width, height = (np.interp(shown, seen, column) for column in (*path.T, *sightings[:, 4:6].T))
    centre, half = clip.surface.contain(np.column_stack([x, y])), np.column_stack([width, height]) / 2
    box = np.hstack([centre - half, centre + half]) * np.tile(clip.layout.picture_shape[::-1], 2)
    return np.column_stack([shown, np.full(len(shown), track), box, np.interp(shown + DELAY_S, seen, sightings[:, 6])])


def turns(table: pd.DataFrame) -> pd.DataFrame:
    """The stretches in which a track of `speakers` talks, with columns track, start_s and end_s."""
    steps = np.diff(table["time_s"].unique())
    period = min(float(np.median(steps)), 1 / LOOK_HZ) if len(steps) else 0.0
    found = defaultdict(list)
    for track, rows in table[table["speaking"] > TALKING].groupby("track"):
        times = rows["time_s"].to_numpy()
        for stretch in np.split(times, np.flatnonzero(np.diff(times) > _PAUSE_S + period) + 1):
            if stretch[-1] + period - stretch[0] >= _SHORTEST_S:
                for name, value in (("track", track), ("start_s", stretch[0]), ("end_s", stretch[-1] + period)):
                    found[name].append(value)
    return pd.DataFrame(found, columns=["track", "start_s", "end_s"]).sort_values("start_s", ignore_index=True)
