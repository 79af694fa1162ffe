"""The viewer: one HTML page with the clip, its maps and their layers inside it."""

import zlib
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from gazecast.active_speaker.detector import TALKING
from gazecast.active_speaker.table import BOX
from gazecast.active_speaker.turns import turns
from gazecast.datasets.ground_truth import Fixations
from gazecast.delivery.reframing.stereo import as_stereo
from gazecast.media import Clip, Layout
from gazecast.media.encoding.writing import PREVIEW, write_rendered
from gazecast.prefetch import prefetch
from gazecast.progress import Progress, tracked
from gazecast.reports.heat import levels, render_shape, tables
from gazecast.reports.pages import template
from gazecast.saliency import Saliency

_PART_BYTES = 3 << 20  # browsers limit the length of a string
_MAP_PIXELS = 128 * 64


def write_viewer(
    path: Path,
    clip: Clip,
    results: list[Saliency],
    direction: Saliency | None,
    faces: pd.DataFrame,
    fixations: Fixations | None,
    progress: Progress,
) -> None:
    """`path` lies in a scratch folder. The page's clock starts at the clip's start."""
    _write_media(media := path.with_name("media"), clip, progress)
    start, boxes = clip.start_s, faces[BOX].to_numpy() / np.tile(clip.layout.picture_shape[::-1], 2)
    light, clear = (table[:, 0].astype(float) for table in tables())
    gaze = np.zeros((0, 4))
    if fixations:
        spans = np.nan_to_num(fixations.start_s - start), np.nan_to_num(fixations.duration_s, nan=1e9)
        gaze = np.column_stack([*spans, fixations.points])
    data = {
        "sphere": clip.surface.wraps,
        "start": start,
        "colours": np.column_stack(
            [light / np.maximum(1 - clear / 255, 0.01), 255 * (255 - clear[:, 0]) / (255 - clear.min())]
        )
        .clip(0, 255)
        .round()
        .ravel()
        .tolist(),
        "maps": [_packed(result, start) for result in results],
        "direction": direction and _packed(direction, start),
        "faces": np.column_stack([faces["time_s"] - start, faces["person"], boxes, faces["speaking"] > TALKING])
        .round(4)
        .tolist(),
        "turns": (turns(faces, by="person").to_numpy(float) - [0, start, start]).round(3).tolist(),
        "gaze": gaze.round(4).tolist(),
    }
    labels = [str(result.provenance.get("model", "maps")) for result in results]
    with media.open("rb") as file, path.open("w", encoding="utf-8", errors="replace") as page:
        parts = (b64encode(part).decode() for part in iter(partial(file.read, _PART_BYTES), b""))
        shown = {"name": clip.path.name, "labels": labels, "moving": clip.fps is not None}
        page.writelines(template("viewer.html").generate(data=data, parts=parts, **shown))


def _write_media(path: Path, clip: Clip, progress: Progress) -> None:
    """The surface itself, so that the page need not know how the file stores it."""
    height = clip.layout.picture_shape[0]
    shape = render_shape((height, round(height * clip.surface.aspect)), 1920 if clip.surface.wraps else 1280)
    frames = prefetch(((time, picture.rgb(shape)) for time, picture in clip.frames() if picture), depth=3)
    if clip.fps is None:
        path.write_bytes(cv2.imencode(".jpg", next(frames)[1][..., ::-1])[1].tobytes())
        return
    sound = as_stereo(clip.track, np.zeros(1), np.full((1, 2), 0.5)) if clip.track else None
    timed = tracked(frames, clip, progress)
    write_rendered(path, clip, timed, layout=Layout(shape), sound=sound, encoding=replace(PREVIEW, crf=25))


def _packed(result: Saliency, start_s: float) -> dict[str, Any]:
    shape = result.surface.shape_of(_MAP_PIXELS)

    def deflated() -> Iterator[bytes]:
        packer = zlib.compressobj()
        for density in result.maps:
            yield packer.compress(
                cv2.convertScaleAbs(levels(result.surface.resize(density, shape)), alpha=255).tobytes()
            )
        yield packer.flush()

    timing = {"times": (result.map_times - start_s).round(4).tolist(), "cuts": np.flatnonzero(result.cuts).tolist()}
    return {"height": shape[0], "width": shape[1], **timing, "levels": b64encode(b"".join(deflated())).decode()}
