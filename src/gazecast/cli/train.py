from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gazecast
from gazecast.cli.terminal import Terminal


def train(
    config: Annotated[str, Argument(help="A TOML file, or a recipe: small, paper, ablations, cross, flat or cues.")],
    out: Annotated[Path, Option(help="The folder for the runs. One that was interrupted carries on.")] = Path("runs"),
    data: Annotated[Path | None, Option(help="Where its paths start [default: the file's folder].")] = None,
    only: Annotated[str, Option(help="The names of some of its runs, with commas between.")] = "",
) -> None:
    """Train an OmniAVS network, or refit the default model to a study."""
    with Terminal() as terminal:
        gazecast.train(config, out, data=data, only=only, reporter=terminal)
