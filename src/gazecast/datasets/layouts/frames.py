"""Public layouts that store gaze frame by frame."""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from random import Random
from zipfile import BadZipFile

import numpy as np

from gazecast.datasets.dataset import Dataset, Stimulus, stem_of
from gazecast.datasets.ground_truth import GazeFrame
from gazecast.datasets.stored_frames import StoredFrames, read_gaze_frame
from gazecast.errors import InputError
from gazecast.files import VIDEO_SUFFIXES
from gazecast.geometry import Array
from gazecast.media import open_clip
from gazecast.media.video.folders import SOUND_SUFFIXES, STILL_SUFFIXES, files_in, listing, named_in
from gazecast.media.video.map_files import numbered_maps
from gazecast.pickles import numbers_of, read_pickle
from gazecast.tables import open_text

Readers = Mapping[float, Callable[[], GazeFrame]]
_USUAL_FPS = 30.0
_YQ_TEST = ("L03", "L15", "L30", "L55", "L32", "L37", "L41", "L13", "L23", "L26", "L51")  # in its makers' order
_ZHANG_SEED, _ZHANG_TRAIN = 367643, 80  # of its makers' loader


def avs_odv(folder: Path) -> Dataset:
    lists = {path: _read_list(path) for path in sorted(folder.glob("*_list_[123].txt"))}
    stimuli = [
        _framed(name, folder / "frames" / name, folder / "fixation" / name, folder / "maps" / name, fps, "360", folder)
        for name, fps in sorted({name: fps for rates in lists.values() for name, fps in rates.items()}.items())
    ]
    splits = {path.stem.replace("_list_", ""): list(rates) for path, rates in lists.items()}
    return Dataset(folder, "avs-odv", stimuli, splits)


def yq_odv(folder: Path) -> Dataset:
    maps, names = min(folder.glob("saliency_*"), default=folder / "saliency"), _folders(folder / "frame")
    stimuli = [
        _framed(name, folder / "frame" / name, folder / "fixation" / name, maps / name, _USUAL_FPS, "360", folder)
        for name in names
    ]
    splits = {"train": [n for n in names if n not in _YQ_TEST], "test": [n for n in _YQ_TEST if n in names]}
    return Dataset(folder, "yq-odv", stimuli, splits)


def stavis(folder: Path) -> Dataset:
    """DIEM, Coutrot 1 and 2, AVAD, SumMe and ETMD. "test1" is fold 1 of them all, and "avad-test1" that of one."""
    stimuli: dict[str, Stimulus] = {}
    splits: dict[str, list[str]] = {}
    for path in sorted((folder / "fold_lists").glob("*.txt")):
        match = re.fullmatch(r"(.+)_list_(train|test)_?(\d?)_fps", path.stem)
        if not match or not (folder / "annotations" / match[1]).is_dir():
            continue
        source, part, fold = match.groups()
        for video, fps in _read_list(path).items():
            name = f"{source}/{video}"
            frames, gaze, sounds = (folder / kind / name for kind in ("video_frames", "annotations", "video_audio"))
            stimuli[name] = _framed(name, frames, gaze, gaze / "maps", fps, "flat", sounds)
            for split in (f"{source.casefold()}-{part}{fold}", *(part + each for each in fold or "123")):
                splits.setdefault(split, []).append(name)
    return Dataset(folder, "stavis", list(stimuli.values()), splits)


def dhf1k(folder: Path) -> Dataset:
    def readers(video: Path, gaze: Path) -> Readers:
        times = open_clip(video, audio="mute", projection="flat").frame_times()
        return _readers(gaze / "fixation", gaze / "maps", dict(enumerate(times.tolist(), 1)))

    stimuli = []
    for name in filter(str.isdigit, _folders(folder / "annotation")):
        video = (
            named_in(folder / "video", f"{int(name):03}", VIDEO_SUFFIXES) or folder / "video" / f"{int(name):03}.AVI"
        )
        gaze = folder / "annotation" / name
        stimuli.append(
            Stimulus(video.name, video, StoredFrames(partial(readers, video, gaze), (gaze / "maps",)), "flat")
        )
    parts = {"train": range(1, 601), "val": range(601, 701)}
    splits = {split: [each.name for each in stimuli if int(each.path.stem) in part] for split, part in parts.items()}
    return Dataset(folder, "dhf1k", stimuli, splits)


