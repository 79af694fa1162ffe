"""The maps of one clip."""

import operator
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import isnan
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np

from gazecast.errors import UsageError
from gazecast.files import StrPath
from gazecast.geometry import Array, Map, Shape, Surface
from gazecast.outputs import OutputGuard
from gazecast.saliency.estimates import Estimate, between
from gazecast.saliency.sources import possible_sources, source_note
from gazecast.saliency.store import MapStore

_SLACK_S = 0.001  # a time rounded to milliseconds still finds its frame


@dataclass(frozen=True, eq=False, repr=False)
class Saliency:
    """A density of gaze for every frame of a clip, as `predict` and `load` give it.

    ``result[i]`` is the map of frame ``i``: a float32 array (height, width) with an area-weighted mean of 1, so that a
    value of 8 is eight times as likely as chance. ``len(result)`` counts the frames, and iterating gives their maps.
    Only a few maps a second are computed and held. Those between are interpolated, never across a cut.

    Attributes
    ----------
    times
        Each frame's presentation time in seconds, on the container's clock.
    map_times
        The times of the maps that were computed.
    cuts
        For each computed map, whether it starts a new shot.
    maps
        The computed maps, as a sequence.
    surface
        The plane or the sphere on which they lie.
    provenance
        How they were made: the version, the model, the input's name and digest, and how it was read.
    sources
        The files that they were made from or, for a loaded result, those that may be. `save` replaces none of them.
    file
        The file from which the result was loaded, if it was.

    Examples
    --------
    >>> result = gazecast.predict("talk.mp4")
    >>> first, later = result[0], result.at(0.5)
    """

    times: Array
    map_times: Array
    cuts: Array
    maps: MapStore
    surface: Surface
    provenance: dict[str, Any]
    sources: tuple[Path, ...] = ()
    file: Path | None = None

    @classmethod
    def collect(
        cls, estimates: Iterable[Estimate], surface: Surface, provenance: dict[str, Any], sources: Iterable[Path] = ()
    ) -> "Saliency":
        """Gather a model's estimates, which are one for each frame, in order."""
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
        """An estimate for each frame, with a density where one was computed."""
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
        """Get the map of the frame that is on screen at a time.

        Parameters
        ----------
        seconds
            On the container's clock. Before the first frame it gives the first, and after the last the last.

        Returns
        -------
        numpy.ndarray
            A float32 density (height, width).

        Raises
        ------
        UsageError
            If the time is NaN.
        """
        return self[self.frame_at(seconds)]

    def frame_at(self, seconds: float) -> int:
        """The index of the frame that is on screen at that time, as for `at`."""
        if isnan(seconds):
            raise UsageError("The time must be a number of seconds, not NaN.")
        after = int(np.searchsorted(self.times, seconds))
        shown = after < len(self) and self.times[after] - seconds <= _SLACK_S
        return after if shown else max(0, after - 1)

    def save(self, path: StrPath, *, exact: bool = False, force: bool = False) -> None:
        """Write an HDF5 file, whole or not at all. It names no folder.

        Parameters
        ----------
        path
            The file, usually ending in ``.h5``.
        exact
            Keep every bit of the maps. Otherwise those of a video are rounded, to about an eighth of the size, and
            each keeps its mean, its faint values and a correlation of at least 0.999.
        force
            Replace a read-only file.

        Raises
        ------
        OutputError
            If the file cannot be written.
        UsageError
            If it is the clip that the maps were made from.

        Examples
        --------
        >>> gazecast.predict("talk.mp4").save("talk.h5")
        """
        from gazecast.saliency.file import write_result

        notes = source_note(self.sources[0], Path(path)) if self.sources else None
        with OutputGuard(self.sources, named=[path], force=force).writing(path, notes=notes) as draft:
            write_result(draft, self, exact=exact)

    def _computed(self, index: int) -> Estimate:
        return Estimate(float(self.map_times[index]), self.maps[index], bool(self.cuts[index]))


def load(path: StrPath) -> Saliency:
    """Read a result that `Saliency.save` or ``gazecast predict`` wrote.

    Parameters
    ----------
    path
        The ``.h5`` file.

    Returns
    -------
    Saliency
        Its maps, which no longer depend on the file.

    Raises
    ------
    InputError
        If the file is missing, damaged, or not a gazecast result.

    Examples
    --------
    >>> density = gazecast.load("results/talk.h5").at(0.5)
    """
    from gazecast.saliency.file import read_fields

    file = Path(path)
    fields = read_fields(file)
    sources = possible_sources(file, fields["provenance"])
    fields["provenance"].pop("source_path", None)  # so that saving it again passes on no folder's name
    return Saliency(**fields, sources=sources, file=file.absolute())
