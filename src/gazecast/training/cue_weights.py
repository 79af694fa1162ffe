"""Fitting the default model's cue weights by the likelihood of real gaze."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args, get_type_hints

import numpy as np
from scipy.optimize import minimize

from gazecast.active_speaker.detector import analyse
from gazecast.datasets.dataset import Stimulus
from gazecast.errors import InputError
from gazecast.geometry import Array, Map, Surface
from gazecast.models.default.cue import Evidence
from gazecast.models.default.fusion import Fusion, evidence_of, forward_time
from gazecast.models.default.weights import Weights, read_weights, setting_of
from gazecast.perception.runtime import WEIGHTS

_SETTLING_S = 0.5  # viewers start on a fixation mark
_FEWEST_FIXATIONS = 8
_LOG_FACTORS = (-4.0, 3.0)
_PULL = 0.004  # towards the starting weights, in nats per squared log ratio: a few clips cannot settle every weight


@dataclass(frozen=True)
class Example:
    surface: Surface
    evidence: list[Evidence]
    gaze: dict[int, Map]  # by index of the evidence: each pixel's share of the gaze

    def maps(self, weights: Weights) -> list[Map]:
        fusion = Fusion(self.surface, weights)
        return [fusion.step(evidence) for evidence in self.evidence]

    def gain(self, weights: Weights) -> float:
        """Mean log likelihood of the gaze over that of a uniform map, in nats."""
        maps = self.maps(weights)
        return float(
            np.mean([np.sum(shares * np.log(maps[index]), dtype=float) for index, shares in self.gaze.items()])
        )


def example_of(stimulus: Stimulus, weights_folder: Path, audio: str = "auto") -> Example:
    clip = stimulus.open(audio)
    surface, frames, forward_s = clip.surface, analyse(clip, weights_folder), forward_time(clip)
    evidence = [found for features, faces in frames if (found := evidence_of(surface, features, faces, forward_s))]
    known, gaze = np.array([found.time for found in evidence]), {}
    times = stimulus.gaze.times(None)
    if times is None:
        start, end = stimulus.span_s or (known[0], known[-1])
        times = known[(known >= start + _SETTLING_S) & (known < end)] if len(known) > 1 else known
    for time in times:
        moment, index = stimulus.gaze.at(time), int(np.abs(known - time).argmin())
        if len(moment.points) >= _FEWEST_FIXATIONS:
            gaze[index] = surface.count(moment.points, surface.map_shape) / len(moment.points)
        elif moment.density is not None:
            gaze[index] = (stimulus.density(moment, surface.map_shape) * surface.weights(surface.map_shape)).astype("f")
    return Example(surface, evidence, gaze)


def refit(stimuli: Sequence[tuple[Stimulus, str]]) -> dict[str, Weights]:
    """The shipped weights, refitted for each kind of media in a study. Each comes with what was heard of it."""
    settings, examples = read_weights(), defaultdict(list)
    for stimulus, audio in stimuli:
        if (example := example_of(stimulus, WEIGHTS, audio)).gaze:
            examples[setting_of(stimulus.surface, still=stimulus.clip.kind == "still")].append(example)
    if not examples:
        raise InputError(f"No moment of the study has {_FEWEST_FIXATIONS} fixations, the fewest that can be fitted.")
    for setting, own in examples.items():
        parts = [part for part in settings[setting].values() if part.in_stills or setting.endswith("video")]
        names = [(part.name, weight) for part in parts for weight in part.fitted]
        settings[setting] = fit_weights([own], settings[setting], names)
    return settings


def fit_weights(groups: Sequence[Sequence[Example]], start: Weights, names: Sequence[tuple[str, str]]) -> Weights:
    """The weights with those fitted that are named, as (cue, weight).

    Each group counts the same, and so does each clip within it.
    """

    def scaled(log_factors: Array) -> Weights:
        weights = dict(start)
        for (part, name), log_factor in zip(names, log_factors, strict=True):
            weights[part] = replace(weights[part], **{name: getattr(start[part], name) * float(np.exp(log_factor))})
        return weights

    def loss(log_factors: Array) -> float:
        gains = [np.mean([example.gain(scaled(log_factors)) for example in group]) for group in groups]
        return _PULL * float(log_factors @ log_factors) - float(np.mean(gains))

    bounds = [_bounds(start[part], name) for part, name in names]
    options = {"eps": 3e-3, "ftol": 2e-4, "maxiter": 25}
    return scaled(minimize(loss, np.zeros(len(names)), method="L-BFGS-B", bounds=bounds, options=options).x)


def _bounds(part: Any, name: str) -> tuple[float, float]:
    """Of the log of the factor by which a weight may change, within the range that its file may hold."""
    lowest, highest = _LOG_FACTORS
    allowed = get_args(get_type_hints(type(part), include_extras=True)[name])[1]
    value = max(getattr(part, name), 1e-9)
    return lowest, min(highest, float(np.log(0.95 * allowed.le / value)))
