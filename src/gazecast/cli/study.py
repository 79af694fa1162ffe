from pathlib import Path
from typing import Annotated

from typer import Option

import gazecast
from gazecast.cli.options import By, DatasetFolder, Force, Seed, Split
from gazecast.cli.terminal import Terminal


def study(
    dataset: DatasetFolder,
    out: Annotated[Path, Option(help="The folder for study.html, its tables and figures.")],
    split: Split = "all",
    by: By = "auto",
    permutations: Annotated[int, Option(help="How many random groupings to test against.")] = 999,
    rate: Annotated[float, Option(help="Moments to compare a second.")] = 1.0,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Report how gaze differs between listening conditions."""
    with Terminal() as terminal:
        gazecast.study(
            dataset,
            out,
            split=split,
            by=by,  # type: ignore[arg-type]
            permutations=permutations,
            rate_hz=rate,
            seed=seed,
            force=force,
            reporter=terminal,
        )
