"""Maps as numbered grey pictures, the form that other saliency tools read."""

import re
from collections.abc import Iterable
from pathlib import Path

import cv2

from gazecast.errors import OutputError
from gazecast.files import StrPath, atomic
from gazecast.geometry import Map, Shape
from gazecast.progress import Progress
from gazecast.saliency import Saliency


def write_frames(
    result: Saliency, folder: StrPath, *, shape: Shape | None = None, progress: Progress | None = None
) -> None:
    """Write 0001.png, 0002.png, ... at `shape` (height, width), each stretched so that its peak is 255."""
    maps = (result.surface.resize(density, shape or result.shape) for density in result)
    write_numbered(Path(folder), maps, len(result), result.sources, progress)


def write_numbered(
    folder: Path, maps: Iterable[Map], count: int, inputs: Iterable[Path], progress: Progress | None
) -> None:
    if folder.is_dir() and not all(re.fullmatch(r"\d+\.png|\.DS_Store|Thumbs\.db", p.name) for p in folder.iterdir()):
        raise OutputError(f"{folder} holds other files than numbered maps, and would be replaced. Move them first.")
    with atomic(folder, inputs=inputs) as draft:
        draft.mkdir()
        for number, values in enumerate(maps, 1):
            picture = cv2.convertScaleAbs(values, alpha=255 / (float(values.max()) or 1))
            (draft / f"{number:0{max(4, len(str(count)))}}.png").write_bytes(cv2.imencode(".png", picture)[1].tobytes())
            if progress:
                progress(number / count)
