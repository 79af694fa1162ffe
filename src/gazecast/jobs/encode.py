"""Encoding a video with more bits where people look."""

from pathlib import Path
from typing import Unpack

from gazecast.delivery.bitrates import bits_per_second
from gazecast.delivery.encoding.offsets import Offsets
from gazecast.errors import UsageError, one_of
from gazecast.files import StrPath
from gazecast.jobs.maps import SavedResult, resolve_input
from gazecast.media import Clip
from gazecast.media.encoding.transcoding import CONTAINERS, Encoding, check_container, transcode
from gazecast.models import Model
from gazecast.options import ReadOptions
from gazecast.outputs import OutputGuard
from gazecast.progress import Reporter


def encode(
    source: SavedResult | Clip,
    out: StrPath,
    *,
    bitrate: str | float | None = None,
    crf: float | None = None,
    codec: str = "h264",
    preset: str = "medium",
    strength: float = 1.0,
    maps: SavedResult | None = None,
    model: StrPath | Model = "default",
    force: bool = False,
    reporter: Reporter | None = None,
    **options: Unpack[ReadOptions],
) -> None:
    """Write MP4, MOV or Matroska, with the sound copied. A `strength` of 0 is the plain encoder."""
    path, reporter = Path(out), reporter or Reporter()
    kind = CONTAINERS[one_of(path.suffix, CONTAINERS, "kind of output")]
    encoding = Encoding(codec, preset, crf, None if bitrate is None else bits_per_second(bitrate))
    if not 0 <= strength <= 3:
        raise UsageError(f"The strength runs from 0 to 3, not {strength}.")
    resolved = resolve_input(source, maps, reporter=reporter, **options)
    resolved.require_video("encode")
    guard = OutputGuard(resolved.files, named=[path], force=force, reporter=reporter)
    check_container(clip := resolved.clip, kind)
    with guard.writing(path) as draft:
        offsets = Offsets(resolved.result(model, reporter), clip.layout, strength) if strength else None
        transcode(clip, draft, kind, encoding, offsets, reporter.task(path))
