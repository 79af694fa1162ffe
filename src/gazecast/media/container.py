"""Opening a file with FFmpeg's libraries, and turning their failures into our errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Discard, Disposition, Stream
from av.video.stream import VideoStream

from gazecast.errors import InputError

MAX_PIXELS = 16384 * 16384
# Formats whose files name other files, or that draw any text file as a picture.
_NOT_MEDIA = {"concat", "dash", "hls", "imf", "sdp", "lavfi", "tty", "bin", "xbin", "adf", "idf", "vobsub"}
_OPTIONS = {
    "protocol_whitelist": "file",
    "pattern_type": "none",  # a percent sign in a picture's name is no frame number
    "max_pixels": str(MAX_PIXELS),
}


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    """The file, with every FFmpeg error inside the block raised as an InputError."""
    try:
        if not path.is_file():
            raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
        if not path.stat().st_size:
            raise InputError(f"{path} is empty.")
        container = av.open(path.resolve(), "r", options=_OPTIONS)
    except (av.FFmpegError, OSError) as error:
        raise InputError(f"{path} is not a video, picture or sound file, or is cut off ({error.strerror}).") from error
    with container:
        if container.format.name in _NOT_MEDIA:
            raise InputError(f"{path} is a playlist or text, not a video. Pass the media file itself.")
        try:
            yield container
        except av.FFmpegError as error:
            raise damaged(path, error.strerror or "it cannot be decoded") from error


def damaged(path: Path, sign: str) -> InputError:
    return InputError(f"{path} is cut off or damaged ({sign}). Copy or export it again.")


def picture_stream(container: InputContainer) -> VideoStream | None:
    """The largest picture stream that is not cover art."""
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    return max(streams, key=lambda s: s.cctx.width * s.cctx.height if s.cctx else 0, default=None)


def only(container: InputContainer, stream: Stream) -> Iterator[av.Packet]:
    """The stream's packets. The other streams are not even read."""
    for other in container.streams:
        if other.index != stream.index:
            other.discard = Discard.all
    return container.demux(stream)


def is_still(container: InputContainer) -> bool:
    return container.format.name == "image2" or container.format.name.endswith("_pipe")
