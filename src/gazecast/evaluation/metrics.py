"""Saliency metrics that weigh each pixel by its area and treat ties exactly.

Fixations are points (count, 2) in shares of the picture; two on one pixel count twice. A map may have any scale.
"""

import numpy as np

from gazecast.errors import UsageError
from gazecast.geometry import Array, Map, Points, Shape, Surface

EPSILON = float(np.finfo(np.float64).eps)


def nss(prediction: Map, fixations: Points, *, surface: Surface) -> float:
    """Mean z-score of the prediction at the fixations (Peters et al. 2005); 0 for a constant map."""
    at_fixations = _sample(prediction, fixations, surface)
    if _is_constant(prediction):
        return 0.0
    mean = surface.mean(prediction)
    centred = prediction - np.float64(mean)
    deviation = np.sqrt(_inner(centred, centred, surface))
    return float((at_fixations.mean() - mean) / deviation)


def cc(prediction: Map, truth: Map, *, surface: Surface) -> float:
    """Pearson's correlation; 0 if either map is constant."""
    _check_shapes(prediction, truth)
    if _is_constant(prediction) or _is_constant(truth):
        return 0.0
    prediction = prediction - np.float64(surface.mean(prediction))
    truth = truth - np.float64(surface.mean(truth))
    variances = _inner(prediction, prediction, surface) * _inner(truth, truth, surface)
    return float(_inner(prediction, truth, surface) / np.sqrt(variances))


def sim(prediction: Map, truth: Map, *, surface: Surface) -> float:
    """The overlap of the two maps as distributions, from 0 to 1."""
    _check_shapes(prediction, truth)
    shares = distribution(prediction, surface)
    return float(np.minimum(shares, distribution(truth, surface), out=shares).sum())


def kld(prediction: Map, truth: Map, *, surface: Surface) -> float:
    """The Kullback-Leibler divergence of the prediction from the true density, in nats."""
    _check_shapes(prediction, truth)
    return divergence(distribution(prediction, surface), distribution(truth, surface))


def kld_fixations(prediction: Map, fixations: Points, *, surface: Surface) -> float:
    """The divergence from the fixations themselves. It grows with the map's resolution."""
    _check_points(fixations)
    pixels, counts = _fixated_pixels(fixations, prediction.shape, surface)
    return divergence(distribution(prediction, surface)[pixels], counts / counts.sum())


def information_gain(prediction: Map, fixations: Points, *, surface: Surface, baseline: Map | None = None) -> float:
    """Bits per fixation over the baseline, by default a uniform map (Kümmerer et al. 2015)."""

    def bits(values: Map) -> Array:
        shares = _sample(distribution(values, surface), fixations, surface)
        return np.log2((EPSILON + shares) / surface.sample(surface.weights(values.shape), fixations))

    return float(np.mean(bits(prediction) - (0 if baseline is None else bits(baseline))))


def auc_judd(prediction: Map, fixations: Points, *, surface: Surface) -> float:
    """The chance that a fixation scores above a place that nobody fixated, with ties counting half."""
    at_fixations = _sample(prediction, fixations, surface)
    pixels, _ = _fixated_pixels(fixations, prediction.shape, surface)
    areas = surface.weights(prediction.shape)[pixels]
    if len(areas) == prediction.size:
        return 0.5
    area_below = _area_below(at_fixations, prediction, surface)
    fixated_area_below = _share_below(at_fixations, prediction[pixels], areas) * areas.sum()
    return float((area_below - fixated_area_below) / (1 - areas.sum()))


def auc_borji(prediction: Map, fixations: Points, *, surface: Surface) -> float:
    """The chance that a fixation scores above any place: the limit of Borji's sampling with fine steps."""
    return _area_below(_sample(prediction, fixations, surface), prediction, surface)


def shuffled_auc(prediction: Map, fixations: Points, negatives: Points, *, surface: Surface) -> float:
    """The chance that a fixation scores above one from other media, so that a prior earns nothing (Zhang 2008)."""
    others = _sample(prediction, negatives, surface)
    return _share_below(_sample(prediction, fixations, surface), others, np.ones(len(others)))


def distribution(values: Map, surface: Surface) -> Map:
    """Each pixel's share. A map with negative values is raised to 0, and a map of zeros is uniform."""
    lowest = values.min()
    values = values - lowest if lowest < 0 else values
    if (mean := surface.mean(values)) == 0:
        return surface.weights(values.shape).copy()
    return values * (surface.row_weights(len(values)) / (mean * values.shape[1]))[:, None]


def divergence(predicted: Array, true: Array) -> float:
    """Between shares, in the regularised form of the MIT benchmark."""
    terms = predicted + EPSILON
    np.divide(true, terms, out=terms)
    terms += EPSILON
    return float(np.einsum("i,i", np.log(terms, out=terms).ravel(), true.ravel()))


def _is_constant(values: Map) -> bool:
    return bool(values.min() == values.max())


def _inner(a: Map, b: Map, surface: Surface) -> float:
    return float(np.vecdot(a, b) @ surface.row_weights(len(a))) / a.shape[1]


def _fixated_pixels(fixations: Points, shape: Shape, surface: Surface) -> tuple[tuple[Array, ...], Array]:
    """The rows and columns of the pixels that hold fixations, and how many each holds."""
    flat_indices = np.ravel_multi_index(surface.pixels(fixations, shape), shape)
    distinct, counts = np.unique(flat_indices, return_counts=True)
    return np.unravel_index(distinct, shape), counts


def _sample(values: Map, points: Points, surface: Surface) -> Array:
    _check_points(points)
    return surface.sample(values, points).astype(np.float64)


def _check_points(points: Points) -> None:
    if np.ndim(points) != 2 or np.shape(points)[1] != 2 or not len(points):
        raise UsageError(f"Fixations must be one or more points, as (count, 2), not an array of {np.shape(points)}.")
    if not (np.min(points) >= 0 and np.max(points) <= 1):
        raise UsageError("Fixations must be (x, y) in shares of the picture's width and height, from 0 to 1.")


def _check_shapes(prediction: Map, truth: Map) -> None:
    if prediction.shape != truth.shape:
        raise UsageError(
            f"The maps have different shapes, {prediction.shape} and {truth.shape}. Resize the prediction."
        )


def _share_below(values: Array, others: Array, weights: Array) -> float:
    """The mean over `values` of the weighted share of `others` below each, with equal ones counting half."""
    order = np.argsort(others)
    ranked = others[order]
    totals = np.r_[0, weights[order].cumsum()]
    below = totals[np.searchsorted(ranked, values, "left")]
    below_or_equal = totals[np.searchsorted(ranked, values, "right")]
    return float(np.mean([below, below_or_equal]) / totals[-1])


def _area_below(values: Array, prediction: Map, surface: Surface) -> float:
    """The same over all pixels. Rows of equal area are sorted together, which is far quicker than carrying weights."""
    weights = surface.row_weights(len(prediction))
    if weights.min() == weights.max():
        bands, weights = prediction.reshape(1, -1), np.ones(1)
    else:
        bands = prediction
    dtype = np.result_type(prediction.dtype, np.float32)
    values = values.astype(dtype)
    just_above = np.nextafter(values, dtype.type(np.inf))  # ranking these too counts ties half
    bounds = np.sort(np.r_[values, just_above])
    sorted_bands = np.sort(bands.astype(dtype, copy=False), axis=1)
    ranks = np.array([band.searchsorted(bounds) for band in sorted_bands])
    return float(ranks.mean(axis=1) @ weights / bands.shape[1])
