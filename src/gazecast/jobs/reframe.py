"""Filming a video anew through a virtual camera."""

from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Unpack, get_args

import numpy as np
import pandas as pd

from gazecast.active_speaker.detector import analyse
from gazecast.delivery.encoding.settings import checked, split_options
from gazecast.delivery.reframing.bars import sampled_bounds
from gazecast.delivery.reframing.camera_path import CameraPath
from gazecast.delivery.reframing.cameras import FOV_RANGE_DEG, Camera, camera_for
from gazecast.delivery.reframing.compositing import default_shape, parse_background
from gazecast.delivery.reframing.contact_sheet import SHEET_SUFFIXES, ContactSheet
from gazecast.delivery.reframing.content import Content, ContentRecorder
from gazecast.delivery.reframing.filming import Film, fill_sheets, write_films
from gazecast.delivery.reframing.filter_script import check_scriptable, filter_script
from gazecast.delivery.reframing.fixes import Fix, parse_fixes
from gazecast.delivery.reframing.formats import OutputFormat, parse_formats
from gazecast.delivery.reframing.key_frames import KeyFrames, unusable, window_rule
from gazecast.delivery.reframing.planner import plan
from gazecast.delivery.reframing.scenes import scenes_of
from gazecast.encode_options import EncodeOptions
from gazecast.errors import InputError, UsageError, one_of
from gazecast.files import StrPath, suffix_of
from gazecast.jobs.maps import ResolvedInput, SavedResult, resolve_input
from gazecast.media import Clip
from gazecast.media.encoding.carrying import carried_over
from gazecast.media.encoding.muxing import BY_SUFFIX, Container
from gazecast.media.encoding.settings import Encoding
from gazecast.models import Model
from gazecast.outputs import OutputGuard
from gazecast.prediction import predict_recording
from gazecast.progress import Reporter, tracked
from gazecast.reframe_options import LayoutChoice
from gazecast.saliency import Saliency
from gazecast.tables import write_csv

_CRF = 19  # for H.264: the result is usually encoded once more, by the site that shows it
_MOST_ZOOM = 8


class _Files(NamedTuple):
    """The outputs of one format; None for those that are not wanted."""

    video: Path | None
    table: Path | None
    script: Path | None
    sheet: Path | None


