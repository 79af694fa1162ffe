from pathlib import Path
from typing import Annotated, Unpack

from typer import Option

import gazecast
from gazecast.cli.options import Force, ModelName, SavedMaps, Source
from gazecast.cli.terminal import Terminal
from gazecast.options import ReadOptions


def encode(
    source: Source,
    out: Annotated[Path, Option(help="The .mp4, .mov or .mkv file.")],
    bitrate: Annotated[str | None, Option(help="The picture's average, as in 600k or 2.5M.")] = None,
    crf: Annotated[
        float | None, Option(help="Constant quality instead, from 1 to 51 [default: the encoder's].")
    ] = None,
    codec: Annotated[str, Option(help="h264 or hevc.")] = "h264",
    preset: Annotated[str, Option(help="The encoder's, from ultrafast to veryslow.")] = "medium",
    strength: Annotated[float, Option(help="How far bits follow the gaze, from 0 (the plain encoder) to 3.")] = 1.0,
    maps: SavedMaps = None,
    model: ModelName = "default",
    force: Force = False,
    **options: Unpack[ReadOptions],
) -> None:
    """Encode a video with more bits where people look."""
    with Terminal() as terminal:
        gazecast.encode(
            source, out, bitrate=bitrate, crf=crf, codec=codec, preset=preset, strength=strength, maps=maps,
            model=model, force=force, reporter=terminal, **options,
        )  # fmt: skip
