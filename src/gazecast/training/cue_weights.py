"""Fitting the default model's cue weights by the likelihood of real gaze."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from gazecast.cues.speaking import Odds
from gazecast.gaze.dataset import Stimulus
from gazecast.geometry import Array, Map, Surface
from gazecast.media import open_clip
from gazecast.models.default.evidence import Evidence, gather
from gazecast.models.default.fusion import Fusion
from gazecast.models.default.weights import Weights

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


def from_fixations(stimulus: Stimulus, weights_folder: Path, audio: str = "auto") -> Example:
    clip = open_clip(stimulus.path, audio=audio)
    surface, evidence = clip.surface, gather(clip, weights_folder)
    gaze = {}
    for index, found in enumerate(evidence):
        points = stimulus.fixations.at(found.time)
        if len(points) >= _FEWEST_FIXATIONS and (clip.kind == "still" or found.time >= stimulus.start_s + _SETTLING_S):
            gaze[index] = surface.count(points, surface.map_shape) / len(points)
    return Example(surface, evidence, gaze)


def from_densities(video: Path, times: Array, densities: Iterable[Map], weights_folder: Path) -> Example:
    clip = open_clip(video)
    surface, evidence = clip.surface, gather(clip, weights_folder)
    known, gaze = np.array([found.time for found in evidence]), {}
    for time, density in zip(times, densities, strict=True):
        small = surface.normalise(surface.resize(density.astype(np.float32), surface.map_shape))
        gaze[int(np.abs(known - time).argmin())] = small * surface.weights(small.shape).astype(np.float32)
    return Example(surface, evidence, gaze)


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
