"""The MP4 boxes that FFmpeg does not report or write: SA3D, the spherical ones, and some languages."""

import io
import re
import shutil
import struct
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

SPHERICAL_V1 = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")  # names the uuid box that holds V1's XML
_TO_ENTRY = (b"mdia", b"minf", b"stbl", b"stsd")
_VIDEO_FIELDS = 78  # bytes in a sample entry before its child boxes
_SOUND_FIELDS = {0: 28, 1: 44, 2: 64}  # the same, by QuickTime sound version
_MAX_PAYLOAD = 1 << 16
_NO_LANGUAGE = b"\x7f\xff"  # in QuickTime
# ISO 14496-12 puts these at the end of a sample entry, and Spherical Video V2 wants its own boxes before them.
_TRAILING = (b"clap", b"pasp", b"btrt")


class Box(NamedTuple):
    """A box's four-letter type, and the file offsets of its header, its payload and its end."""

    kind: bytes
    start: int
    payload: int
    end: int


@dataclass(frozen=True)
class Track:
    """What an MP4 file says of one of its tracks."""

    number: int  # FFmpeg's stream id
    handler: bytes  # b"vide" or b"soun"
    ancestry: tuple[Box, ...]  # from moov down to the sample entry
    extras: dict[bytes, bytes]  # the payloads of the entry's children, of those in sv3d/proj, and of SPHERICAL_V1
    insertion: int  # the file offset at which the sample entry takes further boxes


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
    """A box of that type whose payload is the parts."""
    payload = b"".join(parts)
    return struct.pack(">I4s", 8 + len(payload), kind) + payload


def append_to_entry(path: Path, handler: bytes, addition: bytes, number: int = 0) -> None:
    """Add boxes to the sample entry of the `number`th track with that handler.

    No chunk offset is changed, so the file's moov must come last, or its fragments must be addressed from their moof.
    """
    if not addition:
        return
    track = [track for track in read_tracks(path).values() if track.handler == handler][number]
    with path.open("r+b") as file, tempfile.TemporaryFile(dir=path.parent) as rest:
        file.seek(track.insertion)
        shutil.copyfileobj(file, rest)
        rest.seek(0)
        file.seek(track.insertion)
        file.write(addition)
        shutil.copyfileobj(rest, file)
        for parent in track.ancestry:
            file.seek(parent.start)
            file.write(struct.pack(">I", parent.end - parent.start + len(addition)))


def fill_in_languages(path: Path, languages: Sequence[str]) -> None:
    """Give each of a QuickTime file's first tracks its language, where FFmpeg has left it out.

    FFmpeg writes only those that it finds a Macintosh number for: "ger" and "fra", but neither "deu" nor "fre".
    The same field takes any three letters of ISO 639-2, at five bits each.
    """
    with path.open("r+b") as file:
        moov = next(top for top in boxes(file, 0, file.seek(0, io.SEEK_END)) if top.kind == b"moov")
        traks = [child for child in _children(file, moov) if child.kind == b"trak"]
        for trak, language in zip(traks, languages, strict=False):
            mdhd = _descend(file, trak, b"mdia", b"mdhd")[-1]
            if re.fullmatch("[a-z]{3}", language) and _payload(file, mdhd)[-4:-2] == _NO_LANGUAGE:
                first, second, third = (letter - 0x60 for letter in language.encode())
                file.seek(mdhd.end - 4)
                file.write(struct.pack(">H", first << 10 | second << 5 | third))


def boxes(file: BinaryIO, position: int, end: int) -> Iterator[Box]:
    """The boxes that follow each other between two file offsets."""
    while position + 8 <= end:
        file.seek(position)
        header = file.read(16).ljust(16, b"\0")
        size, kind, long_size = struct.unpack(">I4sQ", header)
        header_size = 8
        if size == 1:
            header_size, size = 16, long_size
        elif size == 0:
            size = end - position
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
    to_entry = _descend(file, trak, *_TO_ENTRY)
    tkhd = _descend(file, trak, b"tkhd")
    hdlr = _descend(file, trak, b"mdia", b"hdlr")
    entry = next(_children(file, to_entry[-1], skip=8), None) if to_entry else None
    if not (entry and tkhd and hdlr):
        return None
    header = _payload(file, tkhd[-1])
    has_long_times = header[:1] == b"\1"
    number = int.from_bytes(header[20:24] if has_long_times else header[12:16])
    handler = _payload(file, hdlr[-1])[8:12]
    sound_version = int.from_bytes(_payload(file, entry)[8:10])
    fields = _VIDEO_FIELDS if handler == b"vide" else _SOUND_FIELDS.get(sound_version, _SOUND_FIELDS[0])
    children = list(_children(file, entry, skip=fields))
    end = children[-1].end if children else entry.end  # QuickTime may close an entry with four zero bytes
    insertion = next((child.start for child in children if child.kind in _TRAILING), end)
    return Track(number, handler, (moov, trak, *to_entry, entry), _extras(file, trak, children), insertion)


def _extras(file: BinaryIO, trak: Box, entry_children: list[Box]) -> dict[bytes, bytes]:
    found = list(entry_children)
    for child in entry_children:
        if child.kind == b"sv3d":
            for proj in _descend(file, child, b"proj"):
                found += _children(file, proj)
    extras = {child.kind: _payload(file, child) for child in found}
    for child in _children(file, trak):
        if child.kind == b"uuid" and (payload := _payload(file, child)).startswith(SPHERICAL_V1):
            extras[SPHERICAL_V1] = payload.removeprefix(SPHERICAL_V1)
    return extras
