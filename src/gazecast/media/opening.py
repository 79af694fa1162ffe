"""Finding out what an input is."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Unpack

from av.container import InputContainer
from av.video.stream import VideoStream

from gazecast.errors import InputError
from gazecast.files import StrPath
from gazecast.media.audio.ambisonics import sound_track, suggests_360
from gazecast.media.audio.channels import AMBISONIC_FORMS
from gazecast.media.audio.streams import SoundStream, numbered_stream, played_stream, sound_streams
from gazecast.media.audio.track import SoundTrack
from gazecast.media.clip import Clip
from gazecast.media.containers.demuxing import check_size, is_still, open_container, picture_stream, start_and_duration
from gazecast.media.containers.mp4_boxes import read_tracks
from gazecast.media.containers.truncation import check_whole
from gazecast.media.probed import Probed
from gazecast.media.spherical.choice import choose_layout
from gazecast.media.spherical.detection import SAMPLE_SHAPE, decoding_budget
from gazecast.media.spherical.layout import Layout
from gazecast.media.spherical.metadata import FISHEYE, MESH, plain_layout, tagged_layout
from gazecast.media.spherical.photo_sphere import photo_sphere_layout
from gazecast.media.video.decoding import first_frame, frame_period
from gazecast.media.video.folders import (
    RAW_SUFFIXES,
    SOUND_SUFFIXES,
    STILL_SUFFIXES,
    files_in,
    numbered_frames,
)
from gazecast.media.video.footage import named_as_stills
from gazecast.media.video.sampling import SAMPLED_SHARES, sample_frames
from gazecast.media.video.stills import Still, count_pages, is_motionless, read_still
from gazecast.options import ReadOptions, completed

_UNREADABLE = {
    MESH: "has a mesh projection, and must first be exported as equirectangular",
    FISHEYE: "is unstitched fisheye, and must first be stitched with the camera's software",
}
_FISHEYE_SUFFIXES = (".insv", ".insp")
_NOT_MEDIA = {
    ".h5": "holds maps, not a video. Pass the video that they were made of",
    ".pdf": "is a document. Export its pages as PNG or JPEG",  # FFmpeg would find some picture inside it
}
_FIRST_TIMESTAMP = 10**9  # Unix time in any unit; no video has so many frames
_USUAL_FPS = 30.0
_PLAUSIBLE_FPS = (5, 125)
_MOST_PIXEL_ASPECT = 8
Boxes = dict[int, dict[bytes, bytes]]  # of an MP4 file's sample entries, by stream id


def open_clip(path: StrPath | Clip, **options: Unpack[ReadOptions]) -> Clip:
    """Find out what an input is: a video, a still, a folder of numbered frames or a sound file.

    Parameters
    ----------
    path
        The file or folder. A clip is opened again if `options` differ from those that it was opened with.
    **options
        How to read it; see `ReadOptions`.

    Returns
    -------
    Clip
        What was found. Printing it gives the report of ``gazecast info``.

    Raises
    ------
    InputError
        If the input is missing, damaged or of a kind that cannot be read.
    UsageError
        If an option has a value that it cannot take.

    Examples
    --------
    >>> clip = gazecast.open_clip("room.mp4", projection="360")
    >>> result = gazecast.predict(clip)
    """
    if not isinstance(path, Clip):
        return _open(Path(path), completed(options))
    wanted = completed({**path.options, **options})
    return path if wanted == path.options else replace(_open(path.path, wanted), span=path.span)


def _open(source: Path, options: ReadOptions) -> Clip:
    page = options["page"]
    if page is not None and source.exists() and not 1 <= page <= count_pages(source):
        raise InputError(f"{source} has no page {page}; its last is page {count_pages(source)}.")
    clip = _open_folder(source, options) if source.is_dir() else _open_file(source, options)
    if clip.picture and clip.layout.projection in _UNREADABLE:
        cause = _UNREADABLE[clip.layout.projection]
        raise InputError(f"{source} {cause} ({clip.picture.reason}). If that is wrong, pass --projection.")
    return replace(clip, options=options, sound=_choose_sound(clip, options))


def _choose_sound(clip: Clip, options: ReadOptions) -> Probed[SoundTrack] | None:
    if options["audio"] == "mute":
        return None
    spherical = not clip.picture or clip.layout.projection != "flat"
    streams, number = clip.sound_streams, options["audio_track"]
    if number is None:
        stream = played_stream(streams, spherical=spherical)
    else:
        stream = numbered_stream(streams[0].path if streams else clip.path, streams, number)
    return sound_track(stream, options["audio"], spherical=spherical, start_s=clip.start_s) if stream else None


def _open_file(path: Path, options: ReadOptions) -> Clip:
    suffix = path.suffix.lower()
    if suffix in _FISHEYE_SUFFIXES and options["projection"] == "auto":
        raise InputError(f"{path} {_UNREADABLE[FISHEYE]}.")
    if suffix in RAW_SUFFIXES and path.is_file():
        raise InputError(f"{path} is a camera's raw file, which has no colours yet. Export it as JPEG or TIFF.")
    if suffix in _NOT_MEDIA and path.is_file():
        raise InputError(f"{path} {_NOT_MEDIA[suffix]}.")
    if (suffix in STILL_SUFFIXES or suffix == ".gif") and path.is_file() and is_motionless(path):
        return _open_still(path, options)
    with open_container(path, headers_only=True) as container:
        if is_still(container):
            return _open_still(path, options)
        boxes = _checked_boxes(path, container)
        sounds = _open_sound(options["sound"])[0] if options["sound"] else sound_streams(path, container, boxes)
        start_s, duration_s = start_and_duration(container)
        stream = picture_stream(container)
        if stream is None:
            if not any(sound.count for sound in sounds):
                raise InputError(f"{path} holds neither picture nor sound.")
            return Clip(path, "sound", start_s=start_s, duration_s=duration_s, sound_streams=sounds)
        picture = _video_layout(path, container, stream, boxes.get(stream.id, {}), sounds, options)
        fps = Probed(1 / frame_period(stream), "stated by the file")
        return Clip(path, "video", picture, fps=fps, start_s=start_s, duration_s=duration_s, sound_streams=sounds)


def _video_layout(
    path: Path,
    container: InputContainer,
    stream: VideoStream,
    boxes: dict[bytes, bytes],
    sounds: tuple[SoundStream, ...],
    options: ReadOptions,
) -> Probed[Layout]:
    if stream.cctx is None:
        raise InputError(f"{path} uses a video codec that cannot be decoded. Convert it to H.264 or HEVC.")
    first = first_frame(path, container, stream)
    check_size(path, first.width, first.height)
    pixel_aspect = float(stream.sample_aspect_ratio or stream.cctx.sample_aspect_ratio or 1)
    plain = plain_layout(first, _limited(pixel_aspect))
    xml = "".join(text for key, text in stream.metadata.items() if key.lower() == "spherical-video")
    tagged = tagged_layout(plain, first, boxes, xml)
    frames = chain([first], sample_frames(container, stream, decoding_budget(plain)))
    return choose_layout(plain, tagged, frames, options, _is_ambisonic(sounds, options))


def _open_still(path: Path, options: ReadOptions) -> Clip:
    sounds = _open_sound(options["sound"])[0] if options["sound"] else ()
    still = read_still(path, preview=SAMPLE_SHAPE, page=options["page"] or 1)
    plain = _still_layout(still)
    tagged = photo_sphere_layout(plain, still.xmp)
    picture = choose_layout(plain, tagged, [still.frame], options, _is_ambisonic(sounds, options))
    return Clip(path, "still", picture, sound_streams=sounds, pages=count_pages(path))


def _still_layout(still: Still) -> Layout:
    if still.shape is None:
        return plain_layout(still.frame, _limited(still.pixel_aspect))
    height, width = still.shape
    return Layout((height, max(1, round(width * _limited(still.pixel_aspect)))))


def _open_folder(folder: Path, options: ReadOptions) -> Clip:
    numbered = numbered_frames(folder)
    paths = list(numbered.values())
    if options["fps"] is None and named_as_stills(paths):
        raise InputError(
            f"{folder} holds slides or photos ({paths[0].name}), not a video's frames. "
            "Pass one of them, or give --fps to play them as frames."
        )
    sound_files = [options["sound"]] if options["sound"] else files_in(folder, SOUND_SUFFIXES)
    if len(sound_files) > 1:
        raise InputError(f"{folder} holds {len(sound_files)} sound files. Name one with --sound.")
    sounds, sound_s = _open_sound(sound_files[0]) if sound_files else ((), 0.0)
    if min(numbered) >= _FIRST_TIMESTAMP:  # so the steps between the numbers are no missing frames
        numbered = dict(enumerate(paths))
    first_number = min(numbered)
    count = max(numbered) - first_number + 1  # with those that are missing
    fps = _folder_rate(options["fps"], count, sound_s)
    first = read_still(paths[0], preview=SAMPLE_SHAPE)
    plain = _still_layout(first)
    places = dict.fromkeys(int(share * len(paths)) for share in SAMPLED_SHARES)
    later = (read_still(paths[place], preview=SAMPLE_SHAPE).frame for place in places if place)
    picture = choose_layout(plain, None, chain([first.frame], later), options, _is_ambisonic(sounds, options))
    files = tuple(((number - first_number) / fps.value, path) for number, path in numbered.items())
    return Clip(folder, "frames", picture, fps=fps, duration_s=count / fps.value, files=files, sound_streams=sounds)


def _folder_rate(asked: float | None, frame_count: int, sound_s: float) -> Probed[float]:
    if asked:
        return Probed(float(asked), "as asked")
    if sound_s and _PLAUSIBLE_FPS[0] <= frame_count / sound_s <= _PLAUSIBLE_FPS[1]:
        return Probed(frame_count / sound_s, "so the frames last as long as the sound", guessed=True)
    return Probed(_USUAL_FPS, "frames state no rate", guessed=True)


def _open_sound(name: StrPath) -> tuple[tuple[SoundStream, ...], float]:
    """The streams and the length of a separate sound file."""
    path = Path(name)
    with open_container(path, headers_only=True) as container:
        streams = sound_streams(path, container, _checked_boxes(path, container))
        if not any(stream.count for stream in streams):
            raise InputError(f"{path} holds no sound.")
        return streams, start_and_duration(container)[1]


def _is_ambisonic(streams: tuple[SoundStream, ...], options: ReadOptions) -> Callable[[], bool]:
    """The answer may take decoding, so it is put off until someone needs it."""
    played = played_stream(streams, spherical=True)  # with split mono tracks joined
    return cache(lambda: options["audio"] in AMBISONIC_FORMS or (played is not None and suggests_360(played)))


def _checked_boxes(path: Path, container: InputContainer) -> Boxes:
    check_whole(path, container.format.name)
    tracks = read_tracks(path) if container.format.name.startswith("mov") else {}
    return {number: track.extras for number, track in tracks.items()}


def _limited(pixel_aspect: float) -> float:
    return min(max(pixel_aspect, 1 / _MOST_PIXEL_ASPECT), _MOST_PIXEL_ASPECT)
