"""Turning and mirroring a scene: its picture, its sound field and its gaze together."""

from typing import NamedTuple

import numpy as np

from gazecast.geometry import Array, Surface

_GOLDEN_SHARE = 0.618034  # steps of this share of a circle spread any number of points evenly around it


class SceneTransform(NamedTuple):
    mirrored: bool = False
    yaw_share: float = 0.0  # of the width, by which the picture then rolls to the right

    @classmethod
    def numbered(cls, number: int, surface: Surface) -> "SceneTransform":
        """Number 0 leaves the scene as it is. Odd ones mirror it, and on a sphere each has a yaw of its own."""
        yaw_share = number * _GOLDEN_SHARE % 1 if surface.wraps else 0.0
        return cls(number % 2 == 1, yaw_share)

    def picture(self, image: Array) -> Array:
        """Transform a picture or a map."""
        if self.mirrored:
            image = image[:, ::-1]
        return np.roll(image, round(self.yaw_share * image.shape[1]), axis=1)

    def sound(self, waves: Array) -> Array:
        """Transform first-order AmbiX. Sound without direction stays as it is."""
        if len(waves) < 4:
            return waves
        w, y, z, x = waves
        horizontal = x + 1j * (-y if self.mirrored else y)
        turned = horizontal * np.exp(-2j * np.pi * self.yaw_share)
        return np.array([w, turned.imag, z, turned.real], np.float32)
