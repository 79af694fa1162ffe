"""Finding the clip that a result was made from, and making sure that it is still that clip."""

from dataclasses import replace
from functools import lru_cache
from math import inf
from pathlib import Path
from typing import Unpack

import numpy as np

from gazecast.errors import InputError, UsageError
from gazecast.files import StrPath, digest, stamp
from gazecast.geometry import Array
from gazecast.media import Clip, open_clip
from gazecast.media.video.folders import SOUND_SUFFIXES, files_in, numbered_frames
from gazecast.options import ReadOptions, completed, non_default, to_save
from gazecast.saliency import Saliency

_ASPECT_TOLERANCE = 0.03
_END_TOLERANCE_S = 0.25
_COMPARED_AT = (0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95)  # shares of the frames
_THUMBNAIL_SHAPE = (18, 32)
_SAME_PICTURE_LEVELS = 20  # of 255: the most by which a pixel of two renditions' thumbnails may differ


def source_digest(path: Path) -> str:
    """Identifies a file, or a folder's frames and sound, by content: a copy has the same digest under any name."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    try:
        return _digest_of(path.resolve(), stamp(path, strict=True))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


@lru_cache(maxsize=256)
def _digest_of(path: Path, state: str) -> str:
    """`state` only makes the cache forget a file that has changed."""
    files = [*numbered_frames(path).values(), *files_in(path, SOUND_SUFFIXES)] if path.is_dir() else [path]
    return digest(*files)


def find_source(result: Saliency) -> Path:
    """The file that the maps were made from: where it lay then, or under its name beside them, above them or here."""
    present = [path for path in result.sources if path.exists()]
    if unchanged := unchanged_source(result):
        return unchanged
    if present:
        raise _changed(present[0], result)
    name = result.provenance.get("source", "The video")
    raise InputError(f"{name}, of which these maps were made, cannot be found. Pass it, with the maps as --maps.")


def open_matching(source: StrPath | Clip, *results: Saliency, **options: Unpack[ReadOptions]) -> Clip:
    """The clip, read as it was for the first result unless `options` say otherwise. Maps of another are refused."""
    asked = non_default(source.options | options if isinstance(source, Clip) else options)
    wanted = completed(saved_options(results[0]) | asked)
    clip = open_clip(source, **wanted)
    # A guess may have rested on the sound or on an earlier release's rules. The maps show how it came out.
    if (
        wanted["projection"] == "auto"
        and clip.surface.name != results[0].surface.name
        and _is_source(clip.path, results[0])
    ):
        wanted["projection"] = "360" if results[0].surface.wraps else "flat"
        clip = open_clip(source, **wanted)
    for result in results:
        check_match(clip, result)
    return clip


def saved_options(result: Saliency) -> ReadOptions:
    """The options that say what the result's clip is. Any that cannot be understood are left to be found anew."""
    try:
        return to_save(dict(result.provenance.get("reading", {})))
    except (TypeError, ValueError):
        return {}


def check_match(clip: Clip, result: Saliency) -> None:
    """Refuse maps that are not of this clip, or of another rendition of it."""
    if not _is_source(clip.path, result) and not _is_rendition(clip, result):
        raise _changed(clip.path, result)
    if clip.surface.name != result.surface.name:
        raise UsageError(
            f"The maps lie on the {result.surface.name}, but {clip.path} reads as {clip.layout.describe()}. "
            "Pass the projection that they were made with."
        )
    if abs(clip.surface.aspect / result.surface.aspect - 1) > _ASPECT_TOLERANCE:
        raise InputError(f"The maps have another shape than {clip.path}. They may be of another video.")
    end_s = float(clip.frame_times()[-1])
    if abs(end_s - result.times[-1]) > _END_TOLERANCE_S:
        raise InputError(
            f"The maps end at {result.times[-1]:.2f} s, and {clip.path} at {end_s:.2f} s. Predict them anew."
        )


def _is_source(path: Path, result: Saliency) -> bool:
    """A result without a digest is taken at its word."""
    expected = result.provenance.get("source_digest")
    return expected is None or source_digest(path) == expected


def unchanged_source(result: Saliency) -> Path | None:
    """The file that the maps were made from, if it can be found and is still the same."""
    return next((path for path in result.sources if path.exists() and _is_source(path, result)), None)


def _is_rendition(clip: Clip, result: Saliency) -> bool:
    """Whether the clip shows what the result's source does, as a master, its proxy and an encoded copy all do."""
    source = unchanged_source(result)
    if source is None:
        return False
    original = open_clip(source, **(saved_options(result) | {"audio": "mute"}))
    for frame in {int(share * len(result)) for share in _COMPARED_AT}:
        ours, theirs = (picture_at(each, float(result.times[frame]), _THUMBNAIL_SHAPE) for each in (original, clip))
        if ours is None or theirs is None:
            return False
        if np.abs(ours.mean(axis=2) - theirs.mean(axis=2)).max() > _SAME_PICTURE_LEVELS:
            return False
    return True


def picture_at(clip: Clip, time_s: float, shape: tuple[int, ...]) -> Array | None:
    """The RGB picture of the first frame from that time on, to within a millisecond; None after the last."""
    frames = replace(clip, span=(time_s - 0.001, inf)).frames()
    return next((picture.rgb(shape) for _, picture in frames if picture), None)


def _changed(path: Path, result: Saliency) -> InputError:
    maps = f"The maps in {result.file}" if result.file else "The maps"
    return InputError(
        f"{maps} were not made from {path} as it is now: it has changed, or is another video. Predict them anew."
    )
