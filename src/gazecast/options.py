"""How an input is read: the one list of options that every command and library call takes.

This module imports no numerical library, so that the command line can build its options from it.
"""

from collections.abc import Mapping
from math import isfinite
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, cast, get_args, get_origin, get_type_hints

from gazecast.errors import UsageError, one_of
from gazecast.files import StrPath

Audio = Literal["auto", "mute", "mono", "speakers", "ambix", "fuma", "n3d", "youtube", "tbe"]
Projection = Literal["auto", "flat", "equirectangular", "360", "180", "cubemap", "c3x2", "eac"]
Stereo = Literal["auto", "mono", "top-bottom", "left-right", "bottom-top", "right-left"]
Start = Literal["forward", "anywhere"]
Device = Literal["cpu", "auto", "cuda", "coreml", "directml"]
Scale = Literal["density", "log", "log2", "log10", "logits", "signed"]  # of other people's maps; see saliency.scales


class OptionInfo(NamedTuple):
    """An option's default, what errors call it, its line of help, and whether a result remembers it."""

    default: Any
    title: str
    help: str
    saved: bool = True


class ReadOptions(TypedDict, total=False):
    """The keyword arguments that say how to read an input. Each is also a command-line option.

    Attributes
    ----------
    audio
        ``"mute"`` ignores the sound and ``"mono"`` its direction. The others say what untagged channels are.
    projection
        How the picture shows the scene. ``"360"`` is short for ``"equirectangular"``.
    stereo
        How the views of two eyes are packed into a frame.
    sound
        A sound file to hear instead of the input's own sound. The two start together.
    audio_track
        Which sound track to hear, from 1, as ``gazecast info`` lists them. By default, the one that a player plays.
    page
        Which page of a TIFF or HEIF file to read, from 1. By default a batch reads them all, and other calls the first.
    fps
        The frame rate of a folder of frames.
    start
        Where viewers of a 360 video face when it begins. Use ``"anywhere"`` for an excerpt of a longer video.
    device
        What decodes the video and runs the networks. ``"auto"`` puts the networks on the best that is present.

    Examples
    --------
    >>> options: gazecast.ReadOptions = {"projection": "360", "audio": "ambix"}
    >>> result = gazecast.predict("room.mp4", **options)
    """

    audio: Annotated[Audio, OptionInfo("auto", "audio setting", "How much to hear, or what untagged channels are.")]
    projection: Annotated[Projection, OptionInfo("auto", "projection", "How the picture shows the scene.")]
    stereo: Annotated[Stereo, OptionInfo("auto", "stereo packing", "How two eyes are packed into a frame.")]
    sound: Annotated[
        StrPath | None, OptionInfo(None, "sound file", "A sound file to hear instead of the input's own.", saved=False)
    ]
    audio_track: Annotated[int | None, OptionInfo(None, "sound track", "Which sound track to hear; info lists them.")]
    page: Annotated[int | None, OptionInfo(None, "page", "Which page of a TIFF or HEIF file to read.")]
    fps: Annotated[float | None, OptionInfo(None, "frame rate", "Read folders of pictures as frames at this rate.")]
    device: Annotated[
        Device, OptionInfo("cpu", "device", "What decodes and runs the networks; auto takes the best.", saved=False)
    ]
    start: Annotated[Start, OptionInfo("forward", "start", "Where viewers of a 360 video face when it begins.")]


def options_of(kind: type) -> dict[str, tuple[Any, OptionInfo]]:
    """By name, the type and description of each option in `ReadOptions`, or in a TypedDict of the same form."""
    return {name: get_args(hint) for name, hint in get_type_hints(kind, include_extras=True).items()}


OPTIONS = options_of(ReadOptions)


def completed(options: Mapping[str, Any]) -> ReadOptions:
    """The options with every default filled in, and every choice checked and in lower case."""
    if unknown := sorted(options.keys() - OPTIONS.keys()):
        raise TypeError(f"There is no option called {unknown[0]!r}. Choose from: {', '.join(OPTIONS)}.")
    values: dict[str, Any] = {}
    for name, (kind, info) in OPTIONS.items():
        value = options.get(name, info.default)
        values[name] = one_of(value, get_args(kind), info.title) if get_origin(kind) is Literal else value
    fps = values["fps"]
    if fps is not None and not (isfinite(fps) and fps > 0):
        raise UsageError(f"The frame rate must be above 0, not {fps}.")
    return cast(ReadOptions, values)


def non_default(options: Mapping[str, Any]) -> ReadOptions:
    """Those of the options that differ from their defaults, checked."""
    values = completed(options)
    return cast(ReadOptions, {name: value for name, value in values.items() if value != OPTIONS[name][1].default})


def to_save(options: Mapping[str, Any]) -> ReadOptions:
    """The options that a result remembers, because they say what the input is.

    Muting is not among them: it is a listening condition, and must not silence what is later made from the result.
    """
    saved = {name: value for name, value in options.items() if name in OPTIONS and OPTIONS[name][1].saved}
    if saved.get("audio") in ("mute", "mono"):
        del saved["audio"]
    return non_default(saved)
