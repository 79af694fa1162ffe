from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Exit, Option

import gazecast
from gazecast.cli.options import Jobs, ModelName, RayAddress
from gazecast.cli.terminal import Terminal
from gazecast.options import ReadOptions


def predict(
    inputs: Annotated[list[Path], Argument(help="Videos, stills, folders of frames, or folders or patterns of them.")],
    out: Annotated[Path, Option(help="The folder for <stem>.h5 and the other outputs.")] = Path("results"),
    overlay: Annotated[bool, Option("--overlay", help="Also write a heat-map video, <stem>.overlay.mp4.")] = False,
    frames: Annotated[bool, Option("--frames", help="Also write a grey PNG per frame into <stem>.frames.")] = False,
    model: ModelName = "default",
    jobs: Jobs = None,
    ray: RayAddress = None,
    force: Annotated[
        bool, Option("--force", help="Predict again, and replace even edited or foreign outputs.")
    ] = False,
    **options: Unpack[ReadOptions],
) -> None:
    """Predict where people will look."""
    with Terminal() as terminal:
        outcomes = gazecast.predict_files(
            inputs, out, model=model, overlay=overlay, frames=frames,
            jobs=jobs, ray=ray, force=force, reporter=terminal, **options,
        )  # fmt: skip
    raise Exit(int(any(outcome.error for outcome in outcomes)))
