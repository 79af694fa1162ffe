from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import gazecast
from gazecast.cli.options import Audio, Device, Fps, Jobs, ModelName, Projection, RayAddress, SoundFile, Stereo
from gazecast.cli.terminal import Terminal


def predict(
    inputs: Annotated[list[Path], Argument(help="Videos, stills, folders of frames, or folders or patterns of them.")],
    out: Annotated[Path, Option(help="The folder for <stem>.h5 and the other outputs.")] = Path("results"),
    overlay: Annotated[bool, Option("--overlay", help="Also write a heat-map video, <stem>.overlay.mp4.")] = False,
    frames: Annotated[bool, Option("--frames", help="Also write a grey PNG per frame into <stem>.frames.")] = False,
    model: ModelName = "default",
    audio: Audio = "auto",
    projection: Projection = "auto",
    stereo: Stereo = "auto",
    sound: SoundFile = None,
    fps: Fps = None,
    device: Device = "cpu",
    jobs: Jobs = None,
    ray: RayAddress = None,
    force: Annotated[bool, Option("--force", help="Predict again what is already there, and replace it.")] = False,
) -> None:
    """Predict where people will look."""
    with Terminal() as terminal:
        outcomes = gazecast.predict_files(
            inputs, out, model=model, overlay=overlay, frames=frames,
            audio=audio, projection=projection, stereo=stereo, sound=sound, fps=fps,
            device=device, jobs=jobs, ray=ray, force=force, reporter=terminal,
        )  # fmt: skip
    raise Exit(int(any(outcome.error for outcome in outcomes)))
