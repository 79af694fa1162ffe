"""Every frame's QP offsets, and the files in which other encoders take them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import SupportsIndex

import numpy as np

from gazecast.encode_options import RoiFormat
from gazecast.geometry import Array, Shape
from gazecast.media.encoding.roi import BlockGrid, Offsets
from gazecast.media.encoding.svt_av1 import qindex_offsets, roi_map_lines

_BLOCKS_PX = {"npz": 16, "npy": 16, "svt-av1": 64, "kvazaar": 64}
_NVENC_BLOCKS_PX = {"h264": 16, "hevc": 32, "av1": 64}  # its macroblock, coding tree block and superblock


@dataclass(frozen=True, eq=False, repr=False)
class RoiMaps:
    """The QP offset of each block of each frame. Lower means finer, and 6 steps double the quantiser, as in H.264.

    ``maps[i]`` is frame i's int8 array of (rows, columns), and ``np.asarray(maps)`` stacks them all. Each is computed
    when it is asked for, so a long video needs little memory.

    Attributes
    ----------
    times
        Each frame's presentation time in seconds.
    grid
        The blocks: `grid.block_px` wide, over frames of `grid.frame_shape` (height, width) from the top left.

    Examples
    --------
    >>> maps = gazecast.roi("talk.mp4", block_px=32)
    >>> np.asarray(maps).shape == (len(maps.times), *maps.grid.shape)
    True
    """

    times: Array
    grid: BlockGrid
    _offsets: Offsets

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, frame: SupportsIndex) -> Array:
        return np.round(self._offsets(float(self.times[frame]), self.grid)).astype(np.int8)

    def __iter__(self) -> Iterator[Array]:
        return (self[frame] for frame in range(len(self)))

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Array:
        return np.fromiter(self, np.dtype((np.int8, self.grid.shape)), len(self))

    def __repr__(self) -> str:
        rows, columns = self.grid.shape
        return f"<RoiMaps: {len(self)} frames of {columns}×{rows} blocks of {self.grid.block_px} pixels>"

    def unrounded(self) -> Iterator[Array]:
        """Each frame's offsets as float32, for encoders whose steps are finer."""
        return (self._offsets(time, self.grid) for time in self.times.tolist())


def block_size(kind: RoiFormat, codec: str) -> int:
    """The side in pixels of the blocks that this format has."""
    return _NVENC_BLOCKS_PX[codec] if kind == "nvenc" else _BLOCKS_PX[kind]


def write_roi_maps(path: Path, maps: RoiMaps, kind: RoiFormat, codec: str, *, binary: bool = False) -> None:
    """As docs/encoding.md describes each format. Kvazaar reads a file as `binary` if its name ends in .bin."""
    with path.open("wb") as file:
        if kind == "npz":
            described = {"block_px": maps.grid.block_px, "frame_shape": maps.grid.frame_shape}
            np.savez_compressed(file, offsets=np.asarray(maps), times=maps.times, **described)  # type: ignore[arg-type]
        elif kind == "npy":
            np.save(file, np.asarray(maps))
        elif kind == "svt-av1":
            file.writelines(line.encode() for line in roi_map_lines(maps.unrounded()))
        elif kind == "kvazaar":
            file.writelines(_kvazaar_map(offsets, maps.grid.shape, binary) for offsets in maps)
        elif codec == "av1":
            file.writelines(qindex_offsets(each).clip(-128, 127).astype(np.int8).tobytes() for each in maps.unrounded())
        else:
            file.writelines(offsets.tobytes() for offsets in maps)


def _kvazaar_map(offsets: Array, shape: Shape, binary: bool) -> bytes:
    if binary:
        return np.array(shape[::-1], "<i4").tobytes() + offsets.tobytes()
    return "".join(" ".join(map(str, row)) + "\n" for row in [shape[::-1], *offsets.tolist()]).encode()
