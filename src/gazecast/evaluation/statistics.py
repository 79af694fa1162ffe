"""Intervals and tests that benchmarks and studies share."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from gazecast.geometry import Array

ALPHA = 0.05  # the rate of false alarms that a verdict allows; intervals cover the rest
_RESAMPLES = 2000


class Difference(NamedTuple):
    """A mean difference with its 95% interval, its size in standard deviations, and its two-sided p."""

    difference: float
    low: float = np.nan
    high: float = np.nan
    effect_size: float = np.nan
    p: float = np.nan


def bootstrap_interval(values: Array, seed: int) -> tuple[float, float]:
    """The 95% percentile interval of the mean; NaN for fewer than two values."""
    if len(values) < 2:
        return np.nan, np.nan
    random = np.random.default_rng(seed)
    result = stats.bootstrap((values,), np.mean, n_resamples=_RESAMPLES, method="percentile", rng=random)
    return result.confidence_interval


def paired_difference(differences: Array) -> Difference:
    """Student's paired t test, with Cohen's dz. Differences that do not vary cannot be tested."""
    mean = float(differences.mean())
    if len(differences) < 2 or _is_constant(differences):
        return Difference(mean)
    test = stats.ttest_1samp(differences, 0)
    low, high = test.confidence_interval(1 - ALPHA)
    return Difference(mean, low, high, mean / differences.std(ddof=1), test.pvalue)


def independent_difference(first: Array, second: Array) -> Difference:
    """Welch's t test of the first mean minus the second, with Cohen's d."""
    difference = float(first.mean() - second.mean())
    if min(len(first), len(second)) < 2 or (_is_constant(first) and _is_constant(second)):
        return Difference(difference)
    with warnings.catch_warnings():  # SciPy warns of a group without variance, which is common for a dwell of 0
        warnings.simplefilter("ignore", RuntimeWarning)
        test = stats.ttest_ind(first, second, equal_var=False)
    deviation = np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / 2)
    low, high = test.confidence_interval(1 - ALPHA)
    return Difference(difference, low, high, difference / deviation, test.pvalue)


def holm(p_values: ArrayLike) -> Array:
    """The p values corrected for their number (Holm 1979). NaN stands for a test that was not made."""
    corrected = np.array(p_values, float)
    tested = np.flatnonzero(~np.isnan(corrected))
    order = tested[np.argsort(corrected[tested])]
    remaining = np.arange(len(order), 0, -1)
    corrected[order] = np.maximum.accumulate(corrected[order] * remaining).clip(max=1)
    return corrected


def _is_constant(values: Array) -> bool:
    return bool(np.ptp(values) <= 1e-9 * np.abs(values).max())
