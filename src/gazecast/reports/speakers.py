"""The table of speakers as RTTM, and as boxes over the video."""

import re
from functools import partial

import cv2
import numpy as np
import pandas as pd

from gazecast.active_speaker.detector import TALKING
from gazecast.active_speaker.table import BOX, turns
from gazecast.files import StrPath
from gazecast.geometry import Image
from gazecast.media import Clip
from gazecast.progress import Progress
from gazecast.reports.overlay import draw_over, marked

_INK = (0, 0, 0, 255)
_COLOURS = {True: (70, 240, 110, 255), False: (235, 235, 235, 255)}


def as_rttm(table: pd.DataFrame, recording: str) -> str:
    """A line for each turn, in the form that diarisation scorers read. Its fields cannot hold spaces."""
    name = re.sub(r"[^\w.-]", "_", recording)
    return "".join(
        f"SPEAKER {name} 1 {start:.3f} {end - start:.3f} <NA> <NA> track{track} <NA> <NA>\n"
        for track, start, end in turns(table).itertuples(index=False)
    )


def draw_speakers(clip: Clip, table: pd.DataFrame, path: StrPath, progress: Progress | None = None) -> None:
    layout, times, rows = clip.layout, table["time_s"].to_numpy(), table[["track", *BOX, "speaking"]].to_numpy()

    def boxes(time: float, layer: Image) -> None:
        width = layer.shape[1]
        scale, line = width / layout.picture_shape[1], max(1, width // 640)
        for track, *box, chance in rows[np.searchsorted(times, time) : np.searchsorted(times, time, "right")]:
            colour, label = _COLOURS[bool(chance > TALKING)], f"{track:.0f}: {chance:.0%}"
            for turn in (-width, 0, width) if layout.surface.wraps else (0,):
                x0, y0, x1, y1 = np.round(np.multiply(box, scale) + np.array([turn, 0, turn, 0])).astype(int).tolist()
                cv2.rectangle(layer, (x0, y0), (x1, y1), colour, line * (2 if chance > TALKING else 1))
                (wide, tall), _ = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, 0.3 * line, 1)
                base = max(y0, tall + 4 * line)
                cv2.rectangle(layer, (x0, base - tall - 4 * line), (x0 + wide + 2 * line, base), colour, cv2.FILLED)
                cv2.putText(layer, label, (x0 + line, base - 2 * line), cv2.FONT_HERSHEY_SIMPLEX, 0.3 * line, _INK)

    draw_over(clip, lambda time, image: marked(image, layout, partial(boxes, time)), path, progress)
