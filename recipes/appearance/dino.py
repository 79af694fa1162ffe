"""Features of the frozen DINOv2 trunk (Oquab et al. 2023), computed once for each picture."""

from functools import cache
from pathlib import Path

import cv2
import timm
import torch
from torch import Tensor, nn

from gazecast.files import atomic
from recipes.appearance.pictures import Example

TRUNK, BLOCKS, CHANNELS = "vit_small_patch14_dinov2.lvd142m", (5, 8, 11), 384
_PATCH = 14
_PIXELS = {"photos": 448 * 336, "crowds": 532 * 392, "places": 322 * 322}
_OTHER_PIXELS = 420 * 280


def features(example: Example, folder: Path) -> Tensor:
    """The outputs of `BLOCKS`, as (blocks, channels, rows, columns) in bfloat16."""
    path = folder / example.kind / f"{example.name}.pt"
    if not path.exists():
        with atomic(path) as draft:
            torch.save(_compute(example), draft)
    return torch.load(path, mmap=True)


@cache
def _trunk() -> nn.Module:
    trunk = timm.create_model(TRUNK, pretrained=True, features_only=True, out_indices=BLOCKS, dynamic_img_size=True)
    return trunk.eval().bfloat16()


@torch.no_grad()
def _compute(example: Example) -> Tensor:
    height, width = example.plane.shape_of(_PIXELS.get(example.kind, _OTHER_PIXELS), _PATCH)
    image = cv2.resize(example.image, (width, height), interpolation=cv2.INTER_AREA)
    image = (image / 255 - timm.data.IMAGENET_DEFAULT_MEAN) / timm.data.IMAGENET_DEFAULT_STD
    return torch.cat(_trunk()(torch.from_numpy(image).permute(2, 0, 1)[None].bfloat16()))
