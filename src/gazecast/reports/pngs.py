"""Maps as numbered grey pictures, the form that other saliency tools read."""

import re
from collections.abc import Iterable
from pathlib import Path

import cv2

from gazecast.errors import OutputError
from gazecast.files import SYSTEM_FILES, StrPath
from gazecast.geometry import Map, Shape
from gazecast.outputs import OutputGuard
from gazecast.progress import Progress
from gazecast.saliency import Saliency


def write_frames(
    result: Saliency,
    folder: StrPath,
    *,
    shape: Shape | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> None:
    """Write a grey picture for each frame, as 0001.png, 0002.png, ..., each stretched so that its peak is 255.

    Parameters
    ----------
    result
        The maps.
    folder
        A folder for these pictures alone. It is replaced as a whole.
    shape
        The pictures' (height, width). By default, that of the maps.
    force
        Replace numbered pictures that are read-only, edited or not gazecast's own.
    progress
        Called with the share of the work that is done.

    Raises
    ------
    OutputError
        If the folder cannot be written, holds other files, or holds pictures that only `force` may replace.

    Examples
    --------
    >>> gazecast.write_frames(gazecast.predict("talk.mp4"), "maps", shape=(360, 640))
    """
    maps = _resized(result, shape or result.shape)
    write_numbered(Path(folder), maps, len(result), result.files, progress, force=force)


def write_numbered(
    folder: Path,
    maps: Iterable[Map],
    count: int,
    inputs: Iterable[Path],
    progress: Progress | None,
    *,
    force: bool = False,
) -> None:
    """`write_frames` for any `count` maps."""
    check_replaceable(folder)
    with OutputGuard(inputs, implied=[folder], force=force).writing(folder) as draft:
        _fill(draft, maps, count, progress)


def draw_frames(result: Saliency, draft: Path, shape: Shape, progress: Progress | None) -> None:
    """`write_frames` for a caller that guards the output itself."""
    _fill(draft, _resized(result, shape), len(result), progress)


def check_replaceable(folder: Path) -> None:
    """Refuse a folder that holds more than numbered pictures. Not even `force` deletes those other files."""
    names = {path.name for path in folder.iterdir()} - SYSTEM_FILES if folder.is_dir() else set()
    if not all(re.fullmatch(r"\d+\.png", name) for name in names):
        raise OutputError(f"{folder} holds other files than numbered maps, and would be replaced. Move them first.")


def _resized(result: Saliency, shape: Shape) -> Iterable[Map]:
    return (result.surface.resize(density, shape) for density in result)


def _fill(folder: Path, maps: Iterable[Map], count: int, progress: Progress | None) -> None:
    folder.mkdir()
    digits = max(4, len(str(count)))
    for number, values in enumerate(maps, 1):
        picture = cv2.convertScaleAbs(values, alpha=255 / (float(values.max()) or 1))
        (folder / f"{number:0{digits}}.png").write_bytes(cv2.imencode(".png", picture)[1].tobytes())
        if progress:
            progress(number / count)
