"""A sound track as timed blocks of samples."""

from collections.abc import Iterable, Iterator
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
    time: float  # of the first sample, on the container's clock
    samples: Array  # (channels, count) float32


@dataclass(frozen=True)
class SoundTrack:
    path: Path
    index: int  # of the stream in its container
    channels: Channels
    as_mono: bool = False  # asked for, or the picture has no use for the sound's direction
    offset_s: float = 0.0  # from a separate file's clock to the picture's
    sides: tuple[int, ...] = ()  # of each loudspeaker channel: LEFT, CENTRE or RIGHT

    @property
    def has_sides(self) -> bool:
        """Whether `blocks` tell left from right, as they do for stereo and surround on flat video."""
        return not self.channels.is_ambisonic and self.channels.count > 1 and not self.as_mono

    @property
    def has_direction(self) -> bool:
        return self.channels.is_ambisonic and not self.as_mono

    def blocks(self, start_s: float = -np.inf) -> Iterator[Sound]:
        """At RATE_HZ: W, Y, Z, X with `has_direction`, mid and side with `has_sides`, else mono.

        Channel 0 is always the mono mix. Side is half of left minus right.
        """
        blocks = self.stored(start_s=start_s)
        if self.channels.is_ambisonic:
            matrix = self.channels.matrix()[: 4 if self.has_direction else 1]
            return (remix(block, matrix) for block in blocks)
        downmixer, kept = Downmixer(self.sides), 2 if self.has_sides else 1
        return (Sound(time, downmixer.mid_and_side(samples)[:kept]) for time, samples in blocks)

    def stored(self, rate_hz: int = RATE_HZ, start_s: float = -np.inf) -> Iterator[Sound]:
        """Every channel as it is, on the picture's clock."""
        blocks = read_channels(self.path, self.index, rate_hz, start_s - self.offset_s)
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


def read_channels(path: Path, index: int, rate_hz: int = RATE_HZ, start_s: float = -np.inf) -> Iterator[Sound]:
    """A stream's channels as they are stored, from some time before `start_s`."""
    with open_container(path, sound_only=True) as container:
        seek(container, start_s)
        stream = next(stream for stream in container.streams.audio if stream.index == index)
        clock, parts = timestamp_corrector(container), Resampler(rate_hz).all(_decoded(container, stream))
        yield from _gather((Sound(clock.correct(time, each.shape[1] / rate_hz), each) for time, each in parts), rate_hz)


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
        if (source := (frame.format.name, frame.layout.name, frame.sample_rate)) != self._source:
            yield from self.flush()
            self._source, self._resampler = source, av.AudioResampler("flt", None, self._rate_hz)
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
            yield Sound(start, np.nan_to_num(np.concatenate(run, axis=1), posinf=0, neginf=0))
            run = []
        if not run:
            start = end = end if follows else time
        run.append(samples)
        end += samples.shape[1] / rate_hz
    if run:
        yield Sound(start, np.nan_to_num(np.concatenate(run, axis=1), posinf=0, neginf=0))
