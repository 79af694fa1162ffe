"""python -m recipes DATA --work FOLDER --out FOLDER: the default and classical models' weights, stage by stage."""

from pathlib import Path
from typing import Annotated

import typer

from gazecast.datasets.layouts import open_dataset
from gazecast.errors import one_of
from gazecast.lists import listed
from recipes.appearance.recipe import train_appearance
from recipes.classical import fit_classical
from recipes.cues.data import fit_video_weights
from recipes.speaker.recipe import train_speaker_stage


def _fit_classical(data: Path, work: Path, out: Path) -> None:
    photos, videos = (list(open_dataset(data / name).split("train")) for name in ("photos", "sequences"))
    fit_classical(photos, videos, out)


# In order. Each takes the data's folder, a folder of its own to work in, and the folder of the weights.
STAGES = {
    "appearance": train_appearance,
    "speaker": train_speaker_stage,
    "cues": fit_video_weights,
    "classical": _fit_classical,
}
_ALL = ",".join(STAGES)


def main(
    data: Path,
    work: Annotated[Path, typer.Option(help="For caches and checkpoints. An interrupted run carries on from here.")],
    out: Annotated[Path, typer.Option(help="The folder for the weights.")],
    stages: Annotated[str, typer.Option(help="Each stage needs the earlier ones' weights in --out.")] = _ALL,
) -> None:
    """Train the default model."""
    for name in [one_of(name, STAGES, "stage") for name in listed(stages)]:
        STAGES[name](data, work / name, out)


if __name__ == "__main__":
    typer.run(main)
