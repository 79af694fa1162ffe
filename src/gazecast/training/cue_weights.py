"""Fitting the default model's cue weights by the likelihood of real gaze."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_type_hints

import numpy as np

from gazecast.active_speaker.detector import analyse
from gazecast.datasets.dataset import Stimulus
from gazecast.errors import InputError
from gazecast.geometry import Array, Map
from gazecast.media import Clip
from gazecast.models.default.cue import Evidence
from gazecast.models.default.fusion import CueOutput, Fusion, cue_output, evidence_of, forward_time
from gazecast.models.default.weights import FILE, FusionWeights, Weights, parts_in_use, read_weights, setting_of
from gazecast.perception.runtime import WEIGHTS

SETTLING_S = 0.5  # viewers start on a fixation mark
FEWEST_FIXATIONS = 8  # at one moment
_LOG_FACTORS = (-4.0, 3.0)  # by which a weight may change
_PULL = 0.004  # towards the starting weights, in nats per squared log factor: a few clips cannot settle every weight
_NUDGE = 0.01  # of a log factor, for its derivative
_LONGEST_STEP = 1.0  # of a log factor
_MOST_STEPS = 8
_SETTLED = 1e-3  # nats; a step that promises less is the last

WeightName = tuple[str, str]  # a cue's name and one of its weights


class GazePixels(NamedTuple):
    """The gaze at one moment."""

    pixels: Array  # indices into the flattened map
    shares: Array  # which sum to 1

    @classmethod
    def of(cls, shares: Map) -> "GazePixels":
        pixels = np.flatnonzero(shares)
        return cls(pixels, shares.ravel()[pixels] / shares.sum())


class LocalFit(NamedTuple):
    """A clip's mean log likelihood over a uniform map's, in nats, and how it changes with the weights' logarithms."""

    gain: float
    gradient: Array
    information: Array  # the outer product of the scores, which stands in for the curvature


@dataclass(frozen=True)
class Example:
    """One clip, analysed once, with its gaze."""

    evidence: list[Evidence]
    gaze: dict[int, GazePixels]  # by index of the evidence
    coverage: Map | None = None

    def maps(self, weights: Weights) -> list[Map]:
        return self._fused(weights, self._outputs(weights))

    def local_fit(self, weights: Weights, names: Sequence[WeightName] = ()) -> LocalFit:
        """By finite differences, for which only the cue of each weight is run again."""
        outputs = self._outputs(weights)
        logs = self._log_densities(weights, outputs)
        shares = np.concatenate([gaze.shares for gaze in self.gaze.values()]) / len(self.gaze)
        scores = np.zeros((len(names), len(logs)))
        for row, (part, name) in enumerate(names):
            nudged = scaled(weights, [(part, name)], np.array([_NUDGE]))
            changed = outputs | self._outputs({part: nudged[part]})
            scores[row] = (self._log_densities(nudged, changed) - logs) / _NUDGE
        return LocalFit(float(logs @ shares), scores @ shares, (scores * shares) @ scores.T)

    def _outputs(self, weights: Weights) -> dict[str, list[CueOutput]]:
        cues = {name: replace(part) for name, part in weights.items() if name != FusionWeights.name}
        elapsed = np.diff([each.time for each in self.evidence], prepend=self.evidence[0].time).tolist()
        moments = list(zip(self.evidence, elapsed, strict=True))
        return {name: [cue_output(cue, *moment) for moment in moments] for name, cue in cues.items()}

    def _fused(self, weights: Weights, outputs: dict[str, list[CueOutput]]) -> list[Map]:
        fusion = Fusion(self.evidence[0].surface, weights, self.coverage)
        return [
            fusion.combine(*moment) for moment in zip(self.evidence, zip(*outputs.values(), strict=True), strict=True)
        ]

    def _log_densities(self, weights: Weights, outputs: dict[str, list[CueOutput]]) -> Array:
        maps = self._fused(weights, outputs)
        densities = np.concatenate([maps[index].ravel()[gaze.pixels] for index, gaze in self.gaze.items()])
        return np.log(densities.astype(float).clip(1e-30))


def evidence_in(clip: Clip, weights_folder: Path = WEIGHTS) -> list[Evidence]:
    """Without the pictures, which no shipped cue needs and which would take most of the memory."""
    forward_s, found = forward_time(clip), []
    for features, faces in analyse(clip, weights_folder):
        if evidence := evidence_of(clip.surface, features, faces, forward_s):
            found.append(evidence._replace(appearance=evidence.appearance._replace(image=np.zeros((0, 0, 3), "u1"))))
    return found


