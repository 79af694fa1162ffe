"""Predicting a long video in chunks of time, which are then joined."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import NamedTuple

from gazecast import models
from gazecast.media import Clip
from gazecast.media.timing import TimeRange
from gazecast.saliency import Estimate, Saliency, load

CHUNK_S = 120
_WARM_UP_S = 12  # longer than any model remembers, so that a chunk starts as the whole would have gone on


class Chunk(NamedTuple):
    time_range: TimeRange
    path: Path  # of its maps


def time_ranges(clip: Clip) -> list[TimeRange]:
    """Those of the clip's chunks. There are none if it is short, or cannot be read from the middle."""
    count = round(clip.duration_s / CHUNK_S)
    if count < 2 or not clip.is_divisible:
        return []
    joins = [float(round(clip.start_s + clip.duration_s * number / count)) for number in range(1, count)]
    return list(pairwise([-inf, *joins, inf]))


def predict_chunk(clip: Clip, model: str | models.Model, chunk: Chunk) -> None:
    """A chunk that holds no frame leaves an empty file."""
    start_s, end_s = chunk.time_range
    estimates = models.create(model).estimates(replace(clip, span=(start_s - _WARM_UP_S, end_s)))
    result = Saliency.collect(estimates, clip.surface, {})
    if len(result):
        result.save(chunk.path, exact=True)
    else:
        chunk.path.touch()


def joined(chunks: Iterable[Chunk]) -> Iterator[Estimate]:
    """The chunks' estimates in order, without those of their warm-up."""
    for (start_s, _), path in chunks:
        if path.stat().st_size:
            yield from (estimate for estimate in load(path).estimates() if estimate.time >= start_s)
