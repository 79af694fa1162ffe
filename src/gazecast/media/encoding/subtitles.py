"""The subtitles of an output: copied, or rewritten in the container's own format for plain text."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from av.container import OutputContainer
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle, SubtitleSet

from gazecast.media.encoding.copying import SourceStream
from gazecast.media.encoding.muxing import ADAPTIVE, FRAGMENTED_MP4, Container, Packets

# These carry over into each other. ASS would lose its fonts, places and effects, and pictures are no text.
_PLAIN_TEXT = {"subrip", "srt", "mov_text", "webvtt", "text"}
_ASS_FIELDS = b"0,0,Default,,0,0,0,,"  # of an event, before its text
_MILLISECOND = Fraction(1, 1000)
_COPIED = {"mp4": {"mov_text", "dvd_subtitle"}, "mov": {"mov_text"}, "mpegts": {"dvb_subtitle", "dvb_teletext"}}


@dataclass(frozen=True)
class OutputSubtitles:
    """A subtitle track to write."""

    origin: SourceStream
    codec: str | None  # None where it is copied

    @classmethod
    def of(cls, origin: SourceStream, container: Container) -> "OutputSubtitles | None":
        """None if the container cannot hold the track."""
        is_in_file = container not in (ADAPTIVE, FRAGMENTED_MP4)
        if is_in_file and origin.codec in _COPIED.get(container.muxer, {origin.codec}) and origin.fits(container.muxer):
            return cls(origin, None)
        if container.text_subtitles and origin.codec in _PLAIN_TEXT:
            return cls(origin, container.text_subtitles)
        return None

    def add(self, output: OutputContainer, stack: ExitStack) -> Packets:
        """An `AddStream`."""
        if self.codec is None:
            return self.origin.copy_to(output, stack)
        container, source = self.origin.open(stack)
        stream = output.add_stream(self.codec)
        assert isinstance(source, SubtitleStream) and isinstance(stream, SubtitleStream)
        source.cctx.open(strict=False)
        stream.cctx.subtitle_header = source.cctx.subtitle_header
        stream.time_base = stream.cctx.time_base = _MILLISECOND
        self.origin.label(stream)

        def packets() -> Packets:
            cues = list(_cues(source, self.origin.retimed(container, source)))
            for start_ms, end_ms, text in _one_at_a_time(cues) if self.codec == "mov_text" else cues:
                event = SubtitleSet.create(_ASS_FIELDS + text, 0, end_ms - start_ms, start_ms)
                packet = stream.cctx.encode_subtitle(event)
                packet.stream, packet.time_base = stream, _MILLISECOND
                packet.pts, packet.dts, packet.duration = start_ms, start_ms, end_ms - start_ms
                yield packet

        return packets()


class _Cue(NamedTuple):
    start_ms: int
    end_ms: int
    text: bytes  # with ASS's marks for styles and line ends, in which FFmpeg passes all text


def _cues(stream: SubtitleStream, packets: Packets) -> Iterator[_Cue]:
    for packet in packets:
        start, length = (
            round((ticks or 0) * 1000 * float(packet.time_base)) for ticks in (packet.pts, packet.duration)
        )
        for part in stream.cctx.decode(packet):
            text = part.ass.split(b",", _ASS_FIELDS.count(b","))[-1] if isinstance(part, AssSubtitle) else b""
            if text:  # MP4 fills the gaps with empty cues
                yield _Cue(start, start + max(length, 1), text)


def _one_at_a_time(cues: list[_Cue]) -> Iterator[_Cue]:
    """MP4 ends a cue when the next starts. So where cues overlap, their lines are shown together as one."""
    waiting, shown = deque(cues), list[_Cue]()
    for start, end in pairwise(sorted({time for cue in cues for time in cue[:2]})):
        shown = [cue for cue in shown if cue.end_ms > start]
        while waiting and waiting[0].start_ms <= start:
            shown.append(waiting.popleft())
        if shown:
            yield _Cue(start, end, rb"{\r}\N".join(cue.text for cue in shown))
