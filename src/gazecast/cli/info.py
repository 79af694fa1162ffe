from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, echo

import gazecast
from gazecast.cli.options import Audio, Fps, Projection, SoundFile, Stereo
from gazecast.cli.terminal import say


def info(
    inputs: Annotated[list[Path], Argument(help="Videos, stills, sound files or folders of frames.")],
    audio: Audio = "auto",
    projection: Projection = "auto",
    stereo: Stereo = "auto",
    sound: SoundFile = None,
    fps: Fps = None,
) -> None:
    """Say how each input is read, and why."""
    status = 0
    for path in inputs:
        try:
            echo(gazecast.open_clip(path, audio=audio, projection=projection, stereo=stereo, sound=sound, fps=fps))
        except gazecast.InputError as error:
            say(str(error))
            status = 1
    raise Exit(status)
