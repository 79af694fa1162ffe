from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

import gazecast
from gazecast.cli.options import Convention, DatasetFolder, Rate, Seed, Split
from gazecast.cli.terminal import Terminal


def evaluate(
    maps: Annotated[Path, Argument(help="A .h5 file, a folder of numbered maps, or a folder of either by clip.")],
    dataset: DatasetFolder,
    out: Annotated[Path | None, Option(help="Also write each clip's scores to this CSV file.")] = None,
    media: Annotated[str | None, Option(help="The clip that the maps are of, if their name does not say.")] = None,
    split: Split = "all",
    condition: Annotated[str | None, Option(help="Use only the gaze of this listening condition.")] = None,
    convention: Convention = "gazecast",
    rate: Rate = None,
    seed: Seed = 0,
) -> None:
    """Score maps against real gaze."""
    from gazecast.evaluation.summary import summarise
    from gazecast.reports.scores import plain

    with Terminal() as terminal:
        clips = gazecast.evaluate(
            maps, dataset, out, media=media, split=split, condition=condition, convention=convention, rate_hz=rate,
            seed=seed, reporter=terminal,
        )  # fmt: skip
    if (failed := clips["error"] != "").sum() < len(clips):
        echo(plain(summarise(clips, seed)))
    raise Exit(int(failed.any()))
