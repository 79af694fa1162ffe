"""The `gazecast` command. Each subcommand is a thin file over one library call."""

import signal
import sys
from typing import Annotated

import typer

import gazecast
from gazecast.cli import (
    aoi,
    benchmark,
    demo,
    encode,
    evaluate,
    export,
    gaze,
    info,
    models,
    predict,
    reframe,
    roi,
    speakers,
    study,
    tiles,
    train,
    view,
)
from gazecast.cli.options import with_options
from gazecast.cli.terminal import say

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    predict.predict,
    speakers.speakers,
    view.view,
    encode.encode,
    roi.roi,
    reframe.reframe,
    tiles.tiles,
    info.info,
    models.models,
    gaze.gaze,
    evaluate.evaluate,
    benchmark.benchmark,
    study.study,
    aoi.aoi,
    export.export,
    train.train,
    demo.demo,
):
    app.command()(with_options(command))


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"gazecast {gazecast.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Predict where people look in a video, from its picture and its sound."""


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that drafts are cleared away
    try:
        app(prog_name="gazecast")
    except gazecast.GazecastError as error:
        say(str(error))
        sys.exit(2 if isinstance(error, gazecast.UsageError) else 1)
