"""Scoring maps against the gaze on one stimulus."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from hashlib import sha256
from math import ceil
from typing import NamedTuple
from zlib import crc32

import numpy as np

from gazecast.datasets.dataset import Dataset, Stimulus
from gazecast.datasets.ground_truth import GazeFrame
from gazecast.errors import InputError, UsageError
from gazecast.evaluation.conventions import METRICS, ON_DENSITY, ON_FIXATIONS, Convention
from gazecast.geometry import Map, Points

COUNTS = ("frames", "frames_without_gaze", "frames_without_map", "constant_maps")
Scores = dict[str, float]  # the mean of each metric that could be measured, and the COUNTS
_HIGHEST_RATE_HZ = 1000
_POOL_RATE_HZ = 4  # a clip gives the shuffled AUC its gaze at this rate,
_POOL_TIMES = 20  # thinned to this many times
_MOST_NEGATIVES = 10_000
_FOLDS = 8  # of the observers, for the ceiling
_UNIFORM_SHARE = 0.05  # in the other observers' map, so that it rules out no place


class ClipMaps(NamedTuple):
    """The maps of one clip, ready to be scored."""

    at: Callable[[float], tuple[Map, bool]]  # a time's map, and whether it was borrowed from another frame
    seconds: float = 0.0  # that predicting took
    predicted_frames: int = 0
    read_as: str = ""  # what was concluded about stored maps, in words


@dataclass(frozen=True)
class Scorer:
    """Scores stimuli of `dataset`, whose other stimuli supply the negatives of the shuffled AUC."""

    dataset: Dataset
    convention: Convention
    seed: int = 0
    rate_hz: float | None = None  # instead of the convention's; 0: every frame

    def __post_init__(self) -> None:
        if self.seed < 0 or not 0 <= (self.rate_hz or 0) <= _HIGHEST_RATE_HZ:
            raise UsageError(f"The seed must be 0 or more, and the rate from 0 (every frame) to {_HIGHEST_RATE_HZ}.")

    @property
    def scored_rate_hz(self) -> float | None:
        """None for every frame."""
        if self.rate_hz is None:
            return self.convention.rate_hz
        return self.rate_hz or None

    @property
    def settings(self) -> dict[str, str | int]:
        """What every result records."""
        others = min(len(self.dataset) - 1, self.convention.pool_media or len(self.dataset))
        pool = f"fixations on {others} other media" if others else "fixations at other times of the same media"
        rate = f"{self.scored_rate_hz:g} a second" if self.scored_rate_hz else "every frame"
        return {"convention": self.convention.name, "negative_pool": pool, "seed": self.seed, "scored": rate}

    def fingerprint(self, stimulus: Stimulus) -> str:
        """Of all that a score depends on, apart from the maps."""
        geometry = stimulus.span_s, stimulus.size, stimulus.width_deg, stimulus.projection, stimulus.fps
        described = repr((self.settings, stimulus.gaze.fingerprint(), geometry))
        return sha256(described.encode() + self._negatives(stimulus).tobytes()).hexdigest()

    def score(self, stimulus: Stimulus, maps: ClipMaps) -> Scores:
        """Each metric's mean over the frames that have gaze."""
        measure = self._measure_for(stimulus)
        shape = self.convention.shape(stimulus)
        counts: Counter[str] = Counter()

        def score_frame(time: float, gaze: GazeFrame) -> Iterator[Scores]:
            values, borrowed = maps.at(time)
            counts["frames_without_map"] += int(borrowed)
            counts["constant_maps"] += int(values.min() == values.max())
            prediction = self.convention.resize(values, shape, stimulus.surface)
            yield measure(prediction, gaze.points, stimulus.density(gaze, shape))

        means = self._mean_over_frames(stimulus, score_frame)
        return means | dict(counts)

    def ceiling(self, stimulus: Stimulus) -> Scores:
        """How well some observers predict the others.

        For metrics on fixations, each eighth of them is predicted by the rest; for those on densities, half by half.
        """
        measure = self._measure_for(stimulus)
        shape = self.convention.shape(stimulus)
        shuffled = self._random(stimulus).permutation(np.unique(stimulus.fixations.observers))
        fold_of = {observer: rank % _FOLDS for rank, observer in enumerate(shuffled)}

        def score_frame(_: float, gaze: GazeFrame) -> Iterator[Scores]:
            assert gaze.observers is not None
            folds = np.array([fold_of[observer] for observer in gaze.observers])
            points = {fold: gaze.points[folds == fold] for fold in np.unique(folds)}
            if len(points) < 2:
                return
            sums = {fold: len(own) * stimulus.density(GazeFrame(own), shape) for fold, own in points.items()}

            def density_of(chosen: Collection[int]) -> Map:
                return stimulus.surface.normalise(sum((sums[fold] for fold in chosen), np.zeros(shape, np.float32)))

            for fold, own in points.items():
                others = _with_floor(density_of(sums.keys() - {fold}))
                scores = measure(others, own, others, names=ON_FIXATIONS)
                # This divergence grows as fixations get fewer, so it is put back on the scale of them all.
                scores["kld_fix"] += float(np.log(len(own) / len(folds)))
                yield scores
            present = list(sums)
            yield measure(
                _with_floor(density_of(present[::2])), gaze.points, density_of(present[1::2]), names=ON_DENSITY
            )

        return self._mean_over_frames(stimulus, score_frame)

    def _mean_over_frames(
        self, stimulus: Stimulus, score_frame: Callable[[float, GazeFrame], Iterable[Scores]]
    ) -> Scores:
        """A frame may have several scores on a metric, and counts once."""
        counts = dict.fromkeys(COUNTS, 0)
        by_metric: dict[str, list[float]] = defaultdict(list)
        for time in stimulus.times(self.scored_rate_hz).tolist():
            gaze = stimulus.gaze.at(time)
            has_gaze = len(gaze.points) or (gaze.density is not None and gaze.density.any())
            scored = list(score_frame(time, gaze)) if has_gaze else []
            counts["frames" if scored else "frames_without_gaze"] += 1
            for name in METRICS:
                if values := [scores[name] for scores in scored if name in scores]:
                    by_metric[name].append(float(np.mean(values)))
        return {name: float(np.mean(values)) for name, values in by_metric.items()} | counts

    def _measure_for(self, stimulus: Stimulus) -> Callable[..., Scores]:
        """`Convention.score`, with all that stays the same throughout a stimulus."""
        negatives = self._negatives(stimulus)
        random = self._random(stimulus)
        return partial(self.convention.score, negatives=negatives, surface=stimulus.surface, random=random)

    def _random(self, stimulus: Stimulus) -> np.random.Generator:
        """The same for a stimulus whatever was scored before it."""
        return np.random.default_rng([self.seed, crc32(stimulus.name.encode(errors="replace"))])

    def _negatives(self, stimulus: Stimulus) -> Points:
        others = [points for name, points in self._pools.items() if name != stimulus.name]
        if not others:
            is_video = len(stimulus.times(1)) > 1
            return self._pools[stimulus.name] if is_video else np.zeros((0, 2))
        random = self._random(stimulus)
        chosen = random.permutation(len(others))[: self.convention.pool_media]
        points = np.vstack([others[index] for index in chosen])
        if len(points) > _MOST_NEGATIVES:
            return random.choice(points, _MOST_NEGATIVES, replace=False)
        return points

    @cached_property
    def _pools(self) -> dict[str, Points]:
        pools = {}
        for stimulus in self.dataset:
            try:
                times = stimulus.times(_POOL_RATE_HZ)
                step = max(1, ceil(len(times) / _POOL_TIMES))
                points = [stimulus.gaze.at(time).points for time in times[::step]]
            except InputError:  # it fails again, and is reported, when its own turn comes
                points = []
            pools[stimulus.name] = np.vstack([np.zeros((0, 2)), *points])
        return pools


def _with_floor(density: Map) -> Map:
    return (1 - _UNIFORM_SHARE) * density + _UNIFORM_SHARE
