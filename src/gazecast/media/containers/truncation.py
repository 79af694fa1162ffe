"""Whether a file is as long as its own headers say. FFmpeg plays what is there and keeps quiet about the rest."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from av.video.stream import VideoStream

from gazecast.media.containers import matroska
from gazecast.media.containers.demuxing import damaged
from gazecast.media.containers.mp4_boxes import boxes


def check_whole(path: Path, format_name: str) -> None:
    if stated_size := _STATED_SIZE.get(format_name.split(",")[0]):
        size = path.stat().st_size
        with path.open("rb") as file:
            if (missing := stated_size(file, size) - size) > 0:
                raise damaged(path, f"at least {missing} bytes are missing")


def check_read(path: Path, stream: VideoStream, count: int | None) -> None:
    """Once the stream's packets have run out. `count` is how many there were, if they were read from the start."""
    kind = stream.container.format.name.split(",")[0]
    if kind == "matroska":
        with path.open("rb") as file:
            counts = matroska.frame_counts(file, path.stat().st_size)
        if counts is None or (count is not None and count not in counts):
            raise damaged(path, "some of its frames cannot be read")
    listed = sum(entry.size > 0 for entry in stream.index_entries) if kind in ("mov", "avi") else 0
    if count is not None and count < listed:
        raise damaged(path, f"only {count} of its {listed} frames can be read")


def _mp4(file: BinaryIO, size: int) -> int:
    return max((box.end for box in boxes(file, 0, size) if box.kind in (b"mdat", b"moov", b"moof")), default=0)


def _avi(file: BinaryIO, size: int) -> int:
    end = 0
    while (header := file.read(8))[:4] == b"RIFF" and header[4:] != b"\xff" * 4:
        end = file.seek(end + end % 2 + 8 + int.from_bytes(header[4:], "little"))
    return end


def _transport_stream(file: BinaryIO, size: int) -> int:
    """It states no length, but is made of packets of one size."""
    return min(-(-size // packet) * packet for packet in (188, 192, 204))


_STATED_SIZE: dict[str, Callable[[BinaryIO, int], int]] = {
    "mov": _mp4,
    "matroska": matroska.stated_size,
    "avi": _avi,
    "mpegts": _transport_stream,
}
