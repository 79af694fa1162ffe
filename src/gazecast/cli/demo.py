from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import gazecast
from gazecast.cli.options import Force
from gazecast.cli.terminal import Terminal


def demo(
    out: Annotated[Path, Option(help="The folder for the scene and its results.")] = Path("results"),
    force: Force = False,
) -> None:
    """Make a small 360 scene with moving sound, and predict gaze for it."""
    scene = out / "gazecast-demo.mp4"
    with Terminal() as terminal:
        gazecast.make_demo(scene, force=force)
        terminal.wrote(scene)
        [outcome] = gazecast.predict_files([scene], out, overlay=True, force=force, start="anywhere", reporter=terminal)
    raise Exit(int(outcome.error is not None))
