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
    """Find the faces and who is talking, and write them, as ``gazecast speakers`` does.

    Parameters
    ----------
    source
        A video, a still, a folder of numbered frames, or a clip from `open_clip`.
    out
        The CSV file for the table.
    rttm
        An RTTM file for the turns.
    overlay
        An MP4 file, or a PNG for a still, that shows the faces in boxes.
    force
        Replace outputs that are read-only, edited or not gazecast's own.
    reporter
        Told of progress, guesses and outputs.
    **options
        How to read the input; see `ReadOptions`.

    Returns
    -------
    pandas.DataFrame
        The table of `speakers`, with a row for each face in each frame.

    Raises
    ------
    InputError
        If the input is missing, damaged or of a kind that cannot be read.
    OutputError
        If an output cannot be written, or would replace something that only `force` may.
    UsageError
        If an argument has a value that it cannot take.

    Examples
    --------
    >>> table = gazecast.write_speakers("talk.mp4", "talk.csv", rttm="talk.rttm")
    """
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
