"""Fitting the default model's cue weights by the likelihood of real gaze."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from gazecast.cues.runtime import WEIGHTS
from gazecast.cues.speaking import Odds
from gazecast.errors import InputError
from gazecast.gaze.dataset import Stimulus
from gazecast.geometry import Array, Map, Surface
from gazecast.models.default.evidence import Evidence, gather
from gazecast.models.default.fusion import Fusion
from gazecast.models.default.weights import Fitted, Weights, setting_of

_SETTLING_S = 0.5  # viewers start on a fixation mark
_FEWEST_FIXATIONS = 8
_PULL = 0.004  # towards the starting weights, in nats per squared log ratio: a few clips cannot settle every weight


@dataclass(frozen=True)
class Example:
    surface: Surface
    evidence: list[Evidence]
    gaze: dict[int, Map]  # by index of the evidence: each pixel's share of the gaze

    def maps(self, weights: Weights, odds: Odds) -> list[Map]:
        fusion = Fusion(self.surface, weights, odds)
        return [fusion.step(evidence) for evidence in self.evidence]

    def gain(self, weights: Weights, odds: Odds) -> float:
        """Mean log likelihood of the gaze over that of a uniform map, in nats."""
        maps = self.maps(weights, odds)
        return float(
            np.mean([np.sum(shares * np.log(maps[index]), dtype=float) for index, shares in self.gaze.items()])
        )


def example_of(stimulus: Stimulus, weights_folder: Path, audio: str = "auto") -> Example:
    surface, evidence = stimulus.surface, gather(stimulus.open(audio), weights_folder)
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


def refit(stimuli: Sequence[tuple[Stimulus, str]]) -> Fitted:
    """The shipped weights, refitted for each kind of media in a study. Each comes with what was heard of it."""
    fitted, examples = Fitted.read(), defaultdict(list)
    for stimulus, audio in stimuli:
        if (example := example_of(stimulus, WEIGHTS, audio)).gaze:
            examples[setting_of(stimulus.surface, still=stimulus.clip.kind == "still")].append(example)
    if not examples:
        raise InputError(f"No moment of the study has {_FEWEST_FIXATIONS} fixations, the fewest that can be fitted.")
    for setting, own in examples.items():
        names = ["appearance", "prior", "blur", "spread", "stray"]
        names += ["motion", "slow", "inertia_s", "speaker", "sound"] * setting.endswith("video")
        fitted.settings[setting] = fit_weights([own], fitted.settings[setting], fitted.odds, names)
    return fitted


def fit_weights(groups: Sequence[Sequence[Example]], start: Weights, odds: Odds, names: Sequence[str]) -> Weights:
    """The weights with the named ones fitted. Each group counts the same, and so does each clip within it."""

    def scaled(logs: Array) -> Weights:
        return replace(
            start, **{name: getattr(start, name) * float(np.exp(log)) for name, log in zip(names, logs, strict=True)}
        )

    def loss(logs: Array) -> float:
        gains = [np.mean([example.gain(scaled(logs), odds) for example in group]) for group in groups]
        return _PULL * float(logs @ logs) - float(np.mean(gains))

    limits = [(-4, np.log(0.95 / getattr(start, name)) if name in Weights.SHARES else 3) for name in names]
    options = {"eps": 3e-3, "ftol": 2e-4, "maxiter": 25}
    return scaled(minimize(loss, np.zeros(len(names)), method="L-BFGS-B", bounds=limits, options=options).x)
