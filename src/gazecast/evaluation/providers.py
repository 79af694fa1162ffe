"""Where the maps to be scored come from: a model, a result, or files that another tool wrote."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path, PurePosixPath
from time import perf_counter
from typing import Protocol

from gazecast import models
from gazecast.datasets.dataset import Dataset, Stimulus, stem_of
from gazecast.errors import InputError
from gazecast.evaluation import icosphere
from gazecast.evaluation.scoring import ClipMaps
from gazecast.evaluation.stored import ARRAY_SUFFIXES, MapFormat, clip_maps, holds_stack, open_maps
from gazecast.files import StrPath, stamp
from gazecast.media.video.folders import listing
from gazecast.media.video.map_files import MAP_SUFFIXES
from gazecast.options import Device
from gazecast.prediction import predict
from gazecast.saliency import Saliency, load
from gazecast.workers import Workers

_SHORT_BY_S = 1.0  # a result may end this long before the gaze does
_DEEPEST = 2  # some tools put their folders below one for the checkpoint or the data set


class MapProvider(Protocol):
    """What gives maps for the stimuli of a data set."""

    @property
    def name(self) -> str:
        """What the tables call it."""

    def fingerprint(self, stimulus: Stimulus) -> str:
        """Text that changes when the maps may have."""

    def maps(self, stimulus: Stimulus, audio: str, workers: Workers) -> ClipMaps:
        """The maps of one stimulus. `audio` is how much of it a model may hear."""


def is_model(model: StrPath | models.Model) -> bool:
    """Whether it is a model, and no folder of maps. To name a folder that is called like a model, write ./name."""
    if isinstance(model, PathLike):
        return models.file_of(model) is not None
    if not isinstance(model, str):
        return True
    is_misspelt_name = not Path(model).exists() and "/" not in model
    return models.is_named(model) or is_misspelt_name


@dataclass(frozen=True)
class ModelProvider:
    """Runs a model on each stimulus."""

    model: StrPath | models.Model
    device: Device = "cpu"

    def __post_init__(self) -> None:
        models.create(self.model)  # so that a wrong name or option is refused before any work

    @property
    def name(self) -> str:
        return str(self.model) if isinstance(self.model, str | PathLike) else models.name_of(self.model)

    def fingerprint(self, stimulus: Stimulus) -> str:
        files = [stimulus.path, stimulus.sound] if stimulus.sound else [stimulus.path]
        return self._version + stamp(*files)

    def maps(self, stimulus: Stimulus, audio: str, workers: Workers) -> ClipMaps:
        sent, model = stimulus, self.model
        if workers.remote:  # a worker may start in another folder, and has no use for the gaze
            sound = stimulus.sound.absolute() if stimulus.sound else None
            sent = replace(stimulus, path=stimulus.path.absolute(), sound=sound, gaze=None)  # type: ignore[arg-type]
            model = models.portable(model)
        result, seconds = workers.call(stimulus.path, partial(_timed_prediction, sent, audio, model, self.device))
        return result_maps(result, stimulus, stimulus.path)._replace(seconds=seconds, predicted_frames=len(result))

    @cached_property
    def _version(self) -> str:
        return models.version_of(self.model)


def _timed_prediction(
    stimulus: Stimulus, audio: str, model: StrPath | models.Model, device: Device
) -> tuple[Saliency, float]:
    start = perf_counter()
    result = predict(stimulus.open(audio, device), model)
    return result, perf_counter() - start


@dataclass(frozen=True)
class SingleClipProvider:
    """Maps that are known to be of the stimulus, whatever they are called."""

    given: Saliency | Path
    form: MapFormat

    @property
    def name(self) -> str:
        return self.given.name if isinstance(self.given, Path) else str(self.given.provenance["model"])

    def fingerprint(self, stimulus: Stimulus) -> str:
        return str(id(self))

    def maps(self, stimulus: Stimulus, audio: str, workers: Workers) -> ClipMaps:
        if isinstance(self.given, Saliency):
            return result_maps(self.given, stimulus, self.name)
        if self.given.suffix == ".h5":
            return result_maps(load(self.given), stimulus, self.given)
        return clip_maps(open_maps(self.given, stimulus), stimulus, self.form)


@dataclass(frozen=True)
class FolderProvider:
    """A folder with an entry named after each stimulus, or one such entry."""

    path: Path
    dataset: Dataset
    form: MapFormat

    def __post_init__(self) -> None:
        if not self.path.exists():
            raise InputError(f"{self.path} does not exist.")

    @property
    def name(self) -> str:
        return self.path.resolve().name

    def fingerprint(self, stimulus: Stimulus) -> str:
        return f"{self.form} {stamp(self._find(stimulus) or self.path)}"

    def maps(self, stimulus: Stimulus, audio: str, workers: Workers) -> ClipMaps:
        if self._vertex_maps:
            return clip_maps(self._vertex_maps.of(stimulus), stimulus, self.form)
        found = self._find(stimulus)
        if found is None:
            example = f"{stem_of(stimulus.name)}/0001.png"
            raise InputError(f"{self.path} holds no maps for {stimulus.name}, such as {example}.")
        if found.suffix == ".h5":
            return result_maps(load(found), stimulus, found)
        return clip_maps(open_maps(found, stimulus), stimulus, self.form, self._steps_of_others(stimulus))

    def covered(self) -> list[Stimulus]:
        """The stimuli that have maps here."""
        return [stimulus for stimulus in self.dataset if self._vertex_maps or self._find(stimulus)]

    def _find(self, stimulus: Stimulus) -> Path | None:
        """Of several entries, a result file comes first, then a folder."""
        *folders, stem = [part.casefold() for part in PurePosixPath(stem_of(stimulus.name)).parts]
        found = self._entries.get(_comparable(stem), [])
        found = [path for path in found if folders == [path.parent.name.casefold()]] or found
        if len({path.parent for path in found}) > 1:
            raise InputError(
                f"{found[0]} and {found[-1]} could both be the maps of {stimulus.name}. Name one's folder."
            )
        return min(found, key=lambda path: (path.suffix != ".h5", not path.is_dir()), default=None)

    def _steps_of_others(self, stimulus: Stimulus) -> Iterator[set[int]]:
        """A generator, so that the other clips are opened only if this one has too few maps."""
        yield from (steps for name, steps in self._fitting_steps.items() if name != stimulus.name)

    @cached_property
    def _fitting_steps(self) -> dict[str, set[int]]:
        steps = {}
        for stimulus in self.dataset:
            try:
                found = self._find(stimulus)
                if found and found.suffix != ".h5":
                    steps[stimulus.name] = open_maps(found, stimulus).steps_that_fit(len(stimulus.frame_times))
            except InputError:  # it fails again, and is reported, when its own turn comes
                continue
        return steps

    @cached_property
    def _vertex_maps(self) -> icosphere.VertexMaps | None:
        files = sorted(self.path.iterdir()) if self.path.is_dir() else [self.path]
        arrays = [path for path in files if path.name.endswith(icosphere.SUFFIX)]
        if len(arrays) > 1:
            raise InputError(f"{self.path} holds {len(arrays)} arrays of maps. Name one, such as {arrays[0]}.")
        return icosphere.VertexMaps(arrays[0], self.dataset) if arrays else None

    @cached_property
    def _entries(self) -> dict[str, list[Path]]:
        """The files and folders that are named after a stimulus, by that name."""
        wanted = {_comparable(PurePosixPath(stem_of(stimulus.name)).name) for stimulus in self.dataset}
        stills = {_comparable(stem_of(stimulus.name)) for stimulus in self.dataset if stimulus.span_s == (0, 0)}
        entries: dict[str, list[Path]] = {}
        level = [self.path]
        for _ in range(_DEEPEST + 1):
            below = []
            for path in level:
                has_own_suffix = path.is_file() or path.suffix == ".frames"
                name = _comparable(stem_of(path.stem if has_own_suffix else path.name))
                if name in wanted and _could_hold_maps(path, of_still=name in stills):
                    entries.setdefault(name, []).append(path)
                elif path.is_dir():
                    below += listing(path)
            level = below
        return entries


def _could_hold_maps(path: Path, *, of_still: bool) -> bool:
    """A lone map is not taken for a video's: frame 11 of another clip could be named like the video 011."""
    if path.is_dir() or path.suffix == ".h5":
        return True
    if of_still:
        return path.suffix.lower() in MAP_SUFFIXES | ARRAY_SUFFIXES
    return holds_stack(path)


def _comparable(name: str) -> str:
    """DHF1K's video 001 has the folder 0001."""
    return str(int(name)) if name.isdecimal() else name.casefold()


def result_maps(result: Saliency, stimulus: Stimulus, origin: Path | str) -> ClipMaps:
    """A result's maps, if it can be of this stimulus."""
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
    return ClipMaps(lambda time: (result.at(time), False))
