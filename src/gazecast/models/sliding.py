"""Running a model of a few pictures along a clip."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TypeVar

from gazecast.geometry import Map
from gazecast.media import Clip, Picture, Ticker
from gazecast.perception.features import LIP_RATE_HZ, MAP_RATE_HZ
from gazecast.perception.shots import CutDetector
from gazecast.prefetch import prefetch
from gazecast.saliency import Estimate

T = TypeVar("T")


def sliding_estimates(
    clip: Clip,
    prepare: Callable[[Picture], T],
    density: Callable[[list[T]], Map],
    *,
    length: int = 1,
    spacing_hz: float | None = None,
    rate_hz: float = MAP_RATE_HZ,
) -> Iterator[Estimate]:
    """A map `rate_hz` times a second and at each cut, from a window of prepared pictures that ends with the present.

    The window holds `length` pictures, or fewer at the start of a shot. They are `spacing_hz` apart, or consecutive.
    """
    every_frame = length > 1 and spacing_hz is None
    decoding_hz = None if every_frame else max(rate_hz, spacing_hz or 0, LIP_RATE_HZ)
    cuts, map_ticker = CutDetector(), Ticker(rate_hz)
    history_ticker = Ticker(spacing_hz) if spacing_hz else None
    history: deque[T] = deque(maxlen=length - 1)
    with closing(prefetch(clip.frames(decoding_hz), depth=4)) as frames:
        for time, picture in frames:
            if picture is None:
                yield Estimate(time)
                continue
            cut = cuts.is_cut(time, picture.grey)
            if cut:
                history.clear()
            map_due = map_ticker.due(time) or cut
            kept = length > 1 and (history_ticker is None or history_ticker.due(time) or cut)
            present = [prepare(picture)] if map_due or kept else []
            yield Estimate(time, density([*history, *present]), cut) if map_due else Estimate(time)
            if kept:
                history += present
