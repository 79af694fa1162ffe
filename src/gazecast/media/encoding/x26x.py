"""H.264 through x264 and HEVC through x265, as PyAV ships them."""

from fractions import Fraction
from pathlib import Path

import av
from av.video.frame import PictureType
from av.video.stream import VideoStream

from gazecast.errors import UsageError
from gazecast.media.encoding.coded import frame_rate
from gazecast.media.encoding.hdr import Hdr10
from gazecast.media.encoding.muxing import output_errors
from gazecast.media.encoding.settings import Encoding

_WITHOUT_AQ = ("ultrafast", "superfast")  # regions act through adaptive quantisation, which these presets switch off
_MOST_REORDERED = 16  # frames, in H.264 and HEVC
_COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")


class X26xEncoder:
    """One pass of either encoder, into an MP4 file whose packets are stamped in the order of showing."""

    def __init__(
        self, path: Path, first: av.VideoFrame, encoding: Encoding, fps: float, pixel_aspect: Fraction, *,
        pass_number: int, has_regions: bool, threads: int,
    ) -> None:  # fmt: skip
        self._name = "x264" if encoding.codec == "h264" else "x265"
        self._numbers: dict[int, int] = {}  # of the frames in the encoder, by their slots
        self._pushed = self._written = 0
        self._latest_slot = -1
        self._output = av.open(path.resolve(), "w", format="mp4", container_options={"use_editlist": "0"})
        options = _options(encoding, first, path.with_suffix(".stats"), pass_number, has_regions)
        stream = self._output.add_stream(f"lib{self._name}", frame_rate(fps), options=options)
        assert isinstance(stream, VideoStream)
        self._stream, context = stream, stream.cctx
        context.time_base = 1 / frame_rate(fps)  # which the bitstream states as its frame rate
        context.thread_type, context.thread_count = "AUTO", threads
        context.width, context.height, context.pix_fmt = first.width, first.height, first.format.name
        context.sample_aspect_ratio = pixel_aspect
        for tag in _COLOUR_TAGS:
            setattr(context, tag, getattr(first, tag))
        self._start(encoding)

    def push(self, frame: av.VideoFrame, slot: int, picture_type: PictureType) -> None:
        """Encode a frame that starts `slot` nominal frames after the first."""
        self._latest_slot = slot = max(slot, self._latest_slot + 1)
        frame.pts, frame.time_base, frame.pict_type = slot, self._stream.cctx.time_base, picture_type
        self._numbers[slot] = self._pushed
        self._pushed += 1
        self._write(frame)

    def finish(self) -> None:
        """Write the frames that the encoder still holds."""
        self._write(None)

    @output_errors()
    def close(self) -> None:
        """Close the file, and free the encoder, which only then completes a first pass's statistics."""
        self._output.close()
        del self._stream, self._output

    def _start(self, encoding: Encoding) -> None:
        """The libraries only log an option that they do not know, and go on without it."""
        level = av.logging.get_level()
        av.logging.set_level(av.logging.WARNING)
        failure = ""
        try:
            with av.logging.Capture() as records:
                self._output.start_encoding()
        except av.FFmpegError as error:
            failure = error.strerror or "it gave no reason"
        finally:
            av.logging.set_level(level)
        messages = [text.strip().rstrip(".") for *_, text in records]
        refusals = [text for text in messages if any(name in text for name in encoding.encoder_options)]
        if failure or refusals:
            reason = (refusals or messages or [failure])[-1]
            raise UsageError(f"{self._name} does not take these settings ({reason}). Change them, or the codec.")

    @output_errors()
    def _write(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            assert packet.pts is not None
            packet.pts = self._numbers.pop(packet.pts) + _MOST_REORDERED
            packet.dts = self._written
            packet.duration = 1
            self._written += 1
            self._output.mux(packet)


def _options(
    encoding: Encoding, first: av.VideoFrame, stats: Path, pass_number: int, has_regions: bool
) -> dict[str, str]:
    """FFmpeg's options, with the encoder's own in one of them."""
    is_h264 = encoding.codec == "h264"
    rates = {"crf": encoding.crf, "b": encoding.bitrate, "maxrate": encoding.max_rate, "bufsize": encoding.buffer_bits}
    options = {name: str(value) for name, value in rates.items() if value}
    options |= {"preset": encoding.preset, "forced-idr": "1", "a53cc": "1"}
    own = Hdr10.of(first).encoder_options(encoding.codec)
    if not is_h264:
        own["log-level"] = "none"
    if has_regions and encoding.preset in _WITHOUT_AQ:
        own |= {"aq-mode": "1", "aq-strength": "1"}
    if encoding.keyframe_interval_s:  # then every key frame is forced
        own |= {"keyint": "infinite" if is_h264 else "-1", "scenecut": "0", "open-gop": "0"}
    if encoding.two_pass:
        options |= {"flags": f"+pass{pass_number}", "stats" if is_h264 else "x265-stats": str(stats.resolve())}
    own |= encoding.encoder_options
    options |= {name: own.pop(name) for name in ("tune", "profile") if name in own}  # which are no parameters
    if own:
        escaped = (f"{name}={value}".replace("\\", "\\\\").replace(":", "\\:") for name, value in own.items())
        options["x264-params" if is_h264 else "x265-params"] = ":".join(escaped)
    return options
