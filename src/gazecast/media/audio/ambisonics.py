"""Telling ambisonics from loudspeaker sound, by a stream's tags or else by its channels' energies."""

from dataclasses import replace

from gazecast.errors import InputError
from gazecast.media.audio.channels import Channels, is_square
from gazecast.media.audio.downmix import sides_of
from gazecast.media.audio.streams import SoundStream
from gazecast.media.audio.track import SoundTrack
from gazecast.media.probed import Probed

# (X² + Y² + Z²) / W² is 1 in AmbiX and 2 in FuMa. Four loudspeakers of equal level give 3.
_LEAST_AMBIX_RATIO, _LEAST_FUMA_RATIO, _MOST_FUMA_RATIO = 0.3, 1.65, 2.4
_MOST_YOUTUBE_RATIO = 2
_UNUSED_ENERGY = 1e-6  # of W's
_USUAL_FORM = "no tag, and the usual form for this count"


def suggests_360(stream: SoundStream) -> bool:
    """Whether the stream is ambisonics, whatever the picture shows."""
    if stream.tagged or _is_youtube_form(stream):
        return True
    if stream.count < 4 or not is_square(stream.count):
        return False
    w, directional = stream.energies[0], stream.energies[1:4].sum()
    return bool(_LEAST_AMBIX_RATIO * w < directional < _MOST_FUMA_RATIO * w)


def sound_track(stream: SoundStream, audio: str, *, spherical: bool, start_s: float) -> Probed[SoundTrack]:
    """The stream as it will be heard, under the `audio` option.

    `spherical` is whether directions have a sphere to point at. The stream's file starts together with the
    picture's, at `start_s`.
    """
    if audio in ("auto", "mono"):
        found = stream.tagged or _guess_channels(stream, spherical=spherical, strict=audio == "auto")
    else:
        found = Probed(Channels(audio, stream.count), "as asked")
        if not found.value.fits:
            raise InputError(
                f"{stream.path} has {stream.count} sound channels, too few for {audio}. Pass --audio auto."
            )
    track = SoundTrack(
        stream.path,
        stream.index,
        replace(found.value, sides=sides_of(stream.channel_names)),
        as_mono=audio == "mono" or found.value.is_ambisonic != spherical,
        offset_s=start_s - stream.start_s,
        joined=stream.joined,
    )
    return Probed(track, found.reason, found.guessed)


def _guess_channels(stream: SoundStream, *, spherical: bool, strict: bool) -> Probed[Channels]:
    count = stream.count
    speakers = Channels("speakers", count)
    if count < 4:
        return Probed(speakers, "too few channels for ambisonics")
    if not spherical:
        return Probed(speakers, "no ambisonic tag, and the picture is flat")
    if _is_youtube_form(stream):
        return Probed(Channels("youtube", count), "5.1 with channels 3 and 5 silent", guessed=True)
    if stream.has_lfe:
        return Probed(speakers, "tagged as surround sound")
    if stream.starts_facebook_set:
        return Probed(Channels("tbe", count), "tracks of 4 and 4 channels, as Facebook has", guessed=True)
    if is_square(count):
        return _guess_by_energies(stream)
    if count == 6 and strict:
        raise InputError(
            f"{stream.path} has 6 sound channels and no layout tag, so it could be surround sound or ambisonics "
            "with head-locked stereo. Pass --audio ambix or --audio mono."
        )
    if count in (8, 10):
        return Probed(Channels("tbe", count), _USUAL_FORM, guessed=True)
    if count > 6 and is_square(count - 2):
        return Probed(Channels("ambix", count), _USUAL_FORM, guessed=True)
    return Probed(speakers, "no ambisonic form has this many channels")


def _guess_by_energies(stream: SoundStream) -> Probed[Channels]:
    w, directional = stream.energies[0], stream.energies[1:4].sum()
    if stream.count == 4 and directional > _MOST_FUMA_RATIO * w:
        return Probed(Channels("speakers", 4), "the first channel is too weak to be the W of ambisonics", guessed=True)
    if _LEAST_FUMA_RATIO * w < directional < _MOST_FUMA_RATIO * w:
        return Probed(Channels("fuma", stream.count), "the channel energies are those of FuMa", guessed=True)
    return Probed(Channels("ambix", stream.count), _USUAL_FORM, guessed=True)


def _is_youtube_form(stream: SoundStream) -> bool:
    if stream.count != 6:
        return False
    x, y, w, lfe, z, last = stream.energies
    two_are_unused = lfe + last < _UNUSED_ENERGY * w
    balanced = _LEAST_AMBIX_RATIO * w < x + y + z < _MOST_YOUTUBE_RATIO * w
    return bool(two_are_unused and balanced and z + min(x, y) > 0)
