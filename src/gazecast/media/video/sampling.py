"""A few frames from across a whole video, at little cost."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from gazecast.media.containers.demuxing import start_and_duration
from gazecast.media.video.decoding import decode_alone

# Shares of the length, each as far as can be from those before it, so that a reader may stop early.
SAMPLED_SHARES = (0.5, 0.8, 0.25, 0.65, 0.12, 0.92)
_MOST_PACKETS_TO_A_KEY_FRAME = 300  # a transport stream seeks to any packet


def sample_frames(container: InputContainer, stream: VideoStream, budget_pixels: int) -> Iterator[av.VideoFrame]:
    """Up to one frame for each of SAMPLED_SHARES, other than the first frame.

    Key frames come first, since each is decoded alone. Where several samples share a key frame, the frames after it
    are then decoded, up to `budget_pixels` in all.
    """
    start_s, duration_s = start_and_duration(container)
    unserved: dict[int | None, list[float]] = defaultdict(list)  # times, by the key frame before them
    with suppress(av.FFmpegError):  # damage is reported when the clip is read
        first = _key_packet(container, stream, start_s)
        seen = {first.pts if first else None}
        for share in SAMPLED_SHARES:
            time = start_s + share * duration_s
            key = _key_packet(container, stream, time)
            if key is None:
                continue
            if key.pts in seen:
                unserved[key.pts].append(time)
            elif frame := decode_alone(stream, key):
                seen.add(key.pts)
                yield frame
        budget = budget_pixels // max(1, stream.cctx.width * stream.cctx.height * len(unserved))
        for times in unserved.values():
            frames = dict(_decode_towards(container, stream, sorted(times), budget))
            yield from (frames[time] for time in times if time in frames)


def _key_packet(container: InputContainer, stream: VideoStream, time: float) -> av.Packet | None:
    container.seek(int(time * av.time_base))
    packets = zip(range(_MOST_PACKETS_TO_A_KEY_FRAME), container.demux(stream), strict=False)
    return next((packet for _, packet in packets if packet.is_keyframe and packet.size), None)


def _decode_towards(
    container: InputContainer, stream: VideoStream, times: list[float], budget: int
) -> Iterator[tuple[float, av.VideoFrame]]:
    """These rising times with their frames. The last is as near as `budget` frames from the key frame lead."""
    if budget < 2:
        return
    container.seek(int(times[0] * av.time_base))
    stream.cctx.skip_frame = "NONREF"
    for count, frame in enumerate(container.decode(stream), 1):
        later = [time for time in times if time > (frame.time or 0)]
        if count > 1 and (len(later) < len(times) or count >= budget):
            yield times[0], frame
        times = later
        if not times or count >= budget:
            return
