"""Which frames of a user's data sets a training run sees, and in what order."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gazecast.datasets.dataset import Stimulus
from gazecast.errors import InputError
from gazecast.geometry import Array, Map
from gazecast.media import Clip, Picture, Ticker
from gazecast.training.augmentation import SceneTransform
from gazecast.training.config import TrainingConfig

_SETTLING_S = 0.4  # viewers start on a fixation mark


class TrainingClip(NamedTuple):
    stimulus: Stimulus
    clip: Clip
    times: Array  # of the frames that prediction would look at
    with_gaze: Array  # indices into `times`

    @classmethod
    def open(cls, stimulus: Stimulus, audio: str, rate_hz: float) -> "TrainingClip":
        clip, ticker = stimulus.open(audio), Ticker(rate_hz)
        times = np.array([time for time in clip.frame_times().tolist() if ticker.due(time)])
        gaze_times = stimulus.gaze.times(None)
        if gaze_times is None:
            start_s = (stimulus.span_s or times)[0]
            settled = times >= min(start_s + _SETTLING_S, times[-1])
            has_gaze = settled & [len(stimulus.gaze.at(time).points) > 0 for time in times]
        else:
            reach_s = 0.5 / rate_hz
            has_gaze = np.searchsorted(gaze_times, times + reach_s) > np.searchsorted(gaze_times, times - reach_s)
        return cls(stimulus, clip, times, np.flatnonzero(has_gaze))

    def target(self, frame: int, blur: float) -> Map:
        """The density of gaze at one of `times`. `blur` scales the usual Gaussian around each fixation."""
        surface, gaze = self.clip.surface, self.stimulus.gaze.at(float(self.times[frame]))
        if gaze.density is None:
            return surface.density(gaze.points, surface.map_shape, self.stimulus.sigma * blur)
        return self.stimulus.density(gaze, surface.map_shape)


WeightedSets = Sequence[tuple[float, Sequence[TrainingClip]]]  # each data set's clips, with how often it is drawn


class Draw(NamedTuple):
    source: TrainingClip
    frame: int  # an index into its `times`
    transform: SceneTransform = SceneTransform()


class FrameSampler:
    """A draw depends on its epoch and index alone, so that a resumed run sees the same ones.

    The clips of a batch come from one data set and have the same `batch_key`, so that they can be stacked.
    """

    def __init__(self, sets: WeightedSets, batch_key: Callable[[Clip], Hashable], training: TrainingConfig) -> None:
        groups: dict[Hashable, list[TrainingClip]] = defaultdict(list)
        weights: dict[Hashable, float] = defaultdict(float)
        for number, (weight, sources) in enumerate(sets):
            for source in sources:
                if len(source.with_gaze):
                    key = number, batch_key(source.clip)
                    groups[key].append(source)
                    weights[key] += weight / len(sources)
        if not groups:
            raise InputError("No frame of the training data has any gaze. Check that its times lie within the media.")
        self._groups = list(groups.values())
        self._shares = np.array(list(weights.values())) / sum(weights.values())
        self._training = training

    @property
    def epoch_size(self) -> int:
        """In draws: the configured steps, or fewer where the data is too small for them."""
        training, steps = self._training, self._training.steps
        if training.passes:
            # Frames that follow each other hardly differ, so a video counts as one picture a second.
            pictures = sum(len(np.unique(each.times[each.with_gaze] // 1)) for group in self._groups for each in group)
            steps = min(steps, int(np.ceil(training.passes * pictures / (training.epochs * training.batch_size))))
        return steps * training.batch_size

    def draw(self, epoch: int, index: int) -> Draw:
        seed, batch = self._training.seed, index // self._training.batch_size
        group = self._groups[np.random.default_rng([seed, epoch, batch, 0]).choice(len(self._groups), p=self._shares)]
        random = np.random.default_rng([seed, epoch, index, 1])
        source = group[random.integers(len(group))]
        transform = SceneTransform.numbered(int(random.integers(self._training.views)), source.clip.surface)
        return Draw(source, int(random.choice(source.with_gaze)), transform)


def decode_at(clip: Clip, times: Iterable[float]) -> Iterator[tuple[float, Picture]]:
    """The pictures at some of a clip's frame times, in order, from one decode."""
    missing = set(times)
    if not missing:
        return
    for time, picture in replace(clip, span=(min(missing), max(missing) + 1e-5)).frames():
        if time in missing and picture:
            missing.remove(time)
            yield time, picture
    if missing:
        raise InputError(f"{clip.path} lacks frames that its index lists. Copy or export it again.")
