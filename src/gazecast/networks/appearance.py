"""The appearance network: a pretrained trunk, and a readout that gives gaze and faces in one pass."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from gazecast.perception.faces import FACE_CHANNELS

_IMAGENET_MEAN, _IMAGENET_STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


def _separable(width: int, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(width, width, kernel, padding=kernel // 2, groups=width, bias=False),
        nn.Conv2d(width, width, 1, bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(),
    )


class Readout(nn.Module):
    """Merges a trunk's stages from coarse to fine.

    Gaze comes out as log density at twice the finest stage's resolution, and faces at that stage's own.
    """

    def __init__(self, channels: list[int], width: int, dropout: float) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(
            nn.Sequential(nn.Dropout2d(dropout), nn.Conv2d(count, width, 1, bias=False), nn.BatchNorm2d(width))
            for count in channels
        )
        self.mixers = nn.ModuleList(_separable(width, 5 if stage else 3) for stage in range(len(channels)))
        self.gaze = nn.Sequential(_separable(width), nn.Conv2d(width, 4, 1), nn.PixelShuffle(2))
        self.faces = nn.Sequential(_separable(width), _separable(width), last := nn.Conv2d(width, FACE_CHANNELS, 1))
        nn.init.normal_(last.weight, std=0.01)
        last.bias = nn.Parameter(torch.tensor([-4.6] + [0.0] * (FACE_CHANNELS - 1)))  # few cells hold a face

    def merge(self, stages: list[Tensor]) -> Tensor:
        merged = None
        for stage, lateral, mixer in reversed(list(zip(stages, self.laterals, self.mixers, strict=True))):
            own = lateral(stage)
            if merged is not None:
                own = own + functional.interpolate(merged, size=own.shape[-2:], mode="bilinear")
            merged = own.relu() + mixer(own.relu())
        assert merged is not None
        return merged

    def forward(self, stages: list[Tensor]) -> tuple[Tensor, Tensor]:
        merged = self.merge(stages)
        return self.gaze(merged)[:, 0], self.faces(merged)


class AppearanceNet(nn.Module):
    """Any timm trunk with a `Readout`. The shipped network and its teacher are both of this class."""

    def __init__(
        self, trunk: str, stages: tuple[int, ...], *, width: int = 64, dropout: float = 0.1, pretrained: bool = True
    ) -> None:
        super().__init__()
        options: dict[str, Any] = {"dynamic_img_size": True} if trunk.startswith("vit") else {}
        trunk_module: Any = timm.create_model(
            trunk, pretrained=pretrained, features_only=True, out_indices=stages, **options
        )
        self.trunk: nn.Module = trunk_module
        self.readout = Readout(trunk_module.feature_info.channels(), width, dropout)
        self.mean = nn.Buffer(torch.tensor(_IMAGENET_MEAN)[:, None, None])
        self.std = nn.Buffer(torch.tensor(_IMAGENET_STD)[:, None, None])

    def features(self, images: Tensor) -> list[Tensor]:
        """images: (batch, height, width, 3) RGB from 0 to 255."""
        return list(self.trunk((images.permute(0, 3, 1, 2).float() - self.mean) / self.std))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        gaze, faces = self.readout(self.features(images))
        return gaze, faces
