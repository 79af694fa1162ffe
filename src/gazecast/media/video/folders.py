"""Folders: of numbered frames, or of inputs."""

import re
from itertools import pairwise
from pathlib import Path

import av
import cv2
import numpy as np

from gazecast.errors import InputError
from gazecast.files import natural_order
from gazecast.media.containers.demuxing import open_container, picture_stream
from gazecast.media.video.decoding import decode

STILL_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp"}
SOUND_SUFFIXES = {".aac", ".aiff", ".amb", ".caf", ".flac", ".m4a", ".mp3", ".ogg", ".opus", ".wav"}
VIDEO_SUFFIXES = {
    ".3gp", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv",
    ".ts", ".webm", ".wmv", ".y4m",
}  # fmt: skip
_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)")


def listing(folder: Path) -> list[Path]:
    """What a folder holds, in natural order, without hidden files."""
    try:
        return sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=natural_order)
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from error


def files_in(folder: Path, suffixes: set[str]) -> list[Path]:
    return [path for path in listing(folder) if path.suffix.lower() in suffixes and not path.is_dir()]


def named_in(folder: Path, stem: str, suffixes: set[str]) -> Path | None:
    """The file with that stem, in any letter case."""
    found = files_in(folder, suffixes) if folder.is_dir() else []
    return next((path for path in found if path.stem.casefold() == stem.casefold()), None)


def numbered_frames(folder: Path) -> dict[int, Path]:
    """The pictures of a folder by their number, in order."""
    series: dict[tuple[str, str], dict[int, Path]] = {}
    for path in files_in(folder, STILL_SUFFIXES):
        if match := _NUMBERED.fullmatch(path.stem):
            frames = series.setdefault((match[1].casefold(), match[3].casefold()), {})
            if twin := frames.get(int(match[2])):
                raise InputError(f"{folder} holds frame {int(match[2])} twice: {twin.name} and {path.name}.")
            frames[int(match[2])] = path
    if not series:
        raise InputError(f"{folder} holds no numbered frames, such as 0001.jpg.")
    if len(series) > 1:
        first, second, *_ = (next(iter(frames.values())).name for frames in series.values())
        raise InputError(f"{folder} holds more than one series of frames ({first}, {second}). Give each a folder.")
    return dict(sorted(series.popitem()[1].items()))


def read_still(path: Path) -> av.VideoFrame:
    with open_container(path) as container:
        if stream := picture_stream(container):
            for _, frame in decode(path, container, stream, None):
                if frame:
                    return frame
    raise InputError(f"{path} holds no picture.")


def is_footage(folder: Path, *, surely: bool = False) -> bool:
    """Whether the folder's pictures are one video's frames. Photo sets are numbered too, but neighbours differ.

    `surely` takes the user's word for any folder that holds pictures and no videos.
    """
    if surely:
        return bool(files_in(folder, STILL_SUFFIXES)) and not files_in(folder, VIDEO_SUFFIXES)
    try:
        pairs = list(pairwise(numbered_frames(folder).values()))
        if not pairs or len(pairs) + 1 < len(files_in(folder, STILL_SUFFIXES | VIDEO_SUFFIXES)):
            return False
        alike = [_alike(*map(read_still, pair)) for pair in pairs[:: -(-len(pairs) // 7)]]
    except InputError:
        return False
    return 2 * sum(alike) > len(alike)


def _alike(a: av.VideoFrame, b: av.VideoFrame) -> bool:
    if (a.width, a.height) != (b.width, b.height):
        return False
    small = [cv2.resize(frame.to_ndarray(format="gray"), (32, 18), interpolation=cv2.INTER_AREA) for frame in (a, b)]
    return bool(cv2.absdiff(*small).mean() < max(4, 0.45 * np.std(small)))
