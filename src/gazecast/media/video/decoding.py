"""A picture stream as timed frames, decoding no more than is wanted."""

import heapq
from collections import deque
from collections.abc import Iterator
from itertools import chain, dropwhile, islice, takewhile
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from gazecast.devices import usable_cores
from gazecast.errors import InputError
from gazecast.geometry import Array
from gazecast.media.containers.demuxing import (
    LIMITS,
    MAX_PIXELS,
    damaged,
    is_indexed,
    is_still,
    only,
    seek,
    timestamp_corrector,
)
from gazecast.media.containers.truncation import check_read
from gazecast.media.timing import WHOLE_CLIP, TimeRange, tick

Decoded = tuple[float, av.VideoFrame | None]

_LARGE_PIXELS = 2048 * 1152  # above this, decoding costs more than predicting
_REORDER_DEPTH = 17  # H.264 and HEVC hold back 16 frames at most
_PROGRESSIVE = (0, 1)  # FFmpeg's field orders: unknown, and progressive


def decode(
    path: Path, container: InputContainer, stream: VideoStream, rate_hz: float | None, span: TimeRange = WHOLE_CLIP
) -> Iterator[Decoded]:
    """Every frame's time within the span, in order. With a rate, only one frame of each tick is sure to be decoded."""
    context = stream.cctx
    if is_still(container):
        yield 0.0, first_frame(path, container, stream)
        return
    context.thread_type, context.thread_count = "AUTO", min(16, usable_cores() + 1) if usable_cores() > 1 else 1
    context.options = dict(LIMITS)
    seek(container, span[0])
    packets = _packets(path, container, stream, whole=span[0] == WHOLE_CLIP[0])
    first = list(islice(packets, 3 * _REORDER_DEPTH))
    # AVI, and MP4 copied from it, stamp frames in the order of decoding and not of showing.
    stamps = [packet.pts or 0 for packet in first]
    unordered = container.format.name == "avi" or (
        is_indexed(container) and context.has_b_frames and stamps == sorted(stamps)
    )
    packets = chain(first, packets)
    if rate_hz and _is_large(stream) and _frame_per_packet(container, stream) and not unordered:
        context.options = LIMITS | {"skip_loop_filter": "all"}  # its effect is gone once the picture is shrunk
        frames = _sparse(stream, packets, rate_hz)
    else:
        frames = _dense(container, stream, packets, unordered)
    for time, frame in takewhile(lambda each: each[0] < span[1], dropwhile(lambda each: each[0] < span[0], frames)):
        # A broadcast may lose a packet and still be worth watching. Elsewhere, a patched-up frame means damage.
        if frame and frame.decode_error_flags and is_indexed(container):
            raise damaged(path, f"the frame at {time:.2f} s cannot be decoded")
        yield time, frame


def first_frame(path: Path, container: InputContainer, stream: VideoStream) -> av.VideoFrame:
    if stream.cctx.width * stream.cctx.height > MAX_PIXELS:
        raise InputError(f"{path} is {stream.cctx.width}×{stream.cctx.height}; the limit is {MAX_PIXELS} pixels.")
    stream.cctx.options = LIMITS | ({"err_detect": "explode"} if is_still(container) else {})
    if _is_large(stream) and _frame_per_packet(container, stream):
        # The decoder would hold a key frame back until it had decoded several more.
        for packet in container.demux(stream):
            if packet.is_keyframe and (frames := stream.decode(av.Packet(bytes(packet))) + stream.decode(None)):
                stream.cctx.flush_buffers()
                return frames[0]
    frame = next(container.decode(stream), None)
    if frame is None:
        raise damaged(path, "it holds no frame")
    return frame


def stated_times(path: Path, container: InputContainer, stream: VideoStream) -> Array | None:
    """The frames' times, if each packet is known to be one frame with a time of its own."""
    if not (
        _frame_per_packet(container, stream)
        or (is_indexed(container) and stream.cctx.codec.canonical_name in ("vp9", "av1"))
    ):
        return None
    stamps = sorted(packet.pts or 0 for packet in _packets(path, container, stream) if not packet.is_discard)
    times = np.array([float(stamp * (stream.time_base or 0)) for stamp in stamps])
    return times if (np.diff(times) > 0).all() else None


