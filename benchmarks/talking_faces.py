"""python benchmarks/talking_faces.py DATA: gaze on talking and on silent faces in `conversations`, after Sidaty et al.

Once with the areas that gazecast finds, and once with the boxes and the mouth-motion flags of the data set's authors.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import gazecast
from gazecast.analysis.aoi.automatic import LISTENERS, SPEAKER, widened
from gazecast.analysis.aoi.comparisons import compare_areas
from gazecast.analysis.aoi.measures import measure
from gazecast.analysis.aoi.regions import Area, Boxes
from gazecast.analysis.design import Design

MARGIN_DEG = 0.5


def authors_areas(stimulus, faces):
    rows = faces[faces["media"] == stimulus.name]
    times, frames = np.unique(rows["time_s"], return_inverse=True)
    spans = np.column_stack([times, np.minimum(np.r_[times[1:], np.inf], times + 2 * np.median(np.diff(times)))])
    boxes = widened(rows[["x0", "y0", "x1", "y1"]].to_numpy() / np.tile(stimulus.size, 2), stimulus, MARGIN_DEG)
    talks = rows["mouth_moving"].to_numpy() > 0
    chosen = {"faces": np.ones_like(talks), SPEAKER: talks, LISTENERS: ~talks & np.isin(frames, frames[talks])}
    return [
        Area(name, name, Boxes.by_frame(stimulus.surface, spans, frames[own], boxes[own]))
        for name, own in chosen.items()
    ]


def show(title, design, measures):
    [test] = compare_areas(design, measures).to_dict("records")
    print(
        f"{title}: talking {test['first_mean']:.1%}, silent {test['second_mean']:.1%}; difference "
        f"{test['difference']:.1%} ({test['low']:.1%} to {test['high']:.1%}); "
        f"dz {test['effect_size']:.1f}; p {test['p']:.0e}"
    )
    pooled = measures[measures["person"].isna()]
    print(pooled.groupby("area")["dwell_share"].mean().round(3).to_string())
    print(pooled.pivot_table("share_per_face", "area", "media").round(2), end="\n\n")


if __name__ == "__main__":
    dataset = gazecast.open_dataset(Path(sys.argv[1]) / "conversations")
    design = Design(dataset)
    found = gazecast.aoi(dataset, margin_deg=MARGIN_DEG)
    show("Found", design, found["measures"])
    changes = found["speaker_changes"]
    print(
        f"{len(changes[['media', 'time_s']].drop_duplicates())} changes of speaker: already there "
        f"{changes['already_there'].mean():.0%}, arrived {changes['delay_s'].notna().mean():.0%}, "
        f"quartiles of the delay {changes['delay_s'].quantile([0.25, 0.5, 0.75]).round(2).tolist()} s\n"
    )
    faces = pd.read_csv(dataset.path / "faces.csv")
    show("Authors'", design, pd.concat(measure(each, authors_areas(each, faces))["measures"] for each in dataset))
