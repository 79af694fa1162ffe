from pathlib import Path
from typing import Annotated

from typer import Option

import gazecast
from gazecast.cli.options import Audio, Device, Fps, ModelName, Projection, SavedMaps, SoundFile, Source, Stereo
from gazecast.cli.terminal import Terminal


def reframe(
    source: Source,
    out: Annotated[Path, Option(help="The MP4 file.")],
    aspect: Annotated[str | None, Option(help="As in 9:16 or 1:1 [default: 9:16; from 360, 16:9].")] = None,
    size: Annotated[str | None, Option(metavar="WxH", help="The output's pixels, instead of an aspect.")] = None,
    fov: Annotated[float, Option(help="From 360, the degrees along the longer side.")] = 90,
    path: Annotated[Path | None, Option(help="The CSV file for the camera's path [default: <stem>.path.csv].")] = None,
    maps: SavedMaps = None,
    model: ModelName = "default",
    audio: Audio = "auto",
    projection: Projection = "auto",
    stereo: Stereo = "auto",
    sound: SoundFile = None,
    fps: Fps = None,
    device: Device = "cpu",
) -> None:
    """Film a video anew through a virtual camera that follows the gaze."""
    from gazecast.jobs.maps import opened

    with Terminal() as terminal:
        clip, saved = opened(
            source, maps, audio=audio, projection=projection, stereo=stereo, sound=sound, fps=fps, device=device
        )
        gazecast.reframe(
            clip, out, aspect=aspect, size=size, fov_deg=fov, path=path, maps=saved, model=model, reporter=terminal
        )
