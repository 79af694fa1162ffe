"""Finding the speakers of one input, and writing them."""

from pathlib import Path
from typing import Unpack

import pandas as pd

from gazecast.active_speaker.table import BOX
from gazecast.files import StrPath
from gazecast.media import Clip, open_clip
from gazecast.options import ReadOptions
from gazecast.outputs import OutputGuard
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
    force: bool = False,
    reporter: Reporter | None = None,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Find the speakers, and write their table to `out` as CSV. `overlay` is an MP4 or, for a still, a PNG."""
    clip, reporter = open_clip(source, **options), reporter or Reporter()
    guard = OutputGuard(clip.sources, named=[out, rttm, overlay], force=force, reporter=reporter)
    if overlay:
        check_overlay_name(clip, overlay)
    reporter.guessed(clip.guesses())
    table = speakers(clip, progress=reporter.task(clip.path))
    with guard.writing(out) as draft:
        write_csv(table.round({"time_s": 6, "speaking": 3} | dict.fromkeys(BOX, 1)), draft)
    if rttm:
        with guard.writing(rttm) as draft:
            draft.write_text(as_rttm(table, clip.path.stem), "utf-8")
    if overlay:
        with guard.writing(overlay) as draft:
            draw_speakers(clip, table, draft, reporter.task(Path(overlay)))
    return table
