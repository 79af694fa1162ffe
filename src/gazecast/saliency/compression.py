"""Writing maps into an HDF5 data set at the finest precision that keeps an hour of them within 80 MB.

The data set is ordinary float32 behind HDF5's own shuffle and deflate filters, so any reader can open it.
"""

from math import ceil, log

import deflate
import h5py
import numpy as np

from gazecast.geometry import Array, Surface
from gazecast.saliency.rounding import rounded
from gazecast.saliency.store import MapStore

_BYTES_PER_MAP = 3300  # 71 MB an hour at six a second, which leaves room for the times and the maps at cuts
_USUAL_PIXELS = 192 * 96  # larger maps get a larger budget
# From fine to coarse: the levels per octave, and whether faint values are held from map to map. Holding saves space
# on a steady camera, and costs space on a moving one.
_PRECISIONS = (*((levels, False) for levels in (64, 32, 24, 16, 12, 8, 6, 5, 4, 3, 2)), (3, True), (2, True))
_FIRST_TRIED = _PRECISIONS.index((6, False))
_COARSEST_UNHELD = _PRECISIONS.index((2, False))
_SAVING_PER_STEP = 1.12  # about the ratio of the sizes at two neighbouring precisions
_ROOM_TO_REFINE = 0.85  # below this share of the budget, the next finer precision is likely to fit
# A chunk is a few rows of many maps, so that deflate's short window reaches back to the maps before.
_CHUNK_MAPS, _CHUNK_ROWS = 32, 8
_CHUNK_PIXELS = 1 << 22  # of the maps that are compressed together
_DEFLATE_LEVEL = 6  # at which libdeflate packs as well as zlib does at 7, in a third of the time


def write_maps(file: h5py.File, maps: MapStore, surface: Surface, *, exact: bool) -> None:
    """Create the data set `maps`. A single map, and maps that fit as they are, are not rounded."""
    height, width = maps.shape
    count = max(1, min(len(maps), _CHUNK_MAPS, _CHUNK_PIXELS // max(1, height * width)))
    chunk_shape = (count, min(height, _CHUNK_ROWS), width)
    filters = {"compression": "gzip", "compression_opts": _DEFLATE_LEVEL, "shuffle": True}
    dataset = file.create_dataset("maps", (len(maps), height, width), "<f4", chunks=chunk_shape, **filters)
    compressor = _Compressor(surface, chunk_shape)
    for first in range(0, len(maps), count):
        block = np.stack([maps[index] for index in range(first, min(first + count, len(maps)))])
        chunks = _deflated(block, chunk_shape) if exact or len(maps) == 1 else compressor.within_budget(block)
        for number, chunk in enumerate(chunks):
            dataset.id.write_direct_chunk((first, number * chunk_shape[1], 0), chunk)


class _Compressor:
    """Rate control, as in a video encoder: what one block of maps leaves of its budget goes to the next."""

    def __init__(self, surface: Surface, chunk_shape: tuple[int, int, int]) -> None:
        self._surface, self._chunk_shape = surface, chunk_shape
        self._spare_bytes = 0.0
        self._try_exact = True
        self._precision = _FIRST_TRIED  # an index into _PRECISIONS

    def within_budget(self, block: Array) -> list[bytes]:
        """The block's chunks. They exceed the budget only if no precision meets it."""
        allowance = len(block) * _BYTES_PER_MAP * max(1, block[0].size / _USUAL_PIXELS)
        budget = allowance + self._spare_bytes
        noisy_bytes = np.count_nonzero(block.view(np.uint8)[..., ::4])  # the lowest of each value hardly compresses
        self._try_exact &= bool(noisy_bytes <= budget)
        if self._try_exact:
            chunks = _deflated(block, self._chunk_shape)
            self._try_exact = _size(chunks) <= budget
        if not self._try_exact:
            chunks = self._rounded(block, budget)
        self._spare_bytes = budget - _size(chunks)
        return chunks

    def _rounded(self, block: Array, budget: float) -> list[bytes]:
        attempts, precision = {}, self._precision
        while precision < len(_PRECISIONS):
            attempts[precision] = _deflated(self._rounded_maps(block, *_PRECISIONS[precision]), self._chunk_shape)
            size = _size(attempts[precision])
            if size <= budget:
                break
            likely = precision + ceil(log(size / max(budget, 1), _SAVING_PER_STEP))
            precision = max(precision + 1, min(likely, _COARSEST_UNHELD))
        self._precision = min(attempts, key=lambda tried: _size(attempts[tried]))
        chunks = attempts[self._precision]
        has_room = _size(chunks) < _ROOM_TO_REFINE * budget
        holding_failed = _PRECISIONS[self._precision][1] and _size(chunks) > budget
        if has_room or holding_failed:
            self._precision = max(0, self._precision - 1)
        return chunks

    def _rounded_maps(self, block: Array, levels_per_octave: int, hold: bool) -> Array:
        maps: list[Array] = []
        for density in block:
            maps.append(rounded(density, self._surface, levels_per_octave, maps[-1] if hold and maps else None))
        return np.stack(maps)


def _deflated(block: Array, chunk_shape: tuple[int, int, int]) -> list[bytes]:
    """The block's chunks from the top down, as HDF5's filters would make them."""
    count, rows, _ = chunk_shape
    whole = np.pad(block.astype("<f4"), ((0, count - len(block)), (0, -block.shape[1] % rows), (0, 0)))
    chunks = (np.ascontiguousarray(whole[:, top : top + rows]) for top in range(0, whole.shape[1], rows))
    shuffled = (chunk.view(np.uint8).reshape(-1, 4).T.tobytes() for chunk in chunks)
    return [bytes(deflate.zlib_compress(chunk, _DEFLATE_LEVEL)) for chunk in shuffled]


def _size(chunks: list[bytes]) -> int:
    return sum(map(len, chunks))
