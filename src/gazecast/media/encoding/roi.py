"""Telling an encoder where to spend its bits. Python cannot write that side data, but FFmpeg's addroi filter can."""

from collections.abc import Iterator

import av
import numpy as np
from av.filter import Graph
from av.filter.context import FilterContext

from gazecast.geometry import Array

BLOCK = 16


def rectangles(offsets: Array) -> Iterator[tuple[int, ...]]:
    """Left, top, right, bottom and offset, in cells. The first to hold a cell wins, so later ones may overlap it."""
    for level in np.unique(offsets).tolist():
        edges = np.diff(np.pad(offsets <= level, ((0, 1), (1, 1))).astype(np.int8), axis=1)
        tops: dict[tuple[int, int], int] = {}
        for row, steps in enumerate(edges):
            marks = np.flatnonzero(steps).tolist()
            runs = dict.fromkeys(zip(marks[::2], marks[1::2], strict=True), row)
            for (left, right), top in tops.items():
                if (left, right) in runs:
                    runs[left, right] = top
                elif (offsets[top:row, left:right] == level).any():
                    yield left, top, right, row, level
            tops = runs


class Regions:
    """Marks frames of one size and format with a grid of whole QP offsets, each cell `cell` pixels wide."""

    def __init__(self, cell: int) -> None:
        self._cell = cell
        self._built: tuple[Array, Graph] | None = None

    def marked(self, frame: av.VideoFrame, offsets: Array) -> av.VideoFrame:
        if self._built is None or not np.array_equal(self._built[0], offsets):
            self._built = offsets, self._graph(frame, offsets)
        self._built[1].vpush(frame)
        return self._built[1].vpull()

    def _graph(self, frame: av.VideoFrame, offsets: Array) -> Graph:
        graph, steps = Graph(), 51 + 6 * (frame.format.components[0].bits - 8)
        filters = [source(graph, frame)]
        for *corners, level in rectangles(offsets):
            x0, y0, x1, y1 = np.minimum(np.multiply(corners, self._cell), [frame.width, frame.height] * 2).tolist()
            filters.append(graph.add("addroi", f"x={x0}:y={y0}:w={x1 - x0}:h={y1 - y0}:qoffset={level}/{steps}"))
        graph.link_nodes(*filters, graph.add("buffersink")).configure()
        return graph


def source(graph: Graph, frame: av.VideoFrame) -> FilterContext:
    """A graph's input for frames like this one."""
    graph.threads = 1
    colours = f"colorspace={frame.colorspace}:range={frame.color_range}"
    return graph.add(
        "buffer", f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/90000:{colours}"
    )
