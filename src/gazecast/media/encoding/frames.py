"""What an encoder is fed: timed YUV frames of one size and format, from a clip as it is stored or from RGB images."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain

import av
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from gazecast.geometry import Array, Image, Shape
from gazecast.media.clip import Clip
from gazecast.media.containers.demuxing import open_container, picture_stream
from gazecast.media.encoding.duration import last_frame_duration
from gazecast.media.encoding.filters import Filter, filter_chain, filtered
from gazecast.media.spherical.layout import Layout, Orientation
from gazecast.media.video.colour import source_matrix
from gazecast.progress import Progress, tracked

TimedFrame = tuple[float, av.VideoFrame]
TimedImages = Iterable[tuple[float, Image]]
# FFmpeg's AVColorSpace, as frames and streams are tagged. Its scaler numbers some matrices differently.
_BT709, _UNSPECIFIED, _BT601 = 1, 2, 6


@dataclass(frozen=True)
class VideoSource:
    """Frames to encode, with their timing and how a player is to show them."""

    frames: Callable[[], Generator[TimedFrame, None, None]]  # called once for each pass
    layout: Layout
    fps: float  # nominal
    zero_s: float  # the time that becomes 0 in the output
    last_frame_s: float  # how long the last frame is shown
    pixel_aspect: Fraction = Fraction(1)
    frame_times: Callable[[], Array] | None = None  # SVT-AV1 must know them before it is given offsets


def stored_frames(clip: Clip, progress: Progress | None = None, *, upright: bool = False) -> VideoSource:
    """A clip's own pixels, with their bit depth, colours and pixel shape. `upright` applies its rotation to them."""
    assert clip.fps
    orientation, pixel_aspect = clip.layout.orientation, _pixel_aspect(clip)

    def frames() -> Generator[TimedFrame, None, None]:
        decoded = _progressive(_uniform(_every_frame(clip, progress)))
        yield from _turned(decoded, orientation) if upright else decoded

    return VideoSource(
        frames,
        replace(clip.layout, orientation=Orientation()) if upright else clip.layout,
        clip.fps.value,
        zero_s=0.0 if clip.is_divisible else clip.start_s,  # a broadcast's clock starts anywhere
        last_frame_s=last_frame_duration(clip),
        pixel_aspect=1 / pixel_aspect if upright and orientation.transposed else pixel_aspect,
        frame_times=clip.frame_times,
    )


def surface_frames(clip: Clip, shape: Shape, progress: Progress | None = None) -> VideoSource:
    """A clip's surface at this size: upright, one eye, and equirectangular for 360."""
    stored, layout = stored_frames(clip, progress, upright=True), clip.layout

    def frames() -> Generator[TimedFrame, None, None]:
        if layout.is_warped or layout.stereo != "mono":
            pictures = tracked(clip.frames(), clip, progress)
            yield from from_images((time, picture.rgb(shape)) for time, picture in pictures if picture)
        else:
            converter = VideoReformatter()
            for time, frame in stored.frames():
                yield time, scaled(converter, frame, shape, frame.format.name)

    return replace(stored, frames=frames, layout=Layout(shape), pixel_aspect=Fraction(1))


def stored_shape(clip: Clip) -> Shape:
    """The height and width of a clip's frames as they are decoded: not turned, and with pixels of any shape."""
    with closing(clip.frames()) as frames:
        return next((picture.frame.height, picture.frame.width) for _, picture in frames if picture)


def from_images(images: TimedImages) -> Generator[TimedFrame, None, None]:
    """RGB images as BT.709 frames."""
    converter = VideoReformatter()
    for time, image in images:
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
        yield time, _from_rgb(converter, frame, image.shape[:2], "yuv420p")


def scaled(converter: VideoReformatter, frame: av.VideoFrame, shape: Shape, pixel_format: str) -> av.VideoFrame:
    """The frame at another size. Players guess a missing matrix from the size, so the source's is written down."""
    is_resized = (frame.height, frame.width) != shape
    result = _reformatted(converter, frame, shape, pixel_format)
    if is_resized and frame.colorspace == _UNSPECIFIED:
        result.colorspace = _BT709 if source_matrix(frame) == Colorspace.ITU709 else _BT601
    return result


def bit_depth(frame: av.VideoFrame) -> int:
    """Of each luma sample."""
    return frame.format.components[0].bits


