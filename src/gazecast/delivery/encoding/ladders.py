"""Picture sizes, and the ladders of sizes and bitrates between which a player switches."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gazecast.delivery.bitrates import bits_per_second
from gazecast.errors import UsageError
from gazecast.geometry import Shape
from gazecast.lists import listed
from gazecast.media.encoding.settings import Encoding
from gazecast.sizes import pair

SEGMENT_S = 2.0  # the key-frame interval of a ladder, unless another is given
_SIDES_PX = (16, 16384)
_MOST_RUNGS = 12
_DEFAULT_SIDES = (2160, 1440, 1080, 720, 480, 360)  # the shorter sides of the usual rungs
_DEFAULT_STEP = 1.25  # a default rung is at least this much smaller than the source


class Rung(NamedTuple):
    """One rendition of a ladder."""

    shape: Shape  # upright
    encoding: Encoding


def scaled_shape(size: str | int, shape: Shape) -> Shape:
    """The even shape, with the proportions of `shape`, that a size such as 720p or 1280x720 asks for.

    ``720p`` gives the shorter side, and ``1280x720`` a box to fit into.
    """
    if match := re.fullmatch(r"(\d{1,5})p?", str(size).strip().lower()):
        scale = int(match[1]) / min(shape)
    else:
        width, height = pair(str(size), "1280x720 or 720p", *_SIDES_PX)
        scale = min(width / shape[1], height / shape[0])
    result = tuple(2 * round(side * scale / 2) for side in shape)
    if not _SIDES_PX[0] <= min(result) <= max(result) <= _SIDES_PX[1]:
        raise UsageError(f"At {size} the sides would not lie between {_SIDES_PX[0]} and {_SIDES_PX[1]} pixels.")
    return result


def ladder_rungs(ladder: str | Sequence[str] | None, shape: Shape, encoding: Encoding) -> list[Rung]:
    """The rungs, smallest first, from items such as ``720p`` or ``720p:2M``. With none, the usual sizes up to `shape`.

    A rung's bitrate is its average, or its cap if a CRF is given. `maxrate` and `bufsize` are those of the highest
    bitrate, and shrink with it.
    """
    items = [str(item).partition(":") for item in listed(ladder) or _usual_sizes(shape)]
    if len(items) > _MOST_RUNGS:
        raise UsageError(f"A ladder has at most {_MOST_RUNGS} rungs.")
    rates = [bits_per_second(rate) if rate else None for *_, rate in items]
    if encoding.bitrate and len(items) > 1:
        raise UsageError("Give each rung its own bitrate, as in --ladder 720p:2M,360p:600k.")
    top = max(filter(None, rates), default=1)
    encoding = replace(encoding, keyframe_interval_s=encoding.keyframe_interval_s or SEGMENT_S)
    rungs = {
        Rung(scaled_shape(size, shape), _at_rate(encoding, rate, rate / top) if rate else encoding)
        for (size, *_), rate in zip(items, rates, strict=True)
    }
    return sorted(rungs, key=lambda rung: (rung.shape, rung.encoding.bitrate or rung.encoding.max_rate or 0))


def _usual_sizes(shape: Shape) -> list[int]:
    return [min(shape), *(side for side in _DEFAULT_SIDES if side * _DEFAULT_STEP <= min(shape))]


def _at_rate(encoding: Encoding, rate: int, share_of_top: float) -> Encoding:
    buffer_bits = round(encoding.buffer_bits * share_of_top) if encoding.buffer_bits else None
    if encoding.crf is not None:
        if encoding.max_rate:
            raise UsageError("With a CRF, each rung's bitrate is already its cap. Leave out --maxrate.")
        return replace(encoding, max_rate=rate, buffer_bits=buffer_bits)
    max_rate = round(encoding.max_rate * share_of_top) if encoding.max_rate else None
    return replace(encoding, bitrate=rate, max_rate=max_rate, buffer_bits=buffer_bits)
