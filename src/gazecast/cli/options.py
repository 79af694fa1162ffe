"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Audio = Annotated[
    str, Option(help="auto, mute, mono, or what untagged channels are: ambix, fuma, n3d, youtube, tbe, speakers.")
]
Projection = Annotated[str, Option(help="auto, flat, equirectangular (or 360), 180, cubemap or eac.")]
Stereo = Annotated[str, Option(help="How two eyes are packed: auto, mono, top-bottom or left-right.")]
SoundFile = Annotated[Path | None, Option(help="A sound file to hear instead of the input's own sound.")]
Fps = Annotated[float | None, Option(help="Read folders of pictures as frames at this rate.")]
