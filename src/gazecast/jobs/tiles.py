"""Planning the tiles of a 360 stream."""

import json
from collections.abc import Sequence
from typing import Any, Unpack

from gazecast.delivery.bitrates import bits_per_second
from gazecast.delivery.tiling.plan import tile_plan
from gazecast.errors import InputError, UsageError
from gazecast.files import StrPath
from gazecast.geometry import Surface
from gazecast.jobs.maps import SavedResult, as_result, is_result, resolve_input
from gazecast.matching import check_unchanged
from gazecast.media import Clip
from gazecast.models import Model
from gazecast.options import ReadOptions
from gazecast.outputs import OutputGuard
from gazecast.progress import Reporter
from gazecast.sizes import pair


def tiles(
    source: SavedResult | Clip,
    out: StrPath | None = None,
    *,
    grid: str = "8x4",
    segment_s: float = 1.0,
    viewport: str = "100x90",
    ladder: str | Sequence[str | float] = "4M,10M,25M",
    budget: str | float = "12M",
    maps: SavedResult | None = None,
    model: StrPath | Model = "default",
    force: bool = False,
    reporter: Reporter | None = None,
    **options: Unpack[ReadOptions],
) -> dict[str, Any]:
    """For each segment and tile, the chance of being in a viewport and a rung of the ladder. `out` gets it as JSON.

    `grid` is columns by rows. Each rung is the bitrate of the whole sphere at that quality, as is the budget.
    """
    reporter, allowed = reporter or Reporter(), bits_per_second(budget)
    rates = sorted({bits_per_second(rate) for rate in (ladder.split(",") if isinstance(ladder, str) else ladder)})
    shape, angles = [round(side) for side in pair(grid, "8x4", 1, 64)[::-1]], pair(viewport, "100x90", 10, 160)
    if not rates or allowed < rates[0]:
        raise UsageError("The budget must at least pay for the ladder's lowest rung.")
    if not 0.1 <= segment_s <= 60:
        raise UsageError(f"A segment lasts from 0.1 to 60 s, not {segment_s}.")
    if is_result(source) and maps is None:  # the video itself is not needed
        result = as_result(source)
        guard = OutputGuard(result.files, named=[out], force=force, reporter=reporter)
        _require_360(result.surface, result.file or "this result")
        check_unchanged(result)
    else:
        resolved = resolve_input(source, maps, reporter=reporter, **options)
        guard = OutputGuard(resolved.files, named=[out], force=force, reporter=reporter)
        _require_360(resolved.clip.surface, resolved.clip.path)
        result = resolved.result(model, reporter)
    planned = tile_plan(result, shape, angles, segment_s, rates, allowed)
    if out:
        with guard.writing(out) as draft:
            draft.write_text(json.dumps(planned) + "\n")
    return planned


def _require_360(surface: Surface, name: StrPath) -> None:
    if not surface.wraps:
        raise InputError(f"Tiles are for 360 video, and {name} is flat. If it is not, pass --projection 360.")
