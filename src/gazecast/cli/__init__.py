"""The `gazecast` command. Each subcommand is a thin file over one library call."""

import sys
from typing import Annotated

import typer

import gazecast
from gazecast.cli import benchmark, demo, evaluate, gaze, info, models, predict, speakers, study
from gazecast.cli.terminal import say

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    predict.predict,
    speakers.speakers,
    info.info,
    models.models,
    gaze.gaze,
    evaluate.evaluate,
    benchmark.benchmark,
    study.study,
    demo.demo,
):
    app.command()(command)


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
    try:
        app(prog_name="gazecast")
    except gazecast.GazecastError as error:
        say(str(error))
        sys.exit(2 if isinstance(error, gazecast.UsageError) else 1)
