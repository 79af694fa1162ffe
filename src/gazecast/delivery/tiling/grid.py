"""A grid of tiles over an equirectangular picture, and what viewports see of each tile."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gazecast.geometry import Array, Direction, Map, Shape, Sphere, grid

HEAD_DIRECTIONS = (36, 72)  # rows and columns of the level viewports that are tried: one every 5 degrees
_VIEWPORT_SAMPLES = 48  # along each of its sides, at the least


@dataclass(frozen=True)
class TileGrid:
    """Tiles are counted row by row from the top left."""

    row_edges: tuple[int, ...]  # from 0 to the picture's height
    column_edges: tuple[int, ...]
    block_px: int | None = None  # None where the picture's size is unknown: then the edges only count tiles

    @classmethod
    def even(cls, shape: Shape) -> "TileGrid":
        """With these rows and columns, over a picture of any size."""
        return cls(tuple(range(shape[0] + 1)), tuple(range(shape[1] + 1)))

    @classmethod
    def on_blocks(cls, shape: Shape, picture_shape: Shape, block_px: int) -> "TileGrid | None":
        """As even as a codec's blocks allow; None if the picture has fewer whole blocks than tiles along a side."""
        edges = []
        for count, side_px in zip(shape, picture_shape, strict=True):
            if side_px // block_px < count:
                return None
            inner = np.floor(np.arange(count) * (side_px // block_px) / count + 0.5).astype(int) * block_px
            edges.append((*inner.tolist(), side_px))
        return cls(edges[0], edges[1], block_px)

    @property
    def shape(self) -> Shape:
        """The rows and columns of tiles."""
        return len(self.row_edges) - 1, len(self.column_edges) - 1

    @property
    def picture_shape(self) -> Shape:
        """The height and width that the tiles fill."""
        return self.row_edges[-1], self.column_edges[-1]

    def rectangles(self) -> list[tuple[int, ...]]:
        """Each tile's x, y, width and height."""
        return [
            (left, top, right - left, bottom - top)
            for top, bottom in pairwise(self.row_edges)
            for left, right in pairwise(self.column_edges)
        ]

    def pixel_shares(self) -> Array:
        """Each tile's share of the picture's pixels."""
        areas = np.outer(np.diff(self.row_edges), np.diff(self.column_edges)).ravel()
        return areas / areas.sum()

    def gaze_shares(self, density: Map) -> Array:
        """Each tile's share of the gaze."""
        mass = density * Sphere().weights(density.shape)
        down, across = (
            _within(edges, count) for edges, count in zip((self.row_edges, self.column_edges), mass.shape, strict=True)
        )
        return (down @ mass @ across.T).ravel() / mass.sum()

    def viewport_shares(self, viewport_deg: tuple[float, ...]) -> Array:
        """(head directions, tiles): the share of a level viewport's pixels that each tile fills."""
        film = np.linspace(-1, 1, max(_VIEWPORT_SAMPLES, 2 * max(self.shape)))
        spots = np.stack(np.meshgrid(film, film), axis=-1).reshape(-1, 2) * np.tan(np.radians(viewport_deg) / 2)
        (height, width), (rows, columns) = self.picture_shape, self.shape
        turns = grid((1, HEAD_DIRECTIONS[1]))[0, :, :1] - 0.5
        shares = np.zeros((*HEAD_DIRECTIONS, rows * columns), np.float32)
        for number, head in enumerate(grid((HEAD_DIRECTIONS[0], 1))[:, 0]):
            forward, *sides = Sphere.axes(Direction.of(head))
            x, y = Sphere.points(forward + spots @ sides).T
            row = np.searchsorted(self.row_edges[1:-1], y * height, "right")
            column = np.searchsorted(self.column_edges[1:-1], (x + turns) % 1 * width, "right")
            for turn, tiles in enumerate(row * columns + column):
                shares[number, turn] = np.bincount(tiles, minlength=rows * columns) / len(spots)
        return shares.reshape(-1, rows * columns)


def _within(edges: tuple[int, ...], count: int) -> Array:
    """(tiles, pixels): the share of each of a map's rows or columns that lies in each tile."""
    places = np.array(edges)[:, None] * count / edges[-1]
    return np.diff((places - np.arange(count)).clip(0, 1), axis=0)
