from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Exit, echo

import gazecast
from gazecast.cli.terminal import say
from gazecast.options import ReadOptions


def info(
    inputs: Annotated[list[Path], Argument(help="Videos, stills, sound files or folders of frames.")],
    **options: Unpack[ReadOptions],
) -> None:
    """Say how each input is read, and why."""
    status = 0
    for path in inputs:
        try:
            echo(gazecast.open_clip(path, **options))
        except gazecast.InputError as error:
            say(str(error))
            status = 1
    raise Exit(status)
