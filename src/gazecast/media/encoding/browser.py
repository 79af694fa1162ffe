"""What browsers can play as it is, and a copy of such a picture stream without the file's tags."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from gazecast.media.clip import Clip
from gazecast.media.containers.demuxing import is_indexed, only, open_container, picture_stream
from gazecast.media.encoding.muxing import MP4, Packets, interleave, open_output
from gazecast.media.encoding.sound import OutputSound, played_track
from gazecast.media.video.colour import CURVES

_PICTURE_CODECS = ("h264", "vp9", "av1")
_PIXEL_FORMATS = ("yuv420p", "yuvj420p")
_SOUND_CODECS = ("aac", "mp3", "opus", "vorbis")
_SUFFIXES = (".mp4", ".m4v", ".webm")
_LONGEST_SIDE = 4096  # of what phones decode
_PROGRESSIVE = (0, 1)  # FFmpeg's field orders: unknown, and progressive
_CAMCORDER_TAGS = b"MDPM"  # marks a block inside H.264 frames, in which camcorders keep the date and the place
_PROBED_PACKETS = 50


def has_playable_picture(clip: Clip) -> bool:
    """Whether a browser shows the clip's picture stream as its surface, with each frame at the time that we give it."""
    layout, orientation = clip.layout, clip.layout.orientation
    is_mirrored = (orientation.transposed + orientation.mirrored + orientation.flipped) % 2
    if clip.kind != "video" or layout.is_warped or layout.stereo != "mono" or is_mirrored:
        return False
    with open_container(clip.path) as container:
        stream = picture_stream(container)
        assert stream
        codec = stream.cctx
        if not (
            is_indexed(container)
            and codec.codec.canonical_name in _PICTURE_CODECS
            and codec.pix_fmt in _PIXEL_FORMATS
            and codec.field_order in _PROGRESSIVE
            and codec.color_trc not in CURVES
            and max(layout.shape) <= _LONGEST_SIDE
        ):
            return False
        stamps: list[int] = []
        for packet in only(container, stream):
            if not packet.size:
                continue
            is_inspected = len(stamps) < _PROBED_PACKETS
            if packet.pts is None or (is_inspected and _CAMCORDER_TAGS in bytes(packet)):
                return False
            stamps.append(packet.pts)
        in_decoding_order = codec.has_b_frames and stamps == sorted(stamps)
        return len(set(stamps)) == len(stamps) and not in_decoding_order


def plays_as_it_is(clip: Clip) -> bool:
    """Whether the file of a clip with a playable picture also gives a browser the clip's sound and clock."""
    if clip.path.suffix.lower() not in _SUFFIXES or clip.start_s != 0 or len(clip.sources) > 1:
        return False
    if clip.frame_times()[0] > 0:  # see `copy_picture`
        return False
    track = played_track(clip)
    if track and track.channels.is_ambisonic:
        return False
    with open_container(clip.path) as container:
        sounds = [stream.cctx.codec.canonical_name if stream.cctx else "" for stream in container.streams.audio]
        return len(container.streams.video) == 1 and len(sounds) <= 1 and set(sounds) <= set(_SOUND_CODECS)


def copy_picture(path: Path, clip: Clip, sounds: list[OutputSound]) -> None:
    """Write a playable picture stream as MP4, packet by packet, with these sounds.

    The clip's start becomes 0, and the first frame is shown from then on: Firefox can misplace a picture that
    starts later than its file.
    """
    with open_container(clip.path) as container:
        stream = picture_stream(container)
        assert stream and stream.time_base
        stamps = np.array([packet.pts for packet in only(container, stream) if packet.size])
        stamps -= round(clip.start_s / stream.time_base)
    stamps[stamps.argmin()] = min(0, stamps.min())
    # Matroska has no decoding times. These are the frames' own, moved by the longest wait that reordering causes.
    slots = np.sort(stamps)
    decoding_stamps = slots - (slots - stamps).max()

    with ExitStack() as stack:
        container = stack.enter_context(open_container(clip.path))
        source = picture_stream(container)
        assert source
        output = stack.enter_context(open_output(path, MP4.muxer, {"movflags": "faststart"}))
        copy = output.add_stream_from_template(source, opaque=True)
        copy.metadata.clear()
        copy.set_display_matrix(clip.layout.orientation.matrix())

        def packets() -> Packets:
            filled = (packet for packet in only(container, source) if packet.size)
            for packet, pts, dts in zip(filled, stamps.tolist(), decoding_stamps.tolist(), strict=True):
                packet.stream, packet.pts, packet.dts = copy, pts, dts
                yield packet

        interleave(output, packets(), *(sound.add(output, stack) for sound in sounds))
