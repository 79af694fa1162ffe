"""Planning the tiles of a 360 stream, and encoding them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack, get_args

from gazecast.delivery.bitrates import bits_per_second
from gazecast.delivery.encoding.ladders import scaled_shape
from gazecast.delivery.tiling.encoding import MOST_RENDITIONS, crfs_for, encode_tiles, measured_costs
from gazecast.delivery.tiling.grid import TileGrid
from gazecast.delivery.tiling.plan import TileCosts, tile_plan
from gazecast.encode_options import Codec, Preset
from gazecast.errors import InputError, UsageError, one_of
from gazecast.files import StrPath, suffix_of
from gazecast.geometry import Shape, Surface
from gazecast.jobs.maps import SavedResult, as_result, is_result, resolve_input
from gazecast.jobs.streaming import DASH, segment_folder, write_package
from gazecast.lists import listed
from gazecast.media import Clip
from gazecast.media.encoding.carrying import CarryOptions, carried_over
from gazecast.media.encoding.coded import frame_rate
from gazecast.media.encoding.frames import surface_frames
from gazecast.media.encoding.muxing import ADAPTIVE
from gazecast.media.encoding.packaging import AdaptationSet
from gazecast.media.encoding.settings import BLOCK_PX, Encoding
from gazecast.models import Model
from gazecast.options import ReadOptions
from gazecast.outputs import OutputGuard
from gazecast.progress import Reporter
from gazecast.sizes import pair

_SEGMENTS_S = (0.1, 60)
_UNTILED = CarryOptions(drop=("chapters", "attachments", "spherical"))  # which have no place among tiles


def tiles(
    source: SavedResult | Clip,
    out: StrPath | None = None,
    *,
    grid: str = "8x4",
    segment_s: float = 1.0,
    viewport: str = "100x90",
    ladder: str | Sequence[str | float] = "4M,10M,25M",
    budget: str | float = "12M",
    dash: StrPath | None = None,
    size: str | None = None,
    codec: Codec = "h264",
    preset: Preset = "medium",
    maps: SavedResult | None = None,
    model: StrPath | Model = "default",
    force: bool = False,
    reporter: Reporter | None = None,
    **options: Unpack[ReadOptions],
) -> dict[str, Any]:
    """Choose a level of quality for each tile and segment of a 360 video, for the best quality in the viewport.

    Parameters
    ----------
    source
        A 360 video, a clip, or a saved result. A plan alone does not need the result's video.
    out
        A JSON file for the plan, if any.
    grid
        The columns and rows of tiles.
    segment_s
        A segment's seconds. With `dash`, it is rounded to whole frames.
    viewport
        The degrees that a viewer sees, across by down.
    ladder
        The bitrate of the whole sphere at each level, as in ``"4M,10M,25M"``.
    budget
        The most bitrate that a segment's tiles may take together.
    dash
        A ``.mpd`` manifest to write. Every tile is then encoded at every level, into a folder beside it, and the
        plan goes by their measured sizes and errors.
    size
        The size of the whole equirectangular picture, as in ``"3840x1920"``. By default, the video's own.
    codec
        Whose blocks the tiles' edges follow. `dash` takes ``"h264"`` or ``"hevc"``.
    preset
        The encoder's speed for `dash`.
    maps
        A saved result to use instead of predicting.
    model
        What predicts the gaze; see `predict`.
    force
        Whether to replace an output that is read-only, edited or not gazecast's own.
    reporter
        Told of progress and of each output.
    **options
        How to read the input; see `ReadOptions`.

    Returns
    -------
    dict
        The plan, with the keys that docs/tiles.md lists.

    Raises
    ------
    InputError
        If the input cannot be read or is not 360.
    OutputError
        If an output cannot be written or may not be replaced.
    UsageError
        If an option has a value that it cannot take, or the budget is below the lowest level.

    Examples
    --------
    >>> plan = gazecast.tiles("room.mp4", grid="6x3", ladder="1M,3M,9M", budget="4M")
    >>> plan["segments"][0]["level"]  # rows of levels, from the top
    """
    reporter, allowed = reporter or Reporter(), bits_per_second(budget)
    rates = sorted({bits_per_second(rate) for rate in listed(ladder)})
    shape = tuple(round(count) for count in pair(grid, "8x4", 1, 64)[::-1])
    viewport_deg = pair(viewport, "100x90", 10, 160)
    encoding = Encoding(one_of(codec, get_args(Codec), "codec"), one_of(preset, get_args(Preset), "preset"))
    if not rates or allowed < rates[0]:
        raise UsageError("The budget must at least pay for the ladder's lowest rung.")
    if not _SEGMENTS_S[0] <= segment_s <= _SEGMENTS_S[1]:
        raise UsageError(f"A segment lasts from {_SEGMENTS_S[0]} to {_SEGMENTS_S[1]} s, not {segment_s}.")
    if dash:
        _check_encodable(Path(dash), encoding, shape[0] * shape[1] * len(rates))

    clip, measured = None, None
    if is_result(source):
        source = as_result(source)
    if is_result(source) and not (dash or maps or _has_video(source)):
        result = as_result(source)
        guard = OutputGuard(result.files, named=[out], force=force, reporter=reporter)
        _require_360(result.surface, result.file or "this result")
        tile_grid = _tile_grid(shape, scaled_shape(size, (1, 2)) if size else None, encoding.codec, False, reporter)
    else:
        resolved = resolve_input(source, maps, reporter=reporter, **options)
        clip, folder = resolved.clip, segment_folder(Path(dash)) if dash else None
        guard = OutputGuard(resolved.files, named=[out, dash], implied=[folder], force=force, reporter=reporter)
        _require_360(clip.surface, clip.path)
        if dash:
            resolved.require_video("encode")
        own = clip.layout.picture_shape
        picture_shape = scaled_shape(size, own) if size else tuple(side + side % 2 for side in own)
        tile_grid = _tile_grid(shape, picture_shape, encoding.codec, bool(dash), reporter)
        result = resolved.result(model, reporter)
    if dash and clip and clip.fps:
        segment_s = max(1, round(segment_s * clip.fps.value)) / float(frame_rate(clip.fps.value))
        encoding = Encoding(encoding.codec, encoding.preset, keyframe_interval_s=segment_s)
        measured = _write_dash(Path(dash), clip, tile_grid, rates, encoding, guard, reporter)
    plan = tile_plan(result, tile_grid, viewport_deg, segment_s, rates, allowed, measured)
    if over := sum(segment["bitrate"] > allowed + 1 for segment in plan["segments"]):
        reporter.note(f"In {over} of the segments, even the lowest level takes more than the budget.")
    if out:
        with guard.writing(out) as draft:
            draft.write_text(json.dumps(plan) + "\n")
    return plan


def _write_dash(
    manifest: Path, clip: Clip, tile_grid: TileGrid, rates: list[int], encoding: Encoding, guard: OutputGuard,
    reporter: Reporter,
) -> TileCosts:  # fmt: skip
    segment_s, costs = encoding.keyframe_interval_s, []
    assert segment_s
    source = surface_frames(clip, tile_grid.picture_shape, reporter.task(manifest))
    carried = carried_over(clip, ADAPTIVE, source.zero_s, _UNTILED, reporter.note)

    def encode(scratch: Path) -> list[AdaptationSet]:
        coded = encode_tiles(source, tile_grid, crfs_for(clip, tile_grid, rates, encoding, scratch), encoding, scratch)
        costs.append(measured_costs(source, tile_grid, coded, segment_s))
        regions = ((*rectangle, *tile_grid.picture_shape[::-1]) for rectangle in tile_grid.rectangles())
        return [AdaptationSet(levels, region) for levels, region in zip(coded, regions, strict=True)]

    write_package(manifest, guard, encode, carried, segment_s)
    return costs[0]


def _tile_grid(shape: Shape, picture_shape: Shape | None, codec: str, encoded: bool, reporter: Reporter) -> TileGrid:
    if picture_shape is None:
        reporter.note("The video was not found, so the plan has no pixel rectangles. Pass --size for those.")
        return TileGrid.even(shape)
    if tile_grid := TileGrid.on_blocks(shape, picture_shape, BLOCK_PX[codec]):
        return tile_grid
    cause = (
        f"{shape[1]}×{shape[0]} tiles of a {picture_shape[1]}×{picture_shape[0]} picture are smaller than the "
        f"{BLOCK_PX[codec]}-pixel blocks of {codec}"
    )
    if encoded:
        raise UsageError(f"{cause}. Choose a coarser grid.")
    reporter.note(f"{cause}, so the plan has no pixel rectangles.")
    return TileGrid.even(shape)


def _has_video(saved: SavedResult) -> bool:
    return any(path.exists() for path in as_result(saved).sources)


def _check_encodable(manifest: Path, encoding: Encoding, renditions: int) -> None:
    suffix_of(manifest, [DASH], "kind of manifest")
    if encoding.codec == "av1":
        raise UsageError("Tiles are encoded as h264 or hevc. For av1, leave out --dash and use the plan's rectangles.")
    if renditions > MOST_RENDITIONS:
        raise UsageError(f"The tiles and levels make {renditions} streams; the limit is {MOST_RENDITIONS}. Use fewer.")


def _require_360(surface: Surface, name: StrPath) -> None:
    if not surface.wraps:
        raise InputError(f"Tiles are for 360 video, and {name} is flat. If it is not, pass --projection 360.")
