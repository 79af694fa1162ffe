"""Where the maps to be scored come from: a model, saliency files, or folders that other tools wrote."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path, PurePosixPath
from time import perf_counter
from typing import NamedTuple, Protocol

import numpy as np

from gazecast import models
from gazecast.datasets.dataset import Dataset, Stimulus, stem_of
from gazecast.errors import InputError
from gazecast.evaluation.icosphere import SUFFIX, VertexMaps
from gazecast.evaluation.scoring import MapAt
from gazecast.files import StrPath, stamp
from gazecast.geometry import Array, Map
from gazecast.media.video.folders import listing
from gazecast.media.video.map_files import MAP_SUFFIXES, numbered_maps, read_map
from gazecast.prediction import predict
from gazecast.saliency import Saliency, load
from gazecast.workers import Workers

_LEAST_COVERED = 0.8  # of a video's frames, up to the last map
_SHORT_BY_S = 1.0
_DEEPEST = 2  # some tools put their folders below one for the checkpoint or the data set


class Maps(NamedTuple):
    at: MapAt
    seconds: float = 0.0  # that predicting took
    frames: int = 0


class Source(Protocol):
    @property
    def name(self) -> str: ...

    def fingerprint(self, stimulus: Stimulus) -> str:
        """Text that changes when the maps may have."""

    def maps(self, stimulus: Stimulus, audio: str, workers: Workers) -> Maps: ...


def source_of(model: StrPath, dataset: Dataset, device: str = "cpu") -> Source:
    """A model's name, or else a path. To name a folder that is called like a model, write ./name."""
    named = isinstance(model, str) and (models.is_named(model) or not (Path(model).exists() or "/" in model))
    if named or models.file_of(str(model)):
        models.create(model)
        return ModelSource(str(model), device)
    if not Path(model).exists():
        raise InputError(f"{model} does not exist.")
    return StoredSource(Path(model), dataset)


@dataclass(frozen=True)
class ModelSource:
    name: str
    device: str = "cpu"

    def fingerprint(self, stimulus: Stimulus) -> str:
        return models.version_of(self.name) + stamp(stimulus.path, *filter(None, [stimulus.sound]))

    def maps(self, stimulus: Stimulus, audio: str, workers: Workers) -> Maps:
        # A worker may start in another folder, and has no use for the gaze.
        places = {"path": stimulus.path.absolute(), "sound": stimulus.sound and stimulus.sound.absolute(), "gaze": None}
        sent = replace(stimulus, **places) if workers.remote else stimulus  # type: ignore[arg-type]
        result, seconds = workers.call(
            stimulus.path, partial(_timed, sent, audio, models.portable(self.name), self.device)
        )
        return Maps(saliency_maps(result, stimulus, stimulus.path), seconds, len(result))


def _timed(stimulus: Stimulus, audio: str, model: str, device: str) -> tuple[Saliency, float]:
    start = perf_counter()
    return predict(stimulus.open(audio, device), model), perf_counter() - start


@dataclass(frozen=True)
class GivenSource:
    """Maps that are known to be of the stimulus, whatever they are called."""

    given: Saliency | Path

    @property
    def name(self) -> str:
        return self.given.name if isinstance(self.given, Path) else str(self.given.provenance["model"])

    def fingerprint(self, stimulus: Stimulus) -> str:
        return str(id(self))

    def maps(self, stimulus: Stimulus, audio: str, workers: Workers) -> Maps:
        given = self.given
        return Maps(
            stored_maps(given, stimulus) if isinstance(given, Path) else saliency_maps(given, stimulus, self.name)
        )


