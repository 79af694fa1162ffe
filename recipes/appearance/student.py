"""Training the shipped network on collages."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gazecast.geometry import Shape
from gazecast.networks.appearance import CONTEXT_CHANNELS, TRUNK, AppearanceNet
from gazecast.training.engine import Batch, Samples, Schedule, Task, fit
from recipes.appearance.centre_bias import CentreBias
from recipes.appearance.collage import MOST_TILES, Collages
from recipes.appearance.face_targets import face_losses
from recipes.appearance.teacher import COMPONENTS

EPOCH_SIZE = 3200
_FROZEN = ("conv_stem", "bn1", "blocks.0")  # edges and colours need no change, and cost the most


class Student(nn.Module):
    """The network, with two parts that only its training needs."""

    def __init__(self, trunk: str = TRUNK, *, pretrained: bool = True) -> None:
        super().__init__()
        self.network = AppearanceNet(trunk, pretrained=pretrained)
        self.centre_bias = CentreBias()
        self.features = nn.Conv2d(CONTEXT_CHANNELS, COMPONENTS, 1)

    def named_parameters(self, *args, **options):  # type: ignore[no-untyped-def]
        """Under names by which the schedule knows the trunk."""
        for name, parameter in super().named_parameters(*args, **options):
            yield name.removeprefix("network."), parameter


def train_student(
    student: Student,
    collages: Collages,
    schedule: Schedule,
    shapes: tuple[Shape, ...],
    folder: Path,
    gaze_weight: float = 1.0,
    false_alarm_weight: float = 1.0,
) -> None:
    """Batches take the `shapes` in turn. `gaze_weight` counts gaze and the teacher's features against the rest."""

    def make(epoch: int, index: int) -> Batch:
        random = np.random.default_rng([schedule.seed, epoch, index])
        return collages.make(random, shapes[index // schedule.batch_size % len(shapes)])

    student.train().to(memory_format=torch.channels_last)
    for name, module in student.network.trunk.named_modules():
        if name.startswith(_FROZEN):
            module.eval().requires_grad_(False)
        elif isinstance(module, nn.Conv2d) and module.groups > 1:
            speed_up(module)
    fit(Task(student, partial(_losses, gaze_weight, false_alarm_weight), Samples(EPOCH_SIZE, make), schedule), folder)
    for module in student.modules():
        vars(module).pop("forward", None)  # undoes `speed_up`, which cannot be exported


class _FixedDepthwise(torch.autograd.Function):
    """A depthwise convolution whose backward pass is a forward convolution, which oneDNN runs many times as fast."""

    @staticmethod
    def forward(context, inputs: Tensor, weight: Tensor, stride: int) -> Tensor:  # type: ignore[no-untyped-def]
        context.weight, context.stride, context.shape = weight, stride, inputs.shape
        return functional.conv2d(inputs, weight, None, stride, weight.shape[-1] // 2, groups=len(weight))

    @staticmethod
    def backward(context, gradient: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[no-untyped-def]
        weight, stride = context.weight, context.stride
        if stride > 1:
            spread = torch.empty(context.shape, dtype=gradient.dtype, memory_format=torch.channels_last).zero_()
            spread[..., ::stride, ::stride] = gradient
            gradient = spread
        flipped = weight.flip(2, 3).to(gradient.dtype)
        return functional.conv2d(gradient, flipped, None, 1, weight.shape[-1] // 2, groups=len(weight)), None, None


def speed_up(depthwise: nn.Conv2d) -> None:
    """On a CPU, the gradients of wide or strided depthwise kernels take most of a step, so those stay as they are."""
    if depthwise.kernel_size[0] > 3 or depthwise.stride[0] > 1:
        depthwise.requires_grad_(False)
        depthwise.forward = lambda inputs: _FixedDepthwise.apply(inputs, depthwise.weight, depthwise.stride[0])  # type: ignore[method-assign,assignment]


def _losses(gaze_weight: float, false_alarm_weight: float, student: Student, batch: Batch) -> dict[str, Tensor]:
    stages = student.network.stages(batch["image"])
    context = student.network.readout.context(stages)
    gaze, faces, text = (output.float() for output in student.network.readout.heads(stages, context))
    features = student.features(context).float().permute(0, 2, 3, 1)
    return {
        "gaze": gaze_weight * _gaze_loss(gaze + student.centre_bias(batch["x"], batch["y"], batch["bias"]), batch),
        "features": gaze_weight
        * 0.6
        * (batch["features"].any(dim=-1) * (1 - torch.cosine_similarity(features, batch["features"], -1))).mean(),
        "text": 2.5 * functional.binary_cross_entropy_with_logits(text, batch["text"], batch["text_known"]),
        **face_losses(faces, batch, false_alarm_weight),
    }


def _gaze_loss(log_density: Tensor, batch: Batch) -> Tensor:
    """KL divergence within each tile, since nobody saw them side by side. A tile counts by the gaze that it holds."""
    tile, known = batch["tile"].flatten(1), batch["known"].flatten(1)

    def tile_sums(values: Tensor) -> Tensor:
        return values.new_zeros(len(values), MOST_TILES).scatter_add(1, tile, values).gather(1, tile) + 1e-9

    log_density = log_density.flatten(1)
    log_density = log_density - log_density.amax(dim=1, keepdim=True).detach()
    log_share = log_density - tile_sums(log_density.exp() * known).log()
    mass = batch["gaze"].flatten(1) * known
    divergence = (mass * ((mass / tile_sums(mass) + 1e-12).log() - log_share)).mean(dim=1)
    return (divergence / mass.mean(dim=1).clamp(min=0.05).sqrt()).mean()
