from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gazecast
from gazecast.cli.options import Force
from gazecast.cli.terminal import Terminal


def train(
    config: Annotated[
        str, Argument(help="The model to fine-tune (default or omniavs), another recipe of the manual, or a TOML file.")
    ],
    out: Annotated[Path, Option(help="The folder for the runs. One that was interrupted carries on.")] = Path("runs"),
    data: Annotated[
        Path | None, Option(help="Your data set or, for a TOML file, where its paths start [default: its folder].")
    ] = None,
    only: Annotated[str, Option(help="The names of some of its runs, with commas between.")] = "",
    force: Force = False,
) -> None:
    """Fine-tune a model on your own gaze, or train an OmniAVS network."""
    with Terminal() as terminal:
        gazecast.train(config, out, data=data, only=only, force=force, reporter=terminal)
