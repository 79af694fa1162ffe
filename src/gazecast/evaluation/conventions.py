"""Named ways to score a frame. Figures from different conventions cannot be compared."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import get_args

import cv2
import numpy as np

from gazecast.datasets.dataset import Stimulus
from gazecast.errors import one_of
from gazecast.evaluation import metrics, mit
from gazecast.evaluation.options import ConventionName
from gazecast.geometry import Map, Plane, Points, Shape, Sphere, Surface

ON_DENSITY = ("cc", "sim", "kld")
ON_FIXATIONS = ("nss", "auc_judd", "sauc", "auc_borji", "kld_fix", "ig")
METRICS = ("nss", "cc", "sim", "auc_judd", "sauc", "auc_borji", "kld", "kld_fix", "ig")
LOWER_IS_BETTER = ("kld", "kld_fix")
_SPHERE_SHAPE = (360, 720)  # as in the OmniAVS paper
_PLANE_PIXELS = 480 * 270

_Calculations = dict[str, Callable[[], float]]  # by metric


@dataclass(frozen=True)
class Convention:
    """The choices that a table of scores depends on, besides the maps and the gaze."""

    name: ConventionName
    rate_hz: float | None  # of the frames that are scored; None: every one
    matlab: bool = False  # the MIT benchmark's definitions, at the picture's own size
    by_cosine: bool = False  # maps are multiplied by the cosine of latitude, at the OmniAVS paper's size
    pool_media: int | None = None  # how many other media give the shuffled AUC its negatives; None: all

    def shape(self, stimulus: Stimulus) -> Shape:
        """The size at which maps are compared."""
        if isinstance(stimulus.surface, Sphere):
            return stimulus.shape if self.matlab and not self.by_cosine else _SPHERE_SHAPE
        return stimulus.shape if self.matlab else stimulus.surface.shape_of(_PLANE_PIXELS)

    def resize(self, prediction: Map, shape: Shape, surface: Surface) -> Map:
        """MATLAB enlarges bicubically, which may undershoot."""
        if self.matlab and shape[1] > prediction.shape[1]:
            enlarged = cv2.resize(prediction, shape[::-1], interpolation=cv2.INTER_CUBIC)
            return enlarged.clip(min(0, prediction.min()))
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
        if self.by_cosine:
            row_weights = surface.row_weights(len(prediction))
            cosines = row_weights[:, None] / row_weights.max()
            prediction, truth = prediction * cosines, truth * cosines
        if self.matlab:
            calculations = _as_in_matlab(prediction, fixations, truth, negatives, random)
        else:
            calculations = _exact(prediction, fixations, truth, negatives, surface)
        if not len(fixations):
            names = [name for name in names if name not in ON_FIXATIONS]
        if not len(negatives):
            names = [name for name in names if name != "sauc"]
        return {name: calculations[name]() for name in names}


def _exact(prediction: Map, fixations: Points, truth: Map, negatives: Points, surface: Surface) -> _Calculations:
    return {
        "nss": partial(metrics.nss, prediction, fixations, surface=surface),
        "cc": partial(metrics.cc, prediction, truth, surface=surface),
        "sim": partial(metrics.sim, prediction, truth, surface=surface),
        "auc_judd": partial(metrics.auc_judd, prediction, fixations, surface=surface),
        "sauc": partial(metrics.shuffled_auc, prediction, fixations, negatives, surface=surface),
        "auc_borji": partial(metrics.auc_borji, prediction, fixations, surface=surface),
        "kld": partial(metrics.kld, prediction, truth, surface=surface),
        "kld_fix": partial(metrics.kld_fixations, prediction, fixations, surface=surface),
        "ig": partial(metrics.information_gain, prediction, fixations, surface=surface),
    }


def _as_in_matlab(
    prediction: Map, fixations: Points, truth: Map, negatives: Points, random: np.random.Generator
) -> _Calculations:
    fixations = mit.fixated(fixations, prediction.shape)
    negatives = mit.fixated(negatives, prediction.shape)
    return _exact(prediction, fixations, truth, negatives, Plane()) | {
        "nss": partial(mit.nss, prediction, fixations),
        "sim": partial(mit.sim, prediction, truth),
        "auc_judd": partial(mit.auc_judd, prediction, fixations, random),
        "sauc": partial(mit.shuffled_auc, prediction, fixations, negatives, random),
        "auc_borji": partial(mit.auc_borji, prediction, fixations, random),
        "ig": partial(mit.information_gain, prediction, fixations),
    }


CONVENTIONS: dict[str, Convention] = {
    "gazecast": Convention("gazecast", rate_hz=4),
    "mit": Convention("mit", rate_hz=None, matlab=True, pool_media=10),
    "omniavs": Convention("omniavs", rate_hz=None, matlab=True, by_cosine=True, pool_media=10),
}


def convention_called(name: str) -> Convention:
    return CONVENTIONS[one_of(name, get_args(ConventionName), "convention")]
