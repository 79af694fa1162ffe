"""Options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from typer import Argument, Option

from gazecast.files import StrPath
from gazecast.options import OPTIONS, Scale


def read_option(name: str) -> Any:
    """The command-line form of one of `ReadOptions`."""
    kind, info = OPTIONS[name]
    choices = f" One of: {', '.join(get_args(kind))}." if get_origin(kind) is Literal else ""
    return Option(f"--{name.replace('_', '-')}", help=info.help + choices)


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with an option for each of `ReadOptions` in place of its ``**options``, if it has those."""
    *own, last = inspect.signature(command).parameters.values() or [None]
    if last is None or last.kind is not last.VAR_KEYWORD:
        return command
    parameters = {parameter.name: parameter for parameter in own if parameter}
    for name, (kind, info) in OPTIONS.items():
        # Choices are checked by the library, which takes them in any letter case.
        typed = str if get_origin(kind) is Literal else Path | None if kind == StrPath | None else kind
        annotation = Annotated[typed, read_option(name)]  # type: ignore[valid-type]
        parameters.setdefault(
            name, inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=info.default, annotation=annotation)
        )

    @wraps(command)
    def expanded(**arguments: Any) -> None:
        command(**arguments)

    expanded.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    expanded.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return expanded


Projection = Annotated[str, read_option("projection")]
Device = Annotated[str, read_option("device")]
Force = Annotated[bool, Option("--force", help="Replace outputs that are read-only, edited or not gazecast's own.")]
Source = Annotated[Path, Argument(metavar="INPUT", help="A video, a folder of frames, or a saved .h5 result.")]
SavedMaps = Annotated[Path | None, Option(help="A saved .h5 result to use instead of predicting.")]
ModelName = Annotated[str, Option(help="A name from `gazecast models`, as in sidaty:static=gbvs, or a trained file.")]
Jobs = Annotated[int | None, Option(help="How many processes work at once [default: by the cores and the inputs].")]
RayAddress = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster, or on a local one.")]
DatasetFolder = Annotated[Path, Argument(metavar="DATASET", help="The folder of a data set with gaze.")]
Split = Annotated[str, Option(help="One of the data set's splits, all, or a seeded one such as random-test1.")]
Convention = Annotated[str, Option(help="gazecast (area-correct, exact), or mit or omniavs to match those tables.")]
Rate = Annotated[float | None, Option(help="Frames to score a second; 0 for all [default: by convention].")]
MapScale = Annotated[
    str, Option(help=f"What stored maps hold: auto, {', '.join(get_args(Scale))}. z-scores are signed.")
]
Every = Annotated[int | None, Option(metavar="N", help="Stored maps that count up by one are of every Nth frame.")]
Seed = Annotated[int, Option(help="For everything that is drawn at random.")]
