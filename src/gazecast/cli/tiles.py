from pathlib import Path
from typing import Annotated, Unpack

from typer import Option

import gazecast
from gazecast.cli.options import Force, ModelName, SavedMaps, Source
from gazecast.cli.terminal import Terminal
from gazecast.options import ReadOptions


def tiles(
    source: Source,
    out: Annotated[Path, Option(help="The JSON file.")],
    grid: Annotated[str, Option(help="Columns by rows.")] = "8x4",
    segment: Annotated[float, Option(help="A segment's seconds.")] = 1.0,
    viewport: Annotated[str, Option(help="A viewer's degrees, across by down.")] = "100x90",
    ladder: Annotated[str, Option(help="The whole sphere's bitrate at each quality.")] = "4M,10M,25M",
    budget: Annotated[str, Option(help="The most that a segment's tiles may take together.")] = "12M",
    maps: SavedMaps = None,
    model: ModelName = "default",
    force: Force = False,
    **options: Unpack[ReadOptions],
) -> None:
    """Choose a bitrate for each tile and segment of a 360 stream."""
    with Terminal() as terminal:
        gazecast.tiles(
            source, out, grid=grid, segment_s=segment, viewport=viewport, ladder=ladder, budget=budget, maps=maps,
            model=model, force=force, reporter=terminal, **options,
        )  # fmt: skip
