"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Audio = Annotated[
    str, Option(help="auto, mute, mono, or what untagged channels are: ambix, fuma, n3d, youtube, tbe, speakers.")
]
Projection = Annotated[str, Option(help="auto, flat, equirectangular (or 360), 180, cubemap or eac.")]
Stereo = Annotated[str, Option(help="How two eyes are packed: auto, mono, top-bottom or left-right.")]
SoundFile = Annotated[Path | None, Option(help="A sound file to hear instead of the input's own sound.")]
Fps = Annotated[float | None, Option(help="Read folders of pictures as frames at this rate.")]
DatasetFolder = Annotated[Path, Argument(metavar="DATASET", help="The folder of a data set with gaze.")]
Split = Annotated[str, Option(help="One of the data set's splits, all, or a seeded one such as random-test1.")]
Convention = Annotated[str, Option(help="gazecast (area-correct, exact), or mit or omniavs to match those tables.")]
Rate = Annotated[float | None, Option(help="Frames to score a second; 0 for all [default: by convention].")]
Seed = Annotated[int, Option(help="For everything that is drawn at random.")]
