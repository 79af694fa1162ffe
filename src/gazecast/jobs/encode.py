"""Encoding a video with more bits where people look."""

from pathlib import Path

from gazecast.delivery.bitrates import bits_per_second
from gazecast.delivery.encoding.offsets import Offsets
from gazecast.errors import UsageError, one_of
from gazecast.files import StrPath, atomic, protect
from gazecast.jobs.maps import Maps, Subject
from gazecast.media import Clip
from gazecast.media.encoding.transcoding import CONTAINERS, Encoding, check_container, transcode
from gazecast.progress import Reporter


def encode(
    source: Maps | Clip,
    out: StrPath,
    *,
    bitrate: str | float | None = None,
    crf: float | None = None,
    codec: str = "h264",
    preset: str = "medium",
    strength: float = 1.0,
    maps: Maps | None = None,
    model: StrPath = "default",
    reporter: Reporter | None = None,
) -> None:
    """Write MP4, MOV or Matroska, with the sound copied. A `strength` of 0 is the plain encoder."""
    path, reporter = Path(out), reporter or Reporter()
    kind = CONTAINERS[one_of(path.suffix, CONTAINERS, "kind of output")]
    encoding = Encoding(codec, preset, crf, None if bitrate is None else bits_per_second(bitrate))
    if not 0 <= strength <= 3:
        raise UsageError(f"The strength runs from 0 to 3, not {strength}.")
    subject = Subject.of(source, maps, model, reporter)
    subject.check_moving("encode")
    protect(subject.inputs, path)
    check_container(clip := subject.clip, kind)
    with atomic(path) as draft:
        offsets = Offsets(subject.result(reporter), clip.layout, strength) if strength else None
        transcode(clip, draft, kind, encoding, offsets, reporter.task(path))
    reporter.wrote(path)
