from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Option

import gazecast
from gazecast.cli.options import Force
from gazecast.cli.terminal import Terminal
from gazecast.options import ReadOptions


def speakers(
    source: Annotated[Path, Argument(metavar="INPUT", help="A video, a still or a folder of frames.")],
    out: Annotated[Path, Option(help="The CSV file, with a row for each face in each frame.")],
    rttm: Annotated[Path | None, Option(help="Also write the turns to this RTTM file.")] = None,
    overlay: Annotated[Path | None, Option(help="Also write the video with boxes to this MP4 file.")] = None,
    force: Force = False,
    **options: Unpack[ReadOptions],
) -> None:
    """Find the faces, and who is talking."""
    with Terminal() as terminal:
        gazecast.write_speakers(source, out, rttm=rttm, overlay=overlay, force=force, reporter=terminal, **options)
