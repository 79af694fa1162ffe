"""What turns a clip into maps: one small protocol, one registry.

A model is named with its options, the same way everywhere: "sidaty:static=gbvs:fusion=ns".
"""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from gazecast.errors import UsageError, one_of
from gazecast.models.entries import ENTRIES, Entry, Option, Value

if TYPE_CHECKING:
    from gazecast.media import Clip
    from gazecast.models.classical.sight import Saliency
    from gazecast.saliency import Estimate

_BY_NAME = {entry.name: entry for entry in ENTRIES}
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}


class Model(Protocol):
    def estimates(self, clip: "Clip") -> Iterator["Estimate"]:
        """One estimate for each of the clip's frames, in order."""


def catalogue() -> dict[str, Entry]:
    """By name, each model's summary, citation and options."""
    return dict(_BY_NAME)


def is_named(model: str) -> bool:
    return model.partition(":")[0].strip().lower() in _BY_NAME


def create(model: str | Model) -> Model:
    if not isinstance(model, str):
        return model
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
