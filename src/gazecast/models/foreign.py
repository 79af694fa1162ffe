"""Other people's models: whatever they return becomes a density for every frame."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from gazecast.errors import InputError, UsageError
from gazecast.geometry import Image, Map, Shape, Surface
from gazecast.media import Clip
from gazecast.models.protocol import Model
from gazecast.models.sliding import sliding_estimates
from gazecast.saliency import Estimate
from gazecast.saliency.scales import Scale, as_density, scale_of

_LONGEST_SIDE = 1920  # of the pictures that a function gets unless it names a size
_FLOOR = np.float32(1e-6)  # times chance; a density may rule out no place
_SLACK_S = 0.002  # a time that was rounded still finds its frame


class Normaliser:
    """Makes densities of one clip's maps. The first map that is not constant settles the scale of them all."""

    def __init__(self, name: str, clip: Clip, scale: Scale | Literal["auto"] = "auto") -> None:
        self._name, self._clip, self._scale = name, clip, scale

    def __call__(self, returned: ArrayLike) -> Map:
        surface, values = self._clip.surface, self._checked(returned)
        if values.min() == values.max():
            return np.ones(surface.map_shape, np.float32)
        if self._scale == "auto":
            self._scale = scale_of(values)
        density = _resampled(as_density(values, self._scale, surface), surface)
        return surface.normalise(np.maximum(density, _FLOOR))

    def _checked(self, returned: ArrayLike) -> Map:
        values = np.asarray(returned)
        if values.ndim > 2:
            values = values.squeeze()
        if values.ndim != 2 or values.dtype.kind not in "buif" or not values.size:
            found = f"an array of shape {values.shape}" if values.ndim else repr(returned)
            raise UsageError(f"The model {self._name} must give a 2-D array of numbers, but gave {found}.")
        values = values.astype(np.float64)
        if not (values < np.inf).all():  # the logarithm of 0 is in order
            raise InputError(f"The model {self._name} gave a map with NaN or infinite values for {self._clip.path}.")
        return values


def _resampled(density: Map, surface: Surface) -> Map:
    """One side at a time, since one may have to shrink while the other grows."""
    height, width = surface.map_shape
    return surface.resize(surface.resize(density, (len(density), width)), (height, width))


@dataclass(frozen=True)
class FunctionModel:
    """What `from_frames` makes; the fields are its parameters."""

    function: Callable[[Image], ArrayLike]
    name: str
    version: str | None
    shape: Shape | None
    frames: int
    rate_hz: float
    scale: Scale | Literal["auto"]

    def estimates(self, clip: Clip) -> Iterator[Estimate]:
        normalised = Normaliser(self.name, clip, self.scale)
        shape = self.shape or _limited(clip.layout.picture_shape)

        def density(images: list[Image]) -> Map:
            if self.frames == 1:
                return normalised(self.function(np.ascontiguousarray(images[0])))
            padding = images[:1] * (self.frames - len(images))
            return normalised(self.function(np.stack(padding + images)))

        return sliding_estimates(
            clip, lambda picture: picture.rgb(shape), density, length=self.frames, rate_hz=self.rate_hz
        )


def _limited(shape: Shape) -> Shape:
    factor = min(1.0, _LONGEST_SIDE / max(shape))
    return tuple(max(1, round(side * factor)) for side in shape)


@dataclass(frozen=True)
class ObjectModel:
    """Someone's model object, held to what the rest of gazecast expects of estimates."""

    model: Model
    name: str

    def estimates(self, clip: Clip) -> Iterator[Estimate]:
        times, done = clip.frame_times(), 0
        for frame, density, cut in self._maps(clip, times):
            if done == 0 and frame > 0:  # the first map also serves the frames before it
                yield Estimate(float(times[0]), density)
                done = 1
            yield from map(Estimate, times[done:frame].tolist())
            yield Estimate(float(times[frame]), density, cut)
            done = frame + 1
        if done == 0 and len(times):
            raise InputError(f"The model {self.name} gave no map for {clip.path}.")
        yield from map(Estimate, times[done:].tolist())

    def _maps(self, clip: Clip, times: Map) -> Iterator[tuple[int, Map, bool]]:
        """Each map with the number of its frame. Of several for one frame, the first counts."""
        normalised, last = Normaliser(self.name, clip), -1
        for estimate in self.model.estimates(clip):
            if not isinstance(estimate, tuple | list) or len(estimate) not in (2, 3):
                raise UsageError(f"The model {self.name} must yield pairs of a time in seconds and a map.")
            time, values, cut = Estimate(*estimate)
            frame = max(0, int(np.searchsorted(times, time + _SLACK_S)) - 1)
            if frame < last:
                raise UsageError(f"The model {self.name} must yield its maps in order of time.")
            if values is not None and frame > last and len(times):
                yield frame, normalised(values), bool(cut)
                last = frame
