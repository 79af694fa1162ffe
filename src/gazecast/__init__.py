"""Predict where people look in a video, from its picture and its sound."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gazecast.errors import GazecastError, InputError, OutputError, UsageError

__version__ = "0.1.0"

if TYPE_CHECKING:
    from gazecast.batch import predict_files as predict_files
    from gazecast.demo import make_demo as make_demo
    from gazecast.media import open_clip as open_clip
    from gazecast.prediction import predict as predict
    from gazecast.prediction import sound_map as sound_map
    from gazecast.prediction import stream as stream
    from gazecast.reports.overlay import write_overlay as write_overlay
    from gazecast.reports.pngs import write_frames as write_frames
    from gazecast.saliency import Saliency as Saliency
    from gazecast.saliency import load as load

# Each name is imported on first use, so that `gazecast --help` loads no numerical library.
_HOMES = {
    "Saliency": "saliency",
    "load": "saliency",
    "make_demo": "demo",
    "open_clip": "media",
    "predict": "prediction",
    "predict_files": "batch",
    "sound_map": "prediction",
    "stream": "prediction",
    "write_frames": "reports.pngs",
    "write_overlay": "reports.overlay",
}
__all__ = ["GazecastError", "InputError", "OutputError", "UsageError"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gazecast' has no attribute {name!r}")
    return getattr(import_module(f"gazecast.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
