"""From a name, a file or an object to a model."""

import re
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args
from uuid import uuid4
from zlib import crc32

import gazecast
from gazecast.errors import InputError, UsageError, one_of
from gazecast.files import StrPath, stamp
from gazecast.models.entries import ENTRIES, Entry, Option, Value
from gazecast.models.protocol import Model

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from numpy.typing import ArrayLike

    from gazecast.geometry import Image
    from gazecast.models.classical.frame_input import SaliencyFunction
    from gazecast.saliency.scales import Scale

ENTRY_POINT_GROUP = "gazecast.models"
_BUILT_IN = {entry.name: entry for entry in ENTRIES}
_FILE = re.compile(r"(.+\.(?:safetensors|json|onnx))((?::[^/\\]*)?)", re.IGNORECASE | re.DOTALL)  # and its options
_NAME = re.compile(r"[\w.+ -]+")
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}
_registered: dict[str, Model] = {}


def from_frames(
    function: "Callable[[Image], ArrayLike]",
    name: str | None = None,
    *,
    version: str | None = None,
    size: tuple[int, int] | None = None,
    frames: int = 1,
    rate_hz: float = 6,
    scale: "Scale | Literal['auto']" = "auto",
) -> Model:
    """Make a model of a function from a picture to a map.

    Parameters
    ----------
    function
        Takes an RGB array (height, width, 3) of uint8, which is upright and, for 360, equirectangular. Returns a
        2-D array of any size that covers the same picture. gazecast normalises it.
    name
        The label of its results. By default, the function's name.
    version
        Text that you change whenever the function changes. With it, an interrupted batch or benchmark carries on;
        without it, every run predicts anew.
    size
        The (width, height) in pixels at which it gets the picture. By default the picture's own, up to 1920 a side.
    frames
        Above 1, it gets an array (frames, height, width, 3) of consecutive frames, and maps the last. The first frame
        of a shot stands in for those before it.
    rate_hz
        How many times a second it is called, besides at cuts. The frames between are interpolated.
    scale
        What its values are. With ``"auto"``, maps without a negative value are densities, those without a positive
        one are log densities, and others are shifted to start at 0. ``"logits"`` puts them through a sigmoid.

    Returns
    -------
    Model
        To pass wherever a model's name can stand.

    Raises
    ------
    UsageError
        If an argument has a value that it cannot take.

    Examples
    --------
    >>> bright = gazecast.models.from_frames(lambda image: image.mean(axis=2), name="bright")
    >>> result = gazecast.predict("talk.mp4", bright)
    """
    from gazecast.models.foreign import FunctionModel
    from gazecast.saliency.scales import Scale

    if not callable(function):
        raise UsageError(f"{function!r} is no model. Pass a name, a file, a function or an object with `estimates`.")
    if not (frames >= 1 and rate_hz > 0 and (size is None or (len(size) == 2 and min(size) >= 1))):
        raise UsageError("frames, rate_hz and both sides of size must be above 0.")
    checked_scale: Any = one_of(scale, ("auto", *get_args(Scale)), "scale")
    shape = None if size is None else (int(size[1]), int(size[0]))
    return FunctionModel(function, name or name_of(function), version, shape, frames, rate_hz, checked_scale)


def register(model: Model) -> None:
    """Let a model be named, like the built-in ones, for as long as this process runs.

    Parameters
    ----------
    model
        A result of `from_frames`, or an object with `estimates`. It replaces an earlier one of its name.

    Raises
    ------
    UsageError
        If its name is a built-in model's, or holds characters that separate names, such as a comma.

    Examples
    --------
    >>> gazecast.models.register(gazecast.models.from_frames(lambda image: image.mean(axis=2), name="bright"))
    >>> result = gazecast.predict("talk.mp4", "bright")
    """
    name = name_of(model).strip().lower()
    if name in _BUILT_IN or not _NAME.fullmatch(name):
        raise UsageError(f"A model cannot be registered as {name!r}. Give it a new name of letters and digits.")
    _registered[name] = model


def catalogue() -> dict[str, Entry]:
    """List the models that can be named: the built-in ones, those of installed packages, and registered ones.

    Returns
    -------
    dict
        By name, an entry with the model's ``summary``, ``citation`` and ``options``.

    Examples
    --------
    >>> gazecast.models.catalogue()["sidaty"].options["fusion"].default
    'cnsp'
    """
    others = {name: Entry(name, "From an installed package", point.value) for name, point in _entry_points().items()}
    others |= {name: Entry(name, "Registered", "this process") for name in _registered}
    return _BUILT_IN | others


def create(model: StrPath | Model) -> Model:
    """The model that a name, a file, a function or an object stands for."""
    if not isinstance(model, str | PathLike):
        return _adopted(model, name_of(model))
    path, name, settings = _parsed(fspath(model))
    if path:
        return _from_file(path, settings)
    if name not in _BUILT_IN:
        name = one_of(name, catalogue(), "model")
    entry = _BUILT_IN.get(name)
    if settings and not (entry and entry.options):
        raise UsageError(f"The model {name} has no options.")
    return _built(entry, settings) if entry else _adopted(_outside(name), name)


