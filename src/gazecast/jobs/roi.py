"""QP offsets for an encoder other than gazecast's."""

from pathlib import Path
from typing import Unpack, cast, get_args

from gazecast.delivery.encoding.ladders import scaled_shape
from gazecast.delivery.encoding.offsets import GazeOffsets, check_strength
from gazecast.delivery.encoding.roi_maps import RoiMaps, block_size, write_roi_maps
from gazecast.encode_options import Codec, RoiFormat
from gazecast.errors import UsageError, one_of
from gazecast.files import StrPath
from gazecast.jobs.maps import SavedResult, resolve_input
from gazecast.jobs.offsets import maps_and_regions
from gazecast.media import Clip
from gazecast.media.encoding.frames import stored_shape
from gazecast.media.encoding.roi import BlockGrid
from gazecast.media.spherical.layout import Orientation
from gazecast.models import Model
from gazecast.options import ReadOptions
from gazecast.outputs import OutputGuard
from gazecast.progress import Reporter

_BLOCKS_PX = (4, 512)
_ARRAYS = ("npz", "npy")


def roi(
    source: SavedResult | Clip,
    out: StrPath | None = None,
    *,
    format: RoiFormat | None = None,
    codec: Codec = "h264",
    block_px: int | None = None,
    size: str | None = None,
    strength: float = 1.0,
    protect: bool = True,
    rate_neutral: bool = False,
    upright: bool = True,
    maps: SavedResult | None = None,
    model: StrPath | Model = "default",
    force: bool = False,
    reporter: Reporter | None = None,
    **options: Unpack[ReadOptions],
) -> RoiMaps:
    """Give each frame's QP offsets, those that `encode` uses, for any encoder.

    Parameters
    ----------
    source
        A video, a still, a folder of frames, a clip, or a saved result whose video can be found.
    out
        The file to write, if any.
    format
        ``"svt-av1"`` for its ``--roi-map-file``, ``"kvazaar"`` for its ``--roi``, ``"nvenc"`` for the raw bytes of
        one ``qpDeltaMap`` after another, or NumPy's ``"npz"`` or ``"npy"``, which the ending of `out` also names.
    codec
        What NVENC will encode, which sets the size of its blocks.
    block_px
        The side of a block for NumPy's formats; 16 by default. The other formats have their own.
    size
        The size at which the video will be encoded, if it is scaled first; as in `encode`.
    strength
        How far the offsets follow the gaze, from 0 to 3.
    protect
        Whether to spare faces and text the coarsest offsets. With saved maps, this costs a pass over the video.
    rate_neutral
        Whether to centre the offsets, for an encoder that aims at a bitrate. Otherwise they are near 0 at the gaze
        and rise elsewhere, for constant quality.
    upright
        Whether the encoder gets rotated video upright, as the ``ffmpeg`` command decodes it, or as it is stored.
    maps
        A saved result to use instead of predicting.
    model
        What predicts the gaze; see `predict`.
    force
        Whether to replace a read-only output.
    reporter
        Told of progress and of the output.
    **options
        How to read the input; see `ReadOptions`.

    Returns
    -------
    RoiMaps
        A (rows, columns) array for each frame, in the order in which they are shown.

    Raises
    ------
    InputError
        If the input cannot be read.
    OutputError
        If the output cannot be written.
    UsageError
        If an option has a value that it cannot take.

    Examples
    --------
    >>> gazecast.roi("talk.mp4", "talk.roi.txt", format="svt-av1")
    >>> offsets = np.asarray(gazecast.roi("talk.mp4"))  # (frames, rows, columns)
    """
    reporter = reporter or Reporter()
    kind = _format(format, out)
    codec_name = one_of(codec, get_args(Codec), "codec")
    check_strength(strength)
    own_block_px = block_size(kind, codec_name)
    if block_px not in (None, own_block_px) and kind not in _ARRAYS:
        raise UsageError(f"The format {kind} has blocks of {own_block_px} pixels. Leave out --block.")
    if block_px is not None and not _BLOCKS_PX[0] <= block_px <= _BLOCKS_PX[1]:
        raise UsageError(f"A block has from {_BLOCKS_PX[0]} to {_BLOCKS_PX[1]} pixels a side, not {block_px}.")
    resolved = resolve_input(source, maps, reporter=reporter, **options)
    guard = OutputGuard(resolved.files, named=[out], force=force, reporter=reporter)
    grid = _grid(resolved.clip, size, block_px or own_block_px, upright)
    result, regions = maps_and_regions(resolved, model, reporter, protect=protect)
    offsets = GazeOffsets(result, resolved.clip.layout, strength, regions, rate_neutral=rate_neutral)
    found = RoiMaps(result.times, grid, offsets)
    if out:
        with guard.writing(out) as draft:
            write_roi_maps(draft, found, kind, codec_name, binary=Path(out).suffix == ".bin")
    return found


def _format(name: str | None, out: StrPath | None) -> RoiFormat:
    if name is None:
        name = Path(out).suffix.lower().lstrip(".") if out else "npz"
        if name not in _ARRAYS:
            raise UsageError(f"{out} does not name a format. Pass --format, one of: {', '.join(get_args(RoiFormat))}.")
    return cast(RoiFormat, one_of(name, get_args(RoiFormat), "format"))


def _grid(clip: Clip, size: str | None, block_px: int, upright: bool) -> BlockGrid:
    orientation = clip.layout.orientation
    turn = -1 if orientation.transposed else 1
    shape = scaled_shape(size, clip.layout.shape) if size else stored_shape(clip)[::turn]
    return BlockGrid(shape, block_px, Orientation()) if upright else BlockGrid(shape[::turn], block_px, orientation)
