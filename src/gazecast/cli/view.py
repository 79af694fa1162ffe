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
    models: Annotated[
        list[str] | None,
        Option("--models", "--model", help="A model; give two, or join them with a comma, to compare."),
    ] = None,
    gaze: Annotated[Path | None, Option(help="A data set with real gaze on this clip.")] = None,
    names: Annotated[str, Option(help="What to call person 1, 2 and so on, with commas between.")] = "",
    link: Annotated[
        bool | None,
        Option(
            "--link/--embed", help="Keep the video beside the page, or inside it. Default: beside from ten minutes."
        ),
    ] = None,
    force: Force = False,
    **options: Unpack[ReadOptions],
) -> None:
    """Make an HTML page that plays the video with its maps, sound direction and speakers."""
    with Terminal() as terminal:
        gazecast.view(
            source, out, maps=maps or (), models=",".join(models or ()), gaze=gaze, names=names, link=link,
            force=force, reporter=terminal, **options,
        )  # fmt: skip
