"""Predicting a long video as time ranges, which are then joined."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from math import inf
from pathlib import Path

from gazecast import models
from gazecast.media import Clip
from gazecast.media.timing import TimeRange
from gazecast.saliency import Estimate, Saliency, load

PIECE_S = 120
_LEAD_S = 12  # longer than any model remembers, so that a piece starts as the whole would have gone on


def spans(clip: Clip) -> list[TimeRange]:
    """None for a clip that is short, or cannot be read from the middle."""
    count = round(clip.duration_s / PIECE_S)
    if count < 2 or not clip.is_divisible:
        return []
    joins = [float(round(clip.start_s + clip.duration_s * number / count)) for number in range(1, count)]
    return list(pairwise([-inf, *joins, inf]))


def predict_piece(clip: Clip, model: str, span: TimeRange, path: Path) -> None:
    """A range that holds no frame leaves an empty file."""
    estimates = models.create(model).estimates(replace(clip, span=(span[0] - _LEAD_S, span[1])))
    piece = Saliency.collect(estimates, clip.surface, {})
    if len(piece):
        piece.save(path)
    else:
        path.touch()


def joined(pieces: list[tuple[TimeRange, Path]]) -> Iterator[Estimate]:
    for span, path in pieces:
        if path.stat().st_size:
            yield from (estimate for estimate in load(path).estimates() if estimate.time >= span[0])
