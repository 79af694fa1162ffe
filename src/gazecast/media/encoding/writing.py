"""Writing a video file that players, browsers and 360 players recognise."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from gazecast.media.clip import Clip
from gazecast.media.containers.mp4_boxes import append_to_entry, fill_in_languages
from gazecast.media.encoding.carrying import Carried
from gazecast.media.encoding.coded import CodedVideo
from gazecast.media.encoding.duration import last_frame_duration
from gazecast.media.encoding.frames import TimedImages, VideoSource, from_images
from gazecast.media.encoding.muxing import MATROSKA, MOV, MP4, Container, interleave, open_output
from gazecast.media.encoding.renditions import Rendition, encode_renditions
from gazecast.media.encoding.settings import Encoding
from gazecast.media.encoding.sound import AnySound, browser_sound
from gazecast.media.spherical.layout import Layout, Orientation
from gazecast.media.spherical.metadata import spherical_boxes

PREVIEW = Encoding(preset="superfast", crf=21)
Images = TimedImages | Callable[[], TimedImages]  # two passes need the function, which gives them anew
# The tags that MP4 has boxes of its own for. With any other, all go into QuickTime's list of keys.
_MP4_TAGS = {
    "title", "genre", "show", "season_number", "episode_id", "episode_sort", "synopsis", "description", "language",
    "artist", "album", "comment", "copyright", "date", "creation_time", "location", "location-eng",
}  # fmt: skip


def write_video(path: Path, images: TimedImages, *, layout: Layout, fps: float, sound: AnySound = None) -> None:
    """Write timed RGB images with even sides, which come from no file, as MP4."""
    source = VideoSource(lambda: from_images(images), layout, fps, zero_s=0.0, last_frame_s=1 / fps)
    write_file(path, MP4, source, Rendition(PREVIEW), Carried(browser_sound(sound, 0.0)))


def write_rendered(
    path: Path,
    clip: Clip,
    images: Images,
    *,
    layout: Layout,
    sound: AnySound,
    encoding: Encoding = PREVIEW,
    container: Container = MP4,
    carried: Carried | None = None,
) -> None:
    """Write upright RGB images with even sides that were made from a clip's frames, with the clip's timing.

    The clip's start becomes 0. `sound` becomes the one sound track. `carried` comes from `carried_over` with
    `clip.start_s`, and gives the subtitles, chapters, tags and the sound's language.
    """
    assert clip.fps
    carried = carried or Carried()
    origins = [each.origin for each in carried.sounds if each.origin and clip.track]
    origin = next((each for each in origins if clip.track and each.index == clip.track.index), None)
    source = VideoSource(
        lambda: from_images(images() if callable(images) else images),
        replace(layout, orientation=Orientation()),
        clip.fps.value,
        zero_s=clip.start_s,
        last_frame_s=last_frame_duration(clip),
    )
    carried = replace(carried, sounds=browser_sound(sound, clip.start_s, origin), spherical=True)
    write_file(path, container, source, Rendition(encoding), carried)


def write_file(
    path: Path, container: Container, source: VideoSource, rendition: Rendition, carried: Carried
) -> CodedVideo:
    """Encode the source, and write it with what is carried. Only the result's figures can still be used."""
    with tempfile.TemporaryDirectory(prefix=".gazecast-", dir=path.parent) as scratch:
        [video] = encode_renditions(source, [rendition], Path(scratch))
        _mux(path, container, video, carried)
    return video


def _mux(path: Path, container: Container, video: CodedVideo, carried: Carried) -> None:
    layout = video.layout
    spherical = spherical_boxes(layout) if carried.spherical else b""
    picture_tags, options = dict(carried.picture_tags), dict(container.options)
    if container is MATROSKA and spherical:
        append_to_entry(video.path, b"vide", spherical)  # Matroska takes a projection only from a stream that it copies
        if layout.stereo != "mono":
            picture_tags["stereo_mode"] = layout.stereo.replace("-", "_")
    if container.has_boxes and carried.tags.keys() - _MP4_TAGS:
        options["movflags"] = options.get("movflags", "") + "+use_metadata_tags"
    with ExitStack() as stack:
        output = stack.enter_context(open_output(path, container.muxer, options))
        output.metadata.update(carried.tags)
        if carried.chapters:
            output.set_chapters(carried.chapters)
        picture = video.copy_to(output, stack)
        output.streams.video[0].metadata.clear()
        output.streams.video[0].metadata.update(picture_tags)
        adders = [sound.add for sound in carried.sounds] + [track.add for track in carried.subtitles]
        adders += carried.attachments
        interleave(output, picture, *(add(output, stack) for add in adders))
        languages = [stream.metadata.get("language", "") for stream in output.streams]
    if container is MOV:
        fill_in_languages(path, languages)
    if container.has_boxes:
        append_to_entry(path, b"vide", spherical)
        for number, sound in enumerate(carried.sounds):
            append_to_entry(path, b"soun", sound.sa3d, number)
