from pathlib import Path
from typing import Annotated

from typer import Exit, Option, echo

import gazecast
from gazecast.cli.options import Convention, DatasetFolder, Rate, Seed, Split
from gazecast.cli.terminal import Terminal


def benchmark(
    dataset: DatasetFolder,
    out: Annotated[Path, Option(help="The folder for the tables. A run that was interrupted carries on.")],
    models: Annotated[str, Option(help="Names of models, or folders of maps, with commas between.")] = "default",
    split: Split = "all",
    conditions: Annotated[str | None, Option(help="The data set's own, or else any of auto, mono, mute.")] = None,
    convention: Convention = "gazecast",
    rate: Rate = None,
    seed: Seed = 0,
) -> None:
    """Compare models on a data set."""
    from gazecast.reports.scores import plain

    with Terminal() as terminal:
        results = gazecast.benchmark(
            dataset, models, out, split=split, conditions=conditions, convention=convention, rate_hz=rate, seed=seed,
            reporter=terminal,
        )  # fmt: skip
    echo(plain(results))
    raise Exit(int(results["clips_failed"].any()))
