"""The subtitles of an output: copied, or rewritten in the container's own format for plain text."""

from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction

from av.container import OutputContainer
from av.subtitles.stream import SubtitleStream

from gazecast.media.encoding.copying import SourceStream
from gazecast.media.encoding.muxing import ADAPTIVE, FRAGMENTED_MP4, Container, Packets

# These carry over into each other. ASS would lose its fonts, places and effects, and pictures are no text.
_PLAIN_TEXT = {"subrip", "srt", "mov_text", "webvtt", "text"}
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
            for packet in self.origin.retimed(container, source):
                cue = source.cctx.decode2(packet)
                if cue and any(getattr(part, "dialogue", b"") for part in cue):  # MP4 fills the gaps with empty cues
                    written = stream.cctx.encode_subtitle(cue)
                    written.stream, written.time_base = stream, packet.time_base
                    written.pts, written.dts, written.duration = packet.pts, packet.dts, packet.duration
                    yield written

        return packets()
