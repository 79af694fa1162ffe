"""The default model for calls: frames and sound come from memory, and maps come back at once."""

from collections import deque
from math import isfinite
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from gazecast.active_speaker.detector import SpeakerDetector
from gazecast.errors import UsageError, one_of
from gazecast.geometry import Array, Image, Map
from gazecast.media import Frame, Layout, Picture, Sound
from gazecast.media.audio.downmix import Downmixer
from gazecast.media.jitter_buffer import JitterBuffer
from gazecast.models.default.fusion import Fusion
from gazecast.models.default.weights import read_weights, setting_of
from gazecast.options import Start
from gazecast.perception.features import MotionAndSoundStage, PictureStage
from gazecast.saliency.estimates import Interpolator

LiveProjection = Literal["flat", "equirectangular", "360"]
LiveAudio = Literal["mono", "stereo", "ambix"]
_HEARD_AS = {"mono": ("mono", 1), "stereo": ("stereo", 2), "ambix": ("4.0", 4)}  # FFmpeg's layout, and its channels
_RATES_HZ = (4_000, 768_000)
_LATEST_S = 1e13  # beyond it, a count of samples would overflow


class Speaker(NamedTuple):
    """A face in a live picture.

    Attributes
    ----------
    track
        A number that stays with the face while it is in view, within one shot.
    box
        x0, y0, x1 and y1, in pixels of the frame.
    speaking
        The probability that it is talking.
    """

    track: int
    box: tuple[float, ...]
    speaking: float


class _Pipeline(NamedTuple):
    layout: Layout
    picture_stage: PictureStage
    second_stage: MotionAndSoundStage
    detector: SpeakerDetector
    fusion: Fusion


