"""Training samples for OmniAVS, drawn from any data sets."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazecast.datasets.dataset import Stimulus
from gazecast.errors import InputError
from gazecast.geometry import Array
from gazecast.media import Clip, Ticker
from gazecast.networks.omniavs.inputs import seen, window
from gazecast.training.config import Training
from gazecast.training.engine import Batch
from gazecast.training.features import Features
from gazecast.training.turns import Turn

_SETTLING_S = 0.4  # viewers start on a fixation mark


class Source(NamedTuple):
    stimulus: Stimulus
    clip: Clip
    times: Array  # of the frames that prediction would encode
    usable: Array  # the places in `times` at which there is gaze

    @classmethod
    def of(cls, stimulus: Stimulus, audio: str, rate_hz: float) -> "Source":
        clip, ticker = stimulus.open(audio), Ticker(rate_hz)
        times = np.array([time for time in clip.frame_times().tolist() if ticker.due(time)])
        if (known := stimulus.gaze.times(None)) is not None:
            usable = np.diff(np.searchsorted(known, times[:, None] + np.array([-0.5, 0.5]) / rate_hz))[:, 0] > 0
        else:
            settled = times >= min((stimulus.span_s or times)[0] + _SETTLING_S, times[-1])
            usable = settled & [len(stimulus.gaze.at(time).points) > 0 for time in times]
        return cls(stimulus, clip, times, np.flatnonzero(usable))


@dataclass
class Moments:
    """A sample depends on its epoch and index alone. Those of one batch share their shape and their kind of sound."""

    sets: Sequence[tuple[float, Sequence[Source]]]  # with their weights
    features: Features
    training: Training

    def __post_init__(self) -> None:
        kinds: dict[tuple[object, ...], list[Source]] = defaultdict(list)
        odds: dict[tuple[object, ...], float] = defaultdict(float)
        for number, (weight, sources) in enumerate(self.sets):
            for source in (source for source in sources if len(source.usable)):
                surface, track = source.clip.surface, source.clip.track
                shapes = surface.shape_of(self.features.encoders.architecture.tokens), surface.map_shape
                kinds[kind := (number, surface.name, shapes, track and track.has_direction)].append(source)
                odds[kind] += weight / len(sources)
        if not kinds:
            raise InputError("No frame of the training data has any gaze. Check that its times lie within the media.")
        self._kinds, self._odds = list(kinds.values()), np.array(list(odds.values())) / sum(odds.values())

    def draw(self, epoch: int, index: int) -> Batch:
        seed, batch = self.training.seed, index // self.training.batch_size
        sources = self._kinds[np.random.default_rng([seed, epoch, batch, 0]).choice(len(self._kinds), p=self._odds)]
        random = np.random.default_rng([seed, epoch, index, 1])
        source = sources[random.integers(len(sources))]
        turn = Turn.of(int(random.integers(self.training.views)), source.clip.surface)
        return self.moment(source, int(random.choice(source.usable)), turn)

    def moment(self, source: Source, place: int, turn: Turn) -> Batch:
        stimulus, clip, times, _ = source
        architecture, surface, time = self.features.encoders.architecture, clip.surface, float(times[place])
        frames = self.features.frames(clip, times[window(times[: place + 1], architecture)].tolist(), turn)
        gaze, shape = stimulus.gaze.at(time), surface.map_shape
        target = (
            surface.density(gaze.points, shape, stimulus.sigma * self.training.blur)
            if gaze.density is None
            else stimulus.density(gaze, shape)
        )
        area = (surface.weights(shape) * target.size).astype(np.float32)
        given = seen(frames, architecture, surface, clip.kind == "still") | self.features.sound(clip, time, turn)
        return given | {"target": turn.picture(target), "area": area}
