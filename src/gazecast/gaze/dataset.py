"""A data set of media with fixations."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from gazecast.geometry import Array, Points


@dataclass(frozen=True)
class Fixations:
    points: Points
    start_s: Array
    end_s: Array

    def at(self, time: float) -> Points:
        return self.points[(self.start_s <= time) & (time < self.end_s)]


@dataclass(frozen=True)
class Stimulus:
    path: Path
    split: str
    start_s: float
    end_s: float
    fixations: Fixations


def read_dataset(folder: Path, split: str) -> list[Stimulus]:
    index, table = pd.read_csv(folder / "index.csv"), pd.read_csv(folder / "fixations.csv").groupby("media")
    stimuli = []
    for row in index[index["split"] == split].itertuples():
        rows = table.get_group(row.media)
        points = rows[["x", "y"]].to_numpy() / [row.width, row.height]
        start = np.nan_to_num(rows["start_ms"].to_numpy() / 1000)
        end = start + rows["duration_ms"].to_numpy() / 1000
        seen = ((points >= 0) & (points < 1)).all(axis=1)
        fixations = Fixations(points[seen], start[seen], end[seen])
        stimuli.append(Stimulus(folder / "media" / row.media, row.split, row.start_s, row.end_s, fixations))
    return stimuli
