"""Opening a file with FFmpeg's libraries, and turning their failures into our errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard, Disposition, Stream
from av.video.stream import VideoStream

from gazecast.errors import InputError
from gazecast.media.containers.hardware import open_on_device
from gazecast.media.timing import TimestampCorrector

MAX_SIDE, MAX_PIXELS = 32768, 16384 * 16384
# Formats whose files name other files, or that draw any text file as a picture.
_NOT_MEDIA = {"concat", "dash", "hls", "imf", "sdp", "lavfi", "tty", "bin", "xbin", "adf", "idf", "vobsub"}
LIMITS: dict[str, Any] = {"max_pixels": str(MAX_PIXELS)}
_OPTIONS = LIMITS | {
    "protocol_whitelist": "file",
    "pattern_type": "none",  # a percent sign in a picture's name is no frame number
}
_MP4_SUFFIXES = (".mp4", ".m4v", ".mov")
_STILL_BRANDS = ("heic", "heix", "mif1", "avif")
_LONGEST_BROADCAST_GAP_S = 10  # a longer one is where two recordings were joined
_REORDER_S = 1.0  # MP4 seeks by the time of decoding, so a key frame may be shown this much later


@contextmanager
def open_container(
    path: Path, device: str = "cpu", *, sound_only: bool = False, headers_only: bool = False
) -> Iterator[InputContainer]:
    """The file, with every FFmpeg error inside the block raised as an InputError.

    FFmpeg decodes a frame on opening, to learn its format and, outside MP4, when the picture starts. `sound_only`
    spares that, so the container's start is not to be trusted. `headers_only` spares it for MP4 alone: the picture's
    pixel format and aspect are then unknown until a frame is decoded.
    """
    options = dict(_OPTIONS)
    if sound_only or (headers_only and path.suffix.lower() in _MP4_SUFFIXES):
        options["skip_frame"] = "all"
    if sound_only:
        options["max_pixels"] = "1"  # for the decoders that cannot skip, such as VP9's
    try:
        if not path.is_file():
            raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
        if not path.stat().st_size:
            raise InputError(f"{path} is empty.")
        container = open_on_device(path.resolve(), device, options=options)
    except PermissionError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except (av.FFmpegError, OSError) as error:
        raise InputError(f"{path} is not a video, picture or sound file, or is cut off ({error.strerror}).") from error
    with container:
        if container.format.name in _NOT_MEDIA:
            raise InputError(f"{path} is a playlist or text, not a video. Pass the media file itself.")
        try:
            yield container
        except av.FFmpegError as error:
            raise damaged(path, error.strerror or "it cannot be decoded") from error


def check_size(path: Path, width: int, height: int) -> None:
    """Refuse a picture that is past the limits."""
    if max(width, height) > MAX_SIDE:
        raise InputError(f"{path} is {width}×{height}; the limit is {MAX_SIDE} pixels a side.")
    if width * height > MAX_PIXELS:
        raise InputError(f"{path} is {width}×{height}; the limit is {MAX_PIXELS} pixels.")


def damaged(path: Path, sign: str) -> InputError:
    """The error for a broken file, with what shows that it is."""
    return InputError(f"{path} is cut off or damaged ({sign}). Copy or export it again.")


def picture_stream(container: InputContainer) -> VideoStream | None:
    """The largest picture stream that is not cover art, which is flagged as such or is a JPEG or PNG beside video."""

    def rank(stream: VideoStream) -> tuple[bool, int, int]:
        if stream.cctx is None:
            return False, 0, 0
        return stream.cctx.name not in ("mjpeg", "png"), stream.cctx.width * stream.cctx.height, stream.frames

    streams = (stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic)
    return max(streams, key=rank, default=None)


def only(container: InputContainer, stream: Stream) -> Iterator[av.Packet]:
    """The stream's packets. The other streams are not even read."""
    for other in container.streams:
        if other.index != stream.index:
            other.discard = Discard.all
    return container.demux(stream)


def start_and_duration(container: InputContainer) -> tuple[float, float]:
    """The start and the length that it states."""
    return (container.start_time or 0) / av.time_base, (container.duration or 0) / av.time_base


def seek(container: InputContainer, time: float) -> None:
    """To the last key frame before then, where the container's clock can be trusted; else it stays at the start."""
    target = (time - _REORDER_S) * av.time_base
    if is_indexed(container) and target > (container.start_time or 0):
        container.seek(int(target))


def is_indexed(container: InputContainer) -> bool:
    """Whether it gives every frame a time of its own, on one clock."""
    return container.format.name.startswith(("mov", "matroska"))


def timestamp_corrector(container: InputContainer) -> TimestampCorrector:
    """A new one, for one of the container's streams."""
    is_broadcast = container.format.name in ("mpegts", "mpeg")
    return TimestampCorrector(_LONGEST_BROADCAST_GAP_S if is_broadcast else inf)


def is_still(container: InputContainer) -> bool:
    """Whether FFmpeg has opened a picture file."""
    name = container.format.name
    return name == "image2" or name.endswith("_pipe") or container.metadata.get("major_brand") in _STILL_BRANDS
