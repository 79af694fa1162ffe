"""Public layouts that store each viewer's head direction."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gazecast.datasets.dataset import Dataset, Stimulus
from gazecast.datasets.ground_truth import Fixations
from gazecast.datasets.trials import trial_gaze
from gazecast.errors import InputError
from gazecast.eyetracking.logs import read_log
from gazecast.eyetracking.options import Setup
from gazecast.files import VIDEO_SUFFIXES
from gazecast.geometry import Array, Sphere
from gazecast.media import open_clip
from gazecast.media.video.folders import named_in
from gazecast.media.video.map_files import read_matlab

PVS_FILE = "FULLdata_per_video_frame.mat"
AV_HM_CONDITIONS = ("none", "mono", "ambix")
_PVS_TEST = (
    "KingKong", "SpaceWar2", "StarryPolar", "Dancing", "Guitar", "BTSRun", "InsideCar", "RioOlympics", "SpaceWar",
    "CMLauncher2", "Waterfall", "Sunset", "BlueWorld", "Symphony", "WaitingForLove",
)  # fmt: skip


def pvs_hm(folder: Path) -> Dataset:
    """Each video's samples are spread over its length, so only those whose video is there are read."""
    stimuli = []
    for name, angles in read_matlab(folder / PVS_FILE).items():
        if video := _video(folder, name):
            if angles.ndim != 2 or angles.shape[1] % 2 or angles.dtype.kind not in "fiu":
                raise InputError(f"{folder / PVS_FILE}: {name} is not pairs of latitude and longitude columns.")
            clip = open_clip(video, audio="mute", projection="360")
            span = clip.start_s, clip.start_s + clip.duration_s
            stimuli.append(Stimulus(name, video, _spread(angles, *span), "360", span_s=span))
    names = [stimulus.name for stimulus in stimuli]
    splits = {"train": [n for n in names if n not in _PVS_TEST], "test": [n for n in names if n in _PVS_TEST]}
    return Dataset(folder, "pvs-hm", stimuli, splits)


def _spread(angles: Array, start_s: float, end_s: float) -> Fixations:
    latitude, leftwards = angles[:, ::2].ravel(), angles[:, 1::2].ravel()
    points = Sphere().contain(np.column_stack([0.5 - leftwards / 360, 0.5 - latitude / 180]))
    period, people = (end_s - start_s) / len(angles), angles.shape[1] // 2
    starts = np.repeat(start_s + period * np.arange(len(angles)), people)
    observers = np.tile(np.array([str(person + 1) for person in range(people)], object), len(angles))
    return Fixations(points, starts, np.full(len(starts), period), observers).where(~np.isnan(points).any(axis=1))


def av_hm(folder: Path) -> Dataset:
    logs: dict[str, list[tuple[str, Path]]] = {}
    for condition in AV_HM_CONDITIONS:
        for path in sorted(folder.glob(f"{condition}/*/*.csv")):
            logs.setdefault(path.parent.name, []).append((condition, path))
    stimuli = []
    for name, found in sorted(logs.items()):
        parts = [
            trial_gaze(replace(recording, condition=condition), Setup(), Sphere(), (2, 1)).fixations
            for condition, path in found
            for recording in read_log(path, format="360av-hm")
        ]
        fixations = Fixations.joined(parts)
        span = 0.0, float((fixations.start_s + fixations.duration_s).max())
        stimuli.append(Stimulus(name, _video(folder, name) or folder / f"{name}.mp4", fixations, "360", span_s=span))
    return Dataset(folder, "360av-hm", stimuli)


def _video(folder: Path, name: str) -> Path | None:
    return named_in(folder, name, VIDEO_SUFFIXES) or named_in(folder / "videos", name, VIDEO_SUFFIXES)
