"""Turning and mirroring a scene: its picture, its sound field and its gaze together."""

from typing import NamedTuple

import numpy as np

from gazecast.geometry import Array, Surface


class Turn(NamedTuple):
    mirrored: bool = False
    share: float = 0.0  # of the width, by which the picture then rolls to the right

    @classmethod
    def of(cls, view: int, surface: Surface) -> "Turn":
        """View 0 is the scene itself. The golden ratio spreads any number of others evenly around a sphere."""
        return cls(view % 2 == 1, view * 0.618034 % 1 * surface.wraps)

    def picture(self, image: Array) -> Array:
        """Or a map."""
        return np.roll(image[:, ::-1] if self.mirrored else image, round(self.share * image.shape[1]), axis=1)

    def sound(self, waves: Array) -> Array:
        if len(waves) < 4:
            return waves
        w, y, z, x = waves
        level = (x + 1j * (-y if self.mirrored else y)) * np.exp(-2j * np.pi * self.share)
        return np.array([w, level.imag, z, level.real], np.float32)
