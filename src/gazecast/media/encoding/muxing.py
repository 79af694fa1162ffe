"""Containers to write: what each can hold, and putting packets into one."""

import heapq
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import av
from av.container import OutputContainer

Packets = Iterator[av.Packet]
_STREAMED_SOUND = frozenset({"aac", "mp3", "ac3", "eac3", "opus"})
_PCM = frozenset(f"pcm_{kind}{order}" for kind in ("s16", "s24", "s32", "f32") for order in ("le", "be"))


@dataclass(frozen=True)
class Container:
    """A kind of output. FFmpeg would put more into most of them than players expect there."""

    title: str  # as messages name it
    muxer: str  # FFmpeg's name
    sound: frozenset[str] | None  # the codecs that are copied; None for all that FFmpeg can write
    text_subtitles: str | None = None  # the codec that plain-text subtitles become
    holds: frozenset[str] = frozenset()  # of "chapters", "attachments", "cover art", "spherical" and "rotation"
    options: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def has_boxes(self) -> bool:
        """Whether it is MP4 or QuickTime."""
        return self.muxer in ("mp4", "mov")


_IN_BOXES = frozenset({"chapters", "spherical", "rotation"})
MP4 = Container("MP4", "mp4", _STREAMED_SOUND | {"flac", "alac", "dts"}, "mov_text", _IN_BOXES | {"cover art"})
MOV = Container("QuickTime", "mov", _STREAMED_SOUND - {"opus"} | {"alac"} | _PCM, "mov_text", _IN_BOXES)
MATROSKA = Container("Matroska", "matroska", None, "srt", MP4.holds | {"attachments"})
MPEG_TS = Container("MPEG-TS", "mpegts", _STREAMED_SOUND | {"mp2", "dts"})
BY_SUFFIX = {".mp4": MP4, ".m4v": MP4, ".mov": MOV, ".mkv": MATROSKA, ".ts": MPEG_TS}
# HLS and DASH, which share their segments. AAC is the sound that every player of theirs takes.
ADAPTIVE = Container("HLS or DASH", "mp4", frozenset({"aac"}), "webvtt", frozenset({"spherical"}))
# A reader of a pipe cannot seek, so the index must not come last.
FRAGMENTED_MP4 = Container(
    "fragmented MP4",
    "mp4",
    MP4.sound,
    holds=frozenset({"spherical", "rotation"}),
    options={"movflags": "frag_keyframe+delay_moov+default_base_moof+skip_trailer"},
)


@contextmanager
def output_errors() -> Iterator[None]:
    """FFmpeg's errors become those of any file, or an input that is open meanwhile would take the blame."""
    try:
        yield
    except av.FFmpegError as error:
        raise OSError(error.errno, error.strerror) from error


@contextmanager
def open_output(path: Path, muxer: str, options: Mapping[str, str] | None = None) -> Iterator[OutputContainer]:
    """A file to write, whose errors are raised as OSError."""
    with output_errors(), av.open(path.resolve(), "w", format=muxer, container_options=dict(options or {})) as output:
        yield output


def can_write(muxer: str, fill: Callable[[OutputContainer], object]) -> bool:
    """Whether the muxer accepts the streams and packets that `fill` gives it. Some refuse only as they close."""
    try:
        with av.open(BytesIO(), "w", format=muxer) as output:
            fill(output)
            output.start_encoding()
    except (av.FFmpegError, ValueError):
        return False
    return True


@output_errors()
def interleave(output: OutputContainer, *streams: Packets) -> None:
    """Write the streams' packets in the order of their decoding times."""
    for packet in heapq.merge(*streams, key=lambda each: (each.dts or 0) * float(each.time_base)):
        output.mux(packet)
