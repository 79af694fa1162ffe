"""Two small networks, for mouths and for sound, whose outputs agree when the lips make the sound.

The idea is SyncNet's (Chung and Zisserman 2016). Both networks are causal: an output describes the frame
`DELAY_FRAMES` before the latest one that went in.
"""

import torch
from torch import Tensor, nn

from gazecast.active_speaker.network_inputs import CROP_SIDE

WIDTH = 96  # features for each frame
EMBEDDING = 32
MEMORY_FRAMES = 16  # how far back the temporal layers reach
_CONTRAST_FLOOR = 6.0  # grey levels; keeps the noise of a flat crop from being stretched


def _convolution(
    inputs: int, outputs: int, kernel: tuple[int, int], stride: tuple[int, int], padding: tuple[int, int]
) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())


class Temporal(nn.Module):
    """From features (batch, WIDTH, 1, MEMORY_FRAMES + frames) to an embedding and log odds for each frame."""

    def __init__(self, verdicts: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Conv2d(WIDTH, WIDTH, (1, 3), dilation=step, bias=False), nn.BatchNorm2d(WIDTH), nn.ReLU())
            for step in (1, 1, 2)
        )
        self.embedding = nn.Conv2d(WIDTH, EMBEDDING, 1)
        self.verdicts = nn.Sequential(nn.Conv2d(WIDTH, 32, (1, 3), dilation=4), nn.ReLU(), nn.Conv2d(32, verdicts, 1))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        for layer, step in zip(self.layers, (1, 1, 2), strict=True):
            features = features[..., step:-step] + layer(features)
        embedding = self.embedding(features[..., MEMORY_FRAMES // 2 :])[:, :, 0].float()
        # Shorter than 1, and free to be much shorter where the input says little.
        embedding = embedding * torch.rsqrt(1 + embedding.square().sum(dim=1, keepdim=True))
        return embedding.transpose(1, 2), self.verdicts(features)[:, :, 0].float().transpose(1, 2)


class LipNet(nn.Module):
    """Mouth crops to embeddings, and to the log odds that the mouth moves as in speech."""

    slopes: Tensor
    head_weights: Tensor

    def __init__(self) -> None:
        super().__init__()
        layers = [_convolution(2, 16, (5, 5), (2, 2), (2, 2))]
        for inputs, outputs, stride in [(16, 32, 2), (32, 32, 1), (32, 48, 2), (48, 64, 2)]:
            layers.append(_convolution(inputs, outputs, (3, 3), (stride, stride), (1, 1)))
        self.frames = nn.Sequential(*layers, nn.Flatten(), nn.Dropout(0.1), nn.Linear(4 * 64, WIDTH))
        self.temporal = Temporal(verdicts=1)
        head_weights = torch.full((CROP_SIDE, CROP_SIDE), 0.05)
        head_weights[1:12, 5:-5] = 1  # the nose and cheeks, which speech hardly moves
        self.register_buffer("head_weights", head_weights)
        self.register_buffer("slopes", torch.gradient(torch.eye(CROP_SIDE), dim=0)[0])

    def forward(self, crops: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From grey crops (faces, 1 + frames, side, side), and the memory that the call before gave, or zeros.

        Gives embeddings (faces, frames, EMBEDDING), log odds (faces, frames, 1), and the next call's memory
        (faces, MEMORY_FRAMES, WIDTH).
        """
        with torch.autocast("cpu", enabled=False):
            pairs = self._steadied(crops).flatten(0, 1)
        if self.training:
            pairs = pairs.contiguous(memory_format=torch.channels_last)
        features = self.frames(pairs).reshape(crops.shape[0], -1, WIDTH)
        features = torch.cat([memory, features], dim=1)
        embedding, odds = self.temporal(features.transpose(1, 2)[:, :, None])
        return embedding, odds, features[:, -MEMORY_FRAMES:]

    def _steadied(self, crops: Tensor) -> Tensor:
        """Each crop at an even contrast, and its change less the head's shift (one step of Lucas and Kanade 1981)."""

        def total(values: Tensor) -> Tensor:
            return values.sum(dim=(2, 3), keepdim=True)

        crops = crops - crops.mean(dim=(2, 3), keepdim=True)
        crops = crops / (total(crops * crops).sqrt() / CROP_SIDE + _CONTRAST_FLOOR)
        picture, change = (crops[:, 1:] + crops[:, :-1]) / 2, crops[:, 1:] - crops[:, :-1]
        across, down = picture @ self.slopes.T, self.slopes @ picture
        head_across, head_down = across * self.head_weights, down * self.head_weights
        xx, xy, yy = total(head_across * across) + 0.1, total(head_across * down), total(head_down * down) + 0.1
        xt, yt = total(head_across * change), total(head_down * change)
        determinant = xx * yy - xy * xy
        change = change - across * ((yy * xt - xy * yt) / determinant) - down * ((xx * yt - xy * xt) / determinant)
        return torch.stack([picture, 2 * torch.tanh(3 * change)], dim=2)


class SpeechNet(nn.Module):
    """Band levels to embeddings, and to the log odds of speech and of several voices at once."""

    def __init__(self) -> None:
        super().__init__()
        self.patterns = nn.Sequential(
            _convolution(1, 16, (5, 6), (2, 2), (2, 0)),
            _convolution(16, 16, (3, 3), (2, 1), (1, 0)),
            _convolution(16, 32, (3, 1), (2, 1), (1, 0)),
        )
        self.frames = nn.Sequential(nn.Dropout(0.1), nn.Conv2d(32, WIDTH, (8, 1)))
        self.temporal = Temporal(verdicts=2)
        self.log_scale = nn.Parameter(torch.zeros(()))

    def forward(self, levels: Tensor) -> tuple[Tensor, Tensor]:
        """From levels (batch, 2 × (20 + frames), 64 bands), two for each frame, of which the first 20 are context.

        Gives embeddings (batch, frames, EMBEDDING) and log odds (batch, frames, 2). An embedding's dot product with
        a mouth's is that frame's share of the log likelihood ratio of lips in sync against unrelated ones.
        """
        embedding, odds = self.temporal(self.frames(self.patterns(levels.transpose(1, 2)[:, None])))
        return embedding * self.log_scale.exp(), odds
