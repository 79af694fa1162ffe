"""From what the user names to single inputs, each with a name for its outputs."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from gazecast.errors import InputError, UsageError
from gazecast.files import StrPath, matches
from gazecast.media.video.folders import STILL_SUFFIXES, VIDEO_SUFFIXES, is_footage, listing

OVERLAY_MARK, FRAMES_MARK = ".overlay", ".frames"


class Input(NamedTuple):
    path: Path
    name: Path  # below the output folder, without a suffix
    error: InputError | None = None

    def output(self, folder: Path, suffix: str) -> Path:
        return folder / self.name.parent / (self.name.name + suffix)


def find_inputs(sources: Iterable[StrPath], out: Path, *, as_frames: bool = False) -> list[Input]:
    """Files, patterns, and folders with their subfolders. Two inputs may not share a name.

    A folder of numbered pictures is one input if they look like footage, or always with `as_frames`.
    """
    found: dict[str, Input] = {}
    for source, below in (each for pattern in sources for each in _expanded(Path(pattern), out)):
        inputs = [Input(source, below.parent / (source.stem or "input"))]
        if source.is_dir():
            inputs = list(_search(source, below, {out.resolve()}, as_frames))
        for item in inputs or [Input(source, Path(), InputError(f"{source} holds no videos or pictures."))]:
            # Many disks ignore letter case and the spelling of accents.
            key = f"\0{item.path}" if item.error else unicodedata.normalize("NFC", str(item.name)).casefold()
            if (other := found.setdefault(key, item)).path.resolve() != item.path.resolve():
                raise UsageError(
                    f"{other.path} and {item.path} would share the output name {item.name}. "
                    "Rename one, or give them separate runs with different --out folders."
                )
    return list(found.values())


def _expanded(pattern: Path, out: Path) -> list[tuple[Path, Path]]:
    """What a pattern matches, each with its path from the first wildcard on. Earlier outputs are no inputs."""
    if pattern.exists() or not (found := matches(pattern)):
        return [(pattern, Path())]
    fixed = Path(*takewhile(lambda part: not set(part) & set("*?["), pattern.parts))
    ours = [path for path in found if path.suffix in (".h5", FRAMES_MARK) or path.stem.endswith(OVERLAY_MARK)]
    skipped = {*ours, *(path for path in found if path.resolve() == out.resolve() or path.parent.suffix == FRAMES_MARK)}
    return [(path, path.relative_to(fixed)) for path in found if path not in skipped] or [(pattern, Path())]


def _search(folder: Path, name: Path, seen: set[Path], as_frames: bool) -> Iterator[Input]:
    seen.add(folder.resolve())
    try:
        entries = listing(folder)
    except InputError as error:
        yield Input(folder, name, error)
        return
    if footage := is_footage(folder, surely=as_frames):
        yield Input(folder, name if name.parts else Path(folder.resolve().name))
    for path in entries:
        if path.is_dir():
            if path.resolve() not in seen and path.suffix != FRAMES_MARK:
                yield from _search(path, name / path.name, seen, as_frames)
        elif (
            not footage
            and path.suffix.lower() in STILL_SUFFIXES | VIDEO_SUFFIXES
            and not path.stem.endswith(OVERLAY_MARK)
        ):
            yield Input(path, name / path.stem)
