"""Two groups of observers of equal size, the same observers regrouped at random, and the tests that follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from gazecast.geometry import Array

_TIE = 1e-5  # in standard deviations; rounding must not decide between equal groupings

Member = tuple[int, str]  # the real group, 0 or 1, and the observer


class Groupings(NamedTuple):
    """Ways to divide the observers of one clip into two groups. The real way comes first."""

    members: list[Member]
    in_first: Array  # (groupings, members)
    paired: bool  # whether the same people make up both groups


@dataclass(frozen=True)
class Regrouping:
    """An observer is regrouped in the same way on every clip, so that their habits cannot pass for an effect."""

    permutations: int
    seed: int

    def of_clips(self, clips: Sequence[Sequence[set[str]]]) -> list[Groupings]:
        """For each clip's first and second group.

        In a counterbalanced study, an observer has some clips under one condition and the rest under the other. The
        real groups are then the same people on both, and so must the random ones be. So each observer takes the place
        of one other observer, on every clip.
        """
        groupings = [self.of(first, second) for first, second in clips]
        unpaired = [member for each in groupings if not each.paired for member in each.members]
        first, second = ({name for group, name in unpaired if group == side} for side in (0, 1))
        if not first & second:
            return groupings
        numbers = {name: number for number, name in enumerate(sorted(first | second))}
        places = np.column_stack([self.random_numbers(name) for name in numbers]).argsort(axis=1)
        sides = np.array([[(name in b) - (name in a) for name in numbers] for a, b in clips], float)
        # Who missed a clip would have had the side of those whose conditions they share on the others.
        sides = np.where(sides, sides, np.sign(sides @ sides.T @ sides + 0.5))
        # Ranks make the groups equal, and a clip with the conditions the other way round has the reverse ranks.
        orders = sides * (1 + np.arange(len(numbers)) / len(numbers) / 100)
        for clip, (members, real, paired) in enumerate(groupings):
            if not paired:
                keys = orders[clip, places[:, [numbers[name] for _, name in members]]]
                in_first = keys.argsort(axis=1, kind="stable").argsort(axis=1) < len(members) // 2
                groupings[clip] = Groupings(members, np.vstack([real[:1], in_first[1:]]), paired)
        return groupings

    def of(self, first: set[str], second: set[str]) -> Groupings:
        """Where mostly the same people are in both groups, each has their two trials swapped or not.

        Otherwise the larger group is cut to the size of the smaller, since larger groups give smoother maps.
        """
        both = sorted(first & second)
        if 2 * len(both) > max(len(first), len(second)):
            swapped = np.column_stack([self.random_numbers(name) < 0.5 for name in both])
            swapped[0] = False
            members = [(group, name) for group in (0, 1) for name in both]
            return Groupings(members, np.hstack([~swapped, swapped]), paired=True)
        size = min(len(first), len(second))
        if not size:
            return Groupings([], np.zeros((1 + self.permutations, 0), bool), paired=False)
        members = [(group, name) for group, names in enumerate((first, second)) for name in self.shuffled(names)[:size]]
        keys = np.column_stack([self.random_numbers(f"{group} {name}") for group, name in members])
        keys[0] = np.arange(len(members))
        ranks = keys.argsort(axis=1).argsort(axis=1)
        return Groupings(members, ranks < size, paired=False)

    def shuffled(self, names: set[str]) -> list[str]:
        """In a random order that does not depend on which others are there."""
        return sorted(names, key=lambda name: self.random_numbers(name)[0])

    def random_numbers(self, name: str) -> Array:
        """One for each grouping."""
        if name not in self._drawn:
            digest = int.from_bytes(sha256(name.encode()).digest()[:8])
            self._drawn[name] = np.random.default_rng([self.seed, digest]).random(1 + self.permutations)
        return self._drawn[name]

    @cached_property
    def _drawn(self) -> dict[str, Array]:
        return {}


class PValues(NamedTuple):
    raw: Array
    corrected: Array  # for the number of tests
    smallest: float  # that any corrected p could have been, with these observers and permutations


def p_values(statistics: Array) -> PValues:
    """For (tests, groupings), the share of groupings whose statistic is at least that of the real one, the first.

    The corrected p compares its p with each grouping's smallest p over all tests (Westfall and Young 1993). Unlike
    Bonferroni's correction, that costs little for tests that say nearly the same.
    """
    deviations = statistics.std(axis=1, keepdims=True)
    varies = deviations > _TIE * np.abs(statistics).max(axis=1, keepdims=True)
    z_scores = (statistics - statistics.mean(axis=1, keepdims=True)) / np.where(varies, deviations, np.inf)
    below = np.array([np.searchsorted(np.sort(row), row - _TIE) for row in z_scores])
    # Each test has a grouping that tops it. A fraction that grows with the z-score decides between those.
    ranks = below + np.arctan(z_scores) / np.pi
    highest = ranks.max(axis=0)
    raw = (statistics.shape[1] - below[:, 0]) / statistics.shape[1]
    corrected = (highest >= ranks[:, :1] - _TIE).mean(axis=1)
    return PValues(raw, np.maximum(raw, corrected), float(np.mean(highest >= highest.max() - _TIE)))
