"""Where real people looked at one picture or video."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from gazecast.geometry import Array, Map, Points


class GazeFrame(NamedTuple):
    """Everyone's gaze at one time."""

    points: Points
    observers: Array | None = None  # of the points, where the data set tells
    density: Map | None = None  # the data set's own, at any scale


class Gaze(Protocol):
    def times(self, rate_hz: float | None) -> Array | None:
        """When gaze is known, at about this rate; None if it is known throughout."""

    def at(self, time: float) -> GazeFrame: ...

    def fingerprint(self) -> str:
        """Text that changes when the gaze does."""


@dataclass(frozen=True, eq=False)
class Fixations:
    """The fixations on one picture or video, as arrays of equal length.

    Attributes
    ----------
    points
        (fixations, 2): x and y in shares of the picture, from its top left corner.
    start_s, duration_s
        On the container's clock. On a still there is no start (NaN), and a fixation counts at any time.
    observers, conditions, groups, trials
        Labels, which are empty where the data set has none. An observer who saw the media twice has two trials.
    events
        ``"fixation"``, or ``"pursuit"`` for a short stretch of a smooth pursuit.
    onset_s
        The start as it was recorded, which a still has too: there it counts from the trial's beginning.
    """

    points: Points
    start_s: Array
    duration_s: Array
    observers: Array
    conditions: Array = field(default_factory=lambda: np.zeros(0, object))
    groups: Array = field(default_factory=lambda: np.zeros(0, object))
    trials: Array = field(default_factory=lambda: np.zeros(0, object))
    events: Array = field(default_factory=lambda: np.zeros(0, object))
    onset_s: Array = field(default_factory=lambda: np.zeros(0))

    def __post_init__(self) -> None:
        if not len(self.onset_s):
            object.__setattr__(self, "onset_s", self.start_s)
        for name, default in (("conditions", ""), ("groups", ""), ("trials", ""), ("events", "fixation")):
            if not len(getattr(self, name)):
                object.__setattr__(self, name, np.full(len(self), default, object))

    @classmethod
    def joined(cls, parts: Sequence["Fixations"]) -> "Fixations":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def __len__(self) -> int:
        return len(self.points)

    def where(self, kept: ArrayLike | slice) -> "Fixations":
        return replace(self, **{part.name: getattr(self, part.name)[kept] for part in fields(self)})

    def times(self, rate_hz: float | None) -> None:
        return None

    def live(self, time: float) -> Array:
        """The indices of those that are under way."""
        order, starts, reach = self._by_start
        time += 1e-6  # so that rounding does not decide about a frame on which one starts or ends
        near = order[np.searchsorted(reach, time, "right") : np.searchsorted(starts, time, "right")]
        return np.sort(near[~(self.start_s[near] + self.duration_s[near] <= time)])

    def at(self, time: float) -> GazeFrame:
        live = self.live(time)
        return GazeFrame(self.points[live], self.observers[live])

    def fingerprint(self) -> str:
        numbers = np.column_stack([self.points, self.start_s, self.duration_s]).tobytes()
        return sha256(numbers + "\0".join(self.observers).encode()).hexdigest()

    @cached_property
    def _by_start(self) -> tuple[Array, Array, Array]:
        """Their order, their starts, and the latest end so far."""
        starts = np.nan_to_num(self.start_s, nan=-np.inf)
        order = np.argsort(starts)
        ends = np.nan_to_num(self.start_s + self.duration_s, nan=np.inf)
        return order, starts[order], np.maximum.accumulate(ends[order])