def zhang_odv(folder: Path) -> Dataset:
    points = cache(partial(read_pickle, folder / "vinfo.pkl"))

    def readers(name: str) -> Readers:
        times, maps = _frame_times(folder / name, _USUAL_FPS), numbered_maps(folder / name, {".npy"})
        try:
            fixated = {
                int(frame): np.array(numbers_of(row), float).reshape(-1, 2) for frame, row in points()[name].items()
            }
        except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
            raise InputError(f"{folder / 'vinfo.pkl'} has no points for the frames of {name} ({error!r}).") from error
        return {times[n]: partial(read_gaze_frame, fixated[n], maps.get(n)) for n in times.keys() & fixated.keys()}

    names = sorted(_folders(folder))
    stimuli = [
        Stimulus(
            name, folder / name, StoredFrames(partial(readers, name), (folder / "vinfo.pkl",)), "360", fps=_USUAL_FPS
        )
        for name in names
    ]
    train = Random(_ZHANG_SEED).sample(names, round(len(names) * _ZHANG_TRAIN / 104))
    return Dataset(folder, "zhang-odv", stimuli, {"train": sorted(train), "test": sorted(set(names) - set(train))})


def densities(folder: Path) -> Dataset:
    """Beside each video, a .npz with `times` and `gaze`: maps without fixations."""

    def readers(path: Path) -> Readers:
        try:
            with np.load(path) as stored:
                times, maps = stored["times"].tolist(), stored["gaze"]
            if maps.ndim != 3 or len(maps) != len(times) or not np.isfinite(maps).all():
                raise ValueError("they do not match")
        except (OSError, ValueError, KeyError, EOFError, TypeError, BadZipFile) as error:
            raise InputError(f"{path} must hold `times` and a map for each in `gaze` ({error}).") from error
        return {time: partial(_only_density, values) for time, values in zip(times, maps, strict=True)}

    videos = [path for path in files_in(folder, VIDEO_SUFFIXES) if path.with_suffix(".npz").is_file()]
    gazes = (StoredFrames(partial(readers, path.with_suffix(".npz")), (path.with_suffix(".npz"),)) for path in videos)
    return Dataset(folder, "densities", [Stimulus(v.name, v, gaze) for v, gaze in zip(videos, gazes, strict=True)])


def _only_density(values: Array) -> GazeFrame:
    return GazeFrame(np.zeros((0, 2)), density=values.astype(np.float32))


def _framed(name: str, frames: Path, fixations: Path, maps: Path, fps: float, projection: str, near: Path) -> Stimulus:
    """A folder of frames. Its sound is a file of its name in `near`, or in audio/ or videos/ there."""
    gaze = StoredFrames(lambda: _readers(fixations, maps, _frame_times(frames, fps)), (maps, fixations))
    stem = stem_of(frames.name)
    sounds = (named_in(near / place, stem, SOUND_SUFFIXES | VIDEO_SUFFIXES) for place in ("", "audio", "videos"))
    kind = match[1] if (match := re.match(r"([123])_\d\d", name)) else ""  # AVS-ODV's names start with their type
    return Stimulus(name, frames, gaze, projection, fps=fps, sound=next(filter(None, sounds), None), kind=kind)


def _frame_times(frames: Path, fps: float) -> dict[int, float]:
    numbers = numbered_maps(frames, STILL_SUFFIXES)
    first = min(numbers, default=0)
    return {number: (number - first) / fps for number in numbers}


def _readers(fixations: Path, maps: Path, times: dict[int, float]) -> Readers:
    points, dense = (numbered_maps(place) if place.is_dir() else {} for place in (fixations, maps))
    return {
        times[n]: partial(read_gaze_frame, points.get(n), dense.get(n)) for n in times.keys() & (points | dense).keys()
    }


def _folders(folder: Path) -> list[str]:
    return [path.name for path in listing(folder) if path.is_dir()]


def _read_list(path: Path) -> dict[str, float]:
    """Lines of a name, a count of frames and a frame rate. Lines above the first of them are a title."""
    rates: dict[str, float] = {}
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            match = re.fullmatch(r'[\s,;|"]*(.+?)[\s,;|"]+\d+[\s,;|"]+(\d+(?:[.,]\d+)?)[\s,;|"]*', line[:1000])
            if match and (fps := float(match[2].replace(",", "."))) > 0:
                rates[match[1]] = fps
            elif rates and re.search(r"\w", line):
                raise InputError(f"{path}, line {number}, is not a name, a count of frames and a frame rate.")
    if not rates:
        raise InputError(f"{path} has no line with a name, a count of frames and a frame rate.")
    return rates
