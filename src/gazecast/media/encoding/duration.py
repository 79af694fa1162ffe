"""How long a clip's last frame is shown. In a screen recording or a slide show, that may be many seconds."""

import re

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from gazecast.media.clip import Clip
from gazecast.media.containers.demuxing import is_indexed, only, open_container, picture_stream, seek

_SHORTEST_S = 0.002  # less is the rounding of Matroska's clock
_LONGEST_S = 4 * 3600.0  # more is a damaged header, and more than MP4 can give one frame


def last_frame_duration(clip: Clip) -> float:
    """In seconds: up to the end that the file states for its picture, else as the frame or the frame rate says."""
    assert clip.fps
    stated: list[float] = []
    if clip.kind == "video":
        with open_container(clip.path) as container:
            if stream := picture_stream(container):
                seek(container, clip.start_s + clip.duration_s)
                stated = _stated_durations(container, stream)
    return next((each for each in stated if _SHORTEST_S < each < _LONGEST_S), 1 / clip.fps.value)


def _stated_durations(container: InputContainer, stream: VideoStream) -> list[float]:
    """The most trustworthy first."""
    is_avi = container.format.name == "avi"
    stamps = (
        (packet.dts if is_avi else packet.pts, packet.duration or 0)
        for packet in only(container, stream)
        if packet.size and not packet.is_discard
    )
    last = max(((stamp, ticks) for stamp, ticks in stamps if stamp is not None), default=None)
    if last is None:
        return []
    start_s, duration_s = (ticks * float(stream.time_base) for ticks in last)
    end_s = _stated_end(container, stream) if is_indexed(container) or is_avi else 0.0
    return [end_s - start_s, duration_s]


def _stated_end(container: InputContainer, stream: VideoStream) -> float:
    """0 if the file states none for this stream."""
    if not container.format.name.startswith("matroska"):
        return ((stream.start_time or 0) + (stream.duration or 0)) * float(stream.time_base)
    if len(container.streams) == 1:
        return (container.duration or 0) / av.time_base
    tag = re.fullmatch(r"(\d+):(\d+):(\d+(?:\.\d+)?)", stream.metadata.get("DURATION", ""))
    return 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3]) if tag else 0.0
