"""Encoding a video with its bits where people look."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, Unpack, get_args

from gazecast.delivery.encoding.ladders import Rung, ladder_rungs, scaled_shape
from gazecast.delivery.encoding.offsets import GazeOffsets, check_strength
from gazecast.delivery.encoding.settings import checked, split_options
from gazecast.encode_options import ContainerName, EncodeOptions
from gazecast.errors import UsageError, one_of
from gazecast.files import StrPath, suffix_of
from gazecast.jobs.maps import SavedResult, resolve_input
from gazecast.jobs.offsets import maps_and_regions
from gazecast.jobs.streaming import DASH, HLS, is_pipe, piped, segment_folder, write_package
from gazecast.media import Clip
from gazecast.media.encoding.carrying import carried_over
from gazecast.media.encoding.coded import CodedVideo
from gazecast.media.encoding.frames import stored_frames
from gazecast.media.encoding.muxing import ADAPTIVE, BY_SUFFIX, FRAGMENTED_MP4, Container
from gazecast.media.encoding.packaging import AdaptationSet
from gazecast.media.encoding.renditions import Rendition, encode_renditions
from gazecast.media.encoding.settings import Encoding
from gazecast.media.encoding.writing import write_file
from gazecast.models import Model
from gazecast.outputs import OutputGuard
from gazecast.progress import Reporter

_BUFFER_TOLERANCE = 1.02  # encoders count their bits without the container's framing


def encode(
    source: SavedResult | Clip,
    out: StrPath | BinaryIO,
    *,
    strength: float = 1.0,
    protect: bool = True,
    size: str | None = None,
    ladder: str | Sequence[str] | None = None,
    container: ContainerName | None = None,
    maps: SavedResult | None = None,
    model: StrPath | Model = "default",
    force: bool = False,
    reporter: Reporter | None = None,
    **options: Unpack[EncodeOptions],
) -> None:
    """Encode a video so that it keeps its quality where people look, and spends fewer bits elsewhere.

    Sound, subtitles, chapters, attachments, timing, colours and 360 metadata are kept.

    Parameters
    ----------
    source
        A video, a folder of frames, a clip, or a saved result whose video can be found.
    out
        A ``.mp4``, ``.mov``, ``.mkv`` or ``.ts`` file; a ``.m3u8`` or ``.mpd`` manifest for an HLS or DASH ladder,
        whose segments go into a folder beside it; or a pipe: ``"-"`` or a file that is open for bytes.
    strength
        How far the bits follow the gaze, from 0 (the plain encoder) to 3.
    protect
        Whether to spare faces and text the coarsest quantisers. With saved maps, this costs a pass over the video.
    size
        Scales the picture: ``"720p"`` gives its shorter side, and ``"1280x720"`` a box to fit into.
    ladder
        A manifest's rungs, as in ``"720p:2M,360p:600k"``. By default, the usual sizes up to the source's own.
    container
        What `out` holds, where its name does not say. A pipe gets MPEG-TS by default, or Matroska for AV1.
    maps
        A saved result to use instead of predicting.
    model
        What predicts the gaze; see `predict`.
    force
        Whether to replace an output that is read-only, edited or not gazecast's own.
    reporter
        Told of progress, of what was converted or left out, and of each output.
    **options
        The codec, the rate control and how to read the input; see `EncodeOptions`.

    Raises
    ------
    InputError
        If the input cannot be read, or holds something that the container cannot and that is not in `drop`.
    OutputError
        If the output cannot be written or may not be replaced, or the program that encodes AV1 is missing.
    UsageError
        If the options do not go together, or the encoder refuses them.

    Examples
    --------
    >>> gazecast.encode("talk.mp4", "small.mp4", crf=26)
    >>> gazecast.encode("talk.mp4", "stream/talk.m3u8", ladder="720p:2M,360p:600k", two_pass=True)
    """
    reporter = reporter or Reporter()
    encoding, carry, reading = split_options(options)
    check_strength(strength)
    path = None if is_pipe(out) else Path(out)  # type: ignore[arg-type]
    kind = _container(path, container, encoding.codec)
    if ladder and (size or kind is not ADAPTIVE):
        raise UsageError(f"A ladder takes the place of --size, and needs an output that ends in {HLS} or {DASH}.")
    resolved = resolve_input(source, maps, reporter=reporter, **reading)
    resolved.require_video("encode")
    clip = resolved.clip
    if kind is ADAPTIVE:
        rungs = ladder_rungs(ladder or size, clip.layout.shape, encoding)
    else:
        rungs = [Rung(scaled_shape(size, clip.layout.shape) if size else (), encoding)]
    rungs = [Rung(shape, checked(each, has_offsets=strength > 0)) for shape, each in rungs]
    folder = segment_folder(path) if path and kind is ADAPTIVE else None
    guard = OutputGuard(resolved.files, named=[path], implied=[folder], force=force, reporter=reporter)
    frames = stored_frames(clip, reporter.task(path or Path("pipe")), upright="rotation" not in kind.holds)
    carried = carried_over(clip, kind, frames.zero_s, carry, reporter.note)

    def renditions() -> list[Rendition]:
        offsets = None
        if strength:
            result, regions = maps_and_regions(resolved, model, reporter, protect=protect)
            aims_at_bitrate = all(rung.encoding.bitrate for rung in rungs)
            offsets = GazeOffsets(result, clip.layout, strength, regions, rate_neutral=aims_at_bitrate)
        return [Rendition(each, offsets, shape or None, chroma_420=kind is ADAPTIVE) for shape, each in rungs]

    def encode_ladder(scratch: Path) -> list[AdaptationSet]:
        videos = encode_renditions(frames, renditions(), scratch)
        for video, rung in zip(videos, rungs, strict=True):
            _check_buffer(video, rung.encoding, reporter)
        return [AdaptationSet(videos)]

    if path and kind is ADAPTIVE:
        write_package(path, guard, encode_ladder, carried, rungs[0].encoding.keyframe_interval_s or 0)
        return
    with guard.writing(path) if path else piped(out) as draft:
        _check_buffer(write_file(draft, kind, frames, renditions()[0], carried), rungs[0].encoding, reporter)


def _container(path: Path | None, name: str | None, codec: str) -> Container:
    """`path` is None for a pipe."""
    if name:
        suffix = "." + one_of(name.lstrip("."), get_args(ContainerName), "container")
    elif path:
        suffix = suffix_of(path, [*BY_SUFFIX, HLS, DASH], "kind of output")
    else:
        suffix = ".mkv" if codec == "av1" else ".ts"
    kind = BY_SUFFIX.get(suffix, ADAPTIVE)
    if codec == "av1" and kind.muxer in ("mov", "mpegts"):
        raise UsageError(f"{kind.title} cannot hold AV1. Write a .mp4 or .mkv file.")
    return FRAGMENTED_MP4 if path is None and kind.has_boxes else kind


def _check_buffer(video: CodedVideo, encoding: Encoding, reporter: Reporter) -> None:
    """An encoder that cannot keep to a cap goes on without a word."""
    if encoding.max_rate and encoding.buffer_bits:
        needed = video.buffer_needed(encoding.max_rate)
        if needed > _BUFFER_TOLERANCE * encoding.buffer_bits:
            reporter.note(
                f"The encoder overran the cap of {encoding.max_rate / 1000:.0f}k: a player needs a buffer of "
                f"{needed / 1000:.0f}k, not {encoding.buffer_bits / 1000:.0f}k. Raise the cap, or lower the size."
            )
