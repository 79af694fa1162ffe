from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Exit, echo

import gazecast
from gazecast.cli.terminal import say
from gazecast.options import ReadOptions


def info(
    inputs: Annotated[list[Path], Argument(help="Videos, stills, sound files or folders.")],
    **options: Unpack[ReadOptions],
) -> None:
    """Say how each input is read, and why."""
    from gazecast.jobs.inputs import inputs_in

    status = 0
    for source in inputs:
        for path in inputs_in(source, as_frames=options.get("fps") is not None):
            try:
                echo(gazecast.open_clip(path, **options))
            except gazecast.InputError as error:
                say(str(error))
                status = 1
    raise Exit(status)
