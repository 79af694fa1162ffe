"""Optical flow between the pictures at which maps are made, split into the camera's movement and that of things."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.geometry import Array, Image, Map, Shape, Surface, grid

_NOISE = 2.0  # grey levels that change between frames of a still scene
_CLEAR_CHANGE = 6.0  # above the noise; flow is believed in full from here
_USUAL_CONTRAST = 40.0  # the standard deviation of grey levels for which those two hold
_MOST_BRIGHTENING = 2.5  # of a dark or flat picture; more would make movement of its noise
_LIGHT_WINDOW = (31, 31)  # pixels; a change that is even over so many is one of light
_FIT_STEP = 8  # pixels between the flow vectors to which the camera is fitted
_FIT_ROUNDS = 4
_FIT_TOLERANCE = 0.05  # squared pixels

FlowFunction = Callable[[Image, Image], Array]


class Movement(NamedTuple):
    """How a picture differs from the one before. Speeds are in picture widths a second.

    Attributes
    ----------
    speed
        Against the background, at the surface's map shape. The other arrays have half that shape.
    velocity
        Of each place on the screen, as (rows, columns, 2), to the right and down.
    camera
        The part of `velocity` that a moving camera explains.
    change
        In grey levels, once the camera's movement and changes of light are taken out.
    unexplained
        The change that optical flow does not explain either: something appears, deforms or flickers.
    """

    speed: Map
    velocity: Array
    camera: Array
    change: Map
    unexplained: Map


def coarse_shape(surface: Surface) -> Shape:
    """Of most arrays of a `Movement`."""
    return tuple(max(1, side // 2) for side in surface.map_shape)


def _inverse_search() -> FlowFunction:
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    search.setFinestScale(1)
    return lambda first, second: search.calc(first, second, None)  # type: ignore[call-overload]


class Motion:
    """Compares each canvas with the one before. `flow` gives each pixel's step from one grey image to another."""

    def __init__(self, surface: Surface, flow: FlowFunction | None = None) -> None:
        self._canvas = canvas = surface.canvas
        self._size = canvas.shape[1] // 2, canvas.shape[0] // 2
        self._pixels = (grid(self._size[::-1]) * self._size - 0.5).astype(np.float32)
        points = grid((self._size[1] // _FIT_STEP, self._size[0] // _FIT_STEP))
        points[..., 0] = (points[..., 0] * canvas.shape[1] - canvas.margin) / canvas.picture_shape[1]
        self._basis = surface.smooth_basis(canvas.to_picture(points)).astype(np.float32)
        coarse = canvas.from_picture(grid(coarse_shape(surface)))
        coarse[..., 0] = (coarse[..., 0] * canvas.picture_shape[1] + canvas.margin) / canvas.shape[1]
        self._coarse_pixels = (coarse * self._size - 0.5).astype(np.float32)
        self._flow = flow or _inverse_search()
        self._last: tuple[float, Image] | None = None

    def measure(self, time: float, image: Image, *, cut: bool = False) -> Movement | None:
        """Call for each canvas in order. Gives None at the start of a shot."""
        grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), self._size, interpolation=cv2.INTER_AREA)
        last, self._last = self._last, (time, grey)
        if last is None or cut:
            return None
        then, before = last
        flow = self._flow(grey, before)
        camera = self._camera(flow)
        brightening = np.clip(_USUAL_CONTRAST / (cv2.meanStdDev(grey)[1].item() + 1), 1, _MOST_BRIGHTENING)
        # A logo stands still on the screen while the camera pans, and has not changed either.
        changed = np.minimum(self._difference(grey, before, camera), cv2.absdiff(grey, before))
        change, unexplained = (
            cv2.blur(pixels, (3, 3)) * np.float32(brightening)
            for pixels in (changed, np.minimum(changed, self._difference(grey, before, flow)))
        )
        # Flow is guesswork on bare walls, so it counts only where the steadied picture really changed.
        belief = ((change - _NOISE) / _CLEAR_CHANGE).clip(0, 1)
        own = cv2.multiply(flow - camera, cv2.merge([belief, belief]))
        to_speed = np.float32(2 / self._canvas.picture_shape[1] / (time - then))
        return Movement(
            speed=self._canvas.read(cv2.blur(cv2.magnitude(*cv2.split(own)), (3, 3))) * to_speed,
            velocity=self._coarse(camera + own) * -to_speed,
            camera=self._coarse(camera) * -to_speed,
            change=self._coarse(change),
            unexplained=self._coarse(unexplained),
        )

    def _camera(self, flow: Array) -> Array:
        """The smooth flow that most of the picture follows, by reweighted least squares."""
        basis = self._basis.reshape(-1, self._basis.shape[-1])
        seen = flow[_FIT_STEP // 2 :: _FIT_STEP, _FIT_STEP // 2 :: _FIT_STEP].reshape(-1, 2)
        fitted = np.median(seen, axis=0)
        ridge = 1e-6 * np.eye(basis.shape[1])
        for _ in range(_FIT_ROUNDS):
            weighted = basis.T / (_FIT_TOLERANCE + np.square(seen - fitted).sum(axis=1))
            fitted = basis @ np.linalg.solve(weighted @ basis + ridge, weighted @ seen)
        return cv2.resize(fitted.astype(np.float32).reshape(*self._basis.shape[:2], 2), self._size)

    def _difference(self, grey: Image, before: Image, steps: Array) -> Map:
        """What differs once each pixel is compared with where `steps` says that it was, less changes of light."""
        moved = cv2.remap(before, self._pixels + steps, None, cv2.INTER_LINEAR, grey.copy(), cv2.BORDER_TRANSPARENT)
        difference = cv2.subtract(grey, moved, dtype=cv2.CV_32F)
        return np.minimum(np.abs(difference), np.abs(difference - cv2.blur(difference, _LIGHT_WINDOW)))

    def _coarse(self, values: Array) -> Array:
        return cv2.remap(
            cv2.blur(values, (3, 3)), self._coarse_pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