def frame_period(stream: VideoStream) -> float:
    return 1 / float(stream.guessed_rate or stream.average_rate or 25)


def _is_large(stream: VideoStream) -> bool:
    return stream.cctx.width * stream.cctx.height > _LARGE_PIXELS


def _frame_per_packet(container: InputContainer, stream: VideoStream) -> bool:
    return stream.cctx.name in ("h264", "hevc") and stream.cctx.field_order in _PROGRESSIVE and is_indexed(container)


def _packets(path: Path, container: InputContainer, stream: VideoStream, *, whole: bool = True) -> Iterator[av.Packet]:
    count = 0
    for packet in only(container, stream):
        # A transport stream flags each packet at which two recordings were joined.
        if packet.is_corrupt and container.format.name != "mpegts":
            raise damaged(path, "a frame is incomplete")
        if packet.size:
            count += 1
            yield packet
    check_read(path, stream, count if whole else None)


def _announced(packets: Iterator[av.Packet], stamps: list[int], *, by_dts: bool = False) -> Iterator[av.Packet]:
    """The packets, with each frame's stamp put on the heap well before the decoder could show a later frame."""
    ahead: deque[av.Packet] = deque()
    for packet in packets:
        ahead.append(packet)
        if not packet.is_discard and (stamp := packet.dts if by_dts else packet.pts) is not None:
            heapq.heappush(stamps, stamp)
        if len(ahead) > _REORDER_DEPTH:
            yield ahead.popleft()
    yield from ahead


def _dense(
    container: InputContainer, stream: VideoStream, packets: Iterator[av.Packet], unordered: bool
) -> Iterator[Decoded]:
    """If the stamps are `unordered`, each frame that comes out takes the earliest one that has gone in."""
    period, clock, base, last = frame_period(stream), timestamp_corrector(container), stream.time_base or 0, -np.inf
    by_dts, listed = container.format.name == "avi", unordered or _frame_per_packet(container, stream)
    slots: list[int] = []

    def frames() -> Iterator[av.VideoFrame]:
        for packet in _announced(packets, slots, by_dts=by_dts) if listed else packets:
            yield from stream.decode(packet)
        yield from stream.decode(None)

    for frame in frames():
        while slots and not unordered and slots[0] < (frame.pts or 0):
            # The decoder passed this one over, as it does at a splice, and a player goes on showing the one before.
            time = float(heapq.heappop(slots) * base)
            if time > last > -np.inf:
                yield (last := time), None
        own = heapq.heappop(slots) if slots and (unordered or slots[0] == frame.pts) else None
        ticks = own if by_dts or own is not None else frame.pts
        time = clock.correct(None if ticks is None else float(ticks * base), period)
        yield (last := max(time, last + 1e-4)), frame  # a repeated stamp is only nudged


def _sparse(stream: VideoStream, packets: Iterator[av.Packet], rate_hz: float) -> Iterator[Decoded]:
    """Frames that nobody wants and no other frame refers to are not decoded; their packets give their times.

    The frame wanted of each tick is its first in the order of decoding, which others usually refer to anyway.
    """
    base = stream.time_base or 0
    coming: list[int] = []
    served: deque[int] = deque(maxlen=2 * _REORDER_DEPTH)

    def send(packet: av.Packet | None) -> Iterator[Decoded]:
        if packet is not None:
            wanted = not packet.is_discard and (own := tick(float((packet.pts or 0) * base), rate_hz)) not in served
            stream.cctx.skip_frame = "DEFAULT" if wanted else "NONREF"
            if wanted:
                served.append(own)
        for frame in stream.decode(packet):
            while coming and coming[0] <= (frame.pts or 0):
                stamp = heapq.heappop(coming)
                yield float(stamp * base), frame if stamp == frame.pts else None

    for packet in chain(_announced(packets, coming), [None]):
        yield from send(packet)
    yield from ((float(stamp * base), None) for stamp in sorted(coming))
