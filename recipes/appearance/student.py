"""Fine-tuning the shipped network on collages, and exporting it."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from gazecast.networks.appearance import AppearanceNet
from gazecast.perception.appearance import NETWORK
from gazecast.training.engine import Batch, Samples, Schedule, Task, fit
from gazecast.training.export import export
from gazecast.training.losses import face_losses, gaze_loss
from recipes.appearance.collage import GAZE_STRIDE, Collages, face_targets
from recipes.appearance.pictures import Source
from recipes.appearance.teacher import FIXATION_BLUR, prior_of

_FROZEN = ("conv_stem", "bn1", "blocks.0", "blocks.1")  # edges and colours need no change, and cost the most
_SHAPES = ((224, 288), (192, 352))
_FINAL_SHAPES = ((288, 384), (256, 448))  # the last sixth of training sees pictures as large as prediction does


def train_student(
    network: AppearanceNet, sources: list[Source], schedule: Schedule, epoch_size: int, folder: Path
) -> None:
    collages = Collages(sources)

    def make(epoch: int, index: int) -> Batch:
        shapes = _FINAL_SHAPES if 6 * epoch >= 5 * schedule.epochs else _SHAPES
        random = np.random.default_rng([schedule.seed, epoch, index])
        return collages.make(random, shapes[index // schedule.batch_size % len(shapes)])

    for name, parameter in network.trunk.named_parameters():
        parameter.requires_grad_(not name.startswith(_FROZEN))
    network.train().to(memory_format=torch.channels_last)
    network.trunk.eval()  # ImageNet's batch statistics beat those of small batches
    held_out = [torch.utils.data.default_collate([_whole(s)]) for s in sources if s.kind == "held_out"]
    fit(Task(network, _losses, Samples(epoch_size, make), schedule), folder, held_out)


def export_student(network: AppearanceNet, out: Path) -> None:
    """Write ONNX that takes uint8 pictures of any size in multiples of 32."""
    example = torch.zeros(1, 256, 448, 3, dtype=torch.uint8)
    export(network, out / NETWORK, {"image": example}, ["gaze", "faces"], {1: "height", 2: "width"})


def _whole(source: Source) -> Batch:
    shape = source.plane.canvas.shape
    cells = shape[0] // GAZE_STRIDE, shape[1] // GAZE_STRIDE
    return {
        "image": cv2.resize(source.image, shape[::-1], interpolation=cv2.INTER_AREA),
        "target": source.plane.density(source.fixations, cells, FIXATION_BLUR),
        "prior": prior_of(source, cells),
        "known": np.ones(cells, np.float32),
        **face_targets(source.faces * np.r_[1, np.tile(np.divide(shape, source.image.shape[:2])[::-1], 4)], shape),
    }


def _losses(network: AppearanceNet, batch: Batch) -> dict[str, Tensor]:
    gaze, faces = network(batch["image"])
    on_faces = face_losses(faces, batch["heat"], batch["heat_known"], batch["shape"], batch["shape_weight"])
    return {"gaze": gaze_loss(gaze + batch["prior"], batch["target"], batch["known"])} | {
        name: 0.4 * loss for name, loss in on_faces.items()
    }
