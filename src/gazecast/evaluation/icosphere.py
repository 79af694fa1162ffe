"""SVGC-AVA's output: one array for a whole split, with a value for each vertex of an icosphere."""

from math import ceil
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from gazecast.datasets.dataset import Dataset, Stimulus
from gazecast.errors import InputError
from gazecast.evaluation.stored import MapSequence
from gazecast.geometry import Array, Map, Sphere, grid
from gazecast.pickles import numbers_of, read_pickle

SUFFIX = "_presal.npy"
VERTEX_FILE = "graph_info_5.npy"
_EVERY = 5  # frames
_SHAPE = (180, 360)
_NEIGHBOURS = 3  # the vertices between which a pixel is interpolated


class VertexMaps:
    """The rows are dealt to the data set's videos in its order."""

    def __init__(self, path: Path, dataset: Dataset) -> None:
        self._path = path
        try:
            self._rows = np.load(path, mmap_mode="r")
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{path} cannot be read as an array ({error}).") from error
        vertices = _read_vertices(path.with_name(VERTEX_FILE))
        counts = {stimulus.name: ceil(len(stimulus.frame_times) / _EVERY) for stimulus in dataset}
        if self._rows.shape != (sum(counts.values()), len(vertices)):
            raise InputError(
                f"{path} has the shape {self._rows.shape}, but every fifth frame of these videos on {len(vertices)} "
                f"vertices makes ({sum(counts.values())}, {len(vertices)}). Choose the split that it was made for."
            )
        self._starts = dict(zip(counts, np.cumsum([0, *counts.values()]).tolist(), strict=False))
        # Its longitude starts at the left edge and grows to the right.
        pixels = Sphere.vectors(grid(_SHAPE)) * [-1, 1, 1]
        distances, self._nearest = KDTree(vertices).query(pixels, k=_NEIGHBOURS)
        closeness = 1 / (distances + 1e-6)
        self._weights = closeness / closeness.sum(axis=-1, keepdims=True)

    def of(self, stimulus: Stimulus) -> MapSequence:
        """That video's maps, as equirectangular pictures."""
        frames = np.arange(0, len(stimulus.frame_times), _EVERY)
        first_row = self._starts[stimulus.name]
        return MapSequence(self._path, frames, lambda frame: self._map(first_row + frame // _EVERY))

    def _map(self, row: int) -> Map:
        values = self._rows[row]
        if not np.isfinite(values).all():
            raise InputError(f"{self._path} holds NaN in row {row}.")
        return (values[self._nearest] * self._weights).sum(axis=-1).astype(np.float32)


def _read_vertices(path: Path) -> Array:
    if not path.is_file():
        raise InputError(f"{path} is missing. Copy it there from SVGC-AVA's spasgcn folder: it holds the vertices.")
    try:
        [graph] = read_pickle(path).state[-1]
        vertices = graph["house_5"].state["vertices"].values()
        return np.array([numbers_of(vertex.state["xyz"]) for vertex in vertices], float)
    except (AttributeError, KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(f"{path} is not SVGC-AVA's table of vertices ({error!r}).") from error
