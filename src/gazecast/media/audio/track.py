"""A sound track as timed blocks of samples."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from gazecast.geometry import Array
from gazecast.media.audio.channels import Channels
from gazecast.media.audio.downmix import Downmixer
from gazecast.media.containers.demuxing import only, open_container, seek, timestamp_corrector

RATE_HZ = 16_000  # speech and the useful range of a first-order microphone both end below 8 kHz
_BLOCK_S = 0.5
_JITTER_S = 0.01  # containers round their time stamps; a smaller step is no gap


class Sound(NamedTuple):
    """A block of sound."""

    time: float  # of the first sample, on the container's clock
    samples: Array  # (channels, count) float32


@dataclass(frozen=True)
class SoundTrack:
    """The sound that goes with a clip: where it is stored, what its channels mean and how much of it is heard."""

    path: Path
    index: int  # of the stream in its container
    channels: Channels
    as_mono: bool = False  # asked for, or the picture has no use for the sound's direction
    offset_s: float = 0.0  # from a separate file's clock to the picture's
    joined: tuple[int, ...] = ()  # the indexes of further mono streams that give its later channels

    @property
    def has_sides(self) -> bool:
        """Whether `blocks` tell left from right, as they do for stereo and surround on flat video."""
        return not self.channels.is_ambisonic and self.channels.count > 1 and not self.as_mono

    @property
    def has_direction(self) -> bool:
        """Whether `blocks` are first-order AmbiX."""
        return self.channels.is_ambisonic and not self.as_mono

    def blocks(self, start_s: float = -np.inf) -> Iterator[Sound]:
        """At RATE_HZ: W, Y, Z, X with `has_direction`, mid and side with `has_sides`, else mono.

        Channel 0 is always the mono mix. Side is half of left minus right.
        """
        blocks = self.stored(start_s=start_s)
        if self.channels.is_ambisonic:
            matrix = self.channels.matrix()[: 4 if self.has_direction else 1]
            return (remix(block, matrix) for block in blocks)
        downmixer = Downmixer(self.channels.sides)
        kept = 2 if self.has_sides else 1
        return (Sound(time, downmixer.mid_and_side(samples)[:kept]) for time, samples in blocks)

    def stored(self, rate_hz: int = RATE_HZ, start_s: float = -np.inf) -> Iterator[Sound]:
        """Every channel as it is, on the picture's clock."""
        blocks = read_channels(self.path, self.index, rate_hz, start_s - self.offset_s, joined=self.joined)
        return (Sound(time + self.offset_s, samples) for time, samples in blocks)


def remix(sound: Sound, matrix: Array) -> Sound:
    """The block through a channel matrix. Where a broadcast switches its channel count, it is heard as mono."""
    if len(sound.samples) == matrix.shape[1]:
        return Sound(sound.time, matrix @ sound.samples)
    spread = np.eye(4, 1, dtype=np.float32) if len(matrix) == 4 else np.ones((len(matrix), 1), np.float32)
    return Sound(sound.time, spread * sound.samples.mean(axis=0))


def gapless(blocks: Iterable[Sound], rate_hz: int) -> Iterator[Sound]:
    """The blocks with silence in their gaps, each starting where the last one ends."""
    end = None
    for time, samples in blocks:
        end = time if end is None else end
        while (missing := min(round((time - end) * rate_hz), rate_hz)) > _JITTER_S * rate_hz:
            yield Sound(end, np.zeros((len(samples), missing), np.float32))
            end += missing / rate_hz
        yield Sound(end, samples)
        end += samples.shape[1] / rate_hz


def excerpt(blocks: Iterable[Sound], first: int, shape: tuple[int, int], rate_hz: int) -> Array:
    """(channels, count) samples from sample number `first` of the clock, with silence where the blocks have none."""
    result = np.zeros(shape, np.float32)
    for time, samples in blocks:
        offset = round(time * rate_hz) - first
        start, end = max(0, offset), min(shape[1], offset + samples.shape[1])
        if start < end:
            result[:, start:end] = samples[:, start - offset : end - offset]
    return result


