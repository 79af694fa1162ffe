"""The metrics as the MIT saliency benchmark's MATLAB code defines them (Bylinskii et al. 2019).

Every pixel counts the same, and a fixated pixel counts once. Where that code gives NaN, these give chance.
"""

import numpy as np

from gazecast.evaluation import metrics
from gazecast.geometry import Array, Map, Plane, Points

_PLANE = Plane()
_REPEATS, _THRESHOLDS = 100, np.arange(11, -1, -1) / 10  # from above the highest value down to the lowest


def fixated(points: Points, shape: tuple[int, ...]) -> Points:
    """The centre of each pixel that holds a point."""
    return (np.unique(np.column_stack(_PLANE.pixels(points, shape)), axis=0)[:, ::-1] + 0.5) / shape[::-1]


def nss(prediction: Map, fixations: Points) -> float:
    return metrics.nss(prediction, fixations, surface=_PLANE) * float(np.sqrt(1 - 1 / prediction.size))


def sim(prediction: Map, truth: Map) -> float:
    return metrics.sim(_stretch(prediction), _stretch(truth), surface=_PLANE)


def information_gain(prediction: Map, fixations: Points) -> float:
    """Over a uniform map."""
    return metrics.information_gain(_stretch(prediction), fixations, surface=_PLANE)


def auc_judd(prediction: Map, fixations: Points, random: np.random.Generator | None) -> float:
    """By trapezoids between the fixated values. `random` breaks ties with a little noise."""
    values = prediction.astype(np.float64) + (random.uniform(0, 1e-7, prediction.shape) if random else 0)
    thresholds = np.sort(_PLANE.sample(values, fixations))[::-1]
    hits = np.arange(1, len(thresholds) + 1)
    above = values.size - np.searchsorted(np.sort(values, axis=None), thresholds)
    false = (above - hits) / max(values.size - len(hits), 1)
    return float(np.trapezoid(np.r_[0, hits / len(hits), 1], np.r_[0, false, 1]))


def auc_borji(prediction: Map, fixations: Points, random: np.random.Generator) -> float:
    values = _stretch(prediction)
    return _stepped(_PLANE.sample(values, fixations), random.choice(values.ravel(), (_REPEATS, len(fixations))))


def shuffled_auc(prediction: Map, fixations: Points, negatives: Points, random: np.random.Generator) -> float:
    values = _stretch(prediction)
    pool = _PLANE.sample(values, negatives)
    drawn = [random.choice(pool, min(len(pool), len(fixations)), replace=False) for _ in range(_REPEATS)]
    return _stepped(_PLANE.sample(values, fixations), np.array(drawn))


def _stretch(values: Map) -> Map:
    return (values - np.float64(values.min())) / (float(np.ptp(values)) or 1)


def _stepped(positives: Array, negatives: Array) -> float:
    """The mean area under curves with thresholds in steps of 0.1; `negatives` has a row for each."""
    true = (positives >= _THRESHOLDS[:, None]).mean(axis=1)
    false = (negatives[:, None] >= _THRESHOLDS[:, None]).mean(axis=2)
    return float(np.trapezoid(true, false).mean())
