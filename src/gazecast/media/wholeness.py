"""Whether a file is as long as its own headers say. FFmpeg plays what is there and keeps quiet about the rest."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from gazecast.media.boxes import boxes
from gazecast.media.container import damaged


def check_whole(path: Path, format_name: str) -> None:
    if stated_size := _STATED_SIZE.get(format_name.split(",")[0]):
        size = path.stat().st_size
        with path.open("rb") as file:
            if (missing := stated_size(file, size) - size) > 0:
                raise damaged(path, f"at least {missing} bytes are missing")


def _mp4(file: BinaryIO, size: int) -> int:
    return max((box.end for box in boxes(file, 0, size) if box.kind in (b"mdat", b"moov", b"moof")), default=0)


def _matroska(file: BinaryIO, size: int) -> int:
    end = 0
    for _ in ("EBML header", "segment"):
        file.seek(end + 4)
        field = file.read(8).ljust(8, b"\xff")
        width = min(8, 9 - field[0].bit_length())
        unknown = (1 << 7 * width) - 1  # as live recordings leave it
        if (length := int.from_bytes(field[:width]) & unknown) == unknown:
            return 0
        end += 4 + width + length
    return end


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
    "matroska": _matroska,
    "avi": _avi,
    "mpegts": _transport_stream,
}
