"""Probed a file's ambisonic track, from its tags or else from its channels' energies."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer

from gazecast.errors import InputError
from gazecast.geometry import Array
from gazecast.media.audio.channels import Channels, is_square, parse_sa3d
from gazecast.media.audio.downmix import sides_of
from gazecast.media.audio.track import SoundTrack, read_channels
from gazecast.media.containers.demuxing import start_and_duration
from gazecast.media.containers.mp4_boxes import Track
from gazecast.media.probed import Probed

MAX_CHANNELS = 256
_AMB_GUID = bytes.fromhex("00002107d3118644c8c1ca000000")  # a .amb sub-format, after its first two bytes
_PROBED_BLOCKS, _SEARCHED_BLOCKS = 10, 240  # five seconds of sound, within the first two minutes
# (X² + Y² + Z²) / W² is 1 in AmbiX and 2 in FuMa. Four loudspeakers of equal level give 3.
_FUMA_RATIO = (1.65, 2.4)


@dataclass(frozen=True)
class Candidate:
    """A sound stream, before it is known whether the picture is 360."""

    path: Path
    index: int
    count: int
    has_lfe: bool
    tagged: Probed[Channels] | None
    start_s: float  # of its file
    sides: tuple[int, ...]
    is_split: bool = False  # the first four of Facebook's channels, which its encoder spreads over tracks

    @classmethod
    def choose(cls, path: Path, container: InputContainer, tracks: dict[int, Track]) -> "Candidate | None":
        """The stream most likely to be ambisonic, or else the first."""
        streams = [stream for stream in container.streams.audio if stream.cctx and stream.cctx.channels]
        found = [
            cls(
                path,
                s.index,
                s.cctx.channels,
                any(c.name == "LFE" for c in s.cctx.layout.channels),
                _tag(path, s, tracks.get(s.id)),
                start_and_duration(container)[0],
                sides_of([c.name for c in s.cctx.layout.channels]),
            )
            for s in streams
        ]
        best = max(found, key=lambda c: (c.tagged is not None, c.count >= 4 and not c.has_lfe), default=None)
        if best and best.count > MAX_CHANNELS:
            raise InputError(f"{path} has {best.count} sound channels; the limit is {MAX_CHANNELS}.")
        split = [each.count for each in found] in ([4, 4], [4, 4, 2]) and best is found[0] and not best.tagged
        return replace(best, is_split=True) if best and split else best

    @property
    def sounds_spherical(self) -> bool:
        return self.tagged is not None or (self.count >= 4 and is_square(self.count)) or self._is_youtube_form

    def resolve(self, audio: str, *, spherical: bool, start_s: float) -> Probed[SoundTrack]:
        """The track as it will be heard. `spherical` is whether directions have a sphere to point at.

        Its file starts together with the picture's, at `start_s`.
        """
        if audio in ("auto", "mono"):
            found = self.tagged or self._guess(spherical, strict=audio == "auto")
        else:
            found = Probed(Channels(audio, self.count), "as asked")
            if not found.value.fits:
                raise InputError(
                    f"{self.path} has {self.count} sound channels, too few for {audio}. Pass --audio auto."
                )
        as_mono = audio == "mono" or found.value.is_ambisonic != spherical
        track = SoundTrack(self.path, self.index, found.value, as_mono, start_s - self.start_s, self.sides)
        return Probed(track, found.reason, found.guessed)

    def _guess(self, spherical: bool, *, strict: bool) -> Probed[Channels]:
        speakers = Channels("speakers", self.count)
        if self.count < 4:
            return Probed(speakers, "too few channels for ambisonics")
        if not spherical:
            return Probed(speakers, "no ambisonic tag, and the picture is flat")
        if self._is_youtube_form:
            return Probed(replace(speakers, form="youtube"), "5.1 with channels 3 and 5 silent", guessed=True)
        if self.has_lfe:
            return Probed(speakers, "tagged as surround sound")
        if self.is_split:
            return Probed(replace(speakers, form="tbe"), "tracks of 4 and 4 channels, as Facebook has", guessed=True)
        if is_square(self.count):
            energy = self._energy
            if self.count == 4 and energy[1:].sum() > _FUMA_RATIO[1] * energy[0]:
                return Probed(speakers, "the first channel is too weak to be the W of ambisonics", guessed=True)
            fuma = _FUMA_RATIO[0] * energy[0] < energy[1:4].sum() < _FUMA_RATIO[1] * energy[0]
            reason = "the channel energies are those of FuMa" if fuma else "no tag, and the usual form for this count"
            return Probed(replace(speakers, form="fuma" if fuma else "ambix"), reason, guessed=True)
        if self.count == 6 and strict:
            raise InputError(
                f"{self.path} has 6 sound channels and no layout tag, so it could be surround sound or ambisonics "
                "with head-locked stereo. Pass --audio ambix or --audio mono."
            )
        if self.count in (8, 10) or (self.count > 6 and is_square(self.count - 2)):
            form = "tbe" if self.count in (8, 10) else "ambix"
            return Probed(replace(speakers, form=form), "no tag, and the usual form for this count", guessed=True)
        return Probed(speakers, "no ambisonic form has this many channels")

    @property
    def _is_youtube_form(self) -> bool:
        if self.count != 6:
            return False
        x, y, w, lfe, z, last = self._energy
        return bool(lfe + last < 1e-6 * w and 0.3 * w < x + y + z < 2 * w and z + min(x, y) > 0)

    @cached_property
    def _energy(self) -> Array:
        """Each channel's energy over the first seconds that are not silent."""
        blocks = islice(read_channels(self.path, self.index), _SEARCHED_BLOCKS)
        energies = (np.square(samples).mean(axis=1) for _, samples in blocks if len(samples) == self.count)
        heard = (energy for energy in energies if energy.sum() > 1e-7)
        return sum(islice(heard, _PROBED_BLOCKS), np.zeros(self.count))


def _tag(path: Path, stream: AudioStream, track: Track | None) -> Probed[Channels] | None:
    if track and (channels := parse_sa3d(track.extras.get(b"SA3D", b""), stream.cctx.channels)):
        return Probed(channels, "SA3D box")
    if stream.cctx.layout.name.startswith("ambisonic") and stream.cctx.channels >= 4:
        return Probed(Channels("ambix", stream.cctx.channels), "the codec's channel mapping")
    if stream.container.format.name == "wav" and stream.cctx.channels >= 3:
        with path.open("rb") as file:
            if _AMB_GUID in file.read(512):
                return Probed(Channels("fuma", stream.cctx.channels), "B-format WAVE header")
    return None
