import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from typer import Argument, Option

import gazecast
from gazecast.cli.options import Force
from gazecast.cli.terminal import Terminal
from gazecast.eyetracking.options import LogOptions, Screen, Setup, flags
from gazecast.sizes import numbers


def _with_fields(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with an option for each field of the library's dataclasses in place of its ``**fields``."""
    *parameters, _ = inspect.signature(command).parameters.values()
    for options in (LogOptions, Screen, Setup):
        for name, (kind, flag) in flags(options).items():
            # Choices are checked by the library, which takes them in any letter case.
            choices = f" One of: {', '.join(get_args(kind))}." if get_origin(kind) is Literal else ""
            typed = kind if kind in (float, float | None, bool) else str | None
            option = Option(f"--{flag.name}", help=flag.help + choices, metavar=flag.example or None)
            annotation = Annotated[typed, option]  # type: ignore[valid-type]
            default = getattr(options, name)
            parameters.append(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            )
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _values(options: type, fields: dict[str, Any]) -> dict[str, Any]:
    """Those of one dataclass, with numbers for sizes that were typed."""
    values = {}
    for name, (_, flag) in flags(options).items():
        is_size = flag.example and fields[name] is not None
        count = 2 if "x" in flag.example else 4
        values[name] = numbers(fields[name], count, flag.example) if is_size else fields[name]
    return values


@_with_fields
def gaze(
    logs: Annotated[list[Path], Argument(help="Eye-tracker or head-tracker logs, or folders of them.")],
    out: Annotated[Path, Option(help="The folder of the data set to make, or to add to.")],
    media: Annotated[Path | None, Option(help="The video or picture that was watched, or a folder of them.")] = None,
    maps: Annotated[bool, Option("--maps", help="Also write fixation and density maps for each frame.")] = False,
    overlay: Annotated[bool, Option("--overlay", help="Also draw the gaze over the media.")] = False,
    check: Annotated[bool, Option(help="Stop if the gaze fits the media clearly better flipped or shifted.")] = True,
    force: Force = False,
    **fields: Any,
) -> None:
    """Turn logs into fixations, events and a measure of their quality."""
    setup = Setup(Screen(**_values(Screen, fields)), **_values(Setup, fields))
    with Terminal() as terminal:
        gazecast.prepare_gaze(
            logs,
            out,
            media=media,
            setup=setup,
            check=check,
            maps=maps,
            overlay=overlay,
            force=force,
            reporter=terminal,
            **_values(LogOptions, fields),
        )
