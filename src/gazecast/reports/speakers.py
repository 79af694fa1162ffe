"""The table of speakers as RTTM, and as boxes over the video."""

import re
from functools import partial

import cv2
import numpy as np
import pandas as pd

from gazecast.active_speaker.detector import TALKING
from gazecast.active_speaker.table import BOX
from gazecast.active_speaker.turns import NOBODY, OFF_SCREEN, turns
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
        f"SPEAKER {name} 1 {start:.3f} {end - start:.3f} <NA> <NA> {_label(person)} <NA> <NA>\n"
        for person, start, end in turns(table, by="person").itertuples(index=False)
    )


def _label(person: int) -> str:
    return OFF_SCREEN if person == NOBODY else f"person{person}"


def draw_speakers(clip: Clip, table: pd.DataFrame, path: StrPath, progress: Progress | None = None) -> None:
    """Write the clip with a box on each face, labelled with its person and green while it talks."""
    layout, times = clip.layout, table["time_s"].to_numpy()
    rows = table[["person", *BOX, "speaking"]].to_numpy()

    def boxes(time: float, layer: Image) -> None:
        width = layer.shape[1]
        scale = width / layout.picture_shape[1]
        for person, *box, chance in rows[np.searchsorted(times, time) : np.searchsorted(times, time, "right")]:
            for shift in (-width, 0, width) if layout.surface.wraps else (0,):
                corners = np.round(np.multiply(box, scale) + np.array([shift, 0, shift, 0])).astype(int).tolist()
                _draw_box(layer, corners, f"{person:.0f}: {chance:.0%}", talking=bool(chance > TALKING))

    draw_over(clip, lambda time, image: marked(image, layout, partial(boxes, time)), path, progress)


def _draw_box(layer: Image, corners: list[int], label: str, *, talking: bool) -> None:
    x0, y0, x1, y1 = corners
    colour, line = _COLOURS[talking], max(1, layer.shape[1] // 640)
    font = cv2.FONT_HERSHEY_SIMPLEX, 0.3 * line
    cv2.rectangle(layer, (x0, y0), (x1, y1), colour, line * (2 if talking else 1))
    (label_width, label_height), _ = cv2.getTextSize(label, *font, 1)
    base = max(y0, label_height + 4 * line)
    cv2.rectangle(layer, (x0, base - label_height - 4 * line), (x0 + label_width + 2 * line, base), colour, cv2.FILLED)
    cv2.putText(layer, label, (x0 + line, base - 2 * line), *font, _INK)
