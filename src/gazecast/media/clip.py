"""A video, a still or a folder of frames, with its sound, in one convention."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gazecast.errors import InputError
from gazecast.geometry import Array, Sphere, Surface
from gazecast.media.audio.track import Sound, SoundTrack
from gazecast.media.containers.demuxing import damaged, is_indexed, open_container, picture_stream
from gazecast.media.probed import Probed
from gazecast.media.spherical.layout import Layout
from gazecast.media.timing import WHOLE_CLIP, Ticker, TimeRange
from gazecast.media.video.decoding import decode, stated_times
from gazecast.media.video.folders import read_still
from gazecast.media.video.picture import Frame, Picture
from gazecast.options import ReadOptions, completed


@dataclass(frozen=True)
class Clip:
    """What `open_clip` found. It holds no file open, and can be read any number of times."""

    path: Path
    kind: str  # "video", "still", "frames" or "sound"
    picture: Probed[Layout] | None
    sound: Probed[SoundTrack] | None
    fps: Probed[float] | None  # nominal: frames have their own times
    start_s: float
    duration_s: float  # as the file states it; 0 if it does not
    files: tuple[tuple[float, Path], ...] = ()  # of a folder of frames, with their times
    options: ReadOptions = field(default_factory=lambda: completed({}), hash=False)  # those it was opened with
    span: TimeRange = WHOLE_CLIP  # the part that is read

    @property
    def device(self) -> str:
        """What decodes the clip and runs the networks on it."""
        return self.options["device"]

    @property
    def layout(self) -> Layout:
        if self.picture is None:
            raise InputError(f"{self.path} has no picture. Pass a video, a still or a folder of frames.")
        return self.picture.value

    @property
    def surface(self) -> Surface:
        return self.layout.surface if self.picture else Sphere()

    @property
    def track(self) -> SoundTrack | None:
        return self.sound.value if self.sound else None

    @property
    def sources(self) -> list[Path]:
        return [self.path, *([self.track.path] if self.track else [])]

    @property
    def is_divisible(self) -> bool:
        """Whether a `span` can be read without all that comes before it."""
        if self.kind != "video":
            return self.kind == "frames"
        with open_container(self.path) as container:
            return is_indexed(container)

    def frames(self, rate_hz: float | None = None) -> Generator[Frame, None, None]:
        """Every frame in order. With a rate, only one frame in each of its ticks is sure to have a picture."""
        layout = self.layout
        if self.files:
            ticker = Ticker(rate_hz) if rate_hz else None
            for time, file in self.files:
                if self.span[0] <= time < self.span[1]:
                    yield Frame(time, Picture(read_still(file), layout) if not ticker or ticker.due(time) else None)
            return
        with open_container(self.path, self.device if self.kind == "video" else "cpu") as container:
            stream = picture_stream(container)
            if stream is None:
                raise damaged(self.path, "it changed while it was read")
            for time, frame in decode(self.path, container, stream, rate_hz, self.span):
                yield Frame(time, Picture(frame, layout) if frame else None)

    def frame_times(self) -> Array:
        """Of every frame, decoding only where the container does not state them."""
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
        """The sound as it is heard; nothing if there is none or it is muted."""
        return self.track.blocks(self.span[0]) if self.track else iter(())

    def properties(self) -> dict[str, Probed[str]]:
        """What was found and why, in words."""
        found = {}
        if self.picture:
            found["projection"] = Probed(self.layout.describe(), self.picture.reason, self.picture.guessed)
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
        return "\n".join(lines if self.sound else [*lines, f"  {'sound':11} none"])
