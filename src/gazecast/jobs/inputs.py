"""From what the user names to single inputs, each with a name for its outputs."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from pathlib import Path
from typing import NamedTuple

from gazecast.errors import InputError, UsageError
from gazecast.files import VIDEO_SUFFIXES, StrPath, matches
from gazecast.media.video.folders import INPUT_SUFFIXES, STILL_SUFFIXES, files_in, listing, numbered_frames
from gazecast.media.video.footage import is_footage
from gazecast.media.video.stills import count_pages
from gazecast.outputs import read_record

OVERLAY_MARK, FRAMES_MARK = ".overlay", ".frames"


class Input(NamedTuple):
    """A video, a still or a folder of frames; or, with `error`, something that could not be searched."""

    path: Path
    name: Path  # below the output folder, without a suffix
    error: InputError | None = None
    page: int | None = None  # of a file that has several

    def output(self, folder: Path, suffix: str) -> Path:
        """Where its output with that suffix goes."""
        return folder / self.name.parent / (self.name.name + suffix)


def find_inputs(
    sources: Iterable[StrPath], out: Path, *, as_frames: bool = False, all_pages: bool = False
) -> list[Input]:
    """Files, patterns, and folders with their subfolders. Two inputs may not share a name.

    A folder of numbered pictures is one input if they look like footage, or always with `as_frames`. With
    `all_pages`, each page of a document is an input.
    """
    by_name: dict[str, dict[Path, Input]] = defaultdict(dict)
    for pattern in sources:
        for source, below in _expanded(Path(pattern), out):
            for item in _inputs_of(source, below, out, as_frames):
                by_name[_key(item)].setdefault(item.path.resolve(), item)
    found: dict[str, Input] = {}
    for namesakes in by_name.values():
        items = _told_apart(list(namesakes.values()))
        for item in chain.from_iterable(map(_pages_of, items)) if all_pages else items:
            other = found.setdefault(_key(item), item)
            if other is not item:
                raise UsageError(
                    f"{other.path} and {item.path} would share the output name {item.name}. "
                    "Rename one, or give them separate runs with different --out folders."
                )
    return list(found.values())


def inputs_in(source: Path, *, as_frames: bool = False) -> list[Path]:
    """The inputs that `find_inputs` would find in a folder. For anything else, the path itself."""
    found = [item.path for item in _search(source, Path(), set(), as_frames)] if source.is_dir() else []
    return found or [source]


def _inputs_of(source: Path, below: Path, out: Path, as_frames: bool) -> list[Input]:
    if not source.is_dir():
        return [Input(source, below.parent / (source.stem or "input"))]
    inputs = list(_search(source, below, {out.resolve()}, as_frames))
    return inputs or [Input(source, Path(), InputError(f"{source} holds no videos or pictures."))]


def _pages_of(item: Input) -> list[Input]:
    """The first page keeps the file's name."""
    count = 1 if item.error else count_pages(item.path)
    if count == 1:
        return [item]
    names = [item.name, *(Path(f"{item.name}.page{page}") for page in range(2, count + 1))]
    return [Input(item.path, name, page=page) for page, name in enumerate(names, 1)]


def _key(item: Input) -> str:
    """Many disks ignore letter case and the spelling of accents."""
    return f"\0{item.path}" if item.error else unicodedata.normalize("NFC", str(item.name)).casefold()


def _told_apart(namesakes: list[Input]) -> list[Input]:
    """Cameras save a photo with companions of the same stem, such as a Live Photo's video. Those keep their suffix."""
    stills = [item for item in namesakes if item.path.suffix.lower() in STILL_SUFFIXES]
    if not stills or len({item.path.parent for item in namesakes}) > 1:
        return namesakes
    return [
        item if stills == [item] else item._replace(name=item.name.with_name(item.name.name + item.path.suffix))
        for item in namesakes
    ]


def _expanded(pattern: Path, out: Path) -> list[tuple[Path, Path]]:
    """What a pattern matches, each with its path from the first wildcard on. Earlier outputs are no inputs."""
    if pattern.exists() or not (found := matches(pattern)):
        return [(pattern, Path())]
    fixed = Path(*takewhile(lambda part: not set(part) & set("*?["), pattern.parts))
    matched = [(path, path.relative_to(fixed)) for path in found if not _is_output(path, out)]
    return matched or [(pattern, Path())]


def _is_output(path: Path, out: Path) -> bool:
    return path.suffix == ".h5" or _is_rendered(path) or _is_rendered(path.parent) or path.resolve() == out.resolve()


def _is_rendered(path: Path) -> bool:
    """Whether it is an overlay or a folder of maps that gazecast made. Users' own files may have such names too."""
    if path.suffix == FRAMES_MARK:
        stem = path.stem
    elif path.stem.endswith(OVERLAY_MARK):
        stem = path.stem.removesuffix(OVERLAY_MARK)
    else:
        return False
    return bool(read_record(path)) or path.with_name(f"{stem}.h5").exists()


def _search(folder: Path, name: Path, seen: set[Path], as_frames: bool) -> Iterator[Input]:
    seen.add(folder.resolve())
    try:
        entries = listing(folder)
    except InputError as error:
        yield Input(folder, name, error)
        return
    frames = _frames_in(folder, as_frames)
    if frames:
        yield Input(folder, name if name.parts else Path(folder.resolve().name))
    for path in entries:
        if path.is_dir():
            if path.resolve() not in seen and not _is_rendered(path):
                yield from _search(path, name / path.name, seen, as_frames)
        elif path.suffix.lower() in INPUT_SUFFIXES and path not in frames and not _is_rendered(path):
            yield Input(path, name / path.stem)


def _frames_in(folder: Path, as_frames: bool) -> set[Path]:
    """The pictures that are one video's frames, if the folder has such. Its other files are inputs of their own."""
    try:
        series = list(numbered_frames(folder).values())
    except InputError:
        # With --fps the folder stays one input, so that opening it says what is wrong with its numbers.
        asked = as_frames and not files_in(folder, VIDEO_SUFFIXES)
        return set(files_in(folder, STILL_SUFFIXES)) if asked else set()
    outnumbered = 2 * len(series) <= len(files_in(folder, STILL_SUFFIXES | VIDEO_SUFFIXES))
    return set(series) if not outnumbered and (as_frames or is_footage(series)) else set()
