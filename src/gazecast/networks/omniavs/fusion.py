"""Injecting sound into visual tokens (section IV-D). Sound is (batch, 1 or 4 channels, tokens, width), W first."""

import torch
from torch import Tensor, nn

from gazecast.networks.omniavs.temporal import feed_forward, heads


class CrossTransformer(nn.Module):
    """Equations 2 to 4. It starts as the identity, so that sound can be added to a network trained without it."""

    def __init__(self, width: int, sound_width: int) -> None:
        super().__init__()
        self.own_norm, self.cross_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.own = nn.MultiheadAttention(width, heads(width), batch_first=True)
        self.cross = nn.MultiheadAttention(width, heads(width), kdim=sound_width, vdim=sound_width, batch_first=True)
        self.feed_forward = feed_forward(width)
        for last in (self.own.out_proj, self.cross.out_proj, self.feed_forward[-1]):
            for parameter in last.parameters():
                nn.init.zeros_(parameter)

    def forward(self, tokens: Tensor, sound: Tensor) -> Tensor:
        normed = self.own_norm(tokens)
        tokens = tokens + self.own(normed, normed, normed, need_weights=False)[0]
        tokens = tokens + self.cross(self.cross_norm(tokens), sound, sound, need_weights=False)[0]
        return tokens + self.feed_forward(tokens)


class CrossFusion(nn.Module):
    """Equations 1 and 5 to 8. Mono sound stops after the first."""

    def __init__(self, width: int, sound_width: int, channels: int) -> None:
        super().__init__()
        self.semantic = CrossTransformer(width, sound_width)
        self.axes = nn.ModuleList(CrossTransformer(width, sound_width) for _ in range(channels - 1))
        if self.axes:
            self.merge = _passing(torch.eye(width).repeat(1, 3) / 3)

    def forward(self, tokens: Tensor, sound: Tensor) -> Tensor:
        tokens = self.semantic(tokens, sound[:, 0])
        if sound.shape[1] == 1:
            return tokens
        return self.merge(torch.cat([axis(tokens, sound[:, 1 + k]) for k, axis in enumerate(self.axes)], dim=-1))


class ConcatFusion(nn.Module):
    """Table XI: each channel's mean feature beside every token, and a 1×1 convolution."""

    def __init__(self, width: int, sound_width: int, channels: int) -> None:
        super().__init__()
        self.merge = _passing(torch.eye(width, width + channels * sound_width))

    def forward(self, tokens: Tensor, sound: Tensor) -> Tensor:
        joined = torch.cat([tokens, sound.mean(dim=2).flatten(1)[:, None].expand(-1, tokens.shape[1], -1)], dim=-1)
        return self.merge(nn.functional.pad(joined, (0, self.merge.in_features - joined.shape[-1])))


FUSIONS = {"cross": CrossFusion, "concat": ConcatFusion}


def _passing(weight: Tensor) -> nn.Linear:
    linear = nn.Linear(weight.shape[1], weight.shape[0])
    linear.load_state_dict({"weight": weight, "bias": torch.zeros(len(weight))})
    return linear
