"""People to put in a scene."""

import cv2
import numpy as np

from gazecast.geometry import Direction, Image, Sphere, grid

_HALF_WIDTH = np.tan(np.radians(15))


def portrait() -> Image:
    """The US Navy's public-domain photograph of Grace Hopper, which comes with Matplotlib."""
    from matplotlib.cbook import get_sample_data

    return np.asarray(cv2.imread(str(get_sample_data("grace_hopper.jpg", asfileobj=False)), cv2.IMREAD_COLOR_RGB))


def hang(panorama: Image, picture: Image, direction: Direction) -> None:
    """Draw the picture onto the panorama, 30 degrees wide and facing the camera."""
    width = round(panorama.shape[1] / 11)
    small = cv2.resize(picture, (width, round(width * len(picture) / picture.shape[1])), interpolation=cv2.INTER_AREA)
    along = Sphere.vectors(grid(panorama.shape)) @ Sphere.axes(direction).T
    film = along[..., 1:] / np.maximum(along[..., :1], 1e-3) / _HALF_WIDTH
    pixels = (film * width / 2 + np.array(small.shape[1::-1]) / 2).clip(-9, 9999).astype(np.float32)
    cv2.remap(small, pixels[..., 0], pixels[..., 1], cv2.INTER_LINEAR, panorama, cv2.BORDER_TRANSPARENT)
