"""Writing MP4 that browsers play and that 360 players recognise."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.stream import Stream
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from av.video.stream import VideoStream

from gazecast.geometry import Image
from gazecast.media.audio.channels import Channels, sa3d_box
from gazecast.media.audio.track import Sound, SoundTrack, gapless, remix, sound_frame
from gazecast.media.containers.demuxing import only, open_container, timestamp_corrector
from gazecast.media.containers.mp4_boxes import append_to_entry
from gazecast.media.spherical.layout import Layout
from gazecast.media.spherical.metadata import spherical_boxes

OUTPUT_RATE_HZ = 48_000
_AAC_LAYOUTS = {1: "mono", 2: "stereo", 4: "4.0"}
_BT709 = 1
Packets = Iterator[av.Packet]


def write_video(
    path: Path,
    frames: Iterable[tuple[float, Image]],
    *,
    layout: Layout,
    fps: float,
    sound: SoundTrack | Sound | Iterator[Sound] | None = None,
    start_s: float = 0.0,
    crf: int = 21,
) -> None:
    """Encode timed RGB frames with even sides. `start_s` on their clock becomes 0.

    AAC is copied. Other sound becomes AAC: first-order AmbiX, stereo or mono. A `Sound` is at OUTPUT_RATE_HZ.
    """
    frames, converter = iter(frames), VideoReformatter()
    first = next(frames)

    def converted(image: Image) -> av.VideoFrame:
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
        return converter.reformat(
            frame, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
        )

    with ExitStack() as stack:
        output = stack.enter_context(open_output(path, "mp4"))
        video = add_video(output, "libx264", fps, {"crf": str(crf), "preset": "superfast"})
        video.cctx.height, video.cctx.width = first[1].shape[:2]
        video.cctx.colorspace = video.cctx.color_primaries = video.cctx.color_trc = _BT709
        packets, channels = _add_sound(stack, output, sound, start_s)
        timed = ((time - start_s, converted(image)) for time, image in chain([first], frames))
        interleave(output, encoded(video, timed), packets)
    append_to_entry(path, b"vide", spherical_boxes(layout))
    if channels and channels.form == "ambix":
        append_to_entry(path, b"soun", sa3d_box(channels))


@contextmanager
def open_output(path: Path, kind: str) -> Iterator[OutputContainer]:
    with _writing(), av.open(path, "w", format=kind) as output:
        yield output


@contextmanager
def _writing() -> Iterator[None]:
    """FFmpeg's errors become those of any file, or an input that is open meanwhile would take the blame."""
    try:
        yield
    except av.FFmpegError as error:
        raise OSError(error.errno, error.strerror) from error


def add_video(output: OutputContainer, codec: str, fps: float, options: Mapping[str, str]) -> VideoStream:
    """With a clock of about 90 kHz, on which each frame of this rate has a tick."""
    rate = Fraction(min(max(fps, 0.01), 1000)).limit_denominator(1001)
    video = output.add_stream(codec, rate, options=options)
    assert isinstance(video, VideoStream)
    video.cctx.time_base, video.cctx.thread_type = Fraction(1, rate.numerator * -(-90_000 // rate.numerator)), "AUTO"
    return video


def encoded(video: VideoStream, frames: Iterable[tuple[float, av.VideoFrame]]) -> Packets:
    clock, rate = video.cctx.time_base, video.cctx.framerate

    def packets() -> Packets:
        for time, frame in frames:
            frame.pts, frame.time_base = round(time / clock), clock
            yield from video.encode(frame)
        yield from video.encode(None)

    for packet in packets():
        packet.duration = round(1 / float(rate) / float(clock))  # or the last frame would have none
        yield packet


def copied(output: OutputContainer, source: InputContainer, stream: Stream, start_s: float = 0.0) -> Packets:
    """A new stream of the output, and its packets. Sound is moved so that `start_s` becomes 0."""
    copy = output.add_stream_from_template(stream)
    copy.metadata.update({key: value for key, value in stream.metadata.items() if key.lower() in ("language", "title")})
    copy.disposition = stream.disposition

    def packets() -> Packets:
        clock, last = timestamp_corrector(source), -(1 << 62)
        for packet in only(source, stream):
            if packet.pts is not None and packet.size:
                if stream.type == "audio":
                    base = float(packet.time_base)
                    time = clock.correct(packet.pts * base, (packet.duration or 0) * base)
                    packet.pts = packet.dts = last = max(round((time - start_s) / base), last + 1)
                packet.stream = copy
                yield packet

    return packets()


@_writing()
def interleave(output: OutputContainer, *streams: Packets) -> None:
    for packet in heapq.merge(*streams, key=lambda each: (each.dts or 0) * float(each.time_base)):
        output.mux(packet)


def _add_sound(
    stack: ExitStack, output: OutputContainer, sound: SoundTrack | Sound | Iterator[Sound] | None, start_s: float
) -> tuple[Packets, Channels | None]:
    if not isinstance(sound, SoundTrack):
        return _encode(output, iter([sound] if isinstance(sound, Sound) else sound or ()), start_s)
    source = stack.enter_context(open_container(sound.path))
    stream = next(stream for stream in source.streams.audio if stream.index == sound.index)
    if (
        stream.cctx.name == "aac"
        and sound.channels.form in ("speakers", "ambix")
        and source.format.name.startswith("mov")
    ):
        return copied(output, source, stream, start_s - sound.offset_s), sound.channels
    matrix = sound.channels.playback_matrix()
    return _encode(output, (remix(block, matrix) for block in sound.stored(OUTPUT_RATE_HZ)), start_s)


def _encode(output: OutputContainer, blocks: Iterator[Sound], start_s: float) -> tuple[Packets, Channels | None]:
    if (first := next(blocks, None)) is None:
        return iter(()), None
    layout = _AAC_LAYOUTS[count := len(first.samples)]
    stream = output.add_stream("aac", OUTPUT_RATE_HZ, layout=layout, options={"aac_coder": "fast"})
    stream.cctx.bit_rate = 80_000 * count

    def packets() -> Packets:
        for time, samples in gapless(chain([first], blocks), OUTPUT_RATE_HZ):
            yield from stream.encode(sound_frame(Sound(time - start_s, samples), OUTPUT_RATE_HZ, layout))
        yield from stream.encode()

    return packets(), Channels("ambix" if count == 4 else "speakers", count)
