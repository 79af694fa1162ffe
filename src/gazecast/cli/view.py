from pathlib import Path
from typing import Annotated

from typer import Option

import gazecast
from gazecast.cli.options import Audio, Device, Fps, Projection, SoundFile, Source, Stereo
from gazecast.cli.terminal import Terminal


def view(
    source: Source,
    out: Annotated[Path, Option(help="The HTML file.")],
    maps: Annotated[list[Path] | None, Option(help="A saved .h5 result; give two to compare them.")] = None,
    models: Annotated[str, Option("--models", "--model", help="One or two models, with a comma between.")] = "",
    gaze: Annotated[Path | None, Option(help="A data set with real gaze on this clip.")] = None,
    audio: Audio = "auto",
    projection: Projection = "auto",
    stereo: Stereo = "auto",
    sound: SoundFile = None,
    fps: Fps = None,
    device: Device = "cpu",
) -> None:
    """Make one HTML page with the video, its maps, sound direction and speakers."""
    from gazecast.jobs.maps import opened

    with Terminal() as terminal:
        clip, saved = opened(
            source, None, audio=audio, projection=projection, stereo=stereo, sound=sound, fps=fps, device=device
        )
        gazecast.view(
            clip, out, maps=[*filter(None, [saved]), *(maps or ())], models=models, gaze=gaze, reporter=terminal
        )
