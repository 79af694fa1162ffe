"""Where people look whatever the picture."""

from gazecast.geometry import Array


def log_prior(eccentricity: Array, strength: float) -> Array:
    """A Gaussian about the centre of a plane or the equator of a sphere, as log density."""
    return -strength * eccentricity**2
