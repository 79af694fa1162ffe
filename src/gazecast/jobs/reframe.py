"""Filming a video anew through a virtual camera that follows the gaze."""

from contextlib import closing
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from gazecast.delivery.reframing.cameras import Camera, Crop, View, even
from gazecast.delivery.reframing.paths import plan
from gazecast.delivery.reframing.stereo import as_stereo
from gazecast.errors import UsageError, one_of
from gazecast.files import StrPath
from gazecast.geometry import Image
from gazecast.jobs.maps import SavedResult, resolve_input
from gazecast.media import Clip, Layout
from gazecast.media.encoding.writing import write_video
from gazecast.models import Model
from gazecast.options import ReadOptions
from gazecast.outputs import OutputGuard
from gazecast.prefetch import prefetch
from gazecast.progress import Reporter, tracked
from gazecast.sizes import pair
from gazecast.tables import write_csv


def reframe(
    source: SavedResult | Clip,
    out: StrPath | None = None,
    *,
    aspect: str | None = None,
    size: str | None = None,
    fov_deg: float = 90,
    path: StrPath | None = None,
    maps: SavedResult | None = None,
    model: StrPath | Model = "default",
    force: bool = False,
    reporter: Reporter | None = None,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """The camera's path, with a row for each frame. `out` gets the MP4, and `path` (<stem>.path.csv) that table.

    `aspect` is as in "9:16", which is the default for flat video; for 360 it is "16:9". `size` is as in "1080x1920".
    """
    reporter = reporter or Reporter()
    if aspect and size:
        raise UsageError("Give an aspect or a size, not both.")
    if not 20 <= fov_deg <= 140:
        raise UsageError(f"The field of view runs from 20 to 140 degrees, not {fov_deg}.")
    if out:
        one_of(Path(out).suffix, [".mp4"], "kind of output")
    implied_path = Path(out).with_suffix(".path.csv") if out and not path else None
    resolved = resolve_input(source, maps, reporter=reporter, **options)
    resolved.require_video("reframe")
    guard = OutputGuard(resolved.files, named=[out, path], implied=[implied_path], force=force, reporter=reporter)
    clip, spherical = resolved.clip, resolved.clip.surface.wraps
    width, height = (
        pair(size, "1080x1920", 16, 8192) if size else pair(aspect or ("9:16", "16:9")[spherical], "9:16", 0.1, 1e4)
    )
    if not 0.1 <= width / height <= 10:
        raise UsageError("The picture may be at most ten times as wide as high, or as high as wide.")
    camera: Camera = View(clip.layout, width / height, fov_deg) if spherical else Crop(clip.layout, width / height)
    times, aims, shots = plan(resolved.result(model, reporter), camera)
    table = pd.DataFrame({"time_s": times, "shot": shots, **camera.columns(aims)})
    if out:
        assert clip.fps
        shape = even((round(height), round(width))) if size else camera.shape
        detail = camera.source_shape(shape)

        def filmed(time: float, image: Image) -> tuple[float, Image]:
            return time, camera.render(image, aims[max(0, int(np.searchsorted(times, time + 1e-4)) - 1)], shape)

        pictures = ((time, picture.rgb(detail)) for time, picture in clip.frames() if picture)
        with guard.writing(out) as draft, closing(prefetch(pictures, depth=3)) as ready:
            frames = (filmed(*each) for each in tracked(ready, clip, reporter.task(Path(out))))
            sound = (
                as_stereo(clip.track, times, aims) if clip.track and clip.track.channels.is_ambisonic else clip.track
            )
            write_video(
                draft, frames, layout=Layout(shape), fps=clip.fps.value, sound=sound, start_s=clip.start_s, crf=19
            )
    if table_path := path or implied_path:
        with guard.writing(table_path) as draft:
            write_csv(table.round(4), draft)
    return table
