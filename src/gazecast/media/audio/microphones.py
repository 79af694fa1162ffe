"""Virtual microphones in a first-order sound field."""

import numpy as np

from gazecast.geometry import Array


def cardioid_gains(directions: Array) -> Array:
    """For unit vectors (..., 3), the gains (..., 4) on AmbiX's W, Y, Z and X of a cardioid that points there."""
    x, y, z = np.moveaxis(directions, -1, 0)
    return np.stack([np.ones_like(x), y, z, x], axis=-1).astype(np.float32) / 2
