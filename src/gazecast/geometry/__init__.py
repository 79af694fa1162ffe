"""The two surfaces that a map can lie on. Code elsewhere calls their methods and never asks which it has."""

from gazecast.geometry.canvas import Canvas
from gazecast.geometry.plane import Plane
from gazecast.geometry.sphere import Direction, Sphere
from gazecast.geometry.surface import Array, Image, Map, Points, Shape, Surface, grid, peak

__all__ = [
    "Array",
    "Canvas",
    "Direction",
    "Image",
    "Map",
    "Plane",
    "Points",
    "Shape",
    "Sphere",
    "Surface",
    "grid",
    "peak",
]
