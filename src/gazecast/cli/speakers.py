from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gazecast
from gazecast.cli.options import Audio, Fps, Projection, SoundFile, Stereo
from gazecast.cli.terminal import Terminal


def speakers(
    source: Annotated[Path, Argument(metavar="INPUT", help="A video, a still or a folder of frames.")],
    out: Annotated[Path, Option(help="The CSV file, with a row for each face in each frame.")],
    rttm: Annotated[Path | None, Option(help="Also write the turns to this RTTM file.")] = None,
    overlay: Annotated[Path | None, Option(help="Also write the video with boxes to this MP4 file.")] = None,
    audio: Audio = "auto",
    projection: Projection = "auto",
    stereo: Stereo = "auto",
    sound: SoundFile = None,
    fps: Fps = None,
) -> None:
    """Find the faces, and who is talking."""
    with Terminal() as terminal:
        clip = gazecast.open_clip(source, audio=audio, projection=projection, stereo=stereo, sound=sound, fps=fps)
        gazecast.write_speakers(clip, out, rttm=rttm, overlay=overlay, reporter=terminal)
