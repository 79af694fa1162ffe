from pathlib import Path
from typing import Annotated, Unpack

from typer import Option

import gazecast
from gazecast.cli.options import Force, Source
from gazecast.cli.terminal import Terminal
from gazecast.options import ReadOptions


def view(
    source: Source,
    out: Annotated[Path, Option(help="The HTML file.")],
    maps: Annotated[list[Path] | None, Option(help="A saved .h5 result; give two to compare them.")] = None,
    models: Annotated[str, Option("--models", "--model", help="One or two models, with a comma between.")] = "",
    gaze: Annotated[Path | None, Option(help="A data set with real gaze on this clip.")] = None,
    force: Force = False,
    **options: Unpack[ReadOptions],
) -> None:
    """Make one HTML page with the video, its maps, sound direction and speakers."""
    with Terminal() as terminal:
        gazecast.view(
            source, out, maps=maps or (), models=models, gaze=gaze,
            force=force, reporter=terminal, **options,
        )  # fmt: skip
