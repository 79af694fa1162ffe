"""How far two groups of observers agree on one clip, and how scattered each is, for many groupings at once."""

import numpy as np

from gazecast.analysis.permutation import Regrouping
from gazecast.datasets.dataset import Stimulus
from gazecast.geometry import Array, Plane, Points, Shape, Surface

CONSISTENCY = ("nss", "sim", "cc")
MEASURES = (*CONSISTENCY, "first_dispersion_deg", "second_dispersion_deg")
_SPHERE_SHAPE = (64, 128)
_PIXELS_PER_SIGMA, _MOST_PIXELS = 1.7, 128 * 96


def agreement(stimulus: Stimulus, sides: Array, regrouping: Regrouping, rate_hz: float) -> tuple[Array, int]:
    """The MEASURES as (measures, groupings), averaged over time, and the size of each group.

    `sides` is 0 or 1 for each fixation in the first or the second group. Consistency is taken in both directions.
    Dispersion is the mean distance between two observers' gaze. A measure that no moment gives is NaN.
    """
    fixations, shape = stimulus.fixations, _shape(stimulus)
    recordings, firsts = regrouping.of(*(set(fixations.observers[sides == side]) for side in (0, 1)))
    places = {recording: place for place, recording in enumerate(recordings)}
    owners = np.array(
        [places.get(recording, -1) for recording in zip(sides.tolist(), fixations.observers, strict=True)], int
    )
    totals, counts = np.zeros((2, len(MEASURES), len(firsts)))
    for time in stimulus.times(rate_hz):
        live = fixations.live(time)
        if len(live := live[owners[live] >= 0]) < 2:
            continue
        points, present = fixations.points[live], np.unique(owners[live])
        owned = (owners[live] == present[:, None]).astype(np.float32)  # (recordings, fixations)
        groups = np.stack([firsts[:, present], ~firsts[:, present]]).astype(np.float32)
        maps = np.array([row.sum() * stimulus.surface.density(points[row > 0], shape, stimulus.sigma) for row in owned])
        with np.errstate(invalid="ignore", divide="ignore"):  # a group in which everybody blinks
            spread = _dispersion(stimulus.surface, points, owned, groups) * stimulus.degrees_across
            values = np.vstack([_consistency(stimulus.surface, maps, points, owned, groups), spread])
        totals += np.nan_to_num(values)
        counts += ~np.isnan(values)
    return totals / np.where(counts, counts, np.nan), len(recordings) // 2


def _shape(stimulus: Stimulus) -> Shape:
    """Coarse, since the maps are smooth and there are very many."""
    if not isinstance(surface := stimulus.surface, Plane):
        return _SPHERE_SHAPE
    return surface.shape_of(min(_MOST_PIXELS, round((_PIXELS_PER_SIGMA / stimulus.sigma) ** 2 / surface.aspect)))


def _consistency(surface: Surface, maps: Array, points: Points, owned: Array, groups: Array) -> Array:
    """A group's map is the sum of its members', so NSS and CC need only the products between members."""
    area, flat = surface.weights(maps.shape[1:]).ravel().astype(np.float32), maps.reshape(len(maps), -1)
    masses = owned.sum(axis=1)
    centred = flat - masses[:, None]
    products = (centred * area) @ centred.T
    at_fixations = (maps[:, *surface.pixels(points, maps.shape[1:])] - masses[:, None]) @ owned.T
    deviations, sizes = np.sqrt(np.vecdot(groups @ products, groups)), groups @ masses
    nss = (np.vecdot(groups @ at_fixations, groups[::-1]) / deviations / sizes[::-1]).mean(axis=0)
    cc = np.vecdot(groups[0] @ products, groups[1]) / deviations.prod(axis=0)
    shares = flat * area
    difference = (groups[0] / sizes[0, :, None] - groups[1] / sizes[1, :, None]) @ shares[:, shares.max(axis=0) > 1e-7]
    return np.array([nss, 1 - np.abs(difference, out=difference).sum(axis=1) / 2, cc])


def _dispersion(surface: Surface, points: Points, owned: Array, groups: Array) -> Array:
    shares = owned / owned.sum(axis=1, keepdims=True)
    distances = shares @ surface.distance(points[:, None], points).astype(np.float32) @ shares.T
    np.fill_diagonal(distances, 0)
    people = groups.sum(axis=-1)
    return np.vecdot(groups @ distances, groups) / (people * (people - 1))