def is_named(model: StrPath | Model) -> bool:
    """Whether this is a model, and not for instance a folder of maps."""
    if not isinstance(model, str | PathLike):
        return hasattr(model, "estimates") or callable(model)
    path, name, _ = _parsed(fspath(model))
    return path is not None or name in _BUILT_IN or name in catalogue()


def file_of(model: object) -> Path | None:
    """The model's file, if it is named by one."""
    return _parsed(fspath(model))[0] if isinstance(model, str | PathLike) else None


def name_of(model: object) -> str:
    """The label of a model's results, with its options and without any folder."""
    if isinstance(model, str | PathLike):
        return Path(model).name
    name = getattr(model, "name", None) or getattr(model, "__name__", None) or type(model).__name__
    return str(name).strip("<>")


def portable(model: StrPath | Model) -> str | Model:
    """What means the same model in another process, with another working folder."""
    if not isinstance(model, str | PathLike):
        return model
    path, name, _ = _parsed(fspath(model))
    return str(Path(model).absolute()) if path else _registered.get(name, fspath(model))


def version_of(model: StrPath | Model) -> str:
    """Text that changes when the model's maps may have. Other people's code says so itself, or is always new."""
    from gazecast.perception.runtime import WEIGHTS

    if isinstance(model, str | PathLike):
        path, name, _ = _parsed(fspath(model))
        if path or name in _BUILT_IN:
            patterns = _BUILT_IN[name].weights if name in _BUILT_IN else ("*",)
            files = [file for pattern in patterns for file in sorted(WEIGHTS.glob(pattern))] + ([path] if path else [])
            return f"{gazecast.__version__} {name_of(model)} {[_digest(file, stamp(file)) for file in files]}"
    code = _outside(name) if isinstance(model, str | PathLike) else model
    return f"{gazecast.__version__} {name_of(model)} {getattr(code, 'version', None) or uuid4()}"


def function_of(name: str) -> "SaliencyFunction":
    """A classical model, or the prior, as a function of one picture."""
    return _imported("baselines.prior" if name == "prior" else _BUILT_IN[name].factory)


@cache
def _digest(path: Path, state: str) -> int:
    """By content, since each machine of a cluster has its own copy."""
    return crc32(path.read_bytes())


def _parsed(text: str) -> tuple[Path | None, str, dict[str, str]]:
    """The file or else the name, and the settings that follow it."""
    named_file = _FILE.fullmatch(text)
    name, *settings = (named_file[2] if named_file else text).split(":")
    pairs = (setting.partition("=") for setting in settings)
    values = {key.strip().lower(): value.strip() for key, _, value in pairs}
    return Path(named_file[1]) if named_file else None, name.strip().lower(), values


def _from_file(path: Path, settings: dict[str, str]) -> Model:
    if not path.is_file():
        raise InputError(f"The model {path} does not exist.")
    suffix = path.suffix.lower()
    if suffix == ".onnx" and not _imported("default.fine_tuned.is_fine_tuned")(path):
        return _imported("onnx.OnnxModel").load(path, settings)
    if settings:
        raise UsageError(f"The model {path} has no options.")
    if suffix == ".onnx":
        return _imported("default.DefaultModel")(weights=_imported("default.fine_tuned.weights_folder")(path))
    return _imported("default.DefaultModel" if suffix == ".json" else "omniavs.OmniAVSModel")(path)


def _built(entry: Entry, settings: dict[str, str]) -> Model:
    options = {key: option.default for key, option in entry.options.items()}
    for typed, text in settings.items():
        key = one_of(typed, entry.options, f"option of {entry.name}")
        options[key] = _value(text, entry.options[key], key)
    factory = _imported(entry.factory)
    if isinstance(factory, type):
        return factory(**options)
    return _imported("classical.frame_input.ClassicalModel")(partial(factory, **options))


def _adopted(model: Any, name: str) -> Model:
    """Our own models as they are, and other people's with their maps normalised."""
    if isinstance(model, type):
        model = model()
    if not hasattr(model, "estimates"):
        return from_frames(model, name)
    if type(model).__module__.startswith(f"{__package__}."):
        return model
    return _imported("foreign.ObjectModel")(model, name)


def _outside(name: str) -> Any:
    """What was registered under a name, or what a package's entry point of that name holds."""
    if name in _registered:
        return _registered[name]
    point = _entry_points()[one_of(name, catalogue(), "model")]
    try:
        return point.load()
    except (ImportError, AttributeError) as error:
        raise UsageError(f"The model {name} cannot be loaded from {point.value}: {error}.") from error


def _entry_points() -> "dict[str, EntryPoint]":
    from importlib.metadata import entry_points

    points = entry_points(group=ENTRY_POINT_GROUP)
    return {point.name.lower(): point for point in points if point.name.lower() not in _BUILT_IN}


def _imported(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"{__package__}.{module}"), name)


def _value(text: str, option: Option, key: str) -> Value:
    if option.choices:
        return one_of(text, option.choices, f"value of {key}")
    if isinstance(option.default, bool):
        return _ANSWERS[one_of(text, _ANSWERS, f"value of {key}")]
    if not (text.replace(".", "", 1).isdecimal() and 0 < float(text) <= 100):
        raise UsageError(f"{key} must be a number above 0 and up to 100, not {text!r}.")
    return float(text)
