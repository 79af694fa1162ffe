"""Fitting the learned parts of the classical models, on the training photos and sequences."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln
from sklearn.decomposition import FastICA
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from gazecast import models
from gazecast.datasets.dataset import Stimulus
from gazecast.files import atomic
from gazecast.geometry import Array
from gazecast.models.classical import information, judd
from gazecast.models.classical.frame_input import FITTED, FrameInput, sized
from gazecast.models.entries import STATICS
from gazecast.models.sidaty import map_inputs

_PATCHES = 60_000
_FES_RANGE = (0.025, 0.338)  # of its makers' prior
_STRONG = 0.95  # the quantile of maps' heights that stands for a map at its strongest
_PEAK_PHOTOS = 100


def fit_classical(photos: Sequence[Stimulus], videos: Sequence[Stimulus], out: Path) -> None:
    random = np.random.default_rng(0)
    frames = [FrameInput(next(photo.clip.pictures(1))[1], photo.surface) for photo in photos]
    small = [frame.rgb(information.PIXELS) for frame in frames]
    sun_patches = _patches([information.standardised(rgb) for rgb in small], 11, _PATCHES, random)
    known = {
        "sun_filters": _components(sun_patches, 96),
        "aim_filters": _components(_patches(small, 21, _PATCHES // 2, random), 25),
    }
    responses = np.tensordot(known["sun_filters"], sun_patches, ([1, 2, 3], [1, 2, 3]))
    known["sun_scales"], known["sun_shapes"] = np.array([_generalised_gaussian(each) for each in responses], "f").T
    known |= {"fes_prior": _fes_prior(photos), "judd_weights": _judd_weights(photos, frames, random)}
    for name in STATICS:
        heights = [
            np.ptp(sized(models.function_of(name)(replace(frame, learned=known)), frame.surface))
            for frame in frames[:_PEAK_PHOTOS]
        ]
        known[f"peak_{name}"] = np.quantile(heights, _STRONG)
    speeds = [np.ptp(inputs.dynamic) for video in videos for _, inputs in map_inputs(video.clip) if inputs]
    known["peak_dynamic"] = np.quantile(speeds, _STRONG)
    with atomic(out / FITTED) as draft:
        np.savez_compressed(draft, allow_pickle=False, **known)


def _patches(images: Sequence[Array], side: int, count: int, random: np.random.Generator) -> Array:
    """(count, side, side, 3), each without its mean brightness."""
    chosen = [images[index] for index in random.integers(len(images), size=count)]
    corners = [random.integers(np.array(image.shape[:2]) - side + 1) for image in chosen]
    patches = np.array([image[y : y + side, x : x + side] for image, (y, x) in zip(chosen, corners, strict=True)])
    return patches - patches.mean(axis=(1, 2, 3), keepdims=True)


def _components(patches: Array, count: int) -> Array:
    analysis = FastICA(count, whiten_solver="eigh", max_iter=400, tol=1e-3, random_state=0)
    return analysis.fit(patches.reshape(len(patches), -1)).components_.reshape(count, *patches.shape[1:]).astype("f")


def _generalised_gaussian(samples: Array) -> tuple[float, float]:
    """Its scale and shape, by the ratio of two moments."""
    first, second = np.abs(samples).mean(), np.square(samples).mean()

    def mismatch(shape: float) -> float:
        return 2 * gammaln(2 / shape) - gammaln(1 / shape) - gammaln(3 / shape) - np.log(min(first**2 / second, 0.7))

    shape = brentq(mismatch, 0.05, 10)
    return first * np.exp(gammaln(1 / shape) - gammaln(2 / shape)), shape


def _fes_prior(photos: Sequence[Stimulus], steps: int = 16) -> Array:
    """The density of fixations by their distance from the centre."""
    surface, points = photos[0].surface, np.vstack([photo.fixations.points for photo in photos])
    density = surface.density(points, judd.SHAPE, photos[0].sigma)
    rings = np.round(judd.eccentricities(judd.SHAPE, surface) * (steps - 1)).astype(int).ravel()
    profile = np.bincount(rings, density.ravel()) / np.bincount(rings)
    return np.interp(profile, (profile.min(), profile.max()), _FES_RANGE).astype("f")


def _judd_weights(photos: Sequence[Stimulus], frames: Sequence[FrameInput], random: np.random.Generator) -> Array:
    """From ten places of each photo in the top fifth of its ground truth, and ten in the bottom 70%."""
    samples = []
    for photo, frame in zip(photos, frames, strict=True):
        order = np.argsort(photo.density(photo.gaze.at(0), judd.SHAPE), axis=None)
        places = [random.choice(part, 10) for part in (order[-len(order) // 5 :], order[: 7 * len(order) // 10])]
        samples.append(judd.features(frame).reshape(-1, len(order))[:, np.concatenate(places)].T)
    scaler = StandardScaler().fit(rows := np.vstack(samples))
    machine = LinearSVC(C=1).fit(scaler.transform(rows), np.tile(np.arange(20) < 10, len(samples)))
    return (machine.coef_[0] / scaler.scale_).astype("f")
