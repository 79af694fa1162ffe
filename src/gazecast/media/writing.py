"""Writing MP4 that browsers play and that 360 players recognise."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from gazecast.geometry import Image
from gazecast.media.boxes import append_to_entry
from gazecast.media.channels import Channels, sa3d_box
from gazecast.media.container import only, open_container
from gazecast.media.layout import Layout
from gazecast.media.sound import Sound, SoundTrack, gapless, read_channels, remix, sound_frame
from gazecast.media.spherical import spherical_boxes

OUTPUT_RATE_HZ = 48_000
_CLOCK = Fraction(1, 90_000)
_AAC_LAYOUTS = {1: "mono", 2: "stereo", 4: "4.0"}
_BT709 = 1


def write_video(
    path: Path,
    frames: Iterable[tuple[float, Image]],
    *,
    layout: Layout,
    fps: float,
    sound: SoundTrack | Sound | None = None,
    start_s: float = 0.0,
) -> None:
    """Encode timed RGB frames with even sides. `start_s` on their clock becomes 0.

    AAC is copied. Other sound becomes AAC: first-order AmbiX, stereo or mono. A `Sound` is at OUTPUT_RATE_HZ.
    """
    frames = iter(frames)
    first = next(frames)
    with ExitStack() as stack:
        output = stack.enter_context(av.open(stack.enter_context(path.open("w+b")), "w", format="mp4"))
        options = {"crf": "21", "preset": "superfast"}
        video = output.add_stream("libx264", Fraction(fps).limit_denominator(1001), options=options)
        context = video.cctx
        context.height, context.width = first[1].shape[:2]
        context.time_base, context.thread_type = _CLOCK, "AUTO"
        context.colorspace = context.color_primaries = context.color_trc = _BT709

        def encode(frame: av.VideoFrame | None) -> None:
            for packet in video.encode(frame):
                packet.duration = round(1 / fps / _CLOCK)  # or the last frame would have none
                output.mux(packet)

        packets, channels = _add_sound(stack, output, sound, start_s)
        waiting, converter = next(packets, None), VideoReformatter()
        for time, image in chain([first], frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
            frame = converter.reformat(
                frame, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts, frame.time_base = round((time - start_s) / _CLOCK), _CLOCK
            encode(frame)
            while waiting is not None and (waiting.pts or 0) * (waiting.time_base or 0) <= time - start_s:
                output.mux(waiting)
                waiting = next(packets, None)
        encode(None)
        for packet in chain([] if waiting is None else [waiting], packets):
            output.mux(packet)
    append_to_entry(path, b"vide", spherical_boxes(layout))
    if channels and channels.form == "ambix":
        append_to_entry(path, b"soun", sa3d_box(channels))


def _add_sound(
    stack: ExitStack, output: OutputContainer, sound: SoundTrack | Sound | None, start_s: float
) -> tuple[Iterator[av.Packet], Channels | None]:
    if sound is None:
        return iter(()), None
    if isinstance(sound, Sound):
        return _encode(output, [sound], len(sound.samples), start_s)
    source = stack.enter_context(open_container(sound.path))
    stream = next(stream for stream in source.streams.audio if stream.index == sound.index)
    copyable = sound.channels.form in ("speakers", "ambix") and source.format.name.startswith("mov")
    if stream.cctx.name != "aac" or not copyable:
        matrix = sound.channels.playback_matrix()
        blocks = read_channels(sound.path, sound.index, OUTPUT_RATE_HZ)
        return _encode(output, (remix(block, matrix) for block in blocks), len(matrix), start_s)
    copy = output.add_stream_from_template(stream)

    def copied() -> Iterator[av.Packet]:
        for packet in only(source, stream):
            if packet.pts is not None and packet.time_base:
                packet.pts = packet.dts = packet.pts - round(start_s / packet.time_base)
                packet.stream = copy
                yield packet

    return copied(), sound.channels


def _encode(
    output: OutputContainer, blocks: Iterable[Sound], count: int, start_s: float
) -> tuple[Iterator[av.Packet], Channels]:
    stream = output.add_stream("aac", OUTPUT_RATE_HZ, layout=_AAC_LAYOUTS[count], options={"aac_coder": "fast"})
    stream.cctx.bit_rate = 80_000 * count

    def encoded() -> Iterator[av.Packet]:
        for time, samples in gapless(blocks, OUTPUT_RATE_HZ):
            yield from stream.encode(sound_frame(Sound(time - start_s, samples), OUTPUT_RATE_HZ, _AAC_LAYOUTS[count]))
        yield from stream.encode()

    return encoded(), Channels("ambix" if count == 4 else "speakers", count)
