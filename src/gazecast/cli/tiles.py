from pathlib import Path
from typing import Annotated, Any, Unpack, get_args

from typer import Option

import gazecast
from gazecast.cli.options import Force, ModelName, SavedMaps, Source
from gazecast.cli.terminal import Terminal
from gazecast.encode_options import Codec
from gazecast.options import ReadOptions


def tiles(
    source: Source,
    out: Annotated[Path, Option(help="The plan, a JSON file.")],
    grid: Annotated[str, Option(help="Columns by rows.")] = "8x4",
    segment: Annotated[float, Option(help="A segment's seconds.")] = 1.0,
    viewport: Annotated[str, Option(help="A viewer's degrees, across by down.")] = "100x90",
    ladder: Annotated[str, Option(help="The whole sphere's bitrate at each level.")] = "4M,10M,25M",
    budget: Annotated[str, Option(help="The most that a segment's tiles may take together.")] = "12M",
    dash: Annotated[Path | None, Option(help="Also encode the tiles, and write this .mpd manifest.")] = None,
    size: Annotated[str | None, Option(help="The whole picture's, as in 3840x1920 [default: the video's].")] = None,
    codec: Annotated[str, Option(help=f"Whose blocks the tiles follow: {', '.join(get_args(Codec))}.")] = "h264",
    preset: Annotated[str, Option(help="The encoder's for --dash, from ultrafast to veryslow.")] = "medium",
    maps: SavedMaps = None,
    model: ModelName = "default",
    force: Force = False,
    **options: Unpack[ReadOptions],
) -> None:
    """Choose a quality for each tile and segment of a 360 stream, and encode the tiles if asked."""
    choices: dict[str, Any] = {"codec": codec, "preset": preset}  # which the library checks
    with Terminal() as terminal:
        gazecast.tiles(
            source, out, grid=grid, segment_s=segment, viewport=viewport, ladder=ladder, budget=budget, dash=dash,
            size=size, maps=maps, model=model, force=force, reporter=terminal, **choices, **options,
        )  # fmt: skip
