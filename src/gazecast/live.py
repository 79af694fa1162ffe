"""The default model for calls: frames and sound come from memory, and maps come back at once."""

from collections import deque
from math import isfinite
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gazecast.active_speaker.detector import SpeakerDetector
from gazecast.errors import UsageError, one_of
from gazecast.geometry import Array, Image, Map
from gazecast.media import Frame, Layout, Picture, Sound
from gazecast.media.audio.feed import SoundFeed
from gazecast.media.audio.track import Resampler, sound_frame
from gazecast.models.default.fusion import Fusion
from gazecast.models.default.weights import read_weights, setting_of
from gazecast.perception.features import MotionAndSoundStage, PictureStage
from gazecast.saliency.estimates import Interpolator

_RATES_HZ = (4_000, 768_000)


class Speaker(NamedTuple):
    track: int
    box: tuple[float, ...]  # x0, y0, x1, y1 in pixels
    speaking: float  # a probability


class _Pipeline(NamedTuple):
    layout: Layout
    picture_stage: PictureStage
    feed: SoundFeed
    second_stage: MotionAndSoundStage
    detector: SpeakerDetector
    fusion: Fusion


class Live:
    """Gives the same maps as `predict`. A frame's map waits for the next computed one, at most a sixth of a second.

    Times are seconds on any clock that picture and sound share. Push the sound up to a frame's time before that frame.
    `audio` is "mono" (any channels, mixed) or "ambix". Call it from one thread at a time.
    """

    def __init__(self, *, projection: str = "flat", audio: str = "mono") -> None:
        spherical = one_of(projection, ("flat", "equirectangular", "360"), "live projection") != "flat"
        self._projection = "equirectangular" if spherical else "flat"
        self._directional = one_of(audio, ("mono", "ambix"), "live audio setting") == "ambix"
        if self._directional and not spherical:
            raise UsageError('Ambisonics needs a sphere to point at. Pass projection="360" or audio="mono".')
        self._resampler, self._interpolator = Resampler(), Interpolator()
        self._blocks: deque[Sound] = deque()
        self._pipeline: _Pipeline | None = None
        self._time = -np.inf
        self.speakers: list[Speaker] = []  # at the latest computed map

    def push_sound(self, time: float, samples: ArrayLike, rate_hz: int) -> None:
        """Samples from `time` on, as (count,) or (count, channels): floats from -1 to 1, or signed integers."""
        block = _as_floats(np.asarray(samples))
        if not (isfinite(time) and _RATES_HZ[0] <= rate_hz <= _RATES_HZ[1]):
            raise UsageError(f"Sound needs a time in seconds and a rate in hertz, not {time} and {rate_hz}.")
        if self._directional and block.shape[1] < 4:
            raise UsageError(f"AmbiX has at least 4 channels, but this sound has {block.shape[1]}.")
        if len(block):
            heard, layout = (block.T[:4], "4.0") if self._directional else (block.mean(axis=1)[None], "mono")
            self._blocks += self._resampler.push(sound_frame(Sound(time, heard), int(rate_hz), layout))

    def push_frame(self, time: float, image: Image) -> list[tuple[float, Map]]:
        """Take an RGB frame (height, width, 3) of uint8, and give the times and maps that are now ready.

        The size may change. The maps keep the shape that suits the first frame.
        """
        if not (isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,) and image.size):
            raise UsageError("A frame must be a NumPy array (height, width, 3) of uint8, in RGB order.")
        if not (isfinite(time) and time > self._time):
            raise UsageError(f"Frame times must rise, but {time} follows {self._time}.")
        self._time = time
        pipeline = self._pipeline = self._pipeline or self._start(image)
        features = pipeline.picture_stage.process(Frame(time, Picture.from_rgb(image, pipeline.layout)))
        pipeline.feed.advance(time)
        features = pipeline.second_stage.process(features)
        faces = pipeline.detector.process(features)
        if faces is not None:
            pixels = np.tile(image.shape[1::-1], 2)
            self.speakers = [
                Speaker(each.track, tuple((each.face.box * pixels).tolist()), each.speaking) for each in faces
            ]
        return self._interpolator.push(pipeline.fusion.estimate(features, faces))

    def flush(self) -> list[tuple[float, Map]]:
        """The maps of the frames that still wait."""
        return self._interpolator.flush()

    def _start(self, image: Image) -> _Pipeline:
        layout = Layout(image.shape[:2], projection=self._projection)
        surface = layout.surface
        second_stage = MotionAndSoundStage(surface)
        feed = SoundFeed(lambda: self._blocks.popleft() if self._blocks else None, second_stage.hear)
        fusion = Fusion(surface, read_weights()[setting_of(surface, still=False)], layout.coverage(surface.map_shape))
        return _Pipeline(layout, PictureStage(surface), feed, second_stage, SpeakerDetector(surface), fusion)


def _as_floats(samples: Array) -> Array:
    if samples.dtype.kind not in "if" or samples.ndim not in (1, 2):
        raise UsageError("Sound must be floats or signed integers, as (count,) or (count, channels).")
    block = samples.reshape(len(samples), 1) if samples.ndim == 1 else samples
    if block.shape[1] > 64 or (0 < len(block) <= 2 and block.shape[1] > 16):
        raise UsageError(f"Sound of shape {samples.shape} seems to have its channels first. Pass its transpose.")
    scale = np.iinfo(samples.dtype).max if samples.dtype.kind == "i" else 1
    return np.nan_to_num(block.astype(np.float32) / scale, posinf=0, neginf=0)
