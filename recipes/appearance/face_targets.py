"""What the face head should give for labelled faces, and its losses."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gazecast.geometry import Array, Shape
from gazecast.perception.faces import FACE_CHANNELS, FACE_STRIDE, OFFSET_GAIN
from gazecast.training.engine import Batch
from recipes.appearance.face_labels import SURE

_SMALLEST_FACE = 9  # pixels of height; smaller faces are neither taught nor punished


def face_targets(faces: Array, shape: Shape) -> Batch:
    """The inverse of `find_faces`. Landmarks that are not known are NaN."""
    rows, columns = shape[0] // FACE_STRIDE, shape[1] // FACE_STRIDE
    grid = np.stack(np.meshgrid(np.arange(columns) + 0.5, np.arange(rows) + 0.5))
    heat, weight = np.zeros((2, rows, columns), np.float32)
    known, values = np.ones_like(heat), np.zeros((FACE_CHANNELS - 1, rows, columns), np.float32)
    points = faces[:, 1:].reshape(-1, 4, 2) / FACE_STRIDE
    centres, sides = points[:, :2].mean(axis=1), np.maximum(points[:, 1] - points[:, 0], 0.1)
    sizes = np.sqrt(sides.prod(axis=1))
    squared = ((grid - centres[:, :, None, None]) ** 2).sum(axis=1)
    nearest = squared.min(axis=(1, 2))
    taught = (faces[:, 0] >= SURE) & (sides[:, 1] * FACE_STRIDE >= _SMALLEST_FACE) & (nearest <= 0.5)
    known[(squared[~taught] < (0.5 * sizes[~taught, None, None] + 0.8) ** 2).any(axis=0)] = 0
    if taught.any():
        points, centres, sides, sizes = points[taught], centres[taught], sides[taught], sizes[taught]
        spreads = np.maximum(0.55, sizes / 7)[:, None, None]
        bumps = np.exp((nearest[taught, None, None] - squared[taught]) / (2 * spreads**2))
        heat = bumps.max(axis=0).astype(np.float32)
        near = heat > 0.15
        owner, cells = bumps.argmax(axis=0)[near], grid[:, near].T
        marks = (centres[owner], points[owner, 2], points[owner, 3])
        offsets = [(mark - cells) * OFFSET_GAIN / sizes[owner, None] for mark in marks]
        values[:, near] = np.hstack([np.log(sides[owner]), *offsets]).T
        weight[near] = heat[near] / np.maximum(np.bincount(owner, heat[near]), 1)[owner]
        # A crowd of tiny faces must not outweigh the few large ones that most video shows.
        weight[near] *= np.clip(sizes[owner] / 3, 0.5, 2.5)
    return {"heat": heat, "heat_known": known, "shape": values, "shape_weight": weight}


def face_losses(output: Tensor, batch: Batch, false_alarm_weight: float) -> dict[str, Tensor]:
    """The focal loss on face centres (Zhou et al. 2019), and L1 on boxes and landmarks near them."""
    logit, heat, shape = output[:, 0], batch["heat"], batch["shape"]
    centres, chance = heat >= 1, logit.sigmoid()
    emphasis = (shape[:, 1].exp() / 3).clamp(1, 2.5)  # large faces, again
    missed = -functional.logsigmoid(logit) * (1 - chance) ** 2 * emphasis
    false = -functional.logsigmoid(-logit) * chance**2 * (1 - heat) ** 4 * batch["heat_known"]
    errors = (output[:, 1:] - shape.nan_to_num()).abs() * shape.isfinite()
    return {
        "centres": 0.09 * torch.where(centres, missed, false_alarm_weight * false).sum() / len(output),
        "shapes": 0.25 * (errors.mean(dim=1) * batch["shape_weight"]).sum() / len(output),
    }
