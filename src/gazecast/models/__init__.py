"""What turns a clip into maps: one small protocol, one registry."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from gazecast.errors import one_of

if TYPE_CHECKING:
    from gazecast.media import Clip
    from gazecast.saliency import Estimate


class Model(Protocol):
    def estimates(self, clip: "Clip") -> Iterator["Estimate"]:
        """One estimate for each of the clip's frames, in order."""


_REGISTRY = {"default": "default.DefaultModel", "prior": "prior.Prior"}


def is_named(name: str) -> bool:
    return name.strip().lower() in _REGISTRY


def create(name: str) -> Model:
    module, _, factory = _REGISTRY[one_of(name, _REGISTRY, "model")].rpartition(".")
    return getattr(import_module(f"{__name__}.{module}"), factory)()
