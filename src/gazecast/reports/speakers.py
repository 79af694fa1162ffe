"""The table of speakers as CSV, as RTTM, and as boxes over the video."""

import re
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from gazecast.files import StrPath, atomic, protect
from gazecast.geometry import Image
from gazecast.media import Clip
from gazecast.prediction import as_clip
from gazecast.progress import Progress, Reporter
from gazecast.reports.overlay import check_overlay_name, draw_over
from gazecast.talk import BOX, TALKING, speakers, turns

_INK = (0, 0, 0, 255)
_COLOURS = {True: (70, 240, 110, 255), False: (235, 235, 235, 255)}


def write_speakers(
    source: StrPath | Clip,
    out: StrPath,
    *,
    rttm: StrPath | None = None,
    overlay: StrPath | None = None,
    reporter: Reporter | None = None,
) -> pd.DataFrame:
    """Find the speakers, and write their table to `out` as CSV. `overlay` is an MP4 or, for a still, a PNG."""
    clip, reporter = as_clip(source), reporter or Reporter()
    protect(clip.sources, *filter(None, (out, rttm, overlay)))
    if overlay:
        check_overlay_name(clip, overlay)
    reporter.guessed(clip.guesses())
    table = speakers(clip, progress=reporter.task(clip.path))
    with atomic(out) as draft:
        table.round({"time_s": 6, "speaking": 3} | dict.fromkeys(BOX, 1)).to_csv(draft, index=False)
    reporter.wrote(Path(out))
    if rttm:
        with atomic(rttm) as draft:
            draft.write_text(as_rttm(table, clip.path.stem), "utf-8")
        reporter.wrote(Path(rttm))
    if overlay:
        draw_speakers(clip, table, overlay, reporter.task(Path(overlay)))
        reporter.wrote(Path(overlay))
    return table


def as_rttm(table: pd.DataFrame, recording: str) -> str:
    """A line for each turn, in the form that diarisation scorers read. Its fields cannot hold spaces."""
    name = re.sub(r"[^\w.-]", "_", recording)
    return "".join(
        f"SPEAKER {name} 1 {start:.3f} {end - start:.3f} <NA> <NA> track{track} <NA> <NA>\n"
        for track, start, end in turns(table).itertuples(index=False)
    )


def draw_speakers(clip: Clip, table: pd.DataFrame, path: StrPath, progress: Progress | None = None) -> None:
    layout, times, rows = clip.layout, table["time_s"].to_numpy(), table[["track", *BOX, "speaking"]].to_numpy()

    def draw(time: float, image: Image) -> Image:
        scale = len(image) / layout.shape[0]
        height, width = (round(side * scale) for side in layout.picture_shape)
        layer, line = np.zeros((height, width, 4), np.uint8), max(1, width // 640)
        for track, *box, chance in rows[np.searchsorted(times, time) : np.searchsorted(times, time, "right")]:
            colour, label = _COLOURS[bool(chance > TALKING)], f"{track:.0f}: {chance:.0%}"
            for turn in (-width, 0, width) if layout.surface.border == cv2.BORDER_WRAP else (0,):
                x0, y0, x1, y1 = np.round(np.multiply(box, scale) + np.array([turn, 0, turn, 0])).astype(int).tolist()
                cv2.rectangle(layer, (x0, y0), (x1, y1), colour, line * (2 if chance > TALKING else 1))
                (wide, tall), _ = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, 0.3 * line, 1)
                base = max(y0, tall + 4 * line)
                cv2.rectangle(layer, (x0, base - tall - 4 * line), (x0 + wide + 2 * line, base), colour, cv2.FILLED)
                cv2.putText(layer, label, (x0 + line, base - 2 * line), cv2.FONT_HERSHEY_SIMPLEX, 0.3 * line, _INK)
        layer = layout.to_frame(layer, image.shape[:2])
        return cv2.copyTo(cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), (layer[..., 3] > 127).view(np.uint8), image.copy())

    draw_over(clip, draw, path, progress)
