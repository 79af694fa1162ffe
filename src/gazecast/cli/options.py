"""Options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from typer import Argument, Option

from gazecast.analysis.options import Grouping
from gazecast.files import StrPath
from gazecast.options import OPTIONS, OptionInfo, Scale, options_of


def read_option(name: str) -> Any:
    """The command-line form of one of `ReadOptions`."""
    return _option(name, *OPTIONS[name])


def _option(name: str, kind: Any, info: OptionInfo) -> Any:
    flag = "--" + name.removesuffix("_s").replace("_", "-")
    choices = f" One of: {', '.join(get_args(kind))}." if get_origin(kind) is Literal else ""
    return Option(flag, help=info.help + choices)


def _typed_as(kind: Any) -> Any:
    """What the command line parses an option into. The library checks choices, which it takes in any letter case."""
    if get_origin(kind) is Literal:
        return str
    if kind == StrPath | None:
        return Path | None
    return str | None if str in get_args(kind) else kind


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with an option for each key of X in place of its ``**options: Unpack[X]``, if it has those."""
    parameters = dict(inspect.signature(command).parameters)
    if "options" not in parameters:
        return command
    [options_type] = get_args(parameters.pop("options").annotation)
    for name, (kind, info) in options_of(options_type).items():
        annotation = Annotated[_typed_as(kind), _option(name, kind, info)]  # type: ignore[valid-type]
        added = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=info.default, annotation=annotation)
        parameters.setdefault(name, added)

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
By = Annotated[str, Option(help=f"The column of the fixations to compare: {', '.join(get_args(Grouping))}.")]
Seed = Annotated[int, Option(help="For everything that is drawn at random.")]