def example_of(stimulus: Stimulus, clip: Clip, weights_folder: Path = WEIGHTS) -> Example:
    """`clip` is the stimulus, opened as its viewers saw and heard it."""
    surface, evidence = clip.surface, evidence_in(clip, weights_folder)
    known, gaze = np.array([each.time for each in evidence]), {}
    times = stimulus.gaze.times(None)
    if times is None:
        start, end = stimulus.span_s or (known[0], known[-1])
        times = known[(known >= start + SETTLING_S) & (known < end)] if len(known) > 1 else known
    for time in times:
        seen, index = stimulus.gaze.at(time), int(np.abs(known - time).argmin())
        if len(seen.points) >= FEWEST_FIXATIONS:
            gaze[index] = GazePixels.of(surface.count(seen.points, surface.map_shape))
        elif seen.density is not None:
            gaze[index] = GazePixels.of(stimulus.density(seen, surface.map_shape) * surface.weights(surface.map_shape))
    return Example(evidence, gaze, clip.layout.coverage(surface.map_shape))


def refit(stimuli: Sequence[tuple[Stimulus, str]], weights_folder: Path = WEIGHTS) -> dict[str, Weights]:
    """The folder's cue weights, refitted for each kind of media in a study. Each comes with what was heard of it."""
    settings, examples = read_weights(weights_folder / FILE), defaultdict(list)
    for stimulus, audio in stimuli:
        clip = stimulus.open(audio)
        if (example := example_of(stimulus, clip, weights_folder)).gaze:
            examples[setting_of(clip.surface, still=clip.kind == "still")].append(example)
    if not examples:
        raise InputError(f"No moment of the study has {FEWEST_FIXATIONS} fixations, the fewest that can be fitted.")
    for setting, own in examples.items():
        parts = parts_in_use(setting, settings[setting])
        names = [(part.name, name) for part in parts for name in part.fitted if getattr(part, name) > 0]
        settings[setting] |= fit_weights([own], {part.name: part for part in parts}, names)
    return settings


def fit_weights(groups: Sequence[Sequence[Example]], start: Weights, names: Sequence[WeightName]) -> Weights:
    """The weights with the named ones fitted, by Fisher scoring. Each group counts the same, as does each of its clips.

    A weight that the gaze says nothing about, such as that of captions in a study without any, stays as it is.
    """
    lowest, highest = np.transpose([_bounds(start[part], name) for part, name in names])
    factors = best = np.zeros(len(names))
    best_gain = -np.inf
    for _ in range(_MOST_STEPS):
        weights = scaled(start, names, factors)
        fit = penalised([[example.local_fit(weights, names) for example in group] for group in groups], factors)
        if fit.gain < best_gain:
            factors = (factors + best) / 2
            continue
        best, best_gain = factors, fit.gain
        factors = (factors + newton_step(fit)).clip(lowest, highest)
        if (factors - best) @ fit.gradient / 2 < _SETTLED:
            return scaled(start, names, factors)
    return scaled(start, names, best)


def penalised(groups: Sequence[Sequence[LocalFit]], log_factors: Array) -> LocalFit:
    """The mean of the groups' means, with the pull towards the starting weights."""
    gain, gradient, information = (
        np.mean([np.array([fit[field] for fit in group]).mean(axis=0) for group in groups], axis=0)
        for field in range(3)
    )
    return LocalFit(
        float(gain - _PULL * log_factors @ log_factors),
        gradient - 2 * _PULL * log_factors,
        information + 2 * _PULL * np.eye(len(log_factors)),
    )


def newton_step(fit: LocalFit) -> Array:
    step = np.linalg.solve(fit.information, fit.gradient)
    return step / max(1, np.abs(step).max() / _LONGEST_STEP)


def scaled(weights: Weights, names: Sequence[WeightName], log_factors: Array) -> Weights:
    """The weights, with each named one multiplied by its factor."""
    changed = dict(weights)
    for (part, name), factor in zip(names, np.exp(log_factors).tolist(), strict=True):
        changed[part] = replace(changed[part], **{name: getattr(changed[part], name) * factor})
    return changed


def _bounds(part: Any, name: str) -> tuple[float, float]:
    """Of the log of the factor by which a weight may change, within the range that its file may hold."""
    lowest, highest = _LOG_FACTORS
    allowed = get_args(get_type_hints(type(part), include_extras=True)[name])[1]
    value = max(getattr(part, name), 1e-9)
    return max(lowest, float(np.log(max(allowed.ge, 1e-30) / value))), min(
        highest, float(np.log(0.95 * allowed.le / value))
    )
