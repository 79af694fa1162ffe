"""Finding the speakers of one input, and writing them."""

from pathlib import Path

import pandas as pd

from gazecast.active_speaker.table import BOX
from gazecast.files import StrPath, atomic, protect
from gazecast.media import Clip, open_clip
from gazecast.prediction import speakers
from gazecast.progress import Reporter
from gazecast.reports.overlay import check_overlay_name
from gazecast.reports.speakers import as_rttm, draw_speakers
from gazecast.tables import write_csv


def write_speakers(
    source: StrPath | Clip,
    out: StrPath,
    *,
    rttm: StrPath | None = None,
    overlay: StrPath | None = None,
    reporter: Reporter | None = None,
) -> pd.DataFrame:
    """Find the speakers, and write their table to `out` as CSV. `overlay` is an MP4 or, for a still, a PNG."""
    clip, reporter = open_clip(source), reporter or Reporter()
    protect(clip.sources, *filter(None, (out, rttm, overlay)))
    if overlay:
        check_overlay_name(clip, overlay)
    reporter.guessed(clip.guesses())
    table = speakers(clip, progress=reporter.task(clip.path))
    write_csv(table.round({"time_s": 6, "speaking": 3} | dict.fromkeys(BOX, 1)), out)
    reporter.wrote(Path(out))
    if rttm:
        with atomic(rttm) as draft:
            draft.write_text(as_rttm(table, clip.path.stem), "utf-8")
        reporter.wrote(Path(rttm))
    if overlay:
        draw_speakers(clip, table, overlay, reporter.task(Path(overlay)))
        reporter.wrote(Path(overlay))
    return table
