from pathlib import Path
from typing import Annotated, get_args

from typer import Option

import gazecast
from gazecast.analysis.options import ExportFormat
from gazecast.cli.options import DatasetFolder, Force, Split
from gazecast.cli.terminal import Terminal


def export(
    dataset: DatasetFolder,
    format: Annotated[str, Option(help=f"The library that is to load it: {' or '.join(get_args(ExportFormat))}.")],
    out: Annotated[Path, Option(help="A new folder.")],
    split: Split = "all",
    rate: Annotated[float, Option(help="For pysaliency: frames of a video that become pictures, a second.")] = 1.0,
    force: Force = False,
) -> None:
    """Write a data set's gaze for pysaliency or pymovements."""
    with Terminal() as terminal:
        gazecast.export(dataset, out, format=format, split=split, rate_hz=rate, force=force, reporter=terminal)  # type: ignore[arg-type]