def reframe(
    source: SavedResult | Clip,
    out: StrPath | None = None,
    *,
    aspect: str | Sequence[str] | None = None,
    size: str | Sequence[str] | None = None,
    layout: LayoutChoice = "auto",
    person: int | None = None,
    fix: str | Sequence[str] | None = None,
    max_zoom: float | None = None,
    fov_deg: float | None = None,
    background: str = "blur",
    from_path: StrPath | pd.DataFrame | None = None,
    path: StrPath | None = None,
    script: StrPath | None = None,
    sheet: StrPath | None = None,
    maps: SavedResult | None = None,
    model: StrPath | Model = "default",
    force: bool = False,
    reporter: Reporter | None = None,
    **options: Unpack[EncodeOptions],
) -> pd.DataFrame:
    """Film a video anew through a virtual camera that follows the speaker or the gaze, and keeps faces and text whole.

    Black bars are removed. Sound, subtitle tracks, chapters, titles and languages are kept.

    Parameters
    ----------
    source
        A video, a folder of frames, a clip from `open_clip`, or a saved result whose video can be found.
    out
        A ``.mp4``, ``.mov``, ``.mkv`` or ``.ts`` file. Without it, no video is rendered.
    aspect
        As in ``"1:1"``, or several, as in ``"9:16,1:1"``; each file's name then gains its aspect, as in
        ``tall.9x16.mp4``. By default 9:16 for flat video and 16:9 for 360.
    size
        The output's pixels, as in ``"1080x1920"``, instead of an aspect; or several.
    layout
        ``"crop"`` fills the frame with one window, ``"split"`` stacks two, and ``"fit"`` shows the whole picture on a
        ground. ``"auto"`` chooses for each shot.
    person
        Whom to follow wherever they are seen, by their number in `speakers` and on the contact sheet.
    fix
        Wishes for ranges of time in seconds, such as ``"12-20=fit"``, ``"1:05-1:30=person2"``, ``"40-45=still"`` or
        ``"3-8=100,0,505,720"``.
    max_zoom
        How far a window may zoom in, from 1 (the full height) to 8. By default, as far as the picture stays sharp.
    fov_deg
        For 360, the field of view along the longer side, from 20 to 140 degrees. By default 90, with zooming in.
    background
        The ground of a fit: ``"blur"``, or a colour such as ``"black"`` or ``"#203040"``.
    from_path
        An edited path, or a few key frames, to render instead of planning: a CSV file, or a table like the result.
    path
        The CSV file for the camera's path. By default ``<stem>.path.csv`` beside `out`, unless `from_path` is given.
    script
        A file for a filter graph with which FFmpeg renders the same picture.
    sheet
        A ``.png`` or ``.jpg`` file for a contact sheet of the shots.
    maps
        A result of this video, or its file, to use instead of predicting. Faces and text still take a pass.
    model
        A name from ``gazecast models``, a model's file, or a model object.
    force
        Replace outputs that are read-only, edited or not gazecast's own.
    reporter
        Told of progress, guesses and outputs.
    **options
        The codec, the rate control and how to read the input; see `EncodeOptions`. H.264's CRF is 19 by default.

    Returns
    -------
    pandas.DataFrame
        The camera's path, with a row for each frame of each aspect: time_s, shot, the window, layout, a split's second
        window, and aspect. A window is x0, y0, x1 and y1 in pixels or, for 360, azimuth_deg, elevation_deg, h_fov_deg
        and v_fov_deg. The second one's columns start with ``second_``.

    Raises
    ------
    InputError
        If the input or the edited path cannot be used, or the person is not in the video.
    OutputError
        If an output cannot be written, or would replace something that only `force` may.
    UsageError
        If an argument has a value that it cannot take.

    Examples
    --------
    >>> path = gazecast.reframe("talk.mp4", "square.mp4", aspect="1:1", sheet="shots.png")
    >>> path[["x0", "x1"]] += 10
    >>> path = gazecast.reframe("talk.mp4", "moved.mp4", from_path=path)
    """
    reporter = reporter or Reporter()
    encoding, carry, reading = split_options(options)
    formats, ground = parse_formats(aspect, size), parse_background(background)
    usual = Fix(layout=one_of(layout, get_args(LayoutChoice), "layout"), person=person)
    fixes = parse_fixes(fix, usual)
    _check_lens(fov_deg, max_zoom)
    if from_path is not None and (usual != Fix() or fixes or max_zoom):
        raise UsageError("An edited path is rendered as it is. Leave out --layout, --person, --fix and --max-zoom.")
    container = _container(out, encoding) if out else None
    encoding = _with_default_quality(checked(encoding)) if out else encoding
    if sheet:
        suffix_of(sheet, SHEET_SUFFIXES, "kind of contact sheet")

    resolved = resolve_input(source, maps, reporter=reporter, **reading)
    resolved.require_video("reframe")
    clip = resolved.clip
    camera = camera_for(clip.layout, fov_deg)
    _check_fixes(fixes, clip, camera)
    if script:
        check_scriptable(clip.layout)
    key_frames = None if from_path is None else KeyFrames(from_path, camera)
    default_aspect = (key_frames.aspect if key_frames else None) or (16 / 9 if clip.surface.wraps else 9 / 16)
    formats = formats or [OutputFormat(default_aspect)]
    files = [_Files(*(each.named(file) if file else None for file in (out, path, script, sheet))) for each in formats]
    named = [file for group in files for file in group]
    if out and not path and not key_frames:
        files = [each._replace(table=each.video and each.video.with_suffix(".path.csv")) for each in files]
    inputs = [*resolved.files, None if isinstance(from_path, pd.DataFrame) else from_path]
    implied = [each.table for each in files if not path]
    guard = OutputGuard(inputs, named=named, implied=implied, force=force, reporter=reporter)
    carry = replace(carry, drop=[*carry.drop, "spherical"])
    carried = carried_over(clip, container, clip.start_s, carry, reporter.note) if container else None

    content = None
    if key_frames:
        times = clip.frame_times()
        bounds = sampled_bounds(clip) if key_frames.has_open_fit else camera.picture
        paths = [key_frames.path(times, each.aspect, bounds) for each in formats]
    else:
        result, content = analyse_for_framing(resolved, model, reporter)
        _check_people([usual, *fixes], content, clip)
        scenes = list(scenes_of(result, content, camera, fixes, usual))
        zoom = max_zoom or (1 if fov_deg and clip.surface.wraps else None)
        paths = [plan(scenes, result.times, camera, each.aspect, shape=each.shape, max_zoom=zoom) for each in formats]
    shapes = [each.shape or default_shape(planned) for each, planned in zip(formats, paths, strict=True)]

    sheets = [ContactSheet(planned, ground, content) for planned in paths] if sheet else []
    if out and container and carried:
        with ExitStack() as stack:
            drafts = [stack.enter_context(guard.writing(each.named(out))) for each in formats]
            films = [
                Film(draft, planned, shape, ground, encoding, container, carried)
                for draft, planned, shape in zip(drafts, paths, shapes, strict=True)
            ]
            write_films(clip, films, sheets, reporter.task(Path(out)))
    elif sheet:
        fill_sheets(clip, sheets, reporter.task(Path(sheet)))
    for number, (wanted, planned) in enumerate(zip(files, paths, strict=True)):
        if wanted.table:
            with guard.writing(wanted.table) as draft:
                write_csv(planned.table().round(4), draft)
        if wanted.script:
            with guard.writing(wanted.script) as draft:
                draft.write_text(filter_script(planned, shapes[number], ground, clip.start_s))
        if wanted.sheet:
            with guard.writing(wanted.sheet) as draft:
                sheets[number].write(draft)
    return pd.concat(map(CameraPath.table, paths), ignore_index=True)


