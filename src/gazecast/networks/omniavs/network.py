"""The layers that learn: stages, temporal aggregation, fusion and the U-Net decoder (sections IV-A to IV-E)."""

from math import log2

import torch
from torch import Tensor, nn
from torch.nn import functional

from gazecast.networks.omniavs.architecture import Architecture
from gazecast.networks.omniavs.fusion import FUSIONS
from gazecast.networks.omniavs.temporal import AGGREGATORS

PLACE_CHANNELS = 7
SOUND_PARTS = ("fusions.", "directions.")  # the names of the sound pathway's parameters start like this


class Up(nn.Module):
    """A convolution, which continues across the sphere's seam, and a pixel shuffle."""

    def __init__(self, inputs: int, outputs: int, factor: int) -> None:
        super().__init__()
        self.convolution, self.factor = nn.Conv2d(inputs, outputs * factor**2, 3, padding=(1, 0)), factor
        with torch.no_grad():  # equal sub-pixels to start with, against a chequered pattern (Aitken et al. 2017)
            for parameter in self.convolution.parameters():
                parameter.copy_(parameter[:outputs].repeat_interleave(factor**2, dim=0))

    def forward(self, features: Tensor, wraps: bool) -> Tensor:
        left, right = (features[..., -1:], features[..., :1]) if wraps else (features[..., :1], features[..., -1:])
        return functional.pixel_shuffle(self.convolution(torch.cat([left, features, right], dim=-1)), self.factor)


class OmniAVS(nn.Module):
    def __init__(self, architecture: Architecture, seen_width: int, heard_width: int) -> None:
        super().__init__()
        self.architecture = a = architecture

        def width(scale: float) -> int:
            return max(16, int(a.width / max(scale, 1)) // 16 * 16)

        widths = [width(scale) for scale in a.scales]
        self.dropout = nn.Dropout2d(a.dropout)
        self.projections = nn.ModuleList(nn.Conv2d(seen_width, a.width, 1) for _ in widths)
        self.enlargers = nn.ModuleList(
            nn.ModuleList(Up(width(2**k), width(2 ** (k + 1)), 2) for k in range(int(log2(scale))))
            for scale in a.scales
        )
        self.guides = nn.ModuleList(nn.Conv2d(PLACE_CHANNELS + 4 * a.change, each, 1) for each in widths)
        self.aggregators = nn.ModuleDict(
            {str(i): AGGREGATORS[a.temporal](widths[i], a.frames) for i in a.temporal_stages}
        )
        self.ups = nn.ModuleList(
            Up(widths[i + 1], widths[i], round(a.scales[i] / a.scales[i + 1])) for i in range(len(widths) - 1)
        )
        self.merges = nn.ModuleList(
            nn.Sequential(nn.Conv2d(2 * each, each, 1), nn.GroupNorm(4, each), nn.GELU()) for each in widths[:-1]
        )
        self.last_up, self.head = Up(widths[0], 16, 2), nn.Conv2d(16, 1, 1)
        self.fusions = nn.ModuleDict(
            {str(i): FUSIONS[a.fusion](widths[i], heard_width, a.channels) for i in a.fusion_stages}
        )
        self.directions = nn.ModuleList(nn.Conv2d(1, each, 1, bias=False) for each in [*widths, 1] * a.direction)
        for parameter in self.directions.parameters():
            nn.init.zeros_(parameter)

    def forward(
        self,
        stages: list[Tensor],
        places: Tensor,
        wraps: bool,
        sound: Tensor | None = None,
        direction: Tensor | None = None,
    ) -> Tensor:
        """Logits (batch, rows, columns), at twice the finest stage's size.

        stages: (batch, time, width, rows, columns), the present last.
        places, direction: (batch, channels, rows, columns).
        sound: (batch, levels, channels, tokens, width).
        """
        a, merged = self.architecture, None
        stages = [stage.float() for stage in stages]
        if a.change:
            places = torch.cat([places, _fitted(_change(stages[min(a.temporal_stages, default=0)]), places)], dim=1)
        for i in reversed(range(len(stages))):
            own = self._stage(i, stages[i], places, wraps)
            if direction is not None:
                own = own + self.directions[i](_fitted(direction, own))
            if merged is not None:
                enlarged = self.ups[i](merged, wraps)[..., : own.shape[2], : own.shape[3]]  # pooling rounds sides up
                own = self.merges[i](torch.cat([enlarged, own], dim=1))
            if sound is not None and i in a.fusion_stages:
                own = self.fusions[str(i)](own.flatten(2).mT, sound[:, a.fusion_stages.index(i)].float()).mT.reshape(
                    own.shape
                )
            merged = own
        logits = self.head(functional.gelu(self.last_up(merged, wraps)))
        if direction is not None:
            logits = logits + self.directions[-1](_fitted(direction, logits))
        return logits[:, 0].float()

    def _stage(self, i: int, features: Tensor, places: Tensor, wraps: bool) -> Tensor:
        batch = len(features)
        features = self.projections[i](self.dropout(features.transpose(1, 2).flatten(2, 3)))
        features = features.unflatten(
            2, (self.architecture.frames if i in self.architecture.temporal_stages else 1, -1)
        )
        features = features.transpose(1, 2).flatten(0, 1)
        for up in self.enlargers[i]:  # type: ignore[attr-defined]
            features = up(functional.gelu(features), wraps)
        features = features.unflatten(0, (batch, -1)) + self.guides[i](_fitted(places, features))[:, None]
        return self.aggregators[str(i)](features) if i in self.architecture.temporal_stages else features[:, -1]


def _fitted(maps: Tensor, like: Tensor) -> Tensor:
    return functional.interpolate(maps.float(), like.shape[-2:], mode="bilinear")


def _change(features: Tensor) -> Tensor:
    """From the frame before and over the whole window, each as it is and against the picture's mean."""
    steps = functional.pad(features.diff(dim=1).square().mean(dim=2), (0, 0, 0, 0, 1, 0))
    amounts = torch.stack([steps[:, -1], steps.mean(dim=1)], dim=1)
    return torch.cat([torch.log1p(20 * amounts), torch.log1p(amounts / (amounts.mean((2, 3), True) + 0.01))], dim=1)
