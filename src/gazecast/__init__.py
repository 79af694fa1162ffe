"""Predict where people look in a video, from its picture and its sound."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gazecast import models
from gazecast.errors import GazecastError, InputError, OutputError, UsageError, WorkerError

__version__ = "0.1.0"

if TYPE_CHECKING:
    from gazecast.active_speaker.table import turns as turns
    from gazecast.datasets.assembly import Setup as Setup
    from gazecast.datasets.dataset import Dataset as Dataset
    from gazecast.datasets.layouts import open_dataset as open_dataset
    from gazecast.eyetracking.logs import read_log as read_log
    from gazecast.eyetracking.screen import Screen as Screen
    from gazecast.jobs.benchmark import benchmark as benchmark
    from gazecast.jobs.benchmark import compare_models as compare_models
    from gazecast.jobs.benchmark import evaluate as evaluate
    from gazecast.jobs.demo import make_demo as make_demo
    from gazecast.jobs.encode import encode as encode
    from gazecast.jobs.gaze import prepare_gaze as prepare_gaze
    from gazecast.jobs.predict import predict_files as predict_files
    from gazecast.jobs.reframe import reframe as reframe
    from gazecast.jobs.speakers import write_speakers as write_speakers
    from gazecast.jobs.study import study as study
    from gazecast.jobs.tiles import tiles as tiles
    from gazecast.jobs.train import train as train
    from gazecast.jobs.view import view as view
    from gazecast.live import Live as Live
    from gazecast.media import open_clip as open_clip
    from gazecast.models.default import DefaultModel as DefaultModel
    from gazecast.models.default.cue import Cue as Cue
    from gazecast.models.default.cue import Evidence as Evidence
    from gazecast.options import ReadOptions as ReadOptions
    from gazecast.prediction import predict as predict
    from gazecast.prediction import sound_map as sound_map
    from gazecast.prediction import speakers as speakers
    from gazecast.prediction import stream as stream
    from gazecast.reports.overlay import write_overlay as write_overlay
    from gazecast.reports.plot import plot as plot
    from gazecast.reports.pngs import write_frames as write_frames
    from gazecast.saliency import Saliency as Saliency
    from gazecast.saliency import load as load

# Each name is imported on first use, so that `gazecast --help` loads no numerical library.
_HOMES = {
    "Cue": "models.default.cue",
    "DefaultModel": "models.default",
    "Evidence": "models.default.cue",
    "Dataset": "datasets.dataset",
    "Live": "live",
    "Saliency": "saliency",
    "Screen": "eyetracking.screen",
    "Setup": "datasets.assembly",
    "benchmark": "jobs.benchmark",
    "compare_models": "jobs.benchmark",
    "encode": "jobs.encode",
    "evaluate": "jobs.benchmark",
    "load": "saliency",
    "make_demo": "jobs.demo",
    "open_clip": "media",
    "open_dataset": "datasets.layouts",
    "plot": "reports.plot",
    "predict": "prediction",
    "predict_files": "jobs.predict",
    "prepare_gaze": "jobs.gaze",
    "read_log": "eyetracking.logs",
    "reframe": "jobs.reframe",
    "sound_map": "prediction",
    "speakers": "prediction",
    "ReadOptions": "options",
    "stream": "prediction",
    "study": "jobs.study",
    "tiles": "jobs.tiles",
    "train": "jobs.train",
    "turns": "active_speaker.table",
    "view": "jobs.view",
    "write_frames": "reports.pngs",
    "write_overlay": "reports.overlay",
    "write_speakers": "jobs.speakers",
}
__all__ = ["GazecastError", "InputError", "OutputError", "UsageError", "WorkerError", "models"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gazecast' has no attribute {name!r}")
    return getattr(import_module(f"gazecast.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
