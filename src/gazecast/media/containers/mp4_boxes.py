"""The MP4 boxes that FFmpeg does not report or write: SA3D and the spherical ones."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

_TO_ENTRY = (b"mdia", b"minf", b"stbl", b"stsd")
_VIDEO_FIELDS = 78  # bytes in a sample entry before its child boxes
_SOUND_FIELDS = {0: 28, 1: 44, 2: 64}  # the same, by QuickTime sound version
_MAX_PAYLOAD = 1 << 16


class Box(NamedTuple):
    kind: bytes
    start: int
    payload: int
    end: int


@dataclass(frozen=True)
class Track:
    number: int  # FFmpeg's stream id
    handler: bytes  # b"vide" or b"soun"
    ancestry: tuple[Box, ...]  # from moov down to the sample entry
    extras: dict[bytes, bytes]  # the payloads of the entry's children, and of those in sv3d/proj


def read_tracks(path: Path) -> dict[int, Track]:
    """The picture and sound tracks of an MP4 or QuickTime file."""
    with path.open("rb") as file:
        size, tracks = file.seek(0, io.SEEK_END), {}
        for top in boxes(file, 0, size):
            if top.kind == b"moov" and top.end <= size:
                found = (_track(file, top, box) for box in _children(file, top) if box.kind == b"trak")
                tracks = {track.number: track for track in found if track}
        return tracks


def box(kind: bytes, *parts: bytes) -> bytes:
    payload = b"".join(parts)
    return struct.pack(">I4s", 8 + len(payload), kind) + payload


def append_to_entry(path: Path, handler: bytes, addition: bytes, number: int = 0) -> None:
    """Add boxes to one such track of a file whose moov comes last, so that no chunk offset moves."""
    ancestry = [track for track in read_tracks(path).values() if track.handler == handler][number].ancestry
    with path.open("r+b") as file:
        file.seek(ancestry[-1].end)
        rest = file.read()
        file.seek(ancestry[-1].end)
        file.write(addition + rest)
        for parent in ancestry:
            file.seek(parent.start)
            file.write(struct.pack(">I", parent.end - parent.start + len(addition)))


def boxes(file: BinaryIO, position: int, end: int) -> Iterator[Box]:
    while position + 8 <= end:
        file.seek(position)
        header = file.read(16).ljust(16, b"\0")
        size, kind, long_size = struct.unpack(">I4sQ", header)
        header_size, size = (16, long_size) if size == 1 else (8, size or end - position)
        if size < header_size:
            return
        yield Box(kind, position, position + header_size, position + size)
        position += size


def _children(file: BinaryIO, parent: Box, skip: int = 0) -> Iterator[Box]:
    return (child for child in boxes(file, parent.payload + skip, parent.end) if child.end <= parent.end)


def _descend(file: BinaryIO, parent: Box, *kinds: bytes) -> list[Box]:
    """The boxes along a path, or none if it is broken."""
    chain = []
    for kind in kinds:
        child = next((child for child in _children(file, parent) if child.kind == kind), None)
        if child is None:
            return []
        chain.append(parent := child)
    return chain


def _payload(file: BinaryIO, found: Box) -> bytes:
    file.seek(found.payload)
    return file.read(min(found.end - found.payload, _MAX_PAYLOAD))


def _track(file: BinaryIO, moov: Box, trak: Box) -> Track | None:
    chain, tkhd, hdlr = (_descend(file, trak, *kinds) for kinds in (_TO_ENTRY, [b"tkhd"], [b"mdia", b"hdlr"]))
    entry = next(_children(file, chain[-1], skip=8), None) if chain else None
    if not (entry and tkhd and hdlr):
        return None
    header, handler = _payload(file, tkhd[-1]), _payload(file, hdlr[-1])[8:12]
    number = int.from_bytes(header[20:24] if header[:1] == b"\1" else header[12:16])
    fields = _VIDEO_FIELDS if handler == b"vide" else _SOUND_FIELDS.get(int.from_bytes(_payload(file, entry)[8:10]), 28)
    found = list(_children(file, entry, skip=fields))
    for sv3d in [child for child in found if child.kind == b"sv3d"]:
        found += [child for proj in _descend(file, sv3d, b"proj") for child in _children(file, proj)]
    return Track(number, handler, (moov, trak, *chain, entry), {child.kind: _payload(file, child) for child in found})
