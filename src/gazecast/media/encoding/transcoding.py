"""Encoding a clip again as it is stored, with its sound, timing and tags."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from fractions import Fraction
from io import BytesIO
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer
from av.filter import Graph
from av.video.reformatter import VideoReformatter

from gazecast.errors import InputError, UsageError, one_of
from gazecast.geometry import Array, Shape
from gazecast.media.audio.channels import sa3d_box
from gazecast.media.clip import Clip
from gazecast.media.containers.demuxing import open_container, picture_stream
from gazecast.media.containers.mp4_boxes import append_to_entry, box, read_tracks
from gazecast.media.encoding.roi import BLOCK, Regions, source
from gazecast.media.encoding.writing import add_video, copied, encoded, interleave, open_output
from gazecast.media.spherical.metadata import spherical_boxes
from gazecast.prefetch import prefetch
from gazecast.progress import Progress, tracked

CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
_CODECS = {"h264": "libx264", "hevc": "libx265"}
_PRESETS = ("ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow")
_KEPT_FORMATS = {f"yuv{kind}p{bits}" for kind in ("420", "422", "444") for bits in ("", "10le")} | {"yuvj420p"}
_MOST_CELLS = 40  # along the longer side; each rectangle costs time, and the maps hold no more detail
_BT601 = 6
Timed = tuple[float, av.VideoFrame]
Offsets = Callable[[float, Shape], Array]  # at a time, for a grid of this shape over the upright frame


@dataclass(frozen=True)
class Encoding:
    codec: str = "h264"
    preset: str = "medium"
    crf: float | None = None  # with neither this nor a bitrate, the encoder's own
    bitrate: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "codec", one_of(self.codec, _CODECS, "codec"))
        object.__setattr__(self, "preset", one_of(self.preset, _PRESETS, "preset"))
        if self.crf is not None and self.bitrate is not None:
            raise UsageError("Give a bitrate or a CRF, not both.")
        if self.crf is not None and not 1 <= self.crf <= 51:
            raise UsageError("The CRF runs from 1 to 51. At 0 the encoder is lossless, and ignores regions.")

    def options(self, *, regions: bool) -> dict[str, str]:
        rate = {key: str(value) for key, value in (("crf", self.crf), ("b", self.bitrate)) if value}
        # Regions act through adaptive quantisation, which the fastest presets switch off.
        adaptive = ":aq-mode=1:aq-strength=1" * (regions and self.preset in _PRESETS[:2])
        own = {"x264-params": adaptive[1:]} if self.codec == "h264" else {"x265-params": "log-level=none" + adaptive}
        return {"preset": self.preset} | rate | {key: value for key, value in own.items() if value}


def check_container(clip: Clip, kind: str) -> None:
    """Refuse, before any work, a container that cannot take the sound as it is."""
    if not _sound_file(clip).is_file():
        return
    with open_container(_sound_file(clip)) as container:
        for stream in _sounds(container):
            codec = stream.cctx.codec.canonical_name
            # FFmpeg would put Vorbis into MP4, where no player expects it.
            if not _takes(kind, stream) or (codec == "vorbis" and kind != "matroska"):
                way = "Write a .mkv file" if _takes("matroska", stream) else "Convert it, and pass that with --sound"
                raise InputError(f"The sound of {clip.path} is {codec}, which {kind} cannot hold. {way}.")


def _takes(kind: str, stream: av.AudioStream) -> bool:
    try:
        with av.open(BytesIO(), "w", format=kind) as output:
            output.add_stream_from_template(stream)
            output.start_encoding()
    except (av.FFmpegError, ValueError):
        return False
    return True


def transcode(
    clip: Clip, path: Path, kind: str, encoding: Encoding, offsets: Offsets | None, progress: Progress | None
) -> None:
    """`path` lies in a scratch folder. Matroska takes spherical tags only from a stream copy, hence two steps."""
    tags = b"" if clip.picture and clip.picture.guessed else spherical_boxes(clip.layout)
    zero_s = 0.0 if clip.is_divisible else clip.start_s  # a broadcast's clock starts anywhere
    _encode(clip, silent := path.with_name("picture.mp4"), zero_s, encoding, offsets, progress)
    append_to_entry(silent, b"vide", tags)
    declared = []
    with ExitStack() as stack:
        output, picture = (
            stack.enter_context(open_output(path, kind)),
            stack.enter_context(open_container(silent)),
        )
        streams, file = [copied(output, picture, picture.streams.video[0])], _sound_file(clip)
        if encoding.codec == "hevc" and kind != "matroska":
            output.streams.video[0].cctx.codec_tag = "hvc1"  # the only one that Apple's players take
        if file.is_file():
            original = stack.enter_context(open_container(file))
            output.metadata.update({key: value for key, value in original.metadata.items() if key != "encoder"})
            tracks = read_tracks(file) if original.format.name.startswith("mov") else {}
            for stream in _sounds(original):
                own = stack.enter_context(open_container(file))
                streams.append(
                    copied(output, own, own.streams[stream.index], zero_s - (clip.track.offset_s if clip.track else 0))
                )
                payload = tracks[stream.id].extras.get(b"SA3D") if stream.id in tracks else None
                declared.append(box(b"SA3D", payload) if payload else _declared(clip, stream.index))
        interleave(output, *streams)
    if kind != "matroska":
        written = list(read_tracks(path).values())
        append_to_entry(path, b"vide", b"" if b"sv3d" in written[0].extras else tags)
        for number, (track, addition) in enumerate(zip(written[1:], declared, strict=False)):
            append_to_entry(path, b"soun", b"" if b"SA3D" in track.extras else addition, number)


def _sound_file(clip: Clip) -> Path:
    """What a model may hear has no bearing on what is copied."""
    return clip.track.path if clip.track else clip.path


def _sounds(container: InputContainer) -> list[av.AudioStream]:
    return [stream for stream in container.streams.audio if stream.cctx]


def _declared(clip: Clip, index: int) -> bytes:
    track = clip.track if clip.sound and not clip.sound.guessed else None
    return sa3d_box(track.channels) if track and track.index == index and track.channels.form == "ambix" else b""


def _encode(
    clip: Clip, path: Path, zero_s: float, encoding: Encoding, offsets: Offsets | None, progress: Progress | None
) -> None:
    assert clip.fps
    frames = _uniform((time, picture.frame) for time, picture in tracked(clip.frames(), clip, progress) if picture)
    first = next(frames)
    frame, orientation = first[1], clip.layout.orientation
    cell = BLOCK * -(-max(frame.width, frame.height) // (BLOCK * _MOST_CELLS))
    regions, cells = Regions(cell), (-(-frame.height // cell), -(-frame.width // cell))

    def marked(time: float, frame: av.VideoFrame) -> Timed:
        frame.pict_type = av.video.frame.PictureType.NONE  # or the encoder would copy the source's choices
        if offsets:
            frame = regions.marked(
                frame, orientation.undo(offsets(time, cells[:: -1 if orientation.transposed else 1]))
            )
        return time - zero_s, frame

    with open_output(path, "mp4") as output:
        video = add_video(output, _CODECS[encoding.codec], clip.fps.value, encoding.options(regions=bool(offsets)))
        context = video.cctx
        context.width, context.height, context.pix_fmt = frame.width, frame.height, frame.format.name
        for tag in ("colorspace", "color_range", "color_primaries", "color_trc"):
            setattr(context, tag, getattr(frame, tag))
        video.set_display_matrix(orientation.matrix())
        if clip.kind == "video":
            with open_container(clip.path) as container:
                stream = picture_stream(container)
                ratio = stream.sample_aspect_ratio if stream else None
            context.sample_aspect_ratio = ratio or Fraction(1)
        with closing(prefetch((marked(*each) for each in chain([first], frames)), depth=4)) as ready:
            interleave(output, encoded(video, ready))


def _uniform(frames: Iterator[Timed]) -> Iterator[Timed]:
    """At the first frame's size, with even sides, in a format that both encoders take, and progressive."""
    first, converter = next(frames), VideoReformatter()
    own, width, height = first[1].format, *(side + side % 2 for side in (first[1].width, first[1].height))
    kept = own.name if own.name in _KEPT_FORMATS else "yuv420p" + "10le" * (own.components[0].bits > 8)

    def converted(frame: av.VideoFrame) -> av.VideoFrame:
        if not (frame.format.is_rgb or frame.format.has_palette):
            return converter.reformat(frame, width, height, kept)
        frame = converter.reformat(frame, width, height, kept, dst_colorspace="ITU601", dst_color_range="MPEG")
        frame.colorspace = _BT601
        return frame

    return _progressive((time, converted(frame)) for time, frame in chain([first], frames))


def _progressive(frames: Iterable[Timed]) -> Iterator[Timed]:
    """x264 ignores the regions of interlaced frames. The filter starts with the first of them, and lags by one."""
    graph, times = None, deque[float]()

    def through(graph: Graph, frame: av.VideoFrame | None) -> Iterator[Timed]:
        graph.vpush(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while ready := graph.vpull():
                yield times.popleft(), ready

    for time, frame in frames:
        if graph is None and frame.interlaced_frame:
            graph = Graph()
            filters = (
                source(graph, frame),
                graph.add("bwdif", "mode=send_frame:deint=interlaced"),
                graph.add("buffersink"),
            )
            graph.link_nodes(*filters).configure()
        if graph:
            times.append(time)
        yield from through(graph, frame) if graph else [(time, frame)]
    yield from through(graph, None) if graph else ()