@dataclass(frozen=True)
class StoredSource:
    """One stimulus's maps, or a folder with an entry named after each."""

    path: Path
    dataset: Dataset

    @property
    def name(self) -> str:
        return self.path.resolve().name

    def fingerprint(self, stimulus: Stimulus) -> str:
        return stamp(self.find(stimulus) or self.path)

    def maps(self, stimulus: Stimulus, audio: str, workers: Workers) -> Maps:
        if self._vertices:
            numbered = self._vertices.of(stimulus)
            return Maps(_by_frame(stimulus, np.array(list(numbered)), lambda frame: numbered[frame](), self.path))
        if (found := self.find(stimulus)) is None:
            raise InputError(
                f"{self.path} holds no maps for {stimulus.name}, such as {stem_of(stimulus.name)}/0001.png."
            )
        return Maps(stored_maps(found, stimulus))

    def covered(self) -> list[Stimulus]:
        return [stimulus for stimulus in self.dataset if self._vertices or self.find(stimulus)]

    def find(self, stimulus: Stimulus) -> Path | None:
        parts = [part.casefold() for part in PurePosixPath(stem_of(stimulus.name)).parts]
        found = self._entries.get(_plain(parts[-1]), [])
        found = [path for path in found if parts[:-1] == [path.parent.name.casefold()]] or found
        if len({path.parent for path in found}) > 1:
            raise InputError(
                f"{found[0]} and {found[-1]} could both be the maps of {stimulus.name}. Name one's folder."
            )
        return min(found, key=lambda path: path.suffix != ".h5", default=None)

    @cached_property
    def _vertices(self) -> VertexMaps | None:
        arrays = (
            sorted(self.path.glob(f"*{SUFFIX}"))
            if self.path.is_dir()
            else [self.path] * self.path.name.endswith(SUFFIX)
        )
        if len(arrays) > 1:
            raise InputError(f"{self.path} holds {len(arrays)} arrays of maps. Name one, such as {arrays[0]}.")
        return VertexMaps(arrays[0], self.dataset) if arrays else None

    @cached_property
    def _entries(self) -> dict[str, list[Path]]:
        wanted = {_plain(PurePosixPath(stem_of(stimulus.name)).name) for stimulus in self.dataset}
        stills = {_plain(stem_of(each.name)) for each in self.dataset if each.span_s == (0, 0)}
        entries: dict[str, list[Path]] = {}
        level = [self.path]
        for _ in range(_DEEPEST + 1):
            below = []
            for path in level:
                name = _plain(stem_of(path.stem if path.is_file() or path.suffix == ".frames" else path.name))
                usable = (
                    path.is_dir() or path.suffix == ".h5" or (name in stills and path.suffix.lower() in MAP_SUFFIXES)
                )
                if name in wanted and usable:
                    entries.setdefault(name, []).append(path)
                elif path.is_dir():
                    below += listing(path)
            level = below
        return entries


def _plain(name: str) -> str:
    """DHF1K's video 001 has the folder 0001."""
    return name.lstrip("0") or "0" if name.isdigit() else name.casefold()


def stored_maps(path: Path, stimulus: Stimulus) -> MapAt:
    if path.suffix == ".h5":
        return saliency_maps(load(path), stimulus, path)
    if not path.is_dir():
        values = read_map(path)
        return lambda _: (values, False)
    if not (files := numbered_maps(path)):
        raise InputError(f"{path} holds no numbered maps, such as 0001.png.")
    first = min(min(files), 1)  # a tool that starts at 9 skips the first eight frames
    return _by_frame(stimulus, np.array(list(files)) - first, lambda frame: read_map(files[frame + first]), path)


def saliency_maps(result: Saliency, stimulus: Stimulus, origin: Path | str) -> MapAt:
    if result.surface.name != stimulus.surface.name:
        raise InputError(
            f"The maps of {origin} lie on the {result.surface.name}, and the gaze on {stimulus.name} on the "
            f"{stimulus.surface.name}. Predict again with --projection."
        )
    last = stimulus.times(1).max(initial=0)
    if len(result) > 1 and result.times[-1] < last - _SHORT_BY_S:
        raise InputError(
            f"{origin} ends at {result.times[-1]:.1f} s, but the gaze on {stimulus.name} runs to {last:.1f} s."
        )
    return lambda time: (result.at(time), False)


def _by_frame(stimulus: Stimulus, frames: Array, read: Callable[[int], Map], origin: Path) -> MapAt:
    """A frame without a map of its own borrows the nearest."""
    times, read = stimulus.frame_times, lru_cache(1)(read)
    if not _LEAST_COVERED * len(times) - np.diff(frames).max(initial=0) <= frames[-1] + 1 <= len(times) + 2:
        raise InputError(
            f"The maps in {origin} run to frame {frames[-1] + 1}, but {stimulus.name} has {len(times)}. "
            "They may be cut off, made at another frame rate, or of another video."
        )

    def at(time: float) -> tuple[Map, bool]:
        frame = max(0, int(np.searchsorted(times, time + 1e-3)) - 1)
        nearest = int(frames[np.abs(frames - frame).argmin()])
        return read(nearest), nearest != frame

    return at
