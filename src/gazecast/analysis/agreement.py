"""How far two groups of observers agree on one clip, and how scattered each is, for many groupings at once."""

import numpy as np

from gazecast.analysis.permutation import Member
from gazecast.datasets.dataset import Stimulus
from gazecast.geometry import Array, Plane, Points, Shape, Surface

CONSISTENCY = ("nss", "sim", "cc")
MEASURES = (*CONSISTENCY, "first_dispersion_deg", "second_dispersion_deg")
_SPHERE_SHAPE = (64, 128)
_PIXELS_PER_SIGMA = 1.7
_MOST_PIXELS = 128 * 96
_SACCADE_S = 0.05
_NEGLIGIBLE_SHARE = 1e-7  # of a map, in a pixel that nobody looks near


def agreement(stimulus: Stimulus, sides: Array, members: list[Member], groups: Array, rate_hz: float) -> Array:
    """The MEASURES as (measures, groupings), averaged over time. One that no moment gives is NaN.

    `sides` is 0 or 1 for each fixation that was made in the first or the second condition. `groups` is
    (2, groupings, members), and says who is in each group. Consistency is taken in both directions, and dispersion
    is the mean distance between two observers' gaze.
    """
    fixations, surface, shape = stimulus.fixations, stimulus.surface, _map_shape(stimulus)
    places = {member: place for place, member in enumerate(members)}
    member_of = np.array([places.get(member, -1) for member in zip(sides.tolist(), fixations.observers, strict=True)])
    totals = np.zeros((len(MEASURES), groups.shape[1]))
    counts = np.zeros_like(totals)
    for time in stimulus.times(rate_hz) if members else ():
        live, later = (rows[member_of[rows] >= 0] for rows in map(fixations.live, (time, time + _SACCADE_S)))
        if len(later) > 2 * len(live):  # most are in a saccade, as after a cut
            live = later
        if len(live) < 2:
            continue
        points = fixations.points[live]
        looking = np.unique(member_of[live])
        made_by = member_of[live] == looking[:, None]  # (members, fixations)
        maps = np.array([own.sum() * surface.density(points[own], shape, stimulus.sigma) for own in made_by])
        made_by, looking_groups = made_by.astype(np.float32), groups[..., looking].astype(np.float32)
        with np.errstate(invalid="ignore", divide="ignore"):  # a group in which everybody blinks
            consistency = _consistency(surface, maps, points, made_by, looking_groups)
            dispersion = _dispersion(surface, points, made_by, looking_groups) * stimulus.degrees_across
        values = np.vstack([consistency, dispersion])
        totals += np.nan_to_num(values)
        counts += ~np.isnan(values)
    return totals / np.where(counts, counts, np.nan)


def _map_shape(stimulus: Stimulus) -> Shape:
    """Coarse, since the maps are smooth and there are very many."""
    surface = stimulus.surface
    if not isinstance(surface, Plane):
        return _SPHERE_SHAPE
    width = _PIXELS_PER_SIGMA / stimulus.sigma
    return surface.shape_of(min(_MOST_PIXELS, round(width**2 / surface.aspect)))


def _consistency(surface: Surface, maps: Array, points: Points, made_by: Array, groups: Array) -> Array:
    """A group's map is the sum of its members', so NSS and CC need only the products between members."""
    areas = surface.weights(maps.shape[1:]).ravel().astype(np.float32)
    flat = maps.reshape(len(maps), -1)
    means = made_by.sum(axis=1)  # a member's map has a mean of 1 for each fixation
    fixation_counts = groups @ means

    centred = flat - means[:, None]
    covariances = (centred * areas) @ centred.T
    deviations = np.sqrt(np.vecdot(groups @ covariances, groups))
    cc = np.vecdot(groups[0] @ covariances, groups[1]) / deviations.prod(axis=0)

    rows, columns = surface.pixels(points, maps.shape[1:])
    at_fixations = (maps[:, rows, columns] - means[:, None]) @ made_by.T  # one member's map at another's fixations
    at_other_group = np.vecdot(groups @ at_fixations, groups[::-1]) / fixation_counts[::-1]
    nss = (at_other_group / deviations).mean(axis=0)

    shares = flat * areas
    shares = shares[:, shares.max(axis=0) > _NEGLIGIBLE_SHARE]
    weights = groups / fixation_counts[..., None]
    difference = (weights[0] - weights[1]) @ shares
    sim = 1 - np.abs(difference, out=difference).sum(axis=1) / 2
    return np.array([nss, sim, cc])


def _dispersion(surface: Surface, points: Points, made_by: Array, groups: Array) -> Array:
    shares = made_by / made_by.sum(axis=1, keepdims=True)
    between_fixations = surface.distance(points[:, None], points).astype(np.float32)
    between_members = shares @ between_fixations @ shares.T
    np.fill_diagonal(between_members, 0)
    sizes = groups.sum(axis=-1)
    return np.vecdot(groups @ between_members, groups) / (sizes * (sizes - 1))
