"""People to put in a scene."""

import cv2
import numpy as np

from gazecast.geometry import Direction, Image, Shape, Sphere, grid

_HALF_WIDTH = np.tan(np.radians(15))


def portrait() -> Image:
    """The US Navy's public-domain photograph of Grace Hopper, which comes with Matplotlib."""
    from matplotlib.cbook import get_sample_data

    return np.asarray(cv2.imread(str(get_sample_data("grace_hopper.jpg", asfileobj=False)), cv2.IMREAD_COLOR_RGB))


class Wall:
    """A place on a panorama of this shape, 30 degrees wide and facing the camera."""

    def __init__(self, shape: Shape, direction: Direction) -> None:
        along = Sphere.vectors(grid(shape)) @ Sphere.axes(direction).T
        self._film = along[..., 1:] / np.maximum(along[..., :1], 1e-3) / _HALF_WIDTH

    def hang(self, panorama: Image, picture: Image) -> None:
        width = round(panorama.shape[1] / 11)
        size = width, round(width * len(picture) / picture.shape[1])
        small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        pixels = (self._film * width / 2 + np.array(size) / 2).clip(-9, 9999).astype(np.float32)
        cv2.remap(small, pixels, None, cv2.INTER_LINEAR, panorama, cv2.BORDER_TRANSPARENT)
