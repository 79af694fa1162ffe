"""The three ways to aggregate frames (section IV-B): (batch, time, width, rows, columns) to one frame's worth."""

import torch
from torch import Tensor, nn


class Convolution(nn.Module):
    def __init__(self, width: int, frames: int, reach: int = 1) -> None:
        super().__init__()
        self.convolution = nn.Conv3d(width, width, (frames, 2 * reach + 1, 2 * reach + 1), padding=(0, reach, reach))

    def forward(self, features: Tensor) -> Tensor:
        return self.convolution(features.transpose(1, 2))[:, :, 0]


class Gru(nn.Module):
    def __init__(self, width: int, frames: int) -> None:
        super().__init__()
        self.spatial, self.temporal = (nn.GRU(width, width, batch_first=True) for _ in range(2))

    def forward(self, features: Tensor) -> Tensor:
        outputs, _ = self.spatial(_by_frame(features))
        _, last = self.temporal(_by_place(outputs, len(features)))
        return last[0].unflatten(0, (len(features), *features.shape[3:])).permute(0, 3, 1, 2)


class Transformer(nn.Module):
    def __init__(self, width: int, frames: int) -> None:
        super().__init__()
        self.spatial, self.temporal = (
            nn.TransformerEncoderLayer(width, heads(width), 2 * width, 0, "gelu", batch_first=True, norm_first=True)
            for _ in range(2)
        )
        self.ages = nn.Parameter(0.02 * torch.randn(frames, width))
        self.feed_forward, self.merge = feed_forward(width), Convolution(width, frames, reach=0)

    def forward(self, features: Tensor) -> Tensor:
        tokens = self.temporal(_by_place(self.spatial(_by_frame(features)), len(features)) + self.ages)
        tokens = (tokens + self.feed_forward(tokens)).unflatten(0, (len(features), *features.shape[3:]))
        return self.merge(tokens.permute(0, 3, 4, 1, 2))


AGGREGATORS = {"transformer": Transformer, "gru": Gru, "conv3d": Convolution}


def heads(width: int) -> int:
    return 4 if width < 256 else 8


def feed_forward(width: int) -> nn.Sequential:
    return nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))


def _by_frame(features: Tensor) -> Tensor:
    """(batch × time, places, width)"""
    return features.flatten(3).flatten(0, 1).mT


def _by_place(tokens: Tensor, batch: int) -> Tensor:
    """(batch × places, time, width)"""
    return tokens.unflatten(0, (batch, -1)).transpose(1, 2).flatten(0, 1)
