"""What a classical model is given, and how one becomes a model of clips."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from gazecast.active_speaker.tracks import SURE
from gazecast.geometry import Array, Map, Shape, Surface
from gazecast.media import Clip, Picture
from gazecast.models.classical.blocks import stretch
from gazecast.models.sliding import sliding_estimates
from gazecast.perception.appearance import AppearanceNetwork
from gazecast.perception.faces import Face
from gazecast.perception.features import LIP_RATE_HZ
from gazecast.perception.runtime import WEIGHTS
from gazecast.saliency import Estimate

FITTED = "classical.npz"
_STRAY = 0.01  # a density may rule out no place


@dataclass(frozen=True)
class FrameInput:
    picture: Picture
    surface: Surface
    before: Picture | None = None  # about a twelfth of a second earlier in the same shot
    learned: Mapping[str, Array] | None = None  # in place of the shipped parts, while those are being fitted

    @property
    def fitted(self) -> Mapping[str, Array]:
        return self.learned or fitted()

    def rgb(self, size: int | Shape, *, before: bool = False) -> Array:
        """From 0 to 1, with this shape or about this many pixels."""
        shape = self.surface.shape_of(size) if isinstance(size, int) else size
        picture = self.before if before and self.before else self.picture
        return picture.rgb(shape) * np.float32(1 / 255)

    def faces(self) -> list[Face]:
        return [face for face in AppearanceNetwork(self.surface).run(self.picture).faces if face.confidence >= SURE]


SaliencyFunction = Callable[[FrameInput], Map]  # at any size and on the model's own scale


@cache
def fitted() -> dict[str, Array]:
    """The learned parts of the classical models."""
    with np.load(WEIGHTS / FITTED) as stored:
        return dict(stored)


def sized(values: Map, surface: Surface) -> Map:
    return surface.resize(np.ascontiguousarray(values, np.float32), surface.map_shape)


def stretched_density(values: Map, surface: Surface) -> Map:
    return surface.normalise(stretch(sized(values, surface))) * np.float32(1 - _STRAY) + np.float32(_STRAY)


@dataclass(frozen=True)
class ClassicalModel:
    """A classical model's function as a model of clips."""

    function: SaliencyFunction

    def estimates(self, clip: Clip) -> Iterator[Estimate]:
        def density(pictures: list[Picture]) -> Map:
            before = pictures[0] if len(pictures) > 1 else None
            values = self.function(FrameInput(pictures[-1], clip.surface, before))
            return stretched_density(values, clip.surface)

        return sliding_estimates(clip, lambda picture: picture, density, length=2, spacing_hz=LIP_RATE_HZ)
