"""python -m gazecast.training DATA --work FOLDER --out FOLDER"""

from pathlib import Path
from typing import Annotated

import typer

from gazecast.errors import one_of
from recipes.default_model import Recipe

STAGES = ("appearance", "speaker", "cues", "classical")


def main(
    data: Path,
    work: Annotated[Path, typer.Option(help="For caches and checkpoints. An interrupted run carries on from here.")],
    out: Annotated[Path, typer.Option(help="The folder for the weights.")],
    stages: Annotated[str, typer.Option(help="Each stage needs the earlier ones' weights in --out.")] = ",".join(
        STAGES
    ),
) -> None:
    """Train the default model."""
    recipe = Recipe(data, work, out)
    for stage in [one_of(name, STAGES, "stage") for name in stages.split(",")]:
        getattr(recipe, stage)()


typer.run(main)
