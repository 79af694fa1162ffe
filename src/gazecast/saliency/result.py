"""The maps of one clip."""

import operator
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import isnan
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np

from gazecast.errors import UsageError
from gazecast.files import StrPath, atomic
from gazecast.geometry import Array, Map, Shape, Surface
from gazecast.saliency.estimates import Estimate, between
from gazecast.saliency.sources import possible_sources
from gazecast.saliency.store import MapStore

_SLACK_S = 0.001  # a time rounded to milliseconds still finds its frame


@dataclass(frozen=True, eq=False, repr=False)
class Saliency:
    """A gaze density for every frame, with an area-weighted mean of 1: a value of 8 is eight times chance."""

    times: Array  # of every source frame
    map_times: Array  # of the maps that were computed
    cuts: Array  # for each computed map, whether it starts a new shot
    maps: MapStore
    surface: Surface
    provenance: dict[str, Any]  # how the maps were made
    sources: tuple[Path, ...] = field(default=())  # which `save` will not replace
    file: Path | None = None  # from which it was loaded

    @classmethod
    def collect(
        cls, estimates: Iterable[Estimate], surface: Surface, provenance: dict[str, Any], sources: Iterable[Path] = ()
    ) -> "Saliency":
        times, map_times, cuts = array("d"), array("d"), array("b")

        def computed() -> Iterator[Map]:
            for time, density, cut in estimates:
                times.append(time)
                if density is not None:
                    map_times.append(time)
                    cuts.append(cut)
                    yield density

        maps = MapStore(computed())
        places = tuple(source.resolve() for source in sources)
        return cls(np.array(times), np.array(map_times), np.array(cuts, bool), maps, surface, provenance, places)

    def estimates(self) -> Iterator[Estimate]:
        """What `collect` was given."""
        computed = {time: index for index, time in enumerate(self.map_times.tolist())}
        return (self._computed(computed[time]) if time in computed else Estimate(time) for time in self.times.tolist())

    @property
    def files(self) -> list[Path]:
        """Its sources and its own file, which nothing that is made from it may replace."""
        return [*self.sources, self.file] if self.file else list(self.sources)

    @property
    def shape(self) -> Shape:
        """The height and width of each map."""
        return self.maps.shape

    @property
    def end_s(self) -> float:
        """When the last frame is over."""
        return float(self.times[-1] + (np.median(np.diff(self.times)) if len(self) > 1 else _SLACK_S))

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, frame: SupportsIndex) -> Map:
        time = float(self.times[operator.index(frame)])
        before = max(0, int(np.searchsorted(self.map_times, time, "right")) - 1)
        exact = time <= self.map_times[before] or before + 1 == len(self.maps)
        return between(self._computed(before), None if exact else self._computed(before + 1), time)

    def __iter__(self) -> Iterator[Map]:
        return (self[frame] for frame in range(len(self)))

    def __repr__(self) -> str:
        return f"<Saliency: {len(self)} frames of {self.shape[1]}×{self.shape[0]} on the {self.surface.name}>"

    def at(self, seconds: float) -> Map:
        """The map of the frame on screen at that time; before the first frame, the first."""
        return self[self.frame_at(seconds)]

    def frame_at(self, seconds: float) -> int:
        if isnan(seconds):
            raise UsageError("The time must be a number of seconds, not NaN.")
        after = int(np.searchsorted(self.times, seconds))
        shown = after < len(self) and self.times[after] - seconds <= _SLACK_S
        return after if shown else max(0, after - 1)

    def save(self, path: StrPath) -> None:
        """Write an HDF5 file, whole or not at all."""
        from gazecast.saliency.file import write

        with atomic(path, inputs=self.sources) as draft:
            write(draft, {name: getattr(self, name) for name in self.__dataclass_fields__})

    def _computed(self, index: int) -> Estimate:
        return Estimate(float(self.map_times[index]), self.maps[index], bool(self.cuts[index]))


def load(path: StrPath) -> Saliency:
    """Read a file that `Saliency.save` or `gazecast predict` wrote."""
    from gazecast.saliency.file import read

    file = Path(path)
    fields = read(file)
    return Saliency(**fields, sources=possible_sources(file, fields["provenance"]), file=file.absolute())
