"""The picture and sound that the page plays: the clip's surface, in a form that browsers take."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from gazecast.geometry import Array
from gazecast.media import Clip, Layout
from gazecast.media.audio.microphones import cardioid_gains
from gazecast.media.audio.track import remix
from gazecast.media.encoding.browser import copy_picture
from gazecast.media.encoding.carrying import Carried
from gazecast.media.encoding.duration import last_frame_duration
from gazecast.media.encoding.frames import VideoSource, from_images
from gazecast.media.encoding.muxing import MP4
from gazecast.media.encoding.renditions import Rendition
from gazecast.media.encoding.sound import OUTPUT_RATE_HZ, OutputSound, browser_sound, played_track
from gazecast.media.encoding.writing import PREVIEW, write_file
from gazecast.prefetch import prefetch
from gazecast.progress import Progress, tracked
from gazecast.reports.heat import render_shape

MICROPHONE_ANGLE = np.radians(65)  # from the middle of the view to each of two cardioids
_VIDEO_SIDE = {"plane": 1280, "sphere": 1920}
_STILL_SIDE = {"plane": 1920, "sphere": 4096}
_ENCODING = replace(PREVIEW, crf=25)


def stored_from_ambix() -> Array:
    """(4, 4): from W, Y, Z and X to the channels that are stored.

    The first two are the stereo of one who faces forward, and the others are quiet. So the track also sounds right
    where a browser mixes it down as loudspeakers, and the page can still get the whole sound field back.
    """
    forward, left = np.cos(MICROPHONE_ANGLE), np.sin(MICROPHONE_ANGLE)
    pair = cardioid_gains(np.array([[forward, left, 0], [forward, -left, 0]]))
    return np.vstack([pair, np.eye(4, dtype=np.float32)[2:] / 4])


def has_sound_field(clip: Clip) -> bool:
    """Whether the sound turns with the view."""
    return bool(clip.surface.wraps and clip.track and clip.track.has_direction)


def write_playback(path: Path, clip: Clip, progress: Progress, *, copy: bool) -> None:
    """A JPEG picture or an MP4 video, without tags. With `copy`, the picture stream is not encoded again."""
    if copy:
        copy_picture(path, clip, _sounds(clip))
        return
    height, surface = clip.layout.picture_shape[0], clip.surface
    longest = (_VIDEO_SIDE if clip.fps else _STILL_SIDE)[surface.name]
    shape = render_shape((height, round(height * surface.aspect)), longest)
    images = prefetch(((time, picture.rgb(shape)) for time, picture in clip.frames() if picture), depth=3)
    if clip.fps is None:
        path.write_bytes(cv2.imencode(".jpg", next(images)[1][..., ::-1])[1].tobytes())
        return
    first_s, first_image = next(images)
    from_start = chain(
        [(min(first_s, clip.start_s), first_image)], images
    )  # as `copy_picture` does, and for its reason
    source = VideoSource(
        lambda: from_images(tracked(from_start, clip, progress)),
        Layout(shape),
        clip.fps.value,
        zero_s=clip.start_s,
        last_frame_s=last_frame_duration(clip),
    )
    write_file(path, MP4, source, Rendition(_ENCODING), Carried(_sounds(clip)))


def _sounds(clip: Clip) -> list[OutputSound]:
    track = played_track(clip)
    if track is None or not track.channels.is_ambisonic:
        return browser_sound(track, clip.start_s)
    matrix = stored_from_ambix()[: 4 if has_sound_field(clip) else 2] @ track.channels.playback_matrix()
    blocks = (remix(block, matrix) for block in track.stored(OUTPUT_RATE_HZ))
    return [replace(sound, sa3d=b"") for sound in browser_sound(blocks, clip.start_s)]
