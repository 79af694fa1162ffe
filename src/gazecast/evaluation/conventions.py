"""Named ways to score a frame. Figures from different conventions cannot be compared."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import cv2
import numpy as np

from gazecast.datasets.dataset import Stimulus
from gazecast.errors import one_of
from gazecast.evaluation import metrics, mit
from gazecast.geometry import Map, Plane, Points, Shape, Sphere, Surface

ON_DENSITY = ("cc", "sim", "kld")
ON_FIXATIONS = ("nss", "auc_judd", "sauc", "auc_borji", "kld_fix", "ig")
METRICS = ("nss", "cc", "sim", "auc_judd", "sauc", "auc_borji", "kld", "kld_fix", "ig")
LOWER_IS_BETTER = ("kld", "kld_fix")
_SPHERE_SHAPE, _PLANE_PIXELS = (360, 720), 480 * 270


@dataclass(frozen=True)
class Convention:
    name: str
    rate_hz: float | None  # of the frames that are scored; None: every one
    matlab: bool = False  # the MIT benchmark's definitions, at the picture's own size
    by_cosine: bool = False  # maps are multiplied by the cosine of latitude, at the OmniAVS paper's size
    pool_media: int | None = None  # how many other media give the shuffled AUC its negatives; None: all

    def shape(self, stimulus: Stimulus) -> Shape:
        """The size at which maps are compared."""
        surface = stimulus.surface
        if isinstance(surface, Sphere) and (self.by_cosine or not self.matlab):
            return _SPHERE_SHAPE
        return stimulus.shape if self.matlab or not isinstance(surface, Plane) else surface.shape_of(_PLANE_PIXELS)

    def resize(self, prediction: Map, shape: Shape, surface: Surface) -> Map:
        if self.matlab and shape[1] > prediction.shape[1]:
            return cv2.resize(prediction, shape[::-1], interpolation=cv2.INTER_CUBIC).clip(min(0, prediction.min()))
        return surface.resize(prediction, shape)

    def score(
        self,
        prediction: Map,
        fixations: Points,
        truth: Map,
        negatives: Points,
        *,
        surface: Surface,
        random: np.random.Generator,
        names: Collection[str] = METRICS,
    ) -> dict[str, float]:
        """Those of the named metrics that have what they need: fixations, and for the shuffled AUC negatives."""
        p, f, t, n = prediction, fixations, truth, negatives
        if self.matlab:
            if self.by_cosine:
                weights = surface.row_weights(len(p))[:, None] / surface.row_weights(len(p)).max()
                p, t = p * weights, t * weights
            f, n, surface = mit.fixated(f, p.shape), mit.fixated(n, p.shape), Plane()
        ways: dict[str, Callable[[], float]] = {
            "nss": lambda: metrics.nss(p, f, surface=surface),
            "cc": lambda: metrics.cc(p, t, surface=surface),
            "sim": lambda: metrics.sim(p, t, surface=surface),
            "auc_judd": lambda: metrics.auc_judd(p, f, surface=surface),
            "sauc": lambda: metrics.shuffled_auc(p, f, n, surface=surface),
            "auc_borji": lambda: metrics.auc_borji(p, f, surface=surface),
            "kld": lambda: metrics.kld(p, t, surface=surface),
            "kld_fix": lambda: metrics.kld_fixations(p, f, surface=surface),
            "ig": lambda: metrics.information_gain(p, f, surface=surface),
        }
        if self.matlab:
            ways |= {
                "nss": lambda: mit.nss(p, f),
                "sim": lambda: mit.sim(p, t),
                "auc_judd": lambda: mit.auc_judd(p, f, random),
                "sauc": lambda: mit.shuffled_auc(p, f, n, random),
                "auc_borji": lambda: mit.auc_borji(p, f, random),
                "ig": lambda: mit.information_gain(p, f),
            }
        impossible = ON_FIXATIONS if not len(f) else () if len(n) else ("sauc",)
        return {name: ways[name]() for name in names if name not in impossible}


CONVENTIONS = {
    "gazecast": Convention("gazecast", rate_hz=4),
    "mit": Convention("mit", None, matlab=True, pool_media=10),
    "omniavs": Convention("omniavs", None, matlab=True, by_cosine=True, pool_media=10),
}


def convention_called(name: str) -> Convention:
    return CONVENTIONS[one_of(name, CONVENTIONS, "convention")]
