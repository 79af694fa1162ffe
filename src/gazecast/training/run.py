"""One run of a configuration: from its data and the model that it starts from, to its model's file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

from gazecast.datasets.dataset import Dataset
from gazecast.datasets.ground_truth import Fixations
from gazecast.datasets.layouts import open_dataset
from gazecast.errors import InputError, UsageError
from gazecast.files import atomic
from gazecast.models.default.fine_tuned import METADATA_KEY, weights_folder
from gazecast.models.default.weights import FILE, write_weights
from gazecast.models.omniavs import SHIPPED_CHECKPOINT
from gazecast.outputs import OutputGuard
from gazecast.perception.appearance import NETWORK
from gazecast.perception.features import MAP_RATE_HZ
from gazecast.perception.runtime import WEIGHTS
from gazecast.progress import Progress
from gazecast.training.appearance import fine_tune_appearance
from gazecast.training.config import STAGED, DataConfig, RunConfig
from gazecast.training.cue_weights import refit
from gazecast.training.data import HeardStimulus, as_heard, split_for_training, stage_scenes
from gazecast.training.engine import LAST_CHECKPOINT
from gazecast.training.export import export_appearance
from gazecast.training.omniavs import train_omniavs
from gazecast.training.sampling import TrainingClip, WeightedSets

_SETTINGS, _DATA = "settings.json", "data.json"
_MAY_CHANGE = {"training": {"devices", "nodes", "accelerator", "cache_gb"}, "test": True}  # when a run carries on
_SHIPPED = {"default": WEIGHTS / NETWORK, "omniavs": SHIPPED_CHECKPOINT}
_MOST_CUE_CLIPS = 40  # so many settle a dozen weights


@dataclass(frozen=True)
class TrainingRun:
    config: RunConfig
    siblings: Mapping[str, RunConfig]  # all the configuration's runs, by their names in lower case
    root: Path  # where the configuration's paths start
    out: Path

    @property
    def folder(self) -> Path:
        return self.out / self.config.name

    @property
    def model_file(self) -> Path:
        return self.folder / self.config.model_file

    @property
    def start(self) -> Path | str | None:
        """The model that it starts from, as `predict` takes it."""
        name = self.config.start.lower()
        if name in self.siblings and self.siblings[name] is not self.config:
            return self.out / self.siblings[name].name / self.siblings[name].model_file
        if name in _SHIPPED and name != self.config.model:
            raise InputError(f'A run that starts from {name} needs model = "{name}".')
        if name in _SHIPPED:
            return name
        return self.root / self.config.start if name else None

    @property
    def left_out(self) -> list[tuple[DataConfig, Dataset]]:
        """Of each data set that keeps some clips out of training, those clips."""
        return [(data, left_out) for data, _, left_out in self._splits if len(left_out)]

    def dataset_path(self, path: str) -> Path:
        if path != STAGED:
            return self.root / path
        if self.config.scenes is None:
            raise InputError(f"The path {STAGED} needs a [scenes] table.")
        stage_scenes(self.config.scenes, self.root, self.out / "scenes")
        return self.out / "scenes"

    def train(self, progress: Progress, *, force: bool = False) -> bool:
        """Write `model_file`. Says whether this is the first of the processes, which alone writes."""
        config = self.config
        if self._start_file and not self._start_file.is_file():
            raise InputError(f"{self._start_file}, from which the run {config.name} starts, does not exist.")
        learned = [each for stimuli in self._learned for each in stimuli]
        inputs = [self._start_file, *(stimulus.path for stimulus, _ in learned)]
        # A run that carries on has written its model before, perhaps without getting as far as to record it.
        carries_on = (self.folder / LAST_CHECKPOINT).exists() and config.model == "omniavs"
        guard = OutputGuard(inputs, implied=[self.model_file], force=force or carries_on)
        if config.fits_cues_only:
            with guard.writing(self.model_file) as draft:
                write_weights(refit(learned), draft)
            return True
        self._check_resumable(learned)
        if config.model == "default":
            return self._fine_tune_default(learned, guard, progress)
        rate_hz = config.network.rate_hz
        held_out = [
            TrainingClip.open(stimulus, audio, rate_hz)
            for data, dataset in self.left_out
            for stimulus, audio in as_heard(dataset, data, self.root)
        ]
        sets, cache = self._sets(rate_hz), self.out / "features"
        return train_omniavs(config, sets, held_out, self._start_file, self.model_file, cache, progress)

    @property
    def _start_file(self) -> Path | None:
        return _SHIPPED[self.start] if isinstance(self.start, str) else self.start

    @cached_property
    def _splits(self) -> list[tuple[DataConfig, Dataset, Dataset]]:
        datasets = [(data, open_dataset(self.dataset_path(data.path))) for data in self.config.data]
        return [(data, *split_for_training(dataset, data)) for data, dataset in datasets]

    @cached_property
    def _learned(self) -> list[list[HeardStimulus]]:
        return [as_heard(learned, data, self.root) for data, learned, _ in self._splits]

    def _sets(self, rate_hz: float) -> WeightedSets:
        return [
            (data.weight, [TrainingClip.open(stimulus, audio, rate_hz) for stimulus, audio in stimuli])
            for data, stimuli in zip(self.config.data, self._learned, strict=True)
        ]

    def _fine_tune_default(self, learned: Sequence[HeardStimulus], guard: OutputGuard, progress: Progress) -> bool:
        """The network first, and then the cue weights that go with it, which the network's file carries."""
        start = self._start_file
        assert start is not None
        network = fine_tune_appearance(start, self._sets(MAP_RATE_HZ), self.config.training, self.folder, progress)
        if network is None:
            return False
        with TemporaryDirectory() as scratch, guard.writing(self.model_file) as draft:
            unfitted, cue_weights = Path(scratch, NETWORK), Path(scratch, FILE)
            export_appearance(network, unfitted, {METADATA_KEY: (weights_folder(start) / FILE).read_text()})
            some = learned[:: len(learned) // _MOST_CUE_CLIPS + 1]
            write_weights(refit(some, weights_folder(unfitted)), cue_weights)
            export_appearance(network, draft, {METADATA_KEY: cue_weights.read_text()})
        return True

    def _check_resumable(self, learned: Sequence[HeardStimulus]) -> None:
        """Refuse to carry on from the checkpoint of another run, and note what this one is."""
        settings = self.config.model_dump(mode="json", exclude=_MAY_CHANGE)  # type: ignore[arg-type]
        data = [[stimulus.name, audio, _checksum(stimulus.gaze)] for stimulus, audio in learned]
        if (self.folder / LAST_CHECKPOINT).exists():
            if _differs(self.folder / _SETTINGS, settings) or _differs(self.folder / _DATA, data):
                raise UsageError(
                    f"{self.folder} holds a run with other settings or data. "
                    "Choose another --out, or remove that folder."
                )
            return
        for name, content in ((_SETTINGS, settings), (_DATA, data)):
            with atomic(self.folder / name) as draft:
                draft.write_text(json.dumps(content, indent=2), "utf-8")


def _checksum(gaze: object) -> int:
    return crc32(gaze.points.tobytes()) if isinstance(gaze, Fixations) else 0


def _differs(path: Path, content: object) -> bool:
    """Whether the file, if there is one, says something else. Settings that it does not name are newer than it."""

    def agrees(stored: object, now: object) -> bool:
        if isinstance(stored, dict) and isinstance(now, dict):
            return all(agrees(value, now.get(key)) for key, value in stored.items())
        return stored == now

    return path.is_file() and not agrees(json.loads(path.read_bytes()), content)
