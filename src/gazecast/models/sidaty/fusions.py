"""The paper's ways to make one map of several (after Chamaret, Chevet and Le Meur 2010)."""

from collections.abc import Sequence

import numpy as np

from gazecast.geometry import Map, Surface
from gazecast.models.classical.blocks import promote, stretch


def fuse(name: str, maps: Sequence[Map], peaks: Sequence[float], surface: Surface) -> Map:
    """`peaks` are the heights that such maps reach at their strongest, against which a weak map stays weak."""
    if name in ("cns", "cnsp"):
        coherent = np.array([(values - values.min()) / peak for values, peak in zip(maps, peaks, strict=True)])
        return coherent.sum(axis=0) + (np.prod(1 + coherent, axis=0) - 1 if name == "cnsp" else 0)
    if name == "gnlns":
        return np.sum([promote(values, surface) for values in maps], axis=0)
    stretched = np.array([stretch(values) for values in maps])
    if name == "nm":
        return stretched.max(axis=0)
    return stretched.sum(axis=0) if name == "ns" else stretched.mean(axis=0)
