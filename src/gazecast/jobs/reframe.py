"""Filming a video anew through a virtual camera that follows the gaze."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import pandas as pd

from gazecast.delivery.reframing.cameras import Camera, Crop, View
from gazecast.delivery.reframing.paths import plan
from gazecast.delivery.reframing.stereo import as_stereo
from gazecast.errors import UsageError, one_of
from gazecast.files import StrPath
from gazecast.geometry import Points, Shape
from gazecast.jobs.maps import SavedResult, resolve_input
from gazecast.media import Clip, Layout
from gazecast.media.encoding.writing import PREVIEW, write_rendered
from gazecast.models import Model
from gazecast.options import ReadOptions
from gazecast.outputs import OutputGuard
from gazecast.prefetch import prefetch
from gazecast.progress import Progress, Reporter, tracked
from gazecast.saliency import Saliency
from gazecast.sizes import even_shape, pair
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
    """Film a video anew through a virtual camera that follows the predicted gaze.

    Parameters
    ----------
    source
        A video, a folder of frames, a clip from `open_clip`, or a saved result whose video can be found.
    out
        The MP4 file. Without it, only the path is planned.
    aspect
        As in ``"1:1"``. By default 9:16 for flat video and 16:9 for 360.
    size
        The output's pixels, as in ``"1080x1920"``, instead of an aspect.
    fov_deg
        For 360, the field of view along the longer side, from 20 to 140 degrees.
    path
        The CSV file for the camera's path. By default ``<stem>.path.csv`` beside `out`.
    maps
        A result of this video, or its file, to use instead of predicting.
    model
        A name from ``gazecast models``, a model's file, or a model object.
    force
        Replace outputs that are read-only, edited or not gazecast's own.
    reporter
        Told of progress, guesses and outputs.
    **options
        How to read the input; see `ReadOptions`.

    Returns
    -------
    pandas.DataFrame
        The camera's path. A row for each frame holds time_s, shot, and either the crop x0, y0, x1, y1 in pixels or
        azimuth_deg and elevation_deg.

    Raises
    ------
    InputError
        If the input cannot be read, is no video, or is not the one that the maps were made from.
    OutputError
        If an output cannot be written, or would replace something that only `force` may.
    UsageError
        If an argument has a value that it cannot take.

    Examples
    --------
    >>> path = gazecast.reframe("talk.mp4", "square.mp4", aspect="1:1")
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
    camera, shape = _camera(resolved.clip, aspect, size, fov_deg)
    result = resolved.result(model, reporter)
    times, aims, shots = plan(result, camera)
    table = pd.DataFrame({"time_s": times, "shot": shots, **camera.columns(aims)})
    if out:
        with guard.writing(out) as draft:
            _film(resolved.clip, result, camera, aims, shape, draft, reporter.task(Path(out)))
    if table_path := path or implied_path:
        with guard.writing(table_path) as draft:
            write_csv(table.round(4), draft)
    return table


def _camera(clip: Clip, aspect: str | None, size: str | None, fov_deg: float) -> tuple[Camera, Shape]:
    """With the shape of its pictures."""
    spherical = clip.surface.wraps
    if size:
        width, height = pair(size, "1080x1920", 16, 8192)
    else:
        width, height = pair(aspect or ("16:9" if spherical else "9:16"), "9:16", 0.1, 1e4)
    if not 0.1 <= width / height <= 10:
        raise UsageError("The picture may be at most ten times as wide as high, or as high as wide.")
    camera = View(clip.layout, width / height, fov_deg) if spherical else Crop(clip.layout, width / height)
    return camera, even_shape((height, width)) if size else camera.shape


def _film(
    clip: Clip, result: Saliency, camera: Camera, aims: Points, shape: Shape, path: Path, progress: Progress
) -> None:
    """Write what the camera sees. `aims` has a point for each of the result's frames."""
    assert clip.fps
    source_shape = camera.source_shape(shape)
    pictures = ((time, picture.rgb(source_shape)) for time, picture in clip.frames() if picture)
    ambisonic = clip.track is not None and clip.track.channels.is_ambisonic
    sound = as_stereo(clip.track, result.times, aims) if clip.track and ambisonic else clip.track
    with closing(prefetch(pictures, depth=3)) as ready:
        frames = (
            (time, camera.render(image, aims[result.frame_at(time)], shape))
            for time, image in tracked(ready, clip, progress)
        )
        write_rendered(path, clip, frames, layout=Layout(shape), sound=sound, encoding=replace(PREVIEW, crf=19))
