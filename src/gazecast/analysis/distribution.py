"""Where on the picture a study's gaze fell."""

import numpy as np
import pandas as pd

from gazecast.analysis.design import Design
from gazecast.geometry import Map, Sphere

_BINS = (36, 72)  # 5° on the sphere


def gaze_time(design: Design, kind: str, condition: str) -> Map:
    """Each cell's share of the time spent looking at one type of video. Fixations without a duration count alike."""
    total = np.zeros(_BINS)
    for place in design.types[kind]:
        stimulus = design.stimuli[place]
        own = stimulus.fixations.where(design.labels(stimulus.fixations) == condition)
        total += stimulus.surface.count(own.points, _BINS, np.nan_to_num(own.duration_s, nan=1))
    return total / (total.sum() or 1)


def distribution(design: Design) -> pd.DataFrame:
    """The shares along each axis: of longitude (growing to the right) and latitude, or of x and y."""
    is_spherical = isinstance(design.stimuli[0].surface, Sphere)
    axes = {"longitude": (-180, 180), "latitude": (90, -90)} if is_spherical else {"x": (0, 1), "y": (0, 1)}
    parts = []
    for kind in design.types:
        for condition in design.conditions:
            shares = gaze_time(design, kind, condition)
            for summed_axis, (axis, (first, last)) in enumerate(axes.items()):
                along = shares.sum(axis=summed_axis)
                centres = first + (last - first) * (np.arange(len(along)) + 0.5) / len(along)
                columns = {"type": kind, "condition": condition, "axis": axis, "centre": centres, "share": along}
                parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)
