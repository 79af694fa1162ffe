from pathlib import Path
from typing import Annotated, Any, Unpack, get_args

from typer import Option

import gazecast
from gazecast.cli.encode import Protect, Size, Strength
from gazecast.cli.options import Force, ModelName, SavedMaps, Source
from gazecast.cli.terminal import Terminal
from gazecast.encode_options import Codec, RoiFormat
from gazecast.options import ReadOptions


def roi(
    source: Source,
    out: Annotated[Path, Option(help="The file of offsets.")],
    format: Annotated[str | None, Option(help=f"One of: {', '.join(get_args(RoiFormat))}.")] = None,
    codec: Annotated[str, Option(help=f"What NVENC will encode: {', '.join(get_args(Codec))}.")] = "h264",
    block: Annotated[int | None, Option(help="A block's side in pixels, for npz and npy [default: 16].")] = None,
    size: Size = None,
    strength: Strength = 1.0,
    protect: Protect = True,
    rate_neutral: Annotated[bool, Option("--rate-neutral", help="Centre the offsets, for a target bitrate.")] = False,
    upright: Annotated[bool, Option("--upright/--stored", help="How the encoder gets rotated video.")] = True,
    maps: SavedMaps = None,
    model: ModelName = "default",
    force: Force = False,
    **options: Unpack[ReadOptions],
) -> None:
    """Write each frame's QP offsets for another encoder."""
    choices: dict[str, Any] = {"format": format, "codec": codec}  # which the library checks
    with Terminal() as terminal:
        gazecast.roi(
            source, out, block_px=block, size=size, strength=strength, protect=protect, rate_neutral=rate_neutral,
            upright=upright, maps=maps, model=model, force=force, reporter=terminal, **choices, **options,
        )  # fmt: skip
