"""The teacher: a readout fitted to real gaze on frozen DINOv2 features, which then labels every picture."""

from pathlib import Path

import cv2
import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn import functional

from gazecast.training.engine import Batch, Samples, Schedule, Task, fit
from gazecast.training.losses import gaze_loss
from recipes.appearance import dino
from recipes.appearance.centre_bias import CentreBias, bias_index
from recipes.appearance.pictures import GAZE_SETS, Example

COMPONENTS = 64  # of the teacher's features, which the student learns to predict
SCHEDULE = Schedule(epochs=8, batch_size=16, learning_rate=4e-3, weight_decay=0.1, precision="bf16-mixed")
_SET_SHARES = (0.33, 0.45, 0.22)  # of the batches, in the order of GAZE_SETS
_EPOCH_SIZE = 2400
_FIXATION_BLUR = 0.011  # in shares of the width
_REAL_SHARE = 0.45  # of a target; the teacher's map smooths the noise of 15 observers
_LABEL_PIXELS = 128 * 96
_WIDTH = 96


def _separable(inputs: int, outputs: int) -> nn.Sequential:
    depthwise = nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False)
    return nn.Sequential(depthwise, nn.Conv2d(inputs, outputs, 1), nn.GELU())


class Teacher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Conv2d(len(dino.BLOCKS) * dino.CHANNELS, _WIDTH, 1), nn.GELU())
        self.mixers = nn.ModuleList(_separable(_WIDTH, _WIDTH) for _ in range(3))
        self.scene = nn.Conv2d(_WIDTH, _WIDTH, 1)
        self.gaze = nn.Sequential(
            nn.Dropout2d(0.1),
            nn.Conv2d(_WIDTH, 4 * 16, 1),
            nn.PixelShuffle(2),
            nn.GELU(),
            nn.Conv2d(16, 1, 3, padding=1),
        )
        self.centre_bias = CentreBias()

    def forward(self, features: Tensor) -> Tensor:
        """Log density without a centre bias, from (batch, blocks, rows, columns, channels)."""
        tokens = functional.layer_norm(features, [dino.CHANNELS]).permute(0, 2, 3, 1, 4).flatten(3).permute(0, 3, 1, 2)
        mixed = self.project(functional.dropout2d(tokens, 0.25, self.training))
        mixed = mixed + self.scene(mixed.mean(dim=(2, 3), keepdim=True))
        for mixer in self.mixers:
            mixed = mixed + mixer(mixed)
        return self.gaze(mixed)[:, 0].float()


def _tokens(example: Example, feature_folder: Path) -> Tensor:
    return dino.features(example, feature_folder).permute(0, 2, 3, 1)


def fit_teacher(examples: list[Example], feature_folder: Path, folder: Path) -> Teacher:
    sets = [[each for each in examples if each.kind == kind and not each.held_out] for kind in GAZE_SETS]

    def sample(example: Example) -> Batch:
        features = _tokens(example, feature_folder)
        shape = 2 * features.shape[1], 2 * features.shape[2]
        target = example.plane.density(example.fixations, shape, _FIXATION_BLUR)
        return {"features": features, "target": target, "set": bias_index(example.kind)}

    def pick(epoch: int, index: int) -> Batch:
        pool = sets[np.random.default_rng([epoch, index // SCHEDULE.batch_size]).choice(len(sets), p=_SET_SHARES)]
        return sample(pool[np.random.default_rng([epoch, index, 1]).integers(len(pool))])

    def losses(teacher: Teacher, batch: Batch) -> dict[str, Tensor]:
        gaze = teacher(batch["features"])
        gaze = gaze + teacher.centre_bias.over(*gaze.shape[1:], batch["set"])
        return {"gaze": gaze_loss(gaze, batch["target"], torch.ones_like(gaze))}

    torch.manual_seed(0)
    teacher = Teacher().to(memory_format=torch.channels_last)
    fit(Task(teacher, losses, Samples(_EPOCH_SIZE, pick), SCHEDULE), folder)
    return teacher


@torch.no_grad()
def label_gaze(teacher: Teacher, example: Example, feature_folder: Path) -> None:
    """Set the example's `gaze`: the teacher's map, mixed with the real fixations where there are any."""
    plane, shape = example.plane, example.plane.shape_of(_LABEL_PIXELS)
    gaze = teacher(_tokens(example, feature_folder)[None].float())[0].numpy()
    bias = teacher.centre_bias.over(*shape, torch.tensor([bias_index(example.kind)]))[0].numpy()
    density = plane.normalise(np.exp(cv2.resize(gaze, shape[::-1], interpolation=cv2.INTER_CUBIC) + bias))
    if len(example.fixations) and not example.held_out:
        density += _REAL_SHARE * (plane.density(example.fixations, shape, _FIXATION_BLUR) - density)
    example.gaze = density


def label_features(examples: list[Example], feature_folder: Path) -> None:
    """Set `features` to the leading components of the last block, without what position alone explains."""

    def last_block(example: Example) -> Tensor:
        return functional.layer_norm(_tokens(example, feature_folder)[-1].float(), [dino.CHANNELS])

    def resized(tokens: Tensor, shape: tuple[int, ...]) -> Tensor:
        return functional.interpolate(tokens.permute(2, 0, 1)[None], shape, mode="bilinear")[0].permute(1, 2, 0)

    some = examples[::6]
    by_position = sum(resized(last_block(example), (12, 12)) for example in some) / len(some)

    def centred(example: Example) -> Tensor:
        tokens = last_block(example)
        return tokens - resized(by_position, tokens.shape[:2])

    variances, axes = torch.linalg.eigh(torch.cat([centred(each).flatten(0, 1)[::7] for each in some]).T.cov())
    projection = (axes * variances.clamp(min=1e-6) ** -0.25)[:, -COMPONENTS:]  # whitened halfway
    for example in examples:
        example.features = (centred(example) @ projection).numpy().astype(np.float16)


def label_possible_text(examples: list[Example], feature_folder: Path) -> None:
    """Set `maybe_text` by a linear probe fitted to rendered text, so that real signs are not taught as no text."""

    def described(example: Example) -> Tensor:
        return functional.layer_norm(_tokens(example, feature_folder)[1].float(), [dino.CHANNELS])

    tokens, labels = [], []
    for example in examples:
        if example.text is not None:
            features = described(example)
            cover = cv2.resize(example.text, features.shape[1::-1], interpolation=cv2.INTER_AREA).ravel()
            clear = np.flatnonzero((cover > 127) | (cover == 0))[::5]
            tokens.append(features.flatten(0, 1)[clear].numpy())
            labels.append(cover[clear] > 0)
    probe = LogisticRegression(C=0.003, max_iter=100).fit(np.vstack(tokens), np.concatenate(labels))
    for example in examples:
        features = described(example)
        chances = probe.predict_proba(features.flatten(0, 1).numpy())[:, 1].reshape(features.shape[:2])
        example.maybe_text = chances.astype(np.float32)
