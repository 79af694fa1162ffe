"""What the virtual camera shows in every frame, and that as a table."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from gazecast.delivery.reframing.boxes import Boxes
from gazecast.delivery.reframing.cameras import Camera
from gazecast.geometry import Array

TIME_SLACK_S = 0.001  # a time that was rounded to milliseconds still finds its frame
SECOND_PANE = "second_"  # the prefix of a split's second window in the table


@dataclass(frozen=True)
class CameraPath:
    """The layout and the windows of every frame, for an output of one aspect."""

    camera: Camera
    aspect: float  # the output's width over its height
    times: Array  # in seconds on the container's clock
    shots: Array  # numbered from 0
    layouts: Array  # "crop", "split" or "fit"; the same throughout a shot
    windows: Boxes  # (frames, 2, 4); the second is NaN except in a split
    crop_size: Array  # the width and height of the largest crop that the picture allows

    def frame_at(self, time: float) -> int:
        """The frame that is on screen at that time."""
        return max(0, int(np.searchsorted(self.times, time + TIME_SLACK_S, "right")) - 1)

    def shown(self, frame: int) -> Boxes:
        """That frame's one or two windows."""
        return self.windows[frame, : 2 if self.layouts[frame] == "split" else 1]

    def shot_frames(self) -> list[range]:
        """The frames of each shot."""
        starts = np.flatnonzero(np.diff(self.shots)) + 1
        return [range(start, end) for start, end in pairwise([0, *starts.tolist(), len(self.times)])]

    def table(self) -> pd.DataFrame:
        """The path file's rows."""
        first, second = self.camera.to_columns(self.windows).transpose(1, 2, 0)
        names = self.camera.columns
        return pd.DataFrame(
            {
                "time_s": self.times,
                "shot": self.shots,
                **dict(zip(names, first, strict=True)),
                "layout": self.layouts.astype(str),
                **{SECOND_PANE + name: values for name, values in zip(names, second, strict=True)},
                "aspect": self.aspect,
            }
        )
