"""Two groups of observers of equal size, and the same observers regrouped at random."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np

from gazecast.geometry import Array


@dataclass(frozen=True)
class Regrouping:
    """An observer is regrouped in the same way on every clip, so that their habits cannot pass for an effect."""

    permutations: int
    seed: int

    def of(self, first: set[str], second: set[str]) -> tuple[list[tuple[int, str]], Array]:
        """The recordings to use, as (group, observer), and which fall into the first group, as (groupings, recordings).

        The real grouping comes first. Where mostly the same people are in both groups, each has their two swapped.
        """
        if 2 * len(both := sorted(first & second)) > max(len(first), len(second)):
            swapped = np.column_stack([self._lots(name) < 0.5 for name in both])
            swapped[0] = False
            return [(group, name) for group in (0, 1) for name in both], np.hstack([~swapped, swapped])
        size = min(len(first), len(second))
        kept = (sorted(names, key=lambda name: self._lots(name)[0])[:size] for names in (first, second))
        recordings = [(group, name) for group, names in enumerate(kept) for name in names]
        if not size:
            return [], np.zeros((1 + self.permutations, 0), bool)
        lots = np.column_stack([self._lots(f"{group} {name}") for group, name in recordings])
        lots[0] = np.arange(2 * size)
        return recordings, lots.argsort(axis=1).argsort(axis=1) < size

    def _lots(self, name: str) -> Array:
        if name not in self._drawn:
            digest = int.from_bytes(sha256(name.encode()).digest()[:8])
            self._drawn[name] = np.random.default_rng([self.seed, digest]).random(1 + self.permutations)
        return self._drawn[name]

    @cached_property
    def _drawn(self) -> dict[str, Array]:
        return {}


def p_value(statistics: Array) -> float:
    """The share of groupings, with the real one that comes first, whose statistic is at least as high."""
    return float(np.mean(statistics >= statistics[0] - 1e-7))
