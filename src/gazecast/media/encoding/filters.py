"""FFmpeg's video filters, as chains that frames are pushed through."""

from collections.abc import Iterable

import av
from av.filter import Graph

Filter = tuple[str, str | None]  # a name and its arguments


def filter_chain(frame: av.VideoFrame, filters: Iterable[Filter]) -> Graph:
    """A graph that takes frames like this one through the filters in turn."""
    graph = Graph()
    graph.threads = 1
    picture = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}"
    colours = f"colorspace={frame.colorspace}:range={frame.color_range}"
    source = graph.add("buffer", f"{picture}:time_base=1/90000:{colours}")
    nodes = [graph.add(name, arguments) for name, arguments in filters]
    graph.link_nodes(source, *nodes, graph.add("buffersink")).configure()
    return graph


def filtered(graph: Graph, frame: av.VideoFrame) -> av.VideoFrame:
    """The frame through a chain that holds none back."""
    graph.vpush(frame)
    return graph.vpull()
