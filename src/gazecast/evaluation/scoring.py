"""Scoring maps against the gaze on one stimulus after another."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from zlib import crc32

import numpy as np

from gazecast.datasets.dataset import Dataset, Stimulus
from gazecast.datasets.ground_truth import GazeFrame
from gazecast.errors import InputError, UsageError
from gazecast.evaluation.conventions import METRICS, ON_DENSITY, ON_FIXATIONS, Convention
from gazecast.geometry import Map, Points, Shape

COUNTS = ("frames", "frames_without_gaze", "frames_without_map", "constant_maps")
Scores = dict[str, float]  # the mean of each metric that could be measured, and the COUNTS
MapAt = Callable[[float], tuple[Map, bool]]  # a time's map, and whether it was borrowed from another frame
_POOL_MOMENTS, _MOST_NEGATIVES = 20, 10_000
_FOLDS = 8
_STRAY = 0.05  # the share of a uniform map in the other observers' map, so that it rules out no place


@dataclass(frozen=True)
class Scorer:
    """`dataset` supplies the negatives of the shuffled AUC."""

    dataset: Dataset
    convention: Convention
    seed: int = 0
    rate_hz: float | None = None  # instead of the convention's; 0: every frame

    def __post_init__(self) -> None:
        if self.seed < 0 or not 0 <= (self.rate_hz or 0) <= 1000:
            raise UsageError("The seed must be 0 or more, and the rate from 0 (every frame) to 1000.")

    @property
    def rate(self) -> float | None:
        return self.convention.rate_hz if self.rate_hz is None else self.rate_hz or None

    @property
    def settings(self) -> dict[str, str | int]:
        """What every result records."""
        others = min(len(self.dataset) - 1, self.convention.pool_media or len(self.dataset))
        pool = f"fixations on {others} other media" if others else "fixations at other times of the same media"
        rate = f"{self.rate:g} a second" if self.rate else "every frame"
        return {"convention": self.convention.name, "negative_pool": pool, "seed": self.seed, "scored": rate}

    def fingerprint(self, stimulus: Stimulus) -> str:
        """Of all that a score depends on, apart from the maps."""
        seen = stimulus.gaze.fingerprint(), stimulus.span_s, stimulus.size, stimulus.width_deg, stimulus.projection
        return sha256(
            repr((self.settings, seen, stimulus.fps)).encode() + self._negatives(stimulus).tobytes()
        ).hexdigest()

    def score(self, stimulus: Stimulus, map_at: MapAt) -> Scores:
        def frame(time: float, moment: GazeFrame, shape: Shape, counts: Counter[str]) -> Iterator[Scores]:
            values, borrowed = map_at(time)
            counts.update(frames_without_map=int(borrowed), constant_maps=int(values.min() == values.max()))
            prediction = self.convention.resize(values, shape, stimulus.surface)
            yield measure(prediction, moment.points, stimulus.density(moment, shape), METRICS)

        measure = self._measurer(stimulus)
        return self._mean(stimulus, frame)

    def ceiling(self, stimulus: Stimulus) -> Scores:
        """How well some observers predict the others.

        For metrics on fixations, each eighth of them is predicted by the rest; for those on densities, half by half.
        """
        measure, everyone = self._measurer(stimulus), np.unique(stimulus.fixations.observers)
        ranks = dict(zip(self._random(stimulus).permutation(everyone), range(len(everyone)), strict=True))

        def frame(_: float, moment: GazeFrame, shape: Shape, counts: Counter[str]) -> Iterator[Scores]:
            assert moment.observers is not None
            folds = np.array([ranks[observer] for observer in moment.observers]) % _FOLDS
            sums = {
                fold: (folds == fold).sum() * stimulus.density(GazeFrame(moment.points[folds == fold]), shape)
                for fold in set(folds)
            }

            def density(kept: Iterable[int]) -> Map:
                return stimulus.surface.normalise(sum((sums[fold] for fold in kept), np.zeros(shape, np.float32)))

            for fold in sums if len(sums) > 1 else ():
                others = (1 - _STRAY) * density(sums.keys() - {fold}) + _STRAY
                scores = measure(others, moment.points[folds == fold], others, ON_FIXATIONS)
                # This divergence grows as fixations get fewer, so it is put back on the scale of them all.
                yield scores | {"kld_fix": scores["kld_fix"] + float(np.log(np.mean(folds == fold)))}
            if len(sums) > 1:
                first, second = density(sorted(sums)[::2]), density(sorted(sums)[1::2])
                yield measure((1 - _STRAY) * first + _STRAY, moment.points, second, ON_DENSITY)

        return self._mean(stimulus, frame)

    def _mean(
        self, stimulus: Stimulus, frame: Callable[[float, GazeFrame, Shape, Counter[str]], Iterator[Scores]]
    ) -> Scores:
        shape, counts = self.convention.shape(stimulus), Counter(dict.fromkeys(COUNTS, 0))
        values: dict[str, list[float]] = defaultdict(list)
        for time in stimulus.times(self.rate).tolist():
            moment = stimulus.gaze.at(time)
            has_gaze = len(moment.points) or (moment.density is not None and moment.density.any())
            scored = list(frame(time, moment, shape, counts)) if has_gaze else []
            counts["frames" if scored else "frames_without_gaze"] += 1
            for name in {name for scores in scored for name in scores}:
                values[name].append(float(np.mean([scores[name] for scores in scored if name in scores])))
        return {name: float(np.mean(values[name])) for name in METRICS if name in values} | dict(counts)

    def _measurer(self, stimulus: Stimulus) -> Callable[[Map, Points, Map, tuple[str, ...]], Scores]:
        negatives, random = self._negatives(stimulus), self._random(stimulus)

        def measure(prediction: Map, points: Points, truth: Map, names: tuple[str, ...]) -> Scores:
            return self.convention.score(
                prediction, points, truth, negatives, surface=stimulus.surface, random=random, names=names
            )

        return measure

    def _random(self, stimulus: Stimulus) -> np.random.Generator:
        """The same for a stimulus whatever was scored before it."""
        return np.random.default_rng([self.seed, crc32(stimulus.name.encode(errors="replace"))])

    def _negatives(self, stimulus: Stimulus) -> Points:
        random, others = (
            self._random(stimulus),
            [points for name, points in self._pools.items() if name != stimulus.name],
        )
        if not others:
            return self._pools[stimulus.name] if len(stimulus.times(1)) > 1 else np.zeros((0, 2))
        points = np.vstack([others[index] for index in random.permutation(len(others))[: self.convention.pool_media]])
        return random.choice(points, _MOST_NEGATIVES, replace=False) if len(points) > _MOST_NEGATIVES else points

    @cached_property
    def _pools(self) -> dict[str, Points]:
        pools = {}
        for stimulus in self.dataset:
            try:
                times = stimulus.times(4)
                moments = [stimulus.gaze.at(time) for time in times[:: -(-len(times) // _POOL_MOMENTS) or 1]]
            except InputError:  # it fails again, and is reported, when its own turn comes
                moments = []
            pools[stimulus.name] = np.vstack([np.zeros((0, 2)), *(moment.points for moment in moments)])
        return pools
