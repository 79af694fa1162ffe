"""The `Saliency` result and its file."""

from gazecast.saliency.estimates import Estimate, interpolate
from gazecast.saliency.result import Saliency, load

__all__ = ["Estimate", "Saliency", "interpolate", "load"]
