"""What folders hold: media files by their suffixes, and numbered frames."""

import re
from pathlib import Path

from gazecast.errors import InputError
from gazecast.files import VIDEO_SUFFIXES, natural_order

STILL_SUFFIXES = {
    ".apng", ".avif", ".bmp", ".dib", ".dpx", ".exr", ".heic", ".heif", ".hif", ".j2k", ".jfif", ".jp2", ".jpe",
    ".jpeg", ".jpf", ".jpg", ".jps", ".jpx", ".jxl", ".mpo", ".pam", ".pbm", ".pcx", ".pgm", ".pjpeg", ".png", ".pnm",
    ".ppm", ".psd", ".qoi", ".tga", ".tif", ".tiff", ".webp",
}  # fmt: skip
RAW_SUFFIXES = {".arw", ".cr2", ".cr3", ".dng", ".gpr", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"}
SOUND_SUFFIXES = {".aac", ".aiff", ".amb", ".caf", ".flac", ".m4a", ".mp3", ".ogg", ".opus", ".wav"}
# With those that cannot be read, since a folder's pictures must be reported rather than skipped.
INPUT_SUFFIXES = STILL_SUFFIXES | VIDEO_SUFFIXES | RAW_SUFFIXES | {".braw", ".eps", ".insp", ".insv", ".r3d", ".svg"}
_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)")


def listing(folder: Path) -> list[Path]:
    """What a folder holds, in natural order, without hidden files."""
    try:
        return sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=natural_order)
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from error


def files_in(folder: Path, suffixes: set[str]) -> list[Path]:
    """The files with one of those suffixes, in any letter case."""
    return [path for path in listing(folder) if path.suffix.lower() in suffixes and not path.is_dir()]


def named_in(folder: Path, stem: str, suffixes: set[str]) -> Path | None:
    """The file with that stem, in any letter case."""
    found = files_in(folder, suffixes) if folder.is_dir() else []
    return next((path for path in found if path.stem.casefold() == stem.casefold()), None)


def numbered_frames(folder: Path) -> dict[int, Path]:
    """The pictures of a folder by their number, in order."""
    series: dict[tuple[str, str], dict[int, Path]] = {}
    for path in files_in(folder, STILL_SUFFIXES):
        match = _NUMBERED.fullmatch(path.stem)
        if match is None:
            continue
        prefix, number, ending = match[1].casefold(), int(match[2]), match[3].casefold()
        frames = series.setdefault((prefix, ending), {})
        if number in frames:
            raise InputError(f"{folder} holds frame {number} twice: {frames[number].name} and {path.name}.")
        frames[number] = path
    if not series:
        raise InputError(f"{folder} holds no numbered frames, such as 0001.jpg.")
    if len(series) > 1:
        first, second, *_ = (next(iter(frames.values())).name for frames in series.values())
        raise InputError(f"{folder} holds more than one series of frames ({first}, {second}). Give each a folder.")
    return dict(sorted(series.popitem()[1].items()))