def analyse_for_framing(
    resolved: ResolvedInput, model: StrPath | Model, reporter: Reporter
) -> tuple[Saliency, Content]:
    """The clip's maps and content, from one pass with the default model. Saved maps hold no faces or text."""
    clip, recorder = resolved.clip, ContentRecorder(resolved.clip)
    progress = reporter.task(clip.path)
    if not resolved.saved:
        return predict_recording(clip, model, recorder.recorded, progress), recorder.content()
    times = ((features.time,) for features, _ in recorder.recorded(analyse(clip)))
    deque(tracked(times, clip, progress), maxlen=0)
    return resolved.result(model, reporter), recorder.content()


def _container(out: StrPath, encoding: Encoding) -> Container:
    container = BY_SUFFIX[suffix_of(out, BY_SUFFIX, "kind of output")]
    if encoding.codec == "av1" and container.muxer in ("mov", "mpegts"):
        raise UsageError(f"{container.title} cannot hold AV1. Write a .mp4 or .mkv file.")
    return container


def _with_default_quality(encoding: Encoding) -> Encoding:
    is_open = encoding.codec == "h264" and encoding.crf is None and encoding.bitrate is None
    return replace(encoding, crf=_CRF) if is_open else encoding


def _check_lens(fov_deg: float | None, max_zoom: float | None) -> None:
    narrowest, widest = FOV_RANGE_DEG
    if fov_deg is not None and not narrowest <= fov_deg <= widest:
        raise UsageError(f"The field of view runs from {narrowest} to {widest} degrees, not {fov_deg}.")
    if max_zoom is not None and not 1 <= max_zoom <= _MOST_ZOOM:
        raise UsageError(f"The zoom runs from 1 to {_MOST_ZOOM}, not {max_zoom}.")


def _check_fixes(fixes: Sequence[Fix], clip: Clip, camera: Camera) -> None:
    end_s = clip.start_s + clip.duration_s
    for fix in fixes:
        if clip.duration_s and (fix.start_s >= end_s or fix.end_s <= clip.start_s):
            raise InputError(f"{clip.path} runs from {clip.start_s:.2f} to {end_s:.2f} s, so a fixed range misses it.")
        if fix.window and unusable(np.array([fix.window]), camera)[0]:
            raise UsageError(f"A fixed window cannot be shown. {window_rule(camera)}.")


def _check_people(fixes: Sequence[Fix], content: Content, clip: Clip) -> None:
    known = sorted(set(content.faces["person"]))
    for fix in fixes:
        if fix.person is not None and fix.person not in known:
            found = (
                f"Its people are numbered {known[0]} to {known[-1]}; --sheet shows them" if known else "It has no faces"
            )
            raise InputError(f"{clip.path} has no person {fix.person}. {found}.")
