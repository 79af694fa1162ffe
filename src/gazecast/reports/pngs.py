"""Maps as numbered grey pictures, the form that other saliency tools read."""

import re
from pathlib import Path

import cv2

from gazecast.errors import OutputError
from gazecast.files import StrPath, atomic
from gazecast.geometry import Shape
from gazecast.progress import Progress
from gazecast.saliency import Saliency


def write_frames(
    result: Saliency, folder: StrPath, *, shape: Shape | None = None, progress: Progress | None = None
) -> None:
    """Write 0001.png, 0002.png, ... at `shape` (height, width), each stretched so that its peak is 255."""
    target = Path(folder)
    if target.is_dir() and not all(re.fullmatch(r"\d+\.png|\.DS_Store|Thumbs\.db", p.name) for p in target.iterdir()):
        raise OutputError(f"{target} holds other files than numbered maps, and would be replaced. Move them first.")
    digits = max(4, len(str(len(result))))
    with atomic(target, inputs=result.sources) as draft:
        draft.mkdir()
        for index, density in enumerate(result):
            values = result.surface.resize(density, shape or result.shape)
            picture = cv2.convertScaleAbs(values, alpha=255 / float(values.max()))
            (draft / f"{index + 1:0{digits}}.png").write_bytes(cv2.imencode(".png", picture)[1].tobytes())
            if progress:
                progress((index + 1) / len(result))
