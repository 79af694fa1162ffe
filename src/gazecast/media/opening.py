"""Probed out what an input is."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Unpack

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from gazecast.errors import InputError
from gazecast.files import StrPath
from gazecast.media.audio.ambisonics import Candidate
from gazecast.media.audio.channels import AMBISONIC_FORMS
from gazecast.media.clip import Clip
from gazecast.media.containers.demuxing import MAX_SIDE, is_still, open_container, picture_stream, start_and_duration
from gazecast.media.containers.mp4_boxes import Track, read_tracks
from gazecast.media.containers.truncation import check_whole
from gazecast.media.probed import Probed
from gazecast.media.spherical import cubemap
from gazecast.media.spherical.detection import guess_layout, stereo_packing
from gazecast.media.spherical.layout import FRONT_HALF, LEVEL, WHOLE_SPHERE, Layout
from gazecast.media.spherical.metadata import FISHEYE, MESH, plain_layout, tagged_layout
from gazecast.media.video.decoding import first_frame, frame_period
from gazecast.media.video.folders import SOUND_SUFFIXES, files_in, numbered_frames, read_still
from gazecast.media.video.picture import Picture
from gazecast.options import ReadOptions, completed

_UNREADABLE = {
    MESH: "has a mesh projection, and must first be exported as equirectangular",
    FISHEYE: "is unstitched fisheye, and must first be stitched with the camera's software",
}
_USUAL_FPS = 30.0
_PIXELS_PER_LOOK = 40 * 1280 * 720  # that may be decoded on the way from a key frame
_LATER_LOOKS = (0.15, 0.5, 0.8)  # shares of the length; many videos open on black or on a title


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
    audio, sound, fps = options["audio"], options["sound"], options["fps"]
    view = options["projection"], options["stereo"]
    if source.is_dir():
        clip, heard = _open_folder(source, Path(sound) if sound else None, fps, audio, view)
    else:
        clip, heard = _open_file(source, Path(sound) if sound else None, audio, view)
    clip = replace(clip, options=options)
    if clip.picture and (name := clip.layout.projection) in _UNREADABLE:
        raise InputError(f"{source} {_UNREADABLE[name]} ({clip.picture.reason}). If that is wrong, pass --projection.")
    if heard is None or audio == "mute":
        return clip
    return replace(
        clip,
        sound=heard.resolve(
            audio, spherical=not clip.picture or clip.layout.projection != "flat", start_s=clip.start_s
        ),
    )


def _open_file(path: Path, sound: Path | None, audio: str, view: tuple[str, str]) -> tuple[Clip, Candidate | None]:
    with open_container(path) as container:
        tracks = _tracks(path, container)
        heard = _open_sound(sound)[0] if sound else Candidate.choose(path, container, tracks)
        start_s, duration_s = start_and_duration(container)
        stream = picture_stream(container)
        if stream is None:
            if heard is None:
                raise InputError(f"{path} holds neither picture nor sound.")
            return Clip(path, "sound", None, None, None, start_s, duration_s), heard
        if stream.cctx is None:
            raise InputError(f"{path} uses a video codec that cannot be decoded. Convert it to H.264 or HEVC.")
        if path.suffix.lower() in (".insv", ".insp") and view[0] == "auto":
            raise InputError(f"{path} {_UNREADABLE[FISHEYE]}.")
        if max(stream.cctx.width, stream.cctx.height) > MAX_SIDE:
            raise InputError(
                f"{path} is {stream.cctx.width}×{stream.cctx.height}; the limit is {MAX_SIDE} pixels a side."
            )
        still = is_still(container)
        first = read_still(path) if still else first_frame(path, container, stream)
        plain = plain_layout(first, min(max(float(stream.sample_aspect_ratio or 1), 1 / 8), 8))
        xml = "".join(text for key, text in stream.metadata.items() if key.lower() == "spherical-video")
        extras = tracks[stream.id].extras if stream.id in tracks else {}
        tagged = tagged_layout(plain, first, extras, xml)
        frames = chain([first], () if still else _later_frames(container, stream, start_s, duration_s))
        picture = _layout(plain, tagged, frames, view, heard, audio)
        if still:
            return Clip(path, "still", picture, None, None, 0.0, 0.0), heard
        rate = Probed(1 / frame_period(stream), "stated by the file")
        return Clip(path, "video", picture, None, rate, start_s, duration_s), heard


def _open_folder(
    folder: Path, sound: Path | None, fps: float | None, audio: str, view: tuple[str, str]
) -> tuple[Clip, Candidate | None]:
    numbered = numbered_frames(folder)
    beside = [sound] if sound else files_in(folder, SOUND_SUFFIXES)
    if len(beside) > 1:
        raise InputError(f"{folder} holds {len(beside)} sound files. Name one with --sound.")
    heard, sound_s = _open_sound(beside[0]) if beside else (None, 0.0)
    first_number, paths = min(numbered), list(numbered.values())
    span = max(numbered) - first_number + 1
    if fps:
        rate = Probed(float(fps), "as asked")
    elif sound_s and 5 <= span / sound_s <= 125:
        rate = Probed(span / sound_s, "so the frames last as long as the sound", guessed=True)
    else:
        rate = Probed(_USUAL_FPS, "frames state no rate", guessed=True)
    first = read_still(paths[0])
    frames = chain([first], (read_still(paths[int(share * len(paths))]) for share in _LATER_LOOKS))
    picture = _layout(plain_layout(first), None, frames, view, heard, audio)
    files = tuple(((number - first_number) / rate.value, path) for number, path in numbered.items())
    return Clip(folder, "frames", picture, None, rate, 0.0, span / rate.value, files), heard


def _open_sound(path: Path) -> tuple[Candidate, float]:
    with open_container(path) as container:
        if heard := Candidate.choose(path, container, _tracks(path, container)):
            return heard, start_and_duration(container)[1]
    raise InputError(f"{path} holds no sound.")


def _tracks(path: Path, container: InputContainer) -> dict[int, Track]:
    check_whole(path, container.format.name)
    return read_tracks(path) if container.format.name.startswith("mov") else {}


def _later_frames(
    container: InputContainer, stream: VideoStream, start_s: float, duration_s: float
) -> Iterator[av.VideoFrame]:
    for share in _LATER_LOOKS:
        try:
            container.seek(int((time := start_s + share * duration_s) * av.time_base))
            for number, frame in enumerate(container.decode(stream)):
                if (frame.time or 0) >= time or (number + 2) * frame.width * frame.height > _PIXELS_PER_LOOK:
                    yield frame
                    break
        except av.FFmpegError:
            return


def _layout(
    plain: Layout,
    tagged: Layout | None,
    frames: Iterable[av.VideoFrame],
    view: tuple[str, str],
    heard: Candidate | None,
    audio: str,
) -> Probed[Layout]:
    projection, stereo = view
    pictures = (Picture(frame, plain) for frame in frames)
    if projection != "auto":
        name = "equirectangular" if projection in ("360", "180") else projection
        layout = (
            tagged
            if tagged and tagged.projection == name
            else replace(tagged or plain, bounds=WHOLE_SPHERE, pose=LEVEL)
        )
        if not tagged and name != "flat":
            layout = replace(
                layout, stereo=stereo_packing(np.ascontiguousarray(next(pictures).shown((96, 96), "gray")))
            )
        bounds = {"180": FRONT_HALF, "360": WHOLE_SPHERE}.get(projection, layout.bounds)
        found = Probed(replace(layout, projection=name, bounds=bounds), "as asked")
    elif tagged and tagged.projection == MESH:  # which is how YouTube tags its cubemaps
        found = guess_layout(plain, pictures, sounds_spherical=False)
        found = found if found.value.projection in cubemap.FACES else Probed(tagged, "spherical metadata")
    elif tagged and tagged.projection != "flat":
        found = Probed(tagged, "spherical metadata")
    else:
        hint = audio in AMBISONIC_FORMS or (heard is not None and heard.sounds_spherical)
        found = guess_layout(plain, pictures, sounds_spherical=hint)
        if tagged:
            found = replace(found, value=replace(found.value, stereo=tagged.stereo))
    return found if stereo == "auto" else replace(found, value=replace(found.value, stereo=stereo))
