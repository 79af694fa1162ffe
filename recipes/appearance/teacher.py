"""The DINOv2 teacher: a readout fitted to real gaze on a frozen trunk, which then labels every picture."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from gazecast.geometry import Map, Shape, grid
from gazecast.geometry.prior import log_prior
from gazecast.networks.appearance import AppearanceNet, Readout
from gazecast.training.engine import Batch, Samples, Schedule, Task, cached, fit
from gazecast.training.losses import gaze_loss
from recipes.appearance.pictures import Source

PHOTO_PRIOR = 2.5  # the photos' centre bias. It is given to the networks, so that they need not learn it
FIXATION_BLUR = 0.014
_PATCH, _PIXELS = 14, 448 * 336
_REAL_SHARE = 0.55  # of a photo's target; the teacher's map smooths the noise of 15 observers
_LABEL_PIXELS = 128 * 96


def prior_of(source: Source, shape: Shape) -> Map:
    return log_prior(source.plane.eccentricity(grid(shape)), PHOTO_PRIOR).astype(np.float32)


def teach(network: AppearanceNet, sources: list[Source], schedule: Schedule, folder: Path) -> None:
    """Set each source's `gaze`."""
    network.eval()
    sources = [source for source in sources if source.kind != "portrait"]
    photos = [source for source in sources if source.kind == "photo"]
    features = cached(folder / "features.pt", lambda: [_features(network, s, mirrored=False) for s in sources])
    mirrors = cached(folder / "mirrored.pt", lambda: [_features(network, s, mirrored=True) for s in photos])
    # Each example is a photo's features, its target and its prior.
    examples: dict[str, list[Batch]] = {"photo": [], "held_out": []}
    for source, plain in zip(sources, features, strict=True):
        if source.kind in examples:
            examples[source.kind].append(_example(source, plain, mirrored=False))
    examples["photo"] += [_example(*pair, mirrored=True) for pair in zip(photos, mirrors, strict=True)]

    def pick(epoch: int, index: int) -> Batch:
        return examples["photo"][np.random.default_rng(epoch).permutation(len(examples["photo"]))[index]]

    task = Task(network.readout.train(), _losses, Samples(len(examples["photo"]), pick), schedule)
    fit(task, folder, [torch.utils.data.default_collate(examples["held_out"])])
    for source, plain in zip(sources, features, strict=True):
        source.gaze = _label(network.readout, source, plain)


@torch.no_grad()
def _features(network: AppearanceNet, source: Source, *, mirrored: bool) -> list[Tensor]:
    height, width = source.plane.shape_of(_PIXELS, _PATCH)
    image = cv2.resize(
        source.image[:, ::-1] if mirrored else source.image, (width, height), interpolation=cv2.INTER_AREA
    )
    with torch.autocast("cpu", torch.bfloat16):
        return [stage[0].to(torch.bfloat16, copy=True) for stage in network.features(torch.from_numpy(image)[None])]


def _example(source: Source, features: list[Tensor], *, mirrored: bool) -> Batch:
    shape = tuple(2 * side for side in features[0].shape[1:])
    target = source.plane.density(source.fixations, shape, FIXATION_BLUR)
    return {
        "features": features,
        "target": target[:, ::-1].copy() if mirrored else target,
        "prior": prior_of(source, shape),
    }


def _losses(readout: Readout, batch: Batch) -> dict[str, Tensor]:
    gaze = readout.gaze(readout.merge([stage.float() for stage in batch["features"]]))[:, 0]
    return {"gaze": gaze_loss(gaze + batch["prior"], batch["target"], torch.ones_like(gaze))}


@torch.no_grad()
def _label(readout: Readout, source: Source, features: list[Tensor]) -> Map:
    plane, shape = source.plane, source.plane.shape_of(_LABEL_PIXELS)
    gaze = readout([stage[None].float() for stage in features])[0][0].numpy()
    prior = prior_of(source, shape)
    density = plane.normalise(np.exp(cv2.resize(gaze, shape[::-1], interpolation=cv2.INTER_CUBIC) + prior))
    if len(source.fixations):
        density += _REAL_SHARE * (plane.density(source.fixations, shape, FIXATION_BLUR) - density)
    return plane.normalise(density / np.exp(prior))
