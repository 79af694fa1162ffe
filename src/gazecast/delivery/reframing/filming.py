"""Rendering camera paths to video files, all from one decode."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gazecast.delivery.reframing.camera_path import CameraPath
from gazecast.delivery.reframing.compositing import Colour, compose, magnifications
from gazecast.delivery.reframing.contact_sheet import ContactSheet
from gazecast.delivery.reframing.stereo import as_stereo
from gazecast.geometry import Image, Shape
from gazecast.media import Clip, Layout
from gazecast.media.encoding.carrying import Carried
from gazecast.media.encoding.duration import last_frame_duration
from gazecast.media.encoding.frames import VideoSource, from_images
from gazecast.media.encoding.muxing import Container
from gazecast.media.encoding.renditions import Rendition
from gazecast.media.encoding.settings import Encoding
from gazecast.media.encoding.sound import played_track
from gazecast.media.encoding.writing import write_file, write_rendered
from gazecast.prefetch import prefetch
from gazecast.progress import Progress, tracked

TimedImage = tuple[float, Image]
Pictures = Callable[[], Generator[TimedImage, None, None]]  # called once for each of the encoder's passes


@dataclass(frozen=True)
class Film:
    """One video to write."""

    file: Path
    path: CameraPath
    shape: Shape
    background: Colour | None
    encoding: Encoding
    container: Container
    carried: Carried


def write_films(clip: Clip, films: Sequence[Film], sheets: Sequence[ContactSheet], progress: Progress) -> None:
    """Write the videos, and show the sheets their frames on the way."""
    camera = films[0].path.camera
    source_shape = camera.source_shape(max(magnifications(film.path, film.shape).max() for film in films))

    def decoded() -> Generator[TimedImage, None, None]:
        for time, picture in tracked(clip.frames(), clip, progress):
            if picture:
                image = picture.rgb(source_shape)
                for sheet in sheets:
                    sheet.add(time, image)
                yield time, image

    def pictures() -> Generator[TimedImage, None, None]:
        return prefetch(decoded(), depth=3)

    if len(films) == 1:
        _write_film(clip, films[0], pictures)
        return
    with closing(_SharedPictures(pictures, len(films))) as shared:
        shared.run([partial(_write_film, clip, film, shared.pictures) for film in films])


def fill_sheets(clip: Clip, sheets: Sequence[ContactSheet], progress: Progress) -> None:
    """Show the sheets their frames, where no video is written."""
    for time, picture in tracked(clip.frames(), clip, progress):
        if picture and any(sheet.wants(time) for sheet in sheets):
            image = picture.rgb(clip.layout.picture_shape)
            for sheet in sheets:
                sheet.add(time, image)


def _write_film(clip: Clip, film: Film, pictures: Pictures) -> None:
    assert clip.fps
    path, layout, track = film.path, Layout(film.shape), played_track(clip)

    def images() -> Iterator[TimedImage]:
        with closing(pictures()) as source:
            for time, image in source:
                yield time, compose(path, path.frame_at(time), image, film.shape, film.background)

    is_ambisonic = track is not None and track.channels.is_ambisonic
    is_surround = track is not None and track.channels.count > 2
    if (len(film.carried.sounds) > 1 or is_surround) and not is_ambisonic:  # every language and channel is kept
        source = VideoSource(
            lambda: from_images(images()), layout, clip.fps.value, clip.start_s, last_frame_duration(clip)
        )
        write_file(film.file, film.container, source, Rendition(film.encoding), film.carried)
        return
    aims = path.windows[:, 0, :2] / path.camera.picture_size
    write_rendered(
        film.file,
        clip,
        images,
        layout=layout,
        sound=as_stereo(track, path.times, aims) if track and is_ambisonic else track,
        encoding=film.encoding,
        container=film.container,
        carried=film.carried,
    )


class _SharedPictures:
    """Hands each picture to several writers, each on its own thread. They go in step, so memory stays flat."""

    def __init__(self, pictures: Pictures, writers: int) -> None:
        self._start = pictures
        self._source: Generator[TimedImage, None, None] | None = None
        self._current: TimedImage | None = None
        self._barrier = threading.Barrier(writers, self._advance)

    def run(self, writers: Sequence[Callable[[], None]]) -> None:
        """Wait for all to end. If one fails, the others are stopped, and its error is raised."""
        with ThreadPoolExecutor(len(writers)) as pool:
            try:
                futures = [pool.submit(self._stopping_others, writer) for writer in writers]
                errors = [error for future in futures if (error := future.exception())]
            finally:
                self._barrier.abort()
        if errors:
            raise min(errors, key=lambda error: isinstance(error, threading.BrokenBarrierError))

    def pictures(self) -> Generator[TimedImage, None, None]:
        """One writer's pass over the clip."""
        is_finished = False
        try:
            while not is_finished:
                self._barrier.wait()
                current = self._current
                is_finished = current is None
                if current is not None:
                    yield current
        finally:
            if not is_finished:
                self._barrier.abort()

    def close(self) -> None:
        if self._source:
            self._source.close()

    def _stopping_others(self, writer: Callable[[], None]) -> None:
        try:
            writer()
        except BaseException:
            self._barrier.abort()
            raise

    def _advance(self) -> None:
        self._source = self._source or self._start()
        self._current = next(self._source, None)
        if self._current is None:
            self._source = None