def read_channels(
    path: Path, index: int, rate_hz: int = RATE_HZ, start_s: float = -np.inf, *, joined: Sequence[int] = ()
) -> Iterator[Sound]:
    """A stream's channels as they are stored, from some time before `start_s`; then those of the `joined` streams."""
    blocks = _read_stream(path, index, rate_hz, start_s)
    for other in joined:
        blocks = _with_channel(blocks, _read_stream(path, other, rate_hz, start_s), rate_hz)
    return blocks


def _with_channel(blocks: Iterator[Sound], mono: Iterator[Sound], rate_hz: int) -> Iterator[Sound]:
    """The blocks with one more channel, from a stream whose own blocks may start at other times."""
    pending: list[Sound] = []
    for time, samples in blocks:
        first, count = round(time * rate_hz), samples.shape[1]
        pending = [block for block in pending if block.time * rate_hz + block.samples.shape[1] > first]
        while (not pending or pending[-1].time * rate_hz < first + count) and (block := next(mono, None)):
            pending.append(Sound(block.time, block.samples[:1]))
        yield Sound(time, np.vstack([samples, excerpt(pending, first, (1, count), rate_hz)]))


def _read_stream(path: Path, index: int, rate_hz: int, start_s: float) -> Iterator[Sound]:
    with open_container(path, sound_only=True) as container:
        seek(container, start_s)
        stream = next(stream for stream in container.streams.audio if stream.index == index)
        corrector = timestamp_corrector(container)
        parts = Resampler(rate_hz).all(_decoded(container, stream))
        timed = (Sound(corrector.correct(time, samples.shape[1] / rate_hz), samples) for time, samples in parts)
        yield from _gather(timed, rate_hz)


def _decoded(container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    for packet in only(container, stream):
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError:
            if container.format.name != "mpegts":  # a broadcast may lose a packet and still be worth hearing
                raise


class Resampler:
    """Changes the rate and nothing else."""

    def __init__(self, rate_hz: int = RATE_HZ) -> None:
        self._rate_hz = rate_hz
        self._source: tuple[object, ...] = ()
        self._resampler = av.AudioResampler()
        self._end = 0.0

    def push(self, frame: av.AudioFrame) -> Iterator[Sound]:
        source = frame.format.name, frame.layout.name, frame.sample_rate
        if source != self._source:
            yield from self.flush()
            self._source = source
            self._resampler = av.AudioResampler("flt", None, self._rate_hz)
        yield from self._blocks(frame)

    def flush(self) -> Iterator[Sound]:
        if self._source:
            yield from self._blocks(None)

    def all(self, frames: Iterable[av.AudioFrame]) -> Iterator[Sound]:
        for frame in frames:
            yield from self.push(frame)
        yield from self.flush()

    def _blocks(self, frame: av.AudioFrame | None) -> Iterator[Sound]:
        for part in self._resampler.resample(frame):
            time = self._end if part.time is None else part.time
            self._end = time + part.samples / self._rate_hz
            yield Sound(time, part.to_ndarray().reshape(part.samples, -1).T)


def sound_frame(sound: Sound, rate_hz: int, layout: str) -> av.AudioFrame:
    """The block as FFmpeg takes it."""
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(sound.samples.T, np.float32).reshape(1, -1), "flt", layout)
    frame.sample_rate, frame.pts = rate_hz, round(sound.time * rate_hz)
    frame.time_base = Fraction(1, rate_hz)
    return frame


def _gather(parts: Iterable[Sound], rate_hz: int) -> Iterator[Sound]:
    """Join short parts that follow on from each other."""
    run: list[Array] = []
    start = end = 0.0
    for time, samples in parts:
        follows = bool(run) and abs(time - end) < _JITTER_S and len(samples) == len(run[0])
        if run and (not follows or end - start >= _BLOCK_S):
            yield _concatenated(start, run)
            run = []
        if not run:
            start = end if follows else time
            end = start
        run.append(samples)
        end += samples.shape[1] / rate_hz
    if run:
        yield _concatenated(start, run)


def _concatenated(start: float, parts: list[Array]) -> Sound:
    return Sound(start, np.nan_to_num(np.concatenate(parts, axis=1), posinf=0, neginf=0))
