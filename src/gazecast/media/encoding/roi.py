"""QP offsets as regions of interest. Python cannot write that side data, but FFmpeg's addroi filter can."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import av
import numpy as np
from av.filter import Graph

from gazecast.geometry import Array, Shape
from gazecast.media.encoding.filters import Filter, filter_chain, filtered
from gazecast.media.spherical.layout import Orientation

_MACROBLOCK_PX = 16
_MOST_BLOCKS = 48  # along the longer side; each rectangle costs time, and the maps hold no more detail


@dataclass(frozen=True)
class BlockGrid:
    """Square blocks over the frame that an encoder is given. The last row and column may be cut short."""

    frame_shape: Shape
    block_px: int
    orientation: Orientation = field(default_factory=Orientation)  # what turns that frame upright

    @property
    def shape(self) -> Shape:
        """The rows and columns of blocks."""
        return tuple(-(-side // self.block_px) for side in self.frame_shape)


Offsets = Callable[[float, BlockGrid], Array]  # each block's offset in steps of H.264's QP, at a time


def rectangles(offsets: Array) -> Iterator[tuple[int, ...]]:
    """Left, top, right, bottom and offset, in blocks. The first to hold a block wins, so later ones may overlap it."""
    for level in np.unique(offsets).tolist():
        at_most_level = np.pad(offsets <= level, ((0, 1), (1, 1)))
        open_runs: dict[tuple[int, int], int] = {}  # by its columns, the row at which each began
        for row, steps in enumerate(np.diff(at_most_level, axis=1)):
            ends = np.flatnonzero(steps).tolist()
            runs = dict.fromkeys(zip(ends[::2], ends[1::2], strict=True), row)
            for (left, right), top in open_runs.items():
                if (left, right) in runs:
                    runs[left, right] = top
                elif (offsets[top:row, left:right] == level).any():
                    yield left, top, right, row, level
            open_runs = runs


class RegionMarker:
    """Attaches the offsets to frames of one size and format, for x264 and x265."""

    def __init__(self, offsets: Offsets, frame_shape: Shape, orientation: Orientation) -> None:
        block_px = _MACROBLOCK_PX * -(-max(frame_shape) // (_MACROBLOCK_PX * _MOST_BLOCKS))
        self._offsets = offsets
        self._grid = BlockGrid(frame_shape, block_px, orientation)
        self._latest: tuple[Array, Graph] | None = None

    def marked(self, time: float, frame: av.VideoFrame) -> av.VideoFrame:
        """The frame with the regions that hold at that time."""
        steps = np.round(self._offsets(time, self._grid)).astype(np.int8)
        if self._latest is None or not np.array_equal(self._latest[0], steps):
            self._latest = steps, filter_chain(frame, self._regions(frame, steps))
        return filtered(self._latest[1], frame)

    def _regions(self, frame: av.VideoFrame, steps: Array) -> Iterator[Filter]:
        qp_range = 51 + 6 * (frame.format.components[0].bits - 8)  # FFmpeg counts offsets in shares of it
        block_px = self._grid.block_px
        for left, top, right, bottom, level in rectangles(steps):
            x, y = left * block_px, top * block_px
            width, height = min(right * block_px, frame.width) - x, min(bottom * block_px, frame.height) - y
            yield "addroi", f"x={x}:y={y}:w={width}:h={height}:qoffset={level}/{qp_range}"
