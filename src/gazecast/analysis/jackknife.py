"""95% intervals from leaving out one block of observers after another."""

import numpy as np
from scipy import stats

from gazecast.analysis.permutation import Member, Regrouping
from gazecast.evaluation.statistics import ALPHA
from gazecast.geometry import Array

_FEWEST_BLOCKS = 3  # so that two observers of a group are left
_MOST_BLOCKS = 20


def blocks_of(members: set[Member], regrouping: Regrouping) -> dict[str, int]:
    """Each observer's block. The two groups are dealt out side by side, so that a block takes alike from both."""
    first, second = ({name for group, name in members if group == side} for side in (0, 1))
    count = max(1, min(_MOST_BLOCKS, len(first), len(second)))
    blocks = {name: rank % count for rank, name in enumerate(regrouping.shuffled(second - first))}
    return blocks | {name: rank % count for rank, name in enumerate(regrouping.shuffled(first))}


def interval(estimate: float, without_each_block: Array) -> tuple[float, float]:
    """For an estimate that errs alike in both directions."""
    t, variance = _t_and_variance(without_each_block)
    return estimate - t * np.sqrt(variance), estimate + t * np.sqrt(variance)


def distance_interval(estimate: float, without_each_block: Array, chance_variance: float) -> tuple[float, float]:
    """For an estimate that behaves like a squared distance: its variance grows from `chance_variance` with its size.

    As in Wilson's interval, each end is judged by the variance that it would have itself. An interval of equal halves
    would reach past 0 for effects that the permutation test finds beyond doubt.
    """
    t, variance = _t_and_variance(without_each_block)
    by_chance = t * np.sqrt(chance_variance)
    if not by_chance > 0:
        return interval(estimate, without_each_block)
    growth = max(variance - chance_variance, 0) / max(estimate, by_chance)
    # The ends solve (estimate - end)² = t² (chance_variance + growth × end).
    size = max(estimate, 0)
    shift = t**2 * growth / 2
    half_width = np.sqrt(by_chance**2 + 2 * size * shift + shift**2)
    low = size + shift - half_width if estimate > by_chance else estimate - by_chance
    return low, estimate + shift + half_width


def _t_and_variance(without_each_block: Array) -> tuple[float, float]:
    blocks = len(without_each_block)
    if blocks < _FEWEST_BLOCKS:
        return np.nan, np.nan
    return stats.t.ppf(1 - ALPHA / 2, blocks - 1), (blocks - 1) * without_each_block.var()
