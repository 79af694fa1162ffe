"""SVGC-AVA's output: one array for a whole split, with a value for each vertex of an icosphere."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from gazecast.datasets.dataset import Dataset, Stimulus
from gazecast.errors import InputError
from gazecast.geometry import Array, Map, Sphere, grid
from gazecast.pickles import numbers_of, read_pickle

SUFFIX, VERTEX_FILE = "_presal.npy", "graph_info_5.npy"
_EVERY = 5  # frames
_SHAPE = (180, 360)


class VertexMaps:
    """The rows are dealt to the data set's videos in its order."""

    def __init__(self, path: Path, dataset: Dataset) -> None:
        try:
            self._rows = np.load(path, mmap_mode="r")
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{path} cannot be read as an array ({error}).") from error
        vertices = _read_vertices(path.with_name(VERTEX_FILE))
        counts = {stimulus.name: -(-len(stimulus.frame_times) // _EVERY) for stimulus in dataset}
        if self._rows.shape != (sum(counts.values()), len(vertices)):
            raise InputError(
                f"{path} has the shape {self._rows.shape}, but every fifth frame of these videos on {len(vertices)} "
                f"vertices makes ({sum(counts.values())}, {len(vertices)}). Choose the split that it was made for."
            )
        self._starts = dict(zip(counts, np.cumsum([0, *counts.values()]).tolist(), strict=False))
        # Its longitude starts at the left edge and grows to the right.
        pixels = Sphere.vectors(grid(_SHAPE)) * [-1, 1, 1]
        distances, self._nearest = KDTree(vertices).query(pixels, k=3)
        self._weights = 1 / (distances + 1e-6) / (1 / (distances + 1e-6)).sum(axis=-1, keepdims=True)

    def of(self, stimulus: Stimulus) -> dict[int, Callable[[], Map]]:
        """By frame, from 0."""
        frames = range(0, len(stimulus.frame_times), _EVERY)
        return {frame: partial(self._map, row) for row, frame in enumerate(frames, self._starts[stimulus.name])}

    def _map(self, row: int) -> Map:
        if not np.isfinite(values := self._rows[row]).all():
            raise InputError(f"{self._rows.filename} holds NaN in row {row}.")
        return (values[self._nearest] * self._weights).sum(axis=-1).astype(np.float32)


def _read_vertices(path: Path) -> Array:
    if not path.is_file():
        raise InputError(f"{path} is missing. Copy it there from SVGC-AVA's spasgcn folder: it holds the vertices.")
    try:
        [graph] = read_pickle(path).state[-1]
        return np.array(
            [numbers_of(vertex.state["xyz"]) for vertex in graph["house_5"].state["vertices"].values()], float
        )
    except (AttributeError, KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(f"{path} is not SVGC-AVA's table of vertices ({error!r}).") from error
