from pathlib import Path
from typing import Annotated, get_args

from typer import Option

import gazecast
from gazecast.analysis.options import AutomaticArea
from gazecast.cli.options import By, DatasetFolder, Force, Split
from gazecast.cli.terminal import Terminal

_FIND = (
    f"Areas to find in the media: all, or any of {', '.join(get_args(AutomaticArea))} [default: all, without --areas]."
)


def aoi(
    dataset: DatasetFolder,
    out: Annotated[Path, Option(help="The folder for the tables, aoi.html and its figures.")],
    areas: Annotated[Path | None, Option(help="A CSV file of rectangles, ellipses, polygons and masks.")] = None,
    find: Annotated[str | None, Option(help=_FIND)] = None,
    margin: Annotated[float, Option(help="Degrees by which found faces and text are widened.")] = 0.5,
    split: Split = "all",
    by: By = "auto",
    force: Force = False,
) -> None:
    """Measure gaze in areas of interest, drawn or found."""
    with Terminal() as terminal:
        gazecast.aoi(
            dataset,
            out,
            areas=areas,
            find=find,  # type: ignore[arg-type]
            margin_deg=margin,
            split=split,
            by=by,  # type: ignore[arg-type]
            force=force,
            reporter=terminal,
        )
