"""Fitting the temporal stage's coefficients by the likelihood of gaze on video."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from gazecast.geometry import Array
from gazecast.models.default.temporal.inputs import MAP_INPUTS, ShotHistory
from gazecast.models.default.temporal.mixture import COMPONENTS, Coefficients, NamedCoefficients, components
from gazecast.training.cue_weights import Example

_PIXELS, _FIXATIONS = 192, 16  # drawn from each moment
_STEPS, _BATCH, _LEARNING_RATE = 300, 64, 0.06
_DECAY = 0.005  # towards _START, in nats per squared change of a coefficient whose input has a deviation of 1
_STRAY = 0.01  # the share of gaze that follows nothing
_START = {
    "objects": {"appearance": 1.0, "eccentricity": -4.0},
    "movement": {"speed nearby": 1.0, "nearby": 0.3, "eccentricity": -6.0, "bias": -0.5},
    "centre": {"eccentricity": -12.0, "bias": -1.0},
}


class Samples(NamedTuple):
    """The stage's inputs at some pixels of each moment of a clip. The last _FIXATIONS of them were looked at."""

    maps: Array  # (moments, MAP_INPUTS, pixels)
    scene: Array  # (moments, SCENE_INPUTS)
    areas: Array  # (moments, 1, pixels): the share of the picture that each stands for; 0 for those looked at


def samples_of(example: Example) -> Samples:
    """Importance sampling makes a fit a dozen times faster than whole maps would."""
    surface, random = example.evidence[0].surface, np.random.default_rng(0)
    history, last, moments = ShotHistory(surface), example.evidence[0].time, []
    for index, evidence in enumerate(example.evidence):
        maps, scene = history.update(evidence, evidence.time - last)
        last = evidence.time
        if index not in example.gaze:
            continue
        rows, columns = np.unravel_index(example.gaze[index].pixels, surface.map_shape)
        points = (np.column_stack([columns, rows]) + 0.5) / surface.map_shape[::-1]
        cells = np.ravel_multi_index(surface.pixels(points, maps.shape[1:]), maps.shape[1:])
        flat = dict(zip(MAP_INPUTS, maps.reshape(len(maps), -1), strict=True))
        likely = np.exp(0.8 * flat["appearance"] + flat["speed"] - 3 * flat["eccentricity"])
        chances = 0.65 * likely / likely.sum() + 0.35 / likely.size
        drawn = _drawn(chances, _PIXELS, random)
        looked_at = cells[_drawn(example.gaze[index].shares, _FIXATIONS, random)]
        areas = np.r_[1 / (chances[drawn] * _PIXELS * chances.size), np.zeros(_FIXATIONS)]
        moments.append((maps.reshape(len(maps), -1)[:, np.r_[drawn, looked_at]], scene, areas[None]))
    return Samples(*(np.array(part, np.float32) for part in zip(*moments, strict=True)))


def fit_stage(clips: Sequence[tuple[Samples, float]]) -> NamedCoefficients:
    """From each clip's samples and how much the clip counts."""
    maps, scene, areas = (
        torch.from_numpy(np.concatenate(part)) for part in zip(*(each for each, _ in clips), strict=True)
    )
    chances = np.concatenate([np.full(len(each.scene), weight / len(each.scene)) for each, weight in clips])
    batches = np.random.default_rng(0).choice(len(chances), (_STEPS, _BATCH), p=chances / chances.sum())
    start = Coefficients(*map(torch.from_numpy, Coefficients.from_named(_START)))
    usable = torch.tensor([[name in names for name in MAP_INPUTS] for names in COMPONENTS.values()])
    map_scales = usable / maps[..., :_PIXELS].std(dim=(0, 2))
    scene_mean, scene_scales = scene.mean(dim=0), 1 / scene.std(dim=0).clip(0.1)
    changes = [torch.zeros_like(part, requires_grad=True) for part in start]

    def coefficients() -> Coefficients:
        """The changes are in units of the inputs' deviations, about their means."""
        slopes = changes[1][:, 1:] * scene_scales
        gates = torch.column_stack([changes[1][:, 0] - slopes @ scene_mean, slopes])
        return Coefficients(start.maps + changes[0] * map_scales, start.gates + gates)

    optimiser = torch.optim.Adam(changes, _LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
    for batch in torch.from_numpy(batches):
        density = components(coefficients(), maps[batch], scene[batch], areas[batch], torch)[..., _PIXELS:].sum(dim=-2)
        loss = _DECAY * sum(change.square().sum() for change in changes) - (density + _STRAY).log().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return coefficients().named()


def _drawn(chances: Array, count: int, random: np.random.Generator) -> Array:
    """Systematic sampling."""
    places = (np.arange(count) + random.random()) / count
    return np.searchsorted(np.cumsum(chances), places).clip(0, len(chances) - 1)
