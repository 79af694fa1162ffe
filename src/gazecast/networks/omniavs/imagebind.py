"""ImageBind's vision and audio towers (Girdhar et al. 2023), named so that its checkpoint loads by key."""

import os
import pickle
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from gazecast.errors import InputError, UsageError
from gazecast.media import RATE_HZ

VARIABLE = "GAZECAST_IMAGEBIND"
_FRAME, _HOP, _FFT, _MELS, _COLUMNS = 400, 160, 512, 128, 204


class Block(nn.Module):
    def __init__(self, width: int, heads: int, *, extra_key: bool) -> None:
        super().__init__()
        self.norm_1, self.norm_2 = nn.LayerNorm(width, 1e-6), nn.LayerNorm(width, 1e-6)
        self.attn = nn.MultiheadAttention(width, heads, add_bias_kv=extra_key, batch_first=True)
        self.mlp = nn.Sequential(
            OrderedDict(fc1=nn.Linear(width, 4 * width), act=nn.GELU(), fc2=nn.Linear(4 * width, width))
        )

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm_1(tokens)
        tokens = tokens + self.attn(normed, normed, normed, need_weights=False)[0]
        return tokens + self.mlp(self.norm_2(tokens))


class Tower(nn.Module):
    """Without the head, which no tapped block passes through."""

    def __init__(self, modality: str, width: int, depth: int, heads: int) -> None:
        super().__init__()
        self.modality, seeing = modality, modality == "vision"
        self.cls_token = nn.Parameter(0.02 * torch.randn(1, 1, width))
        self.pos_embed = nn.Parameter(0.02 * torch.randn(1, 257 if seeing else 229, width))
        self.proj = (
            nn.Conv3d(3, width, (2, 14, 14), (2, 14, 14), bias=False)
            if seeing
            else nn.Conv2d(1, width, 16, 10, bias=False)
        )
        self.norm = nn.LayerNorm(width, 1e-6 if seeing else 1e-5)
        self.blocks = nn.ModuleList(Block(width, heads, extra_key=not seeing) for _ in range(depth))

    @classmethod
    def huge(cls, modality: str) -> "Tower":
        return cls(modality, *{"vision": (1280, 32, 16), "audio": (768, 12, 12)}[modality])

    def outputs(self, inputs: Tensor) -> Iterator[Tensor]:
        """Each block's patch tokens (batch, tokens, width), from normalised pictures or spectrograms."""
        seeing, positions = self.modality == "vision", self.pos_embed[:, 1:]
        if seeing:
            # A still is shown twice, which is one convolution with the sum of the two kernels.
            patches = functional.conv2d(inputs, self.proj.weight.sum(dim=2), stride=14)
            table = functional.interpolate(positions.mT.unflatten(2, (16, 16)), patches.shape[2:], mode="bicubic")
            tokens = (patches + table).flatten(2).mT
        else:
            tokens = self.norm(self.proj(inputs).flatten(2).mT) + positions
        tokens = torch.cat([(self.cls_token + self.pos_embed[:, :1]).expand(len(tokens), 1, -1), tokens], dim=1)
        tokens = self.norm(tokens) if seeing else tokens
        for block in self.blocks:
            tokens = block(tokens)
            yield tokens[:, 1:]

    def keys(self) -> dict[str, str]:
        """The checkpoint's key for each of ours."""
        before, trunk = (f"modality_{part}.{self.modality}." for part in ("preprocessors", "trunks"))
        seeing = self.modality == "vision"
        places = {
            "cls_token": before + "cls_token",
            "pos_embed": before + "pos_embedding_helper.pos_embed",
            "proj": before + "rgbt_stem.proj" + ".1" * seeing,
            "norm": trunk + "pre_transformer_layer.0" if seeing else before + "rgbt_stem.norm_layer",
            "blocks": trunk + "blocks",
        }
        return {key: places[head] + dot + rest for key in self.state_dict() for head, dot, rest in [key.partition(".")]}

    def load(self) -> None:
        if not os.environ.get(VARIABLE):
            raise UsageError(
                f"ImageBind is for non-commercial use, and not shipped. Set {VARIABLE} to imagebind_huge.pth."
            )
        path = Path(os.environ[VARIABLE])
        try:
            stored = torch.load(path, "cpu", weights_only=True, mmap=True)
            self.load_state_dict({ours: stored[theirs] for ours, theirs in self.keys().items()})
        except (OSError, KeyError, RuntimeError, TypeError, pickle.UnpicklingError) as error:
            raise InputError(f"{path} is not imagebind_huge.pth, or is damaged ({type(error).__name__}).") from error


def filter_bank(waves: Tensor) -> Tensor:
    """Kaldi's log mel energies (batch, 128, frames) of waves (batch, samples) at 16 kHz."""
    frames = waves.unfold(1, _FRAME, _HOP)
    frames = frames - frames.mean(dim=2, keepdim=True)
    frames = frames - 0.97 * torch.cat([frames[..., :1], frames[..., :-1]], dim=2)
    power = torch.fft.rfft(frames * torch.hann_window(_FRAME, periodic=False).to(waves), _FFT).abs().square()[..., :-1]
    mels, (low, high) = (
        1127 * torch.log1p(hertz / 700)
        for hertz in (torch.arange(_FFT // 2) * RATE_HZ / _FFT, torch.tensor([20, 8000]))
    )
    triangles = 1 - ((mels - low) * (_MELS + 1) / (high - low) - torch.arange(1, _MELS + 1)[:, None]).abs()
    return (triangles.clamp(min=0).to(waves) @ power.mT).clamp(min=torch.finfo(torch.float32).eps).log()


def spectrograms(waves: Tensor) -> Tensor:
    """The audio tower's input (batch, 1, 128, 204), from two seconds."""
    energies = filter_bank(waves)
    return ((functional.pad(energies, (0, _COLUMNS - energies.shape[2])) + 4.268) / 9.138)[:, None]
