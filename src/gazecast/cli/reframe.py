from pathlib import Path
from typing import Annotated, Any, Unpack, get_args

from typer import Option

import gazecast
from gazecast.cli.options import Force, ModelName, SavedMaps, Source
from gazecast.cli.terminal import Terminal
from gazecast.encode_options import EncodeOptions
from gazecast.errors import UsageError
from gazecast.reframe_options import LayoutChoice


def reframe(
    source: Source,
    out: Annotated[Path | None, Option(help="A .mp4, .mov, .mkv or .ts file.")] = None,
    aspect: Annotated[str | None, Option(help="As in 1:1, or 9:16,1:1 [default: 9:16; from 360, 16:9].")] = None,
    size: Annotated[str | None, Option(metavar="WxH", help="The output's pixels, instead of an aspect.")] = None,
    layout: Annotated[str, Option(help=f"One of {', '.join(get_args(LayoutChoice))}.")] = "auto",
    person: Annotated[int | None, Option(help="Whom to follow, as numbered by --sheet and `speakers`.")] = None,
    fix: Annotated[
        list[str] | None, Option(help="As in 12-20=fit, 1:05-1:30=person2 or 40-45=still. May be repeated.")
    ] = None,
    max_zoom: Annotated[float | None, Option(help="1 keeps the full height [default: while it stays sharp].")] = None,
    fov: Annotated[float | None, Option(help="From 360, the degrees along the longer side [default: 90].")] = None,
    background: Annotated[str, Option(help="Behind a fit: blur, or a colour such as black or #203040.")] = "blur",
    from_path: Annotated[Path | None, Option(help="An edited path, or key frames, to render as they are.")] = None,
    path: Annotated[Path | None, Option(help="The CSV file for the camera's path [default: <stem>.path.csv].")] = None,
    script: Annotated[Path | None, Option(help="A file for the path as an FFmpeg filter graph.")] = None,
    sheet: Annotated[Path | None, Option(help="A .png or .jpg file for a contact sheet of the shots.")] = None,
    maps: SavedMaps = None,
    model: ModelName = "default",
    force: Force = False,
    **options: Unpack[EncodeOptions],
) -> None:
    """Film a video anew through a virtual camera that follows the speaker and the gaze."""
    if not (out or path or script or sheet):
        raise UsageError("Name an output: --out for the video, or --sheet, --path or --script.")
    choices: dict[str, Any] = {"layout": layout}  # which the library checks
    with Terminal() as terminal:
        gazecast.reframe(
            source, out, aspect=aspect, size=size, person=person, fix=fix, max_zoom=max_zoom, fov_deg=fov,
            background=background, from_path=from_path, path=path, script=script, sheet=sheet, maps=maps, model=model,
            force=force, reporter=terminal, **choices, **options,
        )  # fmt: skip
