from pathlib import Path
from typing import Annotated

from typer import Exit, Option, echo

import gazecast
from gazecast.cli.options import (
    Convention,
    DatasetFolder,
    Device,
    Every,
    Force,
    Jobs,
    MapScale,
    Rate,
    RayAddress,
    Seed,
    Split,
)
from gazecast.cli.terminal import Terminal


def benchmark(
    dataset: DatasetFolder,
    out: Annotated[Path, Option(help="The folder for the tables. A run that was interrupted carries on.")],
    models: Annotated[str, Option(help="Models, or folders of maps or patterns of those, with commas.")] = "default",
    split: Split = "all",
    conditions: Annotated[str | None, Option(help="The data set's own, or else any of auto, mono, mute.")] = None,
    convention: Convention = "gazecast",
    rate: Rate = None,
    scale: MapScale = "auto",
    every: Every = None,
    seed: Seed = 0,
    device: Device = "cpu",
    jobs: Jobs = None,
    ray: RayAddress = None,
    force: Force = False,
) -> None:
    """Compare models on a data set."""
    from gazecast.reports.scores import plain, verdicts

    with Terminal() as terminal:
        results = gazecast.benchmark(
            dataset,
            models,
            out,
            split=split,
            conditions=conditions,
            convention=convention,  # type: ignore[arg-type]
            rate_hz=rate,
            scale=scale,  # type: ignore[arg-type]
            every=every,
            seed=seed,
            force=force,
            device=device,  # type: ignore[arg-type]
            jobs=jobs,
            ray=ray,
            reporter=terminal,
        )
    echo("\n".join([plain(results), *verdicts(results, gazecast.compare_models(out))]))
    raise Exit(int(results["clips_failed"].any()))
