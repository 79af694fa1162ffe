"""The metrics as the MIT saliency benchmark's MATLAB code defines them (Bylinskii et al. 2019).

Every pixel counts the same, and a fixated pixel counts once. Where that code gives NaN, these give chance.
"""

import numpy as np

from gazecast.evaluation import metrics
from gazecast.geometry import Array, Map, Plane, Points

_PLANE = Plane()
_REPEATS = 100  # draws of negatives
_JITTER = 1e-7
_THRESHOLDS = np.arange(11, -1, -1) / 10  # from above the highest value down to the lowest


def fixated(points: Points, shape: tuple[int, ...]) -> Points:
    """The centre of each pixel that holds a point."""
    rows_and_columns = np.unique(np.column_stack(_PLANE.pixels(points, shape)), axis=0)
    return (rows_and_columns[:, ::-1] + 0.5) / shape[::-1]


def nss(prediction: Map, fixations: Points) -> float:
    """With the sample deviation, which divides by one pixel fewer."""
    return metrics.nss(prediction, fixations, surface=_PLANE) * float(np.sqrt(1 - 1 / prediction.size))


def sim(prediction: Map, truth: Map) -> float:
    """After both maps are stretched to run from 0 to 1."""
    return metrics.sim(_stretch(prediction), _stretch(truth), surface=_PLANE)


def information_gain(prediction: Map, fixations: Points) -> float:
    """Over a uniform map."""
    return metrics.information_gain(_stretch(prediction), fixations, surface=_PLANE)


def auc_judd(prediction: Map, fixations: Points, random: np.random.Generator | None) -> float:
    """By trapezoids between the fixated values. `random` breaks ties with a little noise."""
    values = prediction.astype(np.float64) + (random.uniform(0, _JITTER, prediction.shape) if random else 0)
    thresholds = np.sort(_PLANE.sample(values, fixations))[::-1]
    hits = np.arange(1, len(thresholds) + 1)
    above = values.size - np.searchsorted(np.sort(values, axis=None), thresholds)
    false_rates = (above - hits) / max(values.size - len(hits), 1)
    return float(np.trapezoid(np.r_[0, hits / len(hits), 1], np.r_[0, false_rates, 1]))


def auc_borji(prediction: Map, fixations: Points, random: np.random.Generator) -> float:
    """Against as many random pixels as there are fixations."""
    values = _stretch(prediction)
    drawn = random.choice(values.ravel(), (_REPEATS, len(fixations)))
    return _stepped_auc(_PLANE.sample(values, fixations), drawn)


def shuffled_auc(prediction: Map, fixations: Points, negatives: Points, random: np.random.Generator) -> float:
    """Against as many of the negatives as there are fixations."""
    values = _stretch(prediction)
    pool = _PLANE.sample(values, negatives)
    drawn = [random.choice(pool, min(len(pool), len(fixations)), replace=False) for _ in range(_REPEATS)]
    return _stepped_auc(_PLANE.sample(values, fixations), np.array(drawn))


def _stretch(values: Map) -> Map:
    return (values - np.float64(values.min())) / (float(np.ptp(values)) or 1)


def _stepped_auc(positives: Array, negatives: Array) -> float:
    """The mean area under curves with thresholds in steps of 0.1; `negatives` has a row for each."""
    hit_rates = (positives >= _THRESHOLDS[:, None]).mean(axis=1)
    false_rates = (negatives[:, None] >= _THRESHOLDS[:, None]).mean(axis=2)
    return float(np.trapezoid(hit_rates, false_rates).mean())
