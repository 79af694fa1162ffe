"""Fine-tuning the default model's appearance network on a user's gaze."""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gazecast.geometry import Array, Image, Points, Shape, grid
from gazecast.geometry.canvas import Canvas
from gazecast.networks.appearance import GAZE_STRIDE, AppearanceNet
from gazecast.progress import Progress
from gazecast.training.config import TrainingConfig
from gazecast.training.engine import Batch, Samples, Task, fit
from gazecast.training.losses import gaze_loss
from gazecast.training.sampling import Draw, FrameSampler, WeightedSets, decode_at

_STARTING_PRIOR = 4.0
_PRIOR_PACE = 100  # the prior's strength must move much further than any weight, in as many steps
_KEEPING = 1.0  # the weight of the losses that hold faces and text as they were
_JPEG_QUALITY = 95


class _FineTuning(nn.Module):
    """The trunk stays fixed and the readout learns, beside a copy of it that says what faces and text must remain."""

    def __init__(self, network: AppearanceNet) -> None:
        super().__init__()
        self.network = network
        self.reference = deepcopy(network.readout).requires_grad_(False)
        network.trunk.requires_grad_(False)
        # The study's centre bias is learned apart, so that the network need not take it in.
        self.prior = nn.Parameter(torch.tensor(_STARTING_PRIOR / _PRIOR_PACE))


def fine_tune_appearance(
    start: Path, sets: WeightedSets, training: TrainingConfig, folder: Path, progress: Progress
) -> AppearanceNet | None:
    """The network of the ONNX file `start`, fine-tuned; None in all but the first of several processes."""
    model = _FineTuning(AppearanceNet.from_onnx(start)).to(memory_format=torch.channels_last)
    sampler = FrameSampler(sets, lambda clip: clip.surface.canvas.shape, training)
    size = sampler.epoch_size
    pictures = _decode([sampler.draw(epoch, index) for epoch in range(training.epochs) for index in range(size)])

    def sample(epoch: int, index: int) -> Batch:
        source, frame, transform = sampler.draw(epoch, index)
        surface, canvas = source.clip.surface, source.clip.surface.canvas
        picture = np.asarray(cv2.imdecode(pictures[id(source), frame], cv2.IMREAD_COLOR))
        points, area = _cells(canvas)
        target = surface.lookup(transform.picture(source.target(frame, training.blur)), points)
        return {
            "image": canvas.draw(transform.picture(picture)),
            "target": target.astype(np.float32),
            "area": area,
            "eccentricity": surface.eccentricity(points).astype(np.float32),
        }

    task = Task(model.train(), _losses, Samples(size, sample), training, progress)
    fit(task, folder)
    return model.network if task.trainer.is_global_zero else None


def _decode(draws: Sequence[Draw]) -> dict[tuple[int, int], Image]:
    """The drawn pictures as JPEG, by the id of their clip and their frame. Each clip is decoded once."""
    sources = {id(draw.source): draw.source for draw in draws}
    frames: dict[int, dict[float, int]] = defaultdict(dict)
    for source, frame, _ in draws:
        frames[id(source)][float(source.times[frame])] = frame
    pictures = {}
    for key, source in sources.items():
        for time, picture in decode_at(source.clip, frames[key]):
            image = picture.rgb(source.clip.surface.canvas.picture_shape)
            _, pictures[key, frames[key][time]] = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return pictures


@lru_cache(maxsize=16)
def _cells(canvas: Canvas) -> tuple[Points, Array]:
    """Where on the picture each cell of the gaze output lies, and its relative area, which is 0 in the margins."""
    shape: Shape = canvas.height // GAZE_STRIDE, canvas.picture_shape[1] // GAZE_STRIDE
    points = canvas.to_picture(grid(shape)).astype(np.float32)
    down = points[:, 0, 1]
    picture_rows = canvas.picture_shape[0]
    area_density = canvas.surface.row_weights(picture_rows)[(down * picture_rows).astype(int)]
    row_areas = area_density * np.gradient(down)
    area = np.broadcast_to(row_areas[:, None] / row_areas.mean(), shape).astype(np.float32)
    margins = [(0, 0), (canvas.margin // GAZE_STRIDE,) * 2]
    return np.pad(points, [*margins, (0, 0)], mode="wrap"), np.pad(area, margins)


def _losses(model: _FineTuning, batch: Batch) -> dict[str, Tensor]:
    stages, readout = model.network.stages(batch["image"]), model.network.readout
    now, before = readout(stages), model.reference(stages)
    log_prior = -_PRIOR_PACE * model.prior * batch["eccentricity"] ** 2
    face_cells = before.faces[:, :1].sigmoid() + 0.01
    face_drift = (face_cells * (now.faces - before.faces).abs()).sum() / face_cells.sum() / now.faces.shape[1]
    return {
        "gaze": gaze_loss(now.gaze.float() + log_prior, batch["target"], batch["area"]),
        "faces": _KEEPING * face_drift,
        "text": _KEEPING * 0.1 * functional.smooth_l1_loss(now.text, before.text),
    }
