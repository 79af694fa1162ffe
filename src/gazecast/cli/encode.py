from pathlib import Path
from typing import Annotated, Any, Unpack, get_args

from typer import Option

import gazecast
from gazecast.cli.options import Force, ModelName, SavedMaps, Source
from gazecast.cli.terminal import Terminal
from gazecast.encode_options import ContainerName, EncodeOptions

Strength = Annotated[float, Option(help="How far bits follow the gaze, from 0 (the plain encoder) to 3.")]
Protect = Annotated[bool, Option(help="Spare faces and text the coarsest quantisers.")]
Size = Annotated[str | None, Option(help="Scale to this shorter side, as in 720p, or to fit a box, as in 1280x720.")]


def encode(
    source: Source,
    out: Annotated[Path, Option(help="A .mp4, .mov, .mkv or .ts file; .m3u8 or .mpd for a ladder; - for a pipe.")],
    strength: Strength = 1.0,
    protect: Protect = True,
    size: Size = None,
    ladder: Annotated[str | None, Option(help="The rungs, as in 720p:2M,360p:600k [default: the usual sizes].")] = None,
    container: Annotated[
        str | None, Option(help=f"For a pipe: {', '.join(get_args(ContainerName))} [default: ts; mkv for av1].")
    ] = None,
    maps: SavedMaps = None,
    model: ModelName = "default",
    force: Force = False,
    **options: Unpack[EncodeOptions],
) -> None:
    """Encode a video with its bits where people look."""
    choices: dict[str, Any] = {"container": container}  # which the library checks
    with Terminal() as terminal:
        gazecast.encode(
            source, out, strength=strength, protect=protect, size=size, ladder=ladder, maps=maps, model=model,
            force=force, reporter=terminal, **choices, **options,
        )  # fmt: skip
