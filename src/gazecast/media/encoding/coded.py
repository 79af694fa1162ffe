"""An encoded picture stream that waits in a scratch file for its container."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from gazecast.geometry import Array
from gazecast.media.encoding.muxing import Packets
from gazecast.media.spherical.layout import Layout

_CLOCK_HZ = 90_000


def frame_rate(fps: float) -> Fraction:
    """The rate as a fraction, such as 30000/1001, within what encoders take."""
    return Fraction(min(max(fps, 0.01), 1000)).limit_denominator(1001)


def clock(fps: float) -> Fraction:
    """The tick of a clock of about 90 kHz on which each frame of this rate falls exactly."""
    numerator = frame_rate(fps).numerator
    return Fraction(1, numerator * -(-_CLOCK_HZ // numerator))


@dataclass(frozen=True)
class CodedVideo:
    """The file's stamps give only the order of its frames. They get their true times as they are copied out."""

    path: Path  # an MP4 file
    codec: str
    layout: Layout
    pixel_aspect: Fraction
    fps: float
    dynamic_range: str  # "SDR", "PQ" or "HLG"
    edges: Array  # in ticks of `clock(fps)`: when each frame starts, and when the last one ends
    order: Array  # the frame number of each packet, in the order of decoding
    sizes: Array  # of each packet, in bytes

    @property
    def decoding_ticks(self) -> Array:
        """Of each packet: the frames' own times, all moved forward by the longest wait that reordering causes.

        An encoder's decoding times lag by a number of frames instead. MP4 takes its length from their steps, and so
        would lose the end of a video whose frames differ in length.
        """
        slots = self.edges[:-1]
        return slots - (slots - self.edges[self.order]).max()

    def copy_to(self, output: OutputContainer, stack: ExitStack) -> Packets:
        """Add a stream to the output, and give its packets."""
        scratch = stack.enter_context(av.open(self.path.resolve()))
        stream = output.add_stream_from_template(scratch.streams.video[0], opaque=True)
        stream.time_base = tick = clock(self.fps)
        stream.cctx.framerate, stream.cctx.sample_aspect_ratio = frame_rate(self.fps), self.pixel_aspect
        stream.set_display_matrix(self.layout.orientation.matrix())
        is_mp4 = output.format.name in ("mp4", "mov", "dash")
        if self.codec == "hevc" and is_mp4:
            stream.cctx.codec_tag = "hvc1"  # the only one that Apple's players take
        starts, durations = self.edges[self.order].tolist(), np.diff(self.edges)[self.order].tolist()
        if is_mp4:  # its table of lengths ends with that of the last packet, which may be an earlier frame
            durations[-1] = int(self.edges[-1] - self.edges[-2])
        timing = zip(starts, self.decoding_ticks.tolist(), durations, strict=True)

        def packets() -> Iterator[av.Packet]:
            for packet, times in zip(scratch.demux(video=0), timing, strict=False):
                packet.stream, packet.time_base = stream, tick
                packet.pts, packet.dts, packet.duration = times
                yield packet

        return packets()

    @property
    def bitrate(self) -> float:
        """The average, in bits a second."""
        return float(8 * self.sizes.sum() / ((self.edges[-1] - self.edges[0]) * clock(self.fps)))

    def segment_numbers(self, segment_s: float) -> Array:
        """For each frame, the segment in which it starts, if key frames come at that interval."""
        frames_passed = np.round((self.edges[:-1] - self.edges[0]) * float(clock(self.fps) * frame_rate(self.fps)))
        return frames_passed.astype(int) // max(1, round(segment_s * self.fps))

    def segment_bitrates(self, segment_s: float) -> Array:
        """Of each segment that has frames. A short one counts as half a segment long, or its key frame would loom."""
        _, segments = np.unique(self.segment_numbers(segment_s), return_inverse=True)
        lengths_s = np.bincount(segments, np.diff(self.edges)) * float(clock(self.fps))
        bits = 8 * np.bincount(segments[self.order], self.sizes)
        return bits / lengths_s.clip(min(segment_s / 2, lengths_s.max()))

    def buffer_needed(self, rate: int) -> float:
        """The smallest decoder buffer, in bits, that never runs dry when it starts full and fills at this rate."""
        arrived = rate * self.decoding_ticks * float(clock(self.fps))
        taken = np.cumsum(8.0 * self.sizes)
        shortfall_before = taken - 8.0 * self.sizes - arrived
        return float((taken - arrived - np.minimum.accumulate(shortfall_before)).max())
