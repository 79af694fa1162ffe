"""Movement against the background, with the camera's own taken out."""

from collections.abc import Callable

import cv2
import numpy as np

from gazecast.geometry import Array, Image, Map, Surface, grid

_NOISE = 2.0  # grey levels that change between frames of a still scene
_CLEAR_CHANGE = 6.0  # above the noise; flow is believed in full from here
_FIT_STEP = 8


def _inverse_search() -> Callable[[Image, Image], Array]:
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    search.setFinestScale(1)
    return lambda first, second: search.calc(first, second, None)  # type: ignore[call-overload]


class Motion:
    """Compares each canvas with the one before."""

    def __init__(self, surface: Surface, flow: Callable[[Image, Image], Array] | None = None) -> None:
        self._canvas = canvas = surface.canvas
        self._size = canvas.shape[1] // 2, canvas.shape[0] // 2
        self._pixels = (grid(self._size[::-1]) * self._size - 0.5).astype(np.float32)
        points = grid((self._size[1] // _FIT_STEP, self._size[0] // _FIT_STEP))
        points[..., 0] = (points[..., 0] * canvas.shape[1] - canvas.margin) / canvas.picture_shape[1]
        self._basis = surface.smooth_basis(canvas.to_picture(points)).astype(np.float32)
        self._flow = flow or _inverse_search()
        self._last: tuple[float, Image] | None = None

    def measure(self, time: float, image: Image, *, cut: bool = False) -> Map | None:
        """Speed in picture widths a second; None at the start of a shot."""
        grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), self._size, interpolation=cv2.INTER_AREA)
        last, self._last = self._last, (time, grey)
        if last is None or cut:
            return None
        flow = self._flow(grey, last[1])
        camera = self._camera(flow)
        # Flow is guesswork on bare walls, so it counts only where the steadied picture really changed.
        steadied = cv2.remap(
            last[1], self._pixels + camera, None, cv2.INTER_LINEAR, grey.copy(), cv2.BORDER_TRANSPARENT
        )
        change = cv2.blur(cv2.absdiff(grey, steadied).astype(np.float32), (3, 3))
        own = flow - camera
        speed = cv2.magnitude(own[..., 0], own[..., 1]) * ((change - _NOISE) / _CLEAR_CHANGE).clip(0, 1)
        return self._canvas.read(cv2.blur(speed, (3, 3))) * np.float32(
            2 / self._canvas.picture_shape[1] / (time - last[0])
        )

    def _camera(self, flow: Array) -> Array:
        """The smooth flow that most of the picture follows, by reweighted least squares."""
        basis = self._basis.reshape(-1, self._basis.shape[-1])
        seen = flow[_FIT_STEP // 2 :: _FIT_STEP, _FIT_STEP // 2 :: _FIT_STEP].reshape(-1, 2)
        fitted = np.median(seen, axis=0)
        for _ in range(4):
            weighted = basis.T / (0.05 + np.square(seen - fitted).sum(axis=1))
            fitted = basis @ np.linalg.solve(weighted @ basis + 1e-6 * np.eye(basis.shape[1]), weighted @ seen)
        return cv2.resize(fitted.astype(np.float32).reshape(*self._basis.shape[:2], 2), self._size)