class Live:
    """The default model for calls: frames and sound come from memory, and maps come back at once.

    A frame's map waits for the next computed one, a sixth of a second at most. Times are seconds on any clock that
    picture and sound share. A wild stamp, a clock that jumps and sound that stops do no lasting harm.
    Call it from one thread at a time.

    Parameters
    ----------
    projection
        Whether the frames are flat or equirectangular.
    audio
        ``"mono"`` mixes all channels. ``"stereo"`` also hears left from right, and ``"ambix"`` every direction.
    start
        Where viewers of 360 frames face at the first one. Use ``"anywhere"`` when joining a stream under way.

    Attributes
    ----------
    speakers
        The faces at the latest computed map.

    Raises
    ------
    UsageError
        If the sound does not suit the projection: stereo goes with flat pictures, and AmbiX with 360.

    Examples
    --------
    >>> live = gazecast.Live()
    >>> live.push_sound(0.0, np.zeros(1600), 48_000)
    >>> for time, density in live.push_frame(0.0, np.zeros((720, 1280, 3), np.uint8)):
    ...     print(time, density.shape, live.speakers)
    """

    def __init__(
        self, *, projection: LiveProjection = "flat", audio: LiveAudio = "mono", start: Start = "forward"
    ) -> None:
        spherical = one_of(projection, get_args(LiveProjection), "live projection") != "flat"
        self._projection = "equirectangular" if spherical else "flat"
        self._audio = one_of(audio, get_args(LiveAudio), "live audio setting")
        if self._audio == "ambix" and not spherical:
            raise UsageError('Ambisonics needs a sphere to point at. Pass projection="360" or audio="mono".')
        if self._audio == "stereo" and spherical:
            raise UsageError('Stereo does not turn with a 360 picture. Pass audio="mono" or audio="ambix".')
        self._starts_forward = one_of(start, get_args(Start), "start") == "forward" and spherical
        self._buffer = JitterBuffer()
        self._downmixer = Downmixer()
        self._interpolator = Interpolator()
        self._stamps: deque[float] = deque()  # of the frames that wait for their maps
        self._pipeline: _Pipeline | None = None
        self.speakers: list[Speaker] = []

    def push_sound(self, time: float, samples: ArrayLike, rate_hz: int) -> None:
        """Take the next block of sound. Push the sound up to a frame's time before that frame.

        Parameters
        ----------
        time
            When the block starts, in seconds. Sound waits up to 30 s for its frames.
        samples
            An array (count,) or (count, channels) of floats from -1 to 1, or of signed integers.
        rate_hz
            Samples a second.

        Raises
        ------
        UsageError
            If the time, the rate or the array's shape is impossible.
        """
        block = _as_floats(np.asarray(samples)).T
        lowest_hz, highest_hz = _RATES_HZ
        if not (isfinite(time) and abs(time) < _LATEST_S and lowest_hz <= rate_hz <= highest_hz):
            raise UsageError(f"Sound needs a time in seconds and a rate in hertz, not {time} and {rate_hz}.")
        if self._audio == "ambix" and len(block) < 4:
            raise UsageError(f"AmbiX has at least 4 channels, but this sound has {len(block)}.")
        if block.size:
            layout, count = _HEARD_AS[self._audio]
            heard = block if self._audio == "ambix" else self._downmixer.mid_and_side(block)
            self._buffer.push_sound(Sound(time, heard[:count]), int(rate_hz), layout)

    def push_frame(self, time: float, image: Image) -> list[tuple[float, Map]]:
        """Take the next frame.

        Parameters
        ----------
        time
            When it is shown, in seconds.
        image
            An RGB array (height, width, 3) of uint8. Its size may change; the maps keep the shape that suits the first.

        Returns
        -------
        list
            The time and the density of each frame whose map has become ready, in order.

        Raises
        ------
        UsageError
            If the array is of another kind, or the time is that of the frame before.
        """
        if not (isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,) and image.size):
            raise UsageError("A frame must be a NumPy array (height, width, 3) of uint8, in RGB order.")
        if not (isfinite(time) and abs(time) < _LATEST_S) or time == self._buffer.frame_stamp:
            raise UsageError(f"Each frame needs a time of its own in seconds, not {time}.")
        steady_time, sounds = self._buffer.push_frame(time)
        pipeline = self._pipeline = self._pipeline or self._start(steady_time, image)
        for sound in sounds:
            pipeline.second_stage.hear(sound)
        features = pipeline.picture_stage.process(Frame(steady_time, Picture.from_rgb(image, pipeline.layout)))
        features = pipeline.second_stage.process(features)
        faces = pipeline.detector.process(features)
        if faces is not None:
            pixels = np.tile(image.shape[1::-1], 2)
            self.speakers = [
                Speaker(each.track, tuple((each.face.box * pixels).tolist()), each.speaking) for each in faces
            ]
        self._stamps.append(time)
        return self._stamped(self._interpolator.push(pipeline.fusion.estimate(features, faces)))

    def flush(self) -> list[tuple[float, Map]]:
        """Give the maps of the frames that still wait, as at the end of a call.

        Returns
        -------
        list
            Their times and densities, in order.
        """
        return self._stamped(self._interpolator.flush())

    def _stamped(self, ready: list[tuple[float, Map]]) -> list[tuple[float, Map]]:
        return [(self._stamps.popleft(), density) for _, density in ready]

    def _start(self, time: float, image: Image) -> _Pipeline:
        layout = Layout(image.shape[:2], projection=self._projection)
        surface = layout.surface
        weights = read_weights()[setting_of(surface, still=False)]
        fusion = Fusion(surface, weights, layout.coverage(surface.map_shape), time if self._starts_forward else None)
        return _Pipeline(layout, PictureStage(surface), MotionAndSoundStage(surface), SpeakerDetector(surface), fusion)


def _as_floats(samples: Array) -> Array:
    if samples.dtype.kind not in "if" or samples.ndim not in (1, 2):
        raise UsageError("Sound must be floats or signed integers, as (count,) or (count, channels).")
    block = samples.reshape(len(samples), 1) if samples.ndim == 1 else samples
    if block.shape[1] > 64 or (0 < len(block) <= 2 and block.shape[1] > 16):
        raise UsageError(f"Sound of shape {samples.shape} seems to have its channels first. Pass its transpose.")
    scale = np.iinfo(samples.dtype).max if samples.dtype.kind == "i" else 1
    return np.nan_to_num(block.astype(np.float32) / scale, posinf=0, neginf=0)
