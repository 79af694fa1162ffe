"""Grouping a clip's face tracks into people, by agglomerative clustering of their traits."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from gazecast.active_speaker.traits import TRAITS, Traits
from gazecast.geometry import Array

Matrix = list[list[float]]
FILE = "people.json"
_MOST_CLUSTERED = 1500  # the longest tracks; each of the others joins the person that suits it best
_NEVER = -1e9  # the log odds that two faces in one frame are one person
_SUREST = 4.0  # log odds; so that no single pair of tracks outweighs the rest of two groups


@dataclass(frozen=True)
class PeopleWeights:
    """A logistic regression from the distances between two tracks' traits to the odds that they are one person."""

    even: dict[str, float]  # by trait: the log distance that speaks neither for nor against
    slope: dict[str, float]  # what a log distance of 1 less adds to the log odds
    bias: float
    whitening: dict[str, Matrix]  # for some traits: shrinks the ways in which they change from shot to shot

    @classmethod
    def read(cls, folder: Path) -> "PeopleWeights":
        return msgspec.json.decode((folder / FILE).read_bytes(), type=cls)


def log_distances(
    first: Sequence[Traits], second: Sequence[Traits], name: str, whitening: Matrix | None
) -> tuple[Array, Array]:
    """Between that trait of each pair, and how far each can be relied on (0 if either lacks it)."""
    from scipy.spatial.distance import cdist

    reliability = np.minimum.outer(*([each.reliability(name) for each in side] for side in (first, second)))
    distances = np.zeros(reliability.shape)
    if reliability.any():
        rows, columns = np.flatnonzero(reliability.any(axis=1)), np.flatnonzero(reliability.any(axis=0))
        vectors = (
            [first[row].mean(name) for row in rows.tolist()],
            [second[column].mean(name) for column in columns.tolist()],
        )
        whitened = vectors if whitening is None else [np.array(side) @ whitening for side in vectors]
        distances[np.ix_(rows, columns)] = np.log(cdist(*whitened) + 1e-3)
    return distances, reliability


def same_person_odds(first: Sequence[Traits], second: Sequence[Traits], weights: PeopleWeights) -> Array:
    """The log odds (first, second) that two tracks show one person."""
    odds = np.full((len(first), len(second)), weights.bias)
    for name in TRAITS:
        distances, reliability = log_distances(first, second, name, weights.whitening.get(name))
        odds += weights.slope[name] * reliability * (weights.even[name] - distances)
    return odds.clip(-_SUREST, _SUREST)


def group_tracks(traits: Sequence[Traits], spans: Array, weights: PeopleWeights) -> Array:
    """Each track's person, numbered from 1 in the order given.

    `spans` (tracks, 2) holds the first and last time of each. Tracks that overlap are never one person.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(traits) < 2:
        return np.ones(len(traits), int)
    longest, others = np.split(np.argsort(spans[:, 0] - spans[:, 1], kind="stable"), [_MOST_CLUSTERED])

    def odds_with_longest(tracks: Array) -> Array:
        return same_person_odds([traits[each] for each in tracks], [traits[each] for each in longest], weights)

    odds = np.where(_overlap(spans[longest], spans[longest]), _NEVER, odds_with_longest(longest))
    tree = linkage(_SUREST - odds[np.triu_indices(len(longest), 1)], "average")
    labels = np.zeros(len(traits), int)
    labels[longest] = fcluster(tree, _SUREST, "distance")
    sizes = np.bincount(labels[longest]).clip(min=1)
    for first in range(0, len(others), _MOST_CLUSTERED):
        batch = others[first : first + _MOST_CLUSTERED]
        for track, row in zip(batch, odds_with_longest(batch), strict=True):
            by_person = np.bincount(labels[longest], row) / sizes
            present = labels[_overlap(spans[[track]], spans)[0]]
            by_person[present[present < len(sizes)]] = _NEVER
            labels[track] = by_person.argmax() if by_person.max() > 0 else labels.max() + 1
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels.tolist()), 1)}
    return np.array([numbers[label] for label in labels.tolist()])


def _overlap(first: Array, second: Array) -> Array:
    return (first[:, None, 0] <= second[:, 1]) & (second[:, 0] <= first[:, None, 1])
