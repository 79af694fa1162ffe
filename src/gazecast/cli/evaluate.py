from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

import gazecast
from gazecast.cli.options import Convention, DatasetFolder, Every, Force, MapScale, Rate, Seed, Split
from gazecast.cli.terminal import Terminal


def evaluate(
    maps: Annotated[Path, Argument(help="A .h5, a stack or folder of maps, a folder of those by clip, or a model.")],
    dataset: DatasetFolder,
    out: Annotated[Path | None, Option(help="Also write each clip's scores to this CSV file.")] = None,
    media: Annotated[str | None, Option(help="The clip that the maps are of, if their name does not say.")] = None,
    split: Split = "all",
    condition: Annotated[str | None, Option(help="Use only the gaze of this listening condition.")] = None,
    convention: Convention = "gazecast",
    rate: Rate = None,
    scale: MapScale = "auto",
    every: Every = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Score maps against real gaze."""
    from gazecast.evaluation.summary import summarise
    from gazecast.reports.scores import plain

    with Terminal() as terminal:
        clips = gazecast.evaluate(
            maps,
            dataset,
            out,
            media=media,
            split=split,
            condition=condition,
            convention=convention,  # type: ignore[arg-type]
            rate_hz=rate,
            scale=scale,  # type: ignore[arg-type]
            every=every,
            seed=seed,
            force=force,
            reporter=terminal,
        )
    failed = clips["error"] != ""
    if not failed.all():
        echo(plain(summarise(clips, seed)))
    raise Exit(int(failed.any()))