def samples(frame: av.VideoFrame, plane_number: int) -> Array:
    """A view of one plane, without the padding of its rows."""
    plane = frame.planes[plane_number]
    values = np.frombuffer(plane, np.uint16 if bit_depth(frame) > 8 else np.uint8)  # type: ignore[call-overload]
    return values.reshape(plane.height, -1)[:, : plane.width]


def _pixel_aspect(clip: Clip) -> Fraction:
    if clip.kind != "video":
        return Fraction(1)
    with open_container(clip.path) as container:
        stream = picture_stream(container)
        ratio = stream.sample_aspect_ratio if stream else None
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(1)


def _every_frame(clip: Clip, progress: Progress | None) -> Iterator[TimedFrame]:
    """One for each of the clip's frame times. Where the decoder passed a frame over, a player holds the one before."""
    held = None
    for time, picture in tracked(clip.frames(), clip, progress):
        if picture:
            held = picture.frame
            yield time, held
        elif held:
            yield time, filtered(filter_chain(held, [("null", None)]), held)  # its own time stamp on the same pixels


def _uniform(frames: Iterator[TimedFrame]) -> Iterator[TimedFrame]:
    """At the first frame's size, with even sides, in a format that x264 and x265 both take."""
    first = next(frames)
    shape = tuple(side + side % 2 for side in (first[1].height, first[1].width))
    chroma = next((each for each in ("422", "444") if "yuv" + each in first[1].format.name), "420")
    pixel_format = f"yuv{chroma}p10le" if bit_depth(first[1]) > 8 else f"yuv{chroma}p"
    converter = VideoReformatter()
    for time, frame in chain([first], frames):
        convert = _from_rgb if frame.format.is_rgb or frame.format.has_palette else _reformatted
        yield time, convert(converter, frame, shape, pixel_format)


def _reformatted(converter: VideoReformatter, frame: av.VideoFrame, shape: Shape, pixel_format: str) -> av.VideoFrame:
    """With the same matrix and range."""
    if frame.format.name.startswith(("yuvj", "gray")) and frame.color_range == ColorRange.UNSPECIFIED:
        frame.color_range = ColorRange.JPEG
    own = frame.color_range
    return converter.reformat(
        frame, shape[1], shape[0], pixel_format, interpolation="BICUBIC", src_color_range=own, dst_color_range=own
    )


def _from_rgb(converter: VideoReformatter, frame: av.VideoFrame, shape: Shape, pixel_format: str) -> av.VideoFrame:
    result = converter.reformat(
        frame, shape[1], shape[0], pixel_format, dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
    )
    result.colorspace = _BT709
    if result.color_primaries == ColorPrimaries.UNSPECIFIED:
        result.color_primaries = ColorPrimaries.BT709
    if result.color_trc == ColorTrc.UNSPECIFIED:
        result.color_trc = ColorTrc.BT709
    return result


def _progressive(frames: Iterable[TimedFrame]) -> Iterator[TimedFrame]:
    """x264 ignores the regions of interlaced frames. The filter starts with the first of them, and lags by one."""
    graph, times = None, deque[float]()

    def through(graph: Graph, frame: av.VideoFrame | None) -> Iterator[TimedFrame]:
        graph.vpush(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while ready := graph.vpull():
                yield times.popleft(), ready

    for time, frame in frames:
        if graph is None and frame.interlaced_frame:
            graph = filter_chain(frame, [("bwdif", "mode=send_frame:deint=interlaced")])
        if graph is None:
            yield time, frame
        else:
            times.append(time)
            yield from through(graph, frame)
    if graph:
        yield from through(graph, None)


def _turned(frames: Iterable[TimedFrame], orientation: Orientation) -> Iterator[TimedFrame]:
    steps: list[tuple[bool, Filter]] = [
        (orientation.transposed, ("transpose", "cclock_flip")),
        (orientation.mirrored, ("hflip", None)),
        (orientation.flipped, ("vflip", None)),
    ]
    filters, graph = [step for needed, step in steps if needed], None
    for time, frame in frames:
        if filters:
            # An encoder would otherwise pass the rotation on, and a player would apply it again.
            graph = graph or filter_chain(frame, [*filters, ("sidedata", "mode=delete:type=DISPLAYMATRIX")])
            frame = filtered(graph, frame)
        yield time, frame
