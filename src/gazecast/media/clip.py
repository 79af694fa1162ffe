"""A video, a still or a folder of frames, with its sound, in one convention."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from gazecast.errors import InputError
from gazecast.geometry import Array, Sphere, Surface
from gazecast.media.audio.streams import SoundStream
from gazecast.media.audio.track import Sound, SoundTrack
from gazecast.media.containers.demuxing import damaged, is_indexed, open_container, picture_stream
from gazecast.media.probed import Probed
from gazecast.media.spherical.layout import Layout
from gazecast.media.timing import WHOLE_CLIP, Ticker, TimeRange
from gazecast.media.video.decoding import decode, stated_times
from gazecast.media.video.picture import Frame, Picture
from gazecast.media.video.stills import read_still
from gazecast.options import ReadOptions, completed


@dataclass(frozen=True)
class Clip:
    """An input as `open_clip` found it. It holds no file open, and can be read any number of times.

    Printing it gives the report of ``gazecast info``.

    Attributes
    ----------
    path
        The file or folder.
    kind
        What it is. ``"frames"`` is a folder of numbered pictures, and ``"sound"`` a file without a picture.
    picture
        The layout of its frames, and why; None for a sound file.
    sound
        The sound that is heard, and why; None if there is none or it is muted.
    fps
        The nominal frames a second, and why. Frames have their own times.
    start_s, duration_s
        Its start on the container's clock and its length, in seconds, as the file states them; 0 if it does not.
    files
        Of a folder of frames: each frame's time and file.
    options
        Those that it was opened with.
    span
        The range of times that is read, in seconds.
    sound_streams
        Every sound stream of the file that the sound comes from, heard or not.
    pages
        How many pages a still's file has. The option `page` says which is read.

    Examples
    --------
    >>> clip = gazecast.open_clip("talk.mp4")
    >>> for time, picture in clip.pictures(rate_hz=2):
    ...     image = picture.rgb((180, 320))
    """

    path: Path
    kind: Literal["video", "still", "frames", "sound"]
    picture: Probed[Layout] | None = None
    sound: Probed[SoundTrack] | None = None
    fps: Probed[float] | None = None
    start_s: float = 0.0
    duration_s: float = 0.0
    files: tuple[tuple[float, Path], ...] = ()
    options: ReadOptions = field(default_factory=lambda: completed({}), hash=False)
    span: TimeRange = WHOLE_CLIP
    sound_streams: tuple[SoundStream, ...] = ()
    pages: int = 1

    @property
    def device(self) -> str:
        """What decodes the clip and runs the networks on it."""
        return self.options["device"]

    @property
    def layout(self) -> Layout:
        """How its frames show the scene. Raises InputError for a sound file."""
        if self.picture is None:
            raise InputError(f"{self.path} has no picture. Pass a video, a still or a folder of frames.")
        return self.picture.value

    @property
    def surface(self) -> Surface:
        """What its maps lie on: a plane for flat video, else a sphere."""
        return self.layout.surface if self.picture else Sphere()

    @property
    def track(self) -> SoundTrack | None:
        """The sound that is heard, if any."""
        return self.sound.value if self.sound else None

    @property
    def sources(self) -> list[Path]:
        """The files and folders that it is read from, with a separate sound file even if that is muted."""
        sound_files = {stream.path for stream in self.sound_streams} - {self.path}
        return [self.path, *sound_files]

    @property
    def is_divisible(self) -> bool:
        """Whether a `span` can be read without all that comes before it."""
        if self.kind != "video":
            return self.kind == "frames"
        with open_container(self.path, sound_only=True) as container:
            return is_indexed(container)

    def frames(self, rate_hz: float | None = None) -> Generator[Frame, None, None]:
        """Decode the picture.

        Parameters
        ----------
        rate_hz
            If given, only one frame in each period of this rate is sure to have a picture, which saves decoding.

        Yields
        ------
        Frame
            Every frame's time in seconds and its picture, in order. A still has one, at time 0.

        Raises
        ------
        InputError
            If the clip has no picture, or is damaged.
        """
        layout = self.layout
        if self.kind == "still":
            yield Frame(0.0, Picture(read_still(self.path, page=self.options["page"] or 1).frame, layout))
            return
        if self.files:
            ticker = Ticker(rate_hz) if rate_hz else None
            for time, file in self.files:
                if self.span[0] <= time < self.span[1]:
                    wanted = ticker is None or ticker.due(time)
                    yield Frame(time, Picture(read_still(file).frame, layout) if wanted else None)
            return
        with open_container(self.path, self.device) as container:
            stream = picture_stream(container)
            if stream is None:
                raise damaged(self.path, "it changed while it was read")
            for time, frame in decode(self.path, container, stream, rate_hz, self.span):
                yield Frame(time, Picture(frame, layout) if frame else None)

    def frame_times(self) -> Array:
        """The time of every frame in seconds, decoding only where the container does not state them."""
        times: Array | None = np.array([time for time, _ in self.files]) if self.files else None
        if self.kind == "video":
            with open_container(self.path) as container:
                stream = picture_stream(container)
                times = stated_times(self.path, container, stream) if stream else None
        if times is None:
            return np.array([frame.time for frame in self.frames()])
        return times[(self.span[0] <= times) & (times < self.span[1])]

    def pictures(self, rate_hz: float) -> Iterator[tuple[float, Picture]]:
        """The pictures at about this rate, with their times."""
        ticker = Ticker(rate_hz)
        return ((time, picture) for time, picture in self.frames(rate_hz) if picture and ticker.due(time))

    def blocks(self) -> Iterator[Sound]:
        """The sound as `SoundTrack.blocks` gives it; nothing if there is none or it is muted."""
        return self.track.blocks(self.span[0]) if self.track else iter(())

    def properties(self) -> dict[str, Probed[str]]:
        """What was found and why, in words."""
        found = {}
        if self.picture:
            found["projection"] = Probed(self.layout.describe(), self.picture.reason, self.picture.guessed)
        if self.pages > 1:
            page = self.options["page"]
            reason = "as asked" if page else "--page chooses another"
            found["page"] = Probed(f"page {page or 1} of {self.pages}", reason, guessed=not page)
        if self.fps:
            found["frame rate"] = Probed(f"{self.fps.value:.5g} frames/s", self.fps.reason, self.fps.guessed)
        if self.sound:
            track = self.sound.value
            heard = ", heard as mono" if track.as_mono and track.channels.count > 1 else ""
            found["sound"] = Probed(track.channels.describe() + heard, self.sound.reason, self.sound.guessed)
        return found

    def guesses(self) -> str:
        """One line on everything that had to be guessed; empty if nothing was."""
        guessed = [f"{found.value} ({found.reason})" for found in self.properties().values() if found.guessed]
        return f"{self.path}: read as {'; '.join(guessed)}." if guessed else ""

    def __str__(self) -> str:
        size = [f"{self.layout.shape[1]}×{self.layout.shape[0]}"] if self.picture else []
        length = [f"{self.duration_s:.2f} s"] if self.duration_s else []
        lines = [f"{self.path}: {', '.join([self.kind, *size, *length])}"]
        for name, found in self.properties().items():
            lines.append(f"  {name:11} {found.value} ({'guessed: ' * found.guessed}{found.reason})")
        if not self.sound:
            lines.append(f"  {'sound':11} none")
        if len(self.sound_streams) > 1 or not self.sound:
            lines += map(self._describe_stream, self.sound_streams)
        return "\n".join(lines)

    def _describe_stream(self, stream: SoundStream) -> str:
        heard = (self.track.index, *self.track.joined) if self.track else ()
        if stream.index not in heard:
            mark = ""
        elif len(heard) == 1:
            mark = " (heard)"
        else:
            mark = f" (heard as channel {heard.index(stream.index) + 1})"
        return f"  track {stream.number:<5} {stream.describe()}{mark}"
