"""Predict where people look in a video, from its picture and its sound."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gazecast.errors import GazecastError, InputError, OutputError, UsageError

__version__ = "0.1.0"

if TYPE_CHECKING:
    from gazecast.batch import predict_files as predict_files
    from gazecast.demo import make_demo as make_demo
    from gazecast.live import Live as Live
    from gazecast.media import open_clip as open_clip
    from gazecast.prediction import predict as predict
    from gazecast.prediction import sound_map as sound_map
    from gazecast.prediction import stream as stream
    from gazecast.reports.overlay import write_overlay as write_overlay
    from gazecast.reports.pngs import write_frames as write_frames
    from gazecast.reports.speakers import write_speakers as write_speakers
    from gazecast.saliency import Saliency as Saliency
    from gazecast.saliency import load as load
    from gazecast.talk import speakers as speakers
    from gazecast.talk import turns as turns

# Each name is imported on first use, so that `gazecast --help` loads no numerical library.
_HOMES = {
    "Live": "live",
    "Saliency": "saliency",
    "load": "saliency",
    "make_demo": "demo",
    "open_clip": "media",
    "predict": "prediction",
    "predict_files": "batch",
    "sound_map": "prediction",
    "speakers": "talk",
    "stream": "prediction",
    "turns": "talk",
    "write_frames": "reports.pngs",
    "write_overlay": "reports.overlay",
    "write_speakers": "reports.speakers",
}
__all__ = ["GazecastError", "InputError", "OutputError", "UsageError"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gazecast' has no attribute {name!r}")
    return getattr(import_module(f"gazecast.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
