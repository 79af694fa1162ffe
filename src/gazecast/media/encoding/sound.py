"""The sound of an output: copied where the container can hold it, and converted where it cannot."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import av
import numpy as np
from av.container import OutputContainer

from gazecast.errors import InputError
from gazecast.media.audio.channels import Channels, sa3d_box
from gazecast.media.audio.track import Sound, SoundTrack, gapless, remix, sound_frame
from gazecast.media.clip import Clip
from gazecast.media.containers.demuxing import open_container
from gazecast.media.encoding.copying import AddStream, SourceStream
from gazecast.media.encoding.muxing import Container, Packets, can_write
from gazecast.media.opening import open_clip

OUTPUT_RATE_HZ = 48_000
_BITS_PER_CHANNEL = 96_000
# Layouts that AAC gives back in their order, and without an LFE channel, which it would cut down to its bass.
_FULL_RANGE = {1: "mono", 2: "stereo", 3: "3.0", 4: "4.0", 5: "5.0", 6: "hexagonal", 7: "7.0", 8: "octagonal"}
_USUAL_NAMES = {"5.0(side)": "5.0", "5.1(side)": "5.1"}  # the same order, under the names that all AAC decoders know
_ENCODER_OPTIONS = {"aac": {"aac_coder": "fast"}, "libopus": {"mapping_family": "255"}}

AnySound = SoundTrack | Sound | Iterator[Sound] | None  # a `Sound` is at OUTPUT_RATE_HZ


@dataclass(frozen=True)
class OutputSound:
    """A sound track to write."""

    add: AddStream
    sa3d: bytes = b""  # the box that declares it ambisonic
    origin: SourceStream | None = None


def played_track(clip: Clip) -> SoundTrack | None:
    """The sound that goes with a clip, even if models were told not to listen to it."""
    return open_clip(clip, audio="mono").track if clip.options["audio"] == "mute" else clip.track


def kept_sound(origin: SourceStream, track: SoundTrack, layout: str, container: Container, sa3d: bytes) -> OutputSound:
    """A track with all its channels. `layout` is FFmpeg's name for them."""
    if is_copied(origin, track, container):
        return OutputSound(origin.copy_to, sa3d, origin)
    count = track.channels.count
    is_named = not (track.channels.is_ambisonic or track.joined or sa3d or "channels" in layout)
    layouts = [_USUAL_NAMES.get(layout, layout)] if is_named else []
    choices = [("aac", name) for name in [*layouts, _FULL_RANGE.get(count)] if name]
    choices += [(codec, f"{count} channels") for codec in ("libopus", "pcm_s24le")]
    for codec, name in choices:
        is_held = container.sound is None or codec.removeprefix("lib") in container.sound
        if is_held and can_write(container.muxer, partial(_add_encoder, codec=codec, layout=name)):
            break
    else:
        raise InputError(
            f"{origin.path} has a sound track of {count} channels, which {container.title} cannot hold. "
            "Write a .mkv file."
        )

    def add(output: OutputContainer, stack: ExitStack) -> Packets:
        stream = _add_encoder(output, codec, name)
        origin.label(stream)
        stored = replace(track, offset_s=origin.shift_s).stored(OUTPUT_RATE_HZ)
        return _encoded(stream, (remix(block, np.eye(count, dtype=np.float32)) for block in stored))

    return OutputSound(add, sa3d, origin)


def is_copied(origin: SourceStream, track: SoundTrack, container: Container) -> bool:
    """Whether the track goes into the container as it is."""
    is_expected = container.sound is None or origin.codec in container.sound
    return is_expected and not track.joined and origin.fits(container.muxer)


def browser_sound(sound: AnySound, zero_s: float, origin: SourceStream | None = None) -> list[OutputSound]:
    """One AAC track or none: first-order AmbiX, stereo or mono, or any AAC from MP4 as it is.

    `zero_s` on the sound's clock becomes 0. The track is labelled as `origin` is.
    """
    if isinstance(sound, SoundTrack) and _plays_as_stored(sound):
        labelled = origin or SourceStream(sound.path, sound.index, "aac", disposition=av.stream.Disposition.default)
        stored = replace(labelled, shift_s=sound.offset_s - zero_s)
        return [OutputSound(stored.copy_to, _declaration(sound.channels), stored)]
    blocks = _blocks(sound)
    if (first := next(blocks, None)) is None:
        return []
    count = len(first.samples)

    def add(output: OutputContainer, stack: ExitStack) -> Packets:
        stream = _add_encoder(output, "aac", _FULL_RANGE[count])
        if origin:
            origin.label(stream)
        return _encoded(stream, (Sound(time - zero_s, samples) for time, samples in chain([first], blocks)))

    return [OutputSound(add, _declaration(Channels("ambix" if count == 4 else "speakers", count)), origin)]


def _blocks(sound: AnySound) -> Iterator[Sound]:
    if isinstance(sound, SoundTrack):
        matrix = sound.channels.playback_matrix()
        return (remix(block, matrix) for block in sound.stored(OUTPUT_RATE_HZ))
    return iter([sound] if isinstance(sound, Sound) else sound or ())


def _plays_as_stored(track: SoundTrack) -> bool:
    if track.joined or track.channels.form not in ("speakers", "ambix"):
        return False
    with open_container(track.path, sound_only=True) as container:
        return container.format.name.startswith("mov") and container.streams[track.index].name == "aac"


def _declaration(channels: Channels) -> bytes:
    return sa3d_box(channels) if channels.form == "ambix" else b""


def _add_encoder(output: OutputContainer, codec: str, layout: str) -> av.AudioStream:
    stream = output.add_stream(codec, OUTPUT_RATE_HZ, layout=layout, options=_ENCODER_OPTIONS.get(codec, {}))
    assert isinstance(stream, av.AudioStream)
    stream.cctx.bit_rate = _BITS_PER_CHANNEL * stream.cctx.channels
    return stream


def _encoded(stream: av.AudioStream, blocks: Iterable[Sound]) -> Packets:
    layout = stream.cctx.layout.name
    for block in gapless(blocks, OUTPUT_RATE_HZ):
        yield from stream.encode(sound_frame(block, OUTPUT_RATE_HZ, layout))
    yield from stream.encode()
