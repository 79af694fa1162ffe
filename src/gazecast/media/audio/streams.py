"""A file's sound streams, and which of them a player would play."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition

from gazecast.errors import InputError, UsageError
from gazecast.geometry import Array
from gazecast.media.audio.channels import Channels, parse_sa3d
from gazecast.media.audio.track import read_channels
from gazecast.media.containers.demuxing import start_and_duration
from gazecast.media.probed import Probed

MAX_CHANNELS = 256
_AMB_GUID = bytes.fromhex("00002107d3118644c8c1ca000000")  # a .amb sub-format, after its first two bytes
_WAVE_HEADER_BYTES = 512
_PROBED_BLOCKS, _SEARCHED_BLOCKS = 10, 240  # five seconds of sound, within the first two minutes
_SILENT_ENERGY = 1e-7
_COMMENTARY = Disposition.comment | Disposition.visual_impaired | Disposition.hearing_impaired
_FACEBOOK_TRACKS = ([4, 4], [4, 4, 2])  # the channels of each, as its encoder spreads them


@dataclass(frozen=True)
class SoundStream:
    """A sound stream as its file describes it, before it is known whether the picture is 360."""

    path: Path
    number: int  # among the file's sound streams, from 1
    index: int  # among all its streams
    codec: str
    channel_names: tuple[str, ...]  # FFmpeg's; none if the stream cannot be decoded
    start_s: float  # of its file
    tagged: Probed[Channels] | None = None  # as ambisonics
    language: str = ""
    title: str = ""
    is_default: bool = False
    is_commentary: bool = False
    starts_facebook_set: bool = False  # the first four of Facebook's channels
    joined: tuple[int, ...] = ()  # the indexes of further mono streams that give its later channels

    @property
    def count(self) -> int:
        return len(self.channel_names)

    @property
    def has_lfe(self) -> bool:
        return "LFE" in self.channel_names

    @cached_property
    def energies(self) -> Array:
        """Each channel's energy over the first seconds that are not silent."""
        blocks = islice(read_channels(self.path, self.index, joined=self.joined), _SEARCHED_BLOCKS)
        energies = (np.square(samples).mean(axis=1) for _, samples in blocks if len(samples) == self.count)
        audible = (energy for energy in energies if energy.sum() > _SILENT_ENERGY)
        return sum(islice(audible, _PROBED_BLOCKS), np.zeros(self.count))

    def describe(self) -> str:
        channels = {0: "cannot be decoded", 1: "mono", 2: "stereo"}.get(self.count, f"{self.count} channels")
        title = repr(self.title) if self.title else ""
        flags = ["ambisonics" * bool(self.tagged), "default" * self.is_default, "commentary" * self.is_commentary]
        return ", ".join(filter(None, [self.codec, channels, self.language, title, *flags]))


def sound_streams(
    path: Path, container: InputContainer, boxes: Mapping[int, Mapping[bytes, bytes]]
) -> tuple[SoundStream, ...]:
    """All of them, in the file's order. `boxes` are an MP4 file's sample entry boxes, by stream id."""
    start_s, _ = start_and_duration(container)
    found = []
    for number, stream in enumerate(container.streams.audio, 1):
        if not (stream.cctx and stream.cctx.channels):
            found.append(SoundStream(path, number, stream.index, "unknown", (), start_s))
            continue
        if stream.cctx.channels > MAX_CHANNELS:
            raise InputError(f"{path} has {stream.cctx.channels} sound channels; the limit is {MAX_CHANNELS}.")
        described = SoundStream(
            path,
            number,
            stream.index,
            stream.cctx.codec.canonical_name,
            tuple(channel.name for channel in stream.cctx.layout.channels),
            start_s,
            tagged=_ambisonic_tag(path, stream, boxes.get(stream.id, {})),
            language="" if stream.language in (None, "und") else str(stream.language),
            title=stream.metadata.get("title", ""),
            is_default=bool(stream.disposition & Disposition.default),
            is_commentary=bool(stream.disposition & _COMMENTARY),
        )
        found.append(described)
    if [each.count for each in found] in _FACEBOOK_TRACKS:
        found[0] = replace(found[0], starts_facebook_set=True)
    return tuple(found)


def numbered_stream(path: Path, streams: Sequence[SoundStream], number: int) -> SoundStream:
    """The one that the user asked for."""
    if number < 1:
        raise UsageError(f"Sound tracks are numbered from 1, so there is no track {number}.")
    if number > len(streams):
        raise InputError(f"{path} has no sound track {number}: it has {len(streams)}. `gazecast info` lists them.")
    if not streams[number - 1].count:
        raise InputError(f"Sound track {number} of {path} cannot be decoded. Choose another, or convert it to AAC.")
    return streams[number - 1]


def played_stream(streams: Sequence[SoundStream], *, spherical: bool) -> SoundStream | None:
    """The ambisonic one on 360 video; else the default one; else the first that is no commentary."""

    def rank(stream: SoundStream) -> tuple[bool, ...]:
        tagged = spherical and stream.tagged is not None
        may_be_ambisonic = spherical and stream.count >= 4 and not stream.has_lfe
        return tagged, stream.starts_facebook_set, may_be_ambisonic, stream.is_default, not stream.is_commentary

    best = max((stream for stream in streams if stream.count), key=rank, default=None)
    if best is None or best.count > 1:
        return best
    first, *others = _channels_beside(best, streams)
    names = tuple(stream.channel_names[0] for stream in (first, *others))
    return replace(first, channel_names=names, joined=tuple(stream.index for stream in others))


def _channels_beside(best: SoundStream, streams: Sequence[SoundStream]) -> list[SoundStream]:
    """The mono streams that are the channels of one recording, as broadcast cameras and editors store them.

    Mono streams may also be alternatives, such as dubs. Then `best` is alone.
    """
    kind = 1, best.codec, best.language, best.is_commentary
    alike = [each for each in streams if (each.count, each.codec, each.language, each.is_commentary) == kind]
    name_their_loudspeakers = len({each.channel_names for each in alike}) == len(alike)
    all_play = all(each.is_default for each in alike)
    uncompressed = best.codec.startswith("pcm") and best is alike[0]  # muxers flag the first as default unasked
    return alike[:MAX_CHANNELS] if name_their_loudspeakers or all_play or uncompressed else [best]


def _ambisonic_tag(path: Path, stream: AudioStream, boxes: Mapping[bytes, bytes]) -> Probed[Channels] | None:
    count = stream.cctx.channels
    if channels := parse_sa3d(boxes.get(b"SA3D", b""), count):
        return Probed(channels, "SA3D box")
    if stream.cctx.layout.name.startswith("ambisonic") and count >= 4:
        return Probed(Channels("ambix", count), "the codec's channel mapping")
    if stream.container.format.name == "wav" and count >= 3:
        with path.open("rb") as file:
            if _AMB_GUID in file.read(_WAVE_HEADER_BYTES):
                return Probed(Channels("fuma", count), "B-format WAVE header")
    return None
