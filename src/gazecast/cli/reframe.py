from pathlib import Path
from typing import Annotated, Unpack

from typer import Option

import gazecast
from gazecast.cli.options import Force, ModelName, SavedMaps, Source
from gazecast.cli.terminal import Terminal
from gazecast.options import ReadOptions


def reframe(
    source: Source,
    out: Annotated[Path, Option(help="The MP4 file.")],
    aspect: Annotated[str | None, Option(help="As in 9:16 or 1:1 [default: 9:16; from 360, 16:9].")] = None,
    size: Annotated[str | None, Option(metavar="WxH", help="The output's pixels, instead of an aspect.")] = None,
    fov: Annotated[float, Option(help="From 360, the degrees along the longer side.")] = 90,
    path: Annotated[Path | None, Option(help="The CSV file for the camera's path [default: <stem>.path.csv].")] = None,
    maps: SavedMaps = None,
    model: ModelName = "default",
    force: Force = False,
    **options: Unpack[ReadOptions],
) -> None:
    """Film a video anew through a virtual camera that follows the gaze."""
    with Terminal() as terminal:
        gazecast.reframe(
            source, out, aspect=aspect, size=size, fov_deg=fov, path=path, maps=maps, model=model,
            force=force, reporter=terminal, **options,
        )  # fmt: skip
