"""A picture stream as timed frames, decoding no more than is wanted."""

import heapq
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from gazecast.devices import usable_cores
from gazecast.geometry import Array
from gazecast.media.containers.demuxing import (
    LIMITS,
    check_size,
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
_MOST_THREADS = 16  # FFmpeg advises against more
_NUDGE_S = 1e-4  # by which a repeated timestamp is moved on
_PROGRESSIVE = (0, 1)  # FFmpeg's field orders: unknown, and progressive


def decode(
    path: Path, container: InputContainer, stream: VideoStream, rate_hz: float | None, span: TimeRange = WHOLE_CLIP
) -> Iterator[Decoded]:
    """Every frame's time within the span, in order. With a rate, only one frame of each tick is sure to be decoded."""
    context = stream.cctx
    context.thread_type = "AUTO"
    context.thread_count = min(_MOST_THREADS, usable_cores() + 1) if usable_cores() > 1 else 1
    context.options = dict(LIMITS)
    seek(container, span[0])
    packets = _packets(path, container, stream, whole=span[0] == WHOLE_CLIP[0])
    first = list(islice(packets, 3 * _REORDER_DEPTH))
    unordered = _stamped_in_decoding_order(container, stream, first)
    packets = chain(first, packets)
    if rate_hz and _is_large(stream) and _frame_per_packet(container, stream) and not unordered:
        context.options = LIMITS | {"skip_loop_filter": "all"}  # its effect is gone once the picture is shrunk
        frames = _decode_wanted(stream, packets, rate_hz)
    else:
        frames = _decode_all(container, stream, packets, unordered)
    time = None
    for time, frame in frames:
        if time >= span[1]:
            return
        if time < span[0]:
            continue
        # A broadcast may lose a packet and still be worth watching. Elsewhere, a patched-up frame means damage.
        if frame and frame.decode_error_flags and is_indexed(container):
            raise damaged(path, f"the frame at {time:.2f} s cannot be decoded")
        yield time, frame
    if time is None and span[0] == WHOLE_CLIP[0]:
        raise damaged(path, "it holds no frame")


def first_frame(path: Path, container: InputContainer, stream: VideoStream) -> av.VideoFrame:
    """Of a container that has just been opened."""
    check_size(path, stream.cctx.width, stream.cctx.height)
    # A still's decoder hides damage unless it is strict. TIFF's then stops at every tag that it does not know.
    strict = is_still(container) and stream.cctx.name != "tiff"
    stream.cctx.options = LIMITS | ({"err_detect": "explode"} if strict else {})
    if _frame_per_packet(container, stream):
        for packet in container.demux(stream):
            if packet.is_keyframe and (key_frame := decode_alone(stream, packet)):
                return key_frame
        container.seek(container.start_time or 0)
    frame = next(container.decode(stream), None)
    if frame is None:
        raise damaged(path, "it holds no frame")
    return frame


def decode_alone(stream: VideoStream, key_packet: av.Packet) -> av.VideoFrame | None:
    """A key frame, which the decoder would otherwise hold back until it had decoded several more."""
    frames = stream.decode(av.Packet(bytes(key_packet))) + stream.decode(None)  # a copy is never marked as discarded
    stream.cctx.flush_buffers()
    return frames[0] if frames else None


def stated_times(path: Path, container: InputContainer, stream: VideoStream) -> Array | None:
    """The frames' times, if each packet is known to be one frame with a time of its own."""
    indexed_vp9_or_av1 = is_indexed(container) and stream.cctx.codec.canonical_name in ("vp9", "av1")
    if not (indexed_vp9_or_av1 or _frame_per_packet(container, stream)):
        return None
    stamps = sorted(packet.pts or 0 for packet in _packets(path, container, stream) if not packet.is_discard)
    times = np.array([float(stamp * (stream.time_base or 0)) for stamp in stamps])
    return times if (np.diff(times) > 0).all() else None


def frame_period(stream: VideoStream) -> float:
    """The nominal seconds from one frame to the next."""
    return 1 / float(stream.guessed_rate or stream.average_rate or 25)


def _stamped_in_decoding_order(container: InputContainer, stream: VideoStream, first: list[av.Packet]) -> bool:
    """AVI, and MP4 copied from it, stamp frames in the order of decoding and not of showing."""
    if container.format.name == "avi":
        return True
    stamps = [packet.pts or 0 for packet in first]
    return bool(is_indexed(container) and stream.cctx.has_b_frames and stamps == sorted(stamps))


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


def _read_ahead(packets: Iterator[av.Packet], stamps: list[int], *, by_dts: bool = False) -> Iterator[av.Packet]:
    """The packets, with each frame's stamp put on the heap well before the decoder could show a later frame."""
    ahead: deque[av.Packet] = deque()
    for packet in packets:
        ahead.append(packet)
        stamp = packet.dts if by_dts else packet.pts
        if stamp is not None and not packet.is_discard:
            heapq.heappush(stamps, stamp)
        if len(ahead) > _REORDER_DEPTH:
            yield ahead.popleft()
    yield from ahead


def _decode_all(
    container: InputContainer, stream: VideoStream, packets: Iterator[av.Packet], unordered: bool
) -> Iterator[Decoded]:
    """If the stamps are `unordered`, each frame that comes out takes the earliest one that has gone in."""
    period_s = frame_period(stream)
    time_base = stream.time_base or 0
    corrector = timestamp_corrector(container)
    by_dts = container.format.name == "avi"
    coming: list[int] = []  # a heap of the stamps of frames that have not come out yet
    if unordered or _frame_per_packet(container, stream):
        packets = _read_ahead(packets, coming, by_dts=by_dts)
    frames = (frame for packet in chain(packets, [None]) for frame in stream.decode(packet))
    last_s = -np.inf
    for frame in frames:
        while coming and not unordered and coming[0] < (frame.pts or 0):
            # The decoder passed this one over, as it does at a splice, and a player goes on showing the one before.
            passed_s = float(heapq.heappop(coming) * time_base)
            if passed_s > last_s > -np.inf:
                last_s = passed_s
                yield last_s, None
        if coming and (unordered or coming[0] == frame.pts):
            stamp: int | None = heapq.heappop(coming)
        else:
            stamp = None if by_dts else frame.pts
        time = corrector.correct(None if stamp is None else float(stamp * time_base), period_s)
        last_s = max(time, last_s + _NUDGE_S)
        yield last_s, frame


def _decode_wanted(stream: VideoStream, packets: Iterator[av.Packet], rate_hz: float) -> Iterator[Decoded]:
    """Frames that nobody wants and no other frame refers to are not decoded; their packets give their times.

    The frame wanted of each tick is its first in the order of decoding, which others usually refer to anyway.
    """
    base = stream.time_base or 0
    coming: list[int] = []
    served: deque[int] = deque(maxlen=2 * _REORDER_DEPTH)

    def send(packet: av.Packet | None) -> Iterator[Decoded]:
        if packet is not None:
            own_tick = tick(float((packet.pts or 0) * base), rate_hz)
            wanted = not packet.is_discard and own_tick not in served
            stream.cctx.skip_frame = "DEFAULT" if wanted else "NONREF"
            if wanted:
                served.append(own_tick)
        for frame in stream.decode(packet):
            while coming and coming[0] <= (frame.pts or 0):
                stamp = heapq.heappop(coming)
                yield float(stamp * base), frame if stamp == frame.pts else None

    for packet in chain(_read_ahead(packets, coming), [None]):
        yield from send(packet)
    yield from ((float(stamp * base), None) for stamp in sorted(coming))
