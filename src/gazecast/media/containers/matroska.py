"""Walking a Matroska file's elements. Where they are broken, FFmpeg skips ahead and says nothing."""

from collections import Counter
from typing import BinaryIO

_SEGMENT, _CLUSTER, _GROUP, _BLOCKS = 0x18538067, 0x1F43B675, 0xA0, (0xA1, 0xA3)
# The others that may stand in a file, a segment, a cluster or a block group (RFC 9559).
_SKIPPED = {
    0x1A45DFA3, 0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B, 0x1941A469, 0x1043A770, 0x1254C367, 0xEC, 0xBF, 0xE7,
    0x5854, 0xA7, 0xAB, 0xAF, 0xA2, 0x75A1, 0x9B, 0xFA, 0xFB, 0xFD, 0xA4, 0x75A2, 0x8E, 0xC8,
}  # fmt: skip


def stated_size(file: BinaryIO, size: int) -> int:
    """0 if it is unknown, as live recordings leave it."""
    _, start, length, _ = _element(file, 0)
    _, start, length, _ = _element(file, start + (length or 0))
    return 0 if length is None else start + length


def frame_counts(file: BinaryIO, size: int) -> list[int] | None:
    """Of each track; None if an element is broken."""
    counts: Counter[int] = Counter()
    position, end = 0, min(size, stated_size(file, size) or size)
    while position < end:
        kind, position, length, content = _element(file, position)
        if kind in (_SEGMENT, _CLUSTER, _GROUP):
            continue
        if length is None or not (kind in _BLOCKS or kind in _SKIPPED):
            return None
        if kind in _BLOCKS:
            width = _width(content[0])
            counts[int.from_bytes(content[:width])] += 1 + content[width + 3] * bool(content[width + 2] & 6)  # lacing
        position += length
    return list(counts.values()) if position == end else None


def _element(file: BinaryIO, position: int) -> tuple[int, int, int | None, bytes]:
    """Its kind, where its content starts, that content's length if it is known, and its first bytes."""
    file.seek(position)
    head = file.read(28).ljust(28, b"\xff")
    name = _width(head[0])
    end = name + _width(head[name])
    unknown = (1 << 7 * (end - name)) - 1
    length = int.from_bytes(head[name:end]) & unknown
    return int.from_bytes(head[:name]), position + end, None if length == unknown else length, head[end:]


def _width(first: int) -> int:
    return min(8, 9 - first.bit_length())
