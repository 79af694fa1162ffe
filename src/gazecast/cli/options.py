"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Audio = Annotated[
    str, Option(help="auto, mute, mono, or what untagged channels are: ambix, fuma, n3d, youtube, tbe, speakers.")
]
Projection = Annotated[str, Option(help="auto, flat, equirectangular (or 360), 180, cubemap, c3x2 or eac.")]
Stereo = Annotated[str, Option(help="How two eyes are packed: auto, mono, top-bottom or left-right.")]
SoundFile = Annotated[Path | None, Option(help="A sound file to hear instead of the input's own sound.")]
Fps = Annotated[float | None, Option(help="Read folders of pictures as frames at this rate.")]
Source = Annotated[Path, Argument(metavar="INPUT", help="A video, a folder of frames, or a saved .h5 result.")]
SavedMaps = Annotated[Path | None, Option(help="A saved .h5 result to use instead of predicting.")]
ModelName = Annotated[str, Option(help="A name from `gazecast models`, as in sidaty:static=gbvs, or a trained file.")]
Device = Annotated[str, Option(help="cpu, cuda, coreml or directml; auto puts the networks on the best present.")]
Jobs = Annotated[int | None, Option(help="How many processes work at once [default: by the cores and the inputs].")]
RayAddress = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster, or on a local one.")]
DatasetFolder = Annotated[Path, Argument(metavar="DATASET", help="The folder of a data set with gaze.")]
Split = Annotated[str, Option(help="One of the data set's splits, all, or a seeded one such as random-test1.")]
Convention = Annotated[str, Option(help="gazecast (area-correct, exact), or mit or omniavs to match those tables.")]
Rate = Annotated[float | None, Option(help="Frames to score a second; 0 for all [default: by convention].")]
Seed = Annotated[int, Option(help="For everything that is drawn at random.")]
