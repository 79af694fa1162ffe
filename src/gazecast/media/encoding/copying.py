"""A stream of an input, copied into an output packet by packet."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import av
from av.container import InputContainer, OutputContainer
from av.stream import Disposition, Stream

from gazecast.media.containers.demuxing import only, open_container, timestamp_corrector
from gazecast.media.encoding.muxing import Packets, can_write

# Adds a stream to the output and gives its packets. What it opens stays open on the stack.
AddStream = Callable[[OutputContainer, ExitStack], Packets]


@dataclass(frozen=True)
class SourceStream:
    """A stream of an input file, with the tags that go with it."""

    path: Path
    index: int
    codec: str
    shift_s: float = 0.0  # from its own clock to the output's
    tags: Mapping[str, str] = field(default_factory=dict, hash=False)
    disposition: int = 0  # FFmpeg's flags: default, forced, commentary and so on

    def open(self, stack: ExitStack) -> tuple[InputContainer, Stream]:
        """Its file, opened for this stream alone, and the stream."""
        is_picture = bool(self.disposition & Disposition.attached_pic)  # whose size only decoding tells
        container = stack.enter_context(open_container(self.path, sound_only=not is_picture))
        return container, container.streams[self.index]

    def label(self, stream: Stream) -> None:
        """Give a stream of the output this one's language, title and roles."""
        stream.metadata.clear()
        stream.metadata.update(self.tags)
        stream.disposition = Disposition(self.disposition)

    def copy_to(self, output: OutputContainer, stack: ExitStack) -> Packets:
        """An `AddStream` that leaves the content as it is."""
        container, stream = self.open(stack)
        copy = output.add_stream_from_template(stream, opaque=True)
        self.label(copy)

        def packets() -> Packets:
            for packet in self.retimed(container, stream):
                packet.stream = copy
                yield packet

        return packets()

    def fits(self, muxer: str) -> bool:
        """Whether FFmpeg can copy it into that kind of file."""
        with ExitStack() as stack:
            return can_write(muxer, lambda output: output.mux(list(islice(self.copy_to(output, stack), 2))))

    def retimed(self, container: InputContainer, stream: Stream) -> Iterator[av.Packet]:
        """Its packets on the output's clock. Jumps in the stamps of sound are closed, as those of the picture are."""
        corrector, earliest = timestamp_corrector(container), None
        is_sound = stream.type == "audio"
        for packet in only(container, stream):
            if not packet.size or (packet.pts is None and stream.type != "video"):  # cover art has no time
                continue
            tick_s = float(packet.time_base)
            time = (packet.pts or 0) * tick_s
            if is_sound:
                time = corrector.correct(time, (packet.duration or 0) * tick_s)
            tick = round((time + self.shift_s) / tick_s)
            if not is_sound:
                tick = max(tick, 0)
            packet.pts = packet.dts = tick = tick if earliest is None else max(tick, earliest)
            earliest = tick + is_sound  # subtitles may start together
            yield packet
