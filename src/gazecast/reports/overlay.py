"""A clip with something drawn over it."""

from collections.abc import Callable
from pathlib import Path
from typing import Unpack

import cv2
import numpy as np

from gazecast.errors import UsageError
from gazecast.files import StrPath, atomic
from gazecast.geometry import Image
from gazecast.matching import open_matching
from gazecast.media import Clip, Layout
from gazecast.media.encoding.writing import write_rendered
from gazecast.options import ReadOptions
from gazecast.outputs import OutputGuard
from gazecast.prefetch import prefetch
from gazecast.progress import Progress, tracked
from gazecast.reports.heat import paint, render_shape
from gazecast.saliency import Saliency


def overlay_suffix(clip: Clip) -> str:
    return ".png" if clip.kind == "still" else ".mp4"


def check_overlay_name(clip: Clip, path: StrPath) -> None:
    if Path(path).suffix.lower() != (suffix := overlay_suffix(clip)):
        raise UsageError(f"The overlay of {clip.path} is a {suffix} file, so {path} needs that ending.")


def write_overlay(
    source: StrPath | Clip,
    result: Saliency,
    path: StrPath,
    *,
    force: bool = False,
    progress: Progress | None = None,
    **options: Unpack[ReadOptions],
) -> None:
    """Draw maps as a heat map over the clip that they were made from.

    Parameters
    ----------
    source
        A video, a still, a folder of numbered frames, or a clip from `open_clip`.
    result
        Its maps.
    path
        An MP4 file, which keeps the sound and any 360 tags, or a PNG for a still.
    force
        Replace outputs that are read-only, edited or not gazecast's own.
    progress
        Called now and then with the share of the work that is done.
    **options
        How to read the input; see `ReadOptions`. By default, as it was read for the maps.

    Raises
    ------
    InputError
        If the input cannot be read, or is not the one that the maps were made from.
    OutputError
        If an output cannot be written, or would replace something that only `force` may.
    UsageError
        If an argument has a value that it cannot take.

    Examples
    --------
    >>> gazecast.write_overlay("talk.mp4", gazecast.predict("talk.mp4"), "heat.mp4")
    """
    clip = open_matching(source, result, **options)
    check_overlay_name(clip, path)
    with OutputGuard([*clip.sources, *result.files], named=[path], force=force).writing(path) as draft:
        draw_heat(clip, result, draft, progress)


def draw_heat(clip: Clip, result: Saliency, path: StrPath, progress: Progress | None) -> None:
    draw_over(clip, lambda time, image: paint(image, result.at(time), clip.layout), path, progress)


def marked(image: Image, layout: Layout, draw: Callable[[Image], None]) -> Image:
    """The frame with what `draw` puts on an empty RGBA picture of the surface, in the frame's own layout."""
    layer = np.zeros((*(round(side * len(image) / layout.shape[0]) for side in layout.picture_shape), 4), np.uint8)
    draw(layer)
    layer = layout.to_frame(layer, image.shape[:2])
    return cv2.copyTo(cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), (layer[..., 3] > 127).view(np.uint8), image.copy())


def draw_over(clip: Clip, draw: Callable[[float, Image], Image], path: StrPath, progress: Progress | None) -> None:
    check_overlay_name(clip, path)
    shape = render_shape(clip.layout.shape)
    shown = ((time, picture.shown(shape)) for time, picture in clip.frames() if picture)
    frames = ((time, draw(time, image)) for time, image in tracked(prefetch(shown, depth=3), clip, progress))
    with atomic(path, inputs=clip.sources) as draft:
        if clip.fps is None:
            draft.write_bytes(cv2.imencode(".png", next(frames)[1][..., ::-1])[1].tobytes())
        else:
            write_rendered(draft, clip, frames, layout=clip.layout.resized(shape), sound=clip.track)
