"""The pass over a clip. Nothing here looks ahead, so files and live calls share it."""

from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from math import prod
from pathlib import Path
from typing import NamedTuple

from gazecast.geometry import Map, Surface
from gazecast.media import Clip, Frame, Picture, Sound, Ticker
from gazecast.media.audio.feed import SoundFeed
from gazecast.perception.appearance import Appearance, AppearanceNetwork
from gazecast.perception.captions import TextLine, TextTracker
from gazecast.perception.motion import Motion, Movement
from gazecast.perception.rhythm import RhythmDetector
from gazecast.perception.runtime import WEIGHTS
from gazecast.perception.shots import CutDetector
from gazecast.perception.sound_direction import SoundDirection
from gazecast.perception.spectra import Spectra, Spectrometer
from gazecast.perception.stereo import Pan, StereoPan
from gazecast.perception.text import find_text_lines
from gazecast.prefetch import prefetch

MAP_RATE_HZ = 6  # of appearance, motion and the maps made from them
LIP_RATE_HZ = 12  # of sound and mouths
_REFRESH_HZ = 1  # the network runs at least this often, however still the picture
_QUEUED_PIXELS = 12 * 3840 * 1920
_QUEUED_FRAMES = (4, 32)  # the fewest and the most


class FrameFeatures(NamedTuple):
    """What was measured at one frame. Most frames have only a time: each measurement has its own rate."""

    time: float
    picture: Picture | None = None  # wherever the frame was decoded
    cut: bool = False  # a new shot starts with this frame
    lips_due: bool = False  # at LIP_RATE_HZ, and wherever a map is due
    appearance: Appearance | None = None  # wherever a map is due: at MAP_RATE_HZ and at cuts
    sound: tuple[Sound, ...] = ()  # the blocks that arrived since the frame before
    spectra: Spectra | None = None  # where lips are due: the windows since they last were
    movement: Movement | None = None  # where a map is due, but None as a shot starts
    text_lines: Sequence[TextLine] = ()  # where a map is due, on flat pictures
    direction: Map | None = None  # from 0 to 1, where sound comes from; None without ambisonics
    pan: Pan | None = None  # the side that a flat video's sound comes from; None without stereo or surround
    rhythm: Map | None = None  # from 0 to 1, on things that move in time with the sound; None if nothing does
    speech: float | None = None  # the probability that anyone talks, from the speaker stage; None without sound


class PictureStage:
    """Cuts and the network's outputs. For files it runs on a thread of its own."""

    def __init__(self, surface: Surface, weights: Path = WEIGHTS, device: str = "cpu", *, still: bool = False) -> None:
        self._network = AppearanceNetwork(surface, weights, device)
        self._still = still
        self._cuts = CutDetector()
        self._map_ticker = Ticker(MAP_RATE_HZ)
        self._lip_ticker = Ticker(LIP_RATE_HZ)
        self._refresh_ticker = Ticker(_REFRESH_HZ)

    def process(self, frame: Frame) -> FrameFeatures:
        time, picture = frame
        if picture is None:
            return FrameFeatures(time)
        cut = self._cuts.is_cut(time, picture.grey)
        appearance = None
        if self._still:
            appearance = self._network.run_on_still(picture)
        elif self._map_ticker.due(time) or cut:
            appearance = self._network.run(picture, refresh=self._refresh_ticker.due(time) or cut)
        lips_due = self._lip_ticker.due(time) or appearance is not None
        return FrameFeatures(time, picture, cut, lips_due, appearance)


class MotionAndSoundStage:
    """Adds movement, standing text and what is heard to what the picture stage found."""

    def __init__(self, surface: Surface) -> None:
        self._motion = Motion(surface)
        self._text = None if surface.wraps else TextTracker()
        self._spectrometer = Spectrometer()
        self._direction: SoundDirection | None = None
        self._stereo = StereoPan()
        self._rhythm = RhythmDetector(surface)
        self._arrived: list[Sound] = []

    def hear(self, sound: Sound) -> None:
        """Take the next block of sound."""
        is_ambisonic = len(sound.samples) == 4
        if is_ambisonic and self._direction is None:
            self._direction = SoundDirection()
        self._spectrometer.push(sound)
        self._arrived.append(sound)

    def process(self, features: FrameFeatures) -> FrameFeatures:
        """Call once for each frame, after `hear` has had the sound up to its time."""
        features = features._replace(sound=tuple(self._arrived))
        self._arrived.clear()
        if not features.lips_due:
            return features
        spectra = self._spectrometer.take(features.time)
        if self._direction:
            self._direction.hear(features.time, spectra)
        self._stereo.hear(spectra)
        if features.picture:
            self._rhythm.watch(features.time, features.picture.grey, spectra, cut=features.cut)
        if features.appearance is None:
            return features._replace(spectra=spectra)
        time, cut, image, text = features.time, features.cut, features.appearance.image, features.appearance.text
        return features._replace(
            spectra=spectra,
            movement=self._motion.measure(time, image, cut=cut),
            text_lines=self._text.update(time, image, find_text_lines(text), cut=cut) if self._text else (),
            direction=self._direction.map() if self._direction else None,
            pan=self._stereo.measure(time),
            rhythm=self._rhythm.measure(time),
        )


def perceive(clip: Clip, weights: Path = WEIGHTS, rate_hz: float = LIP_RATE_HZ) -> Generator[FrameFeatures, None, None]:
    """The features of every frame, from one decode that gives pictures at `rate_hz` or more.

    Decoding and the network each have a thread, so that neither waits for the other or for the caller.
    """
    fewest, most = _QUEUED_FRAMES
    depth = max(fewest, min(most, _QUEUED_PIXELS // prod(clip.layout.shape)))
    picture_stage = PictureStage(clip.surface, weights, clip.device, still=clip.kind == "still")
    second_stage = MotionAndSoundStage(clip.surface)
    feed = SoundFeed(partial(next, clip.blocks(), None), second_stage.hear)

    def pictures() -> Generator[FrameFeatures, None, None]:
        with closing(prefetch(clip.frames(rate_hz), depth)) as frames:
            for frame in frames:
                yield picture_stage.process(frame)

    with closing(prefetch(pictures(), depth)) as ready:
        for features in ready:
            feed.advance(features.time)
            yield second_stage.process(features)
