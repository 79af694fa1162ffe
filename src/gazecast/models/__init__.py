"""What turns a clip into maps: one small protocol, one registry.

A model is named with its options, the same way everywhere: "sidaty:static=gbvs:fusion=ns".
"""

from collections.abc import Iterator
from functools import cache, partial
from importlib import import_module
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol
from zlib import crc32

import gazecast
from gazecast.errors import InputError, UsageError, one_of
from gazecast.files import StrPath, stamp
from gazecast.models.entries import ENTRIES, Entry, Option, Value

if TYPE_CHECKING:
    from gazecast.media import Clip
    from gazecast.models.classical.sight import Saliency
    from gazecast.saliency import Estimate

_BY_NAME = {entry.name: entry for entry in ENTRIES}
_TRAINED = {".safetensors": "omniavs.OmniAVSModel", ".json": "default.DefaultModel"}
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}


class Model(Protocol):
    def estimates(self, clip: "Clip") -> Iterator["Estimate"]:
        """One estimate for each of the clip's frames, in order."""


def catalogue() -> dict[str, Entry]:
    """By name, each model's summary, citation and options."""
    return dict(_BY_NAME)


def is_named(model: str) -> bool:
    return model.partition(":")[0].strip().lower() in _BY_NAME or file_of(model) is not None


def file_of(model: str) -> Path | None:
    """The file that `gazecast train` wrote, if the model is named by one."""
    return Path(model) if Path(model).suffix.lower() in _TRAINED else None


def portable(model: StrPath) -> str:
    """A name that means the same from any working folder."""
    return str(path.absolute() if (path := file_of(fspath(model))) else model)


def version_of(model: str) -> str:
    """Text that changes when the model's maps may have."""
    from gazecast.perception.runtime import WEIGHTS

    network = model.strip().lower() == "omniavs"
    shipped = [path for path in sorted(WEIGHTS.iterdir()) if (path.stem == "omniavs") == network]
    files = [*shipped, *filter(None, [file_of(model)])]
    return f"{gazecast.__version__} {Path(model).name} {[_digest(path, stamp(path)) for path in files]}"


@cache
def _digest(path: Path, state: str) -> int:
    """By content, since each machine of a cluster has its own copy."""
    return crc32(path.read_bytes())


def create(model: StrPath | Model) -> Model:
    if not isinstance(model, str | PathLike):
        return model
    if path := file_of(model := fspath(model)):
        if not path.is_file():
            raise InputError(f"The model {path} does not exist.")
        return _imported(_TRAINED[path.suffix.lower()])(path)
    name, *settings = model.split(":")
    entry = _BY_NAME[one_of(name, _BY_NAME, "model")]
    options = {key: option.default for key, option in entry.options.items()}
    if settings and not options:
        raise UsageError(f"The model {entry.name} has no options.")
    for key, _, text in (setting.partition("=") for setting in settings):
        key = one_of(key, entry.options, f"option of {entry.name}")
        options[key] = _value(text, entry.options[key], key)
    factory = _imported(entry.factory)
    if isinstance(factory, type):
        return factory(**options)
    return _imported("classical.sight.Framewise")(partial(factory, **options))


def saliency_of(name: str) -> "Saliency":
    """A classical model, or the prior, as a function of one picture."""
    return _imported("baselines.prior" if name == "prior" else _BY_NAME[name].factory)


def _imported(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"{__name__}.{module}"), name)


def _value(text: str, option: Option, key: str) -> Value:
    if option.choices:
        return one_of(text, option.choices, f"value of {key}")
    if isinstance(option.default, bool):
        return _ANSWERS[one_of(text, _ANSWERS, f"value of {key}")]
    if not (text.strip().replace(".", "", 1).isdecimal() and 0 < float(text) <= 100):
        raise UsageError(f"{key} must be a number above 0 and up to 100, not {text!r}.")
    return float(text)
