"""The appearance network: a pretrained trunk, and a readout that gives gaze, faces and text in one pass."""

from pathlib import Path
from typing import Any, NamedTuple, Self

import timm
import torch
from timm.layers import BatchNormAct2d
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_weights

from gazecast.errors import InputError
from gazecast.perception.faces import FACE_CHANNELS

TRUNK = "mobilenetv4_conv_small.e2400_r224_in1k"
GAZE_STRIDE = 4  # pixels for each cell of the gaze and text outputs
CONTEXT_CHANNELS = 128  # at strides 16 and 32
_DETAIL_CHANNELS = 64  # at stride 8
_IMAGENET_MEAN, _IMAGENET_STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
_RARE = -4.6  # the log odds of 1%, from which the face and text heads start


class Outputs(NamedTuple):
    """What the network gives for a batch of pictures."""

    gaze: Tensor  # (batch, height / 4, width / 4): log density without a centre bias, up to a constant
    faces: Tensor  # (batch, FACE_CHANNELS, height / 8, width / 8)
    text: Tensor  # (batch, height / 4, width / 4): the log odds of lying on a line of text


def _conv(inputs: int, outputs: int, kernel: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(outputs))


def _separable(inputs: int, outputs: int) -> nn.Sequential:
    depthwise = nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False)
    return nn.Sequential(depthwise, _conv(inputs, outputs), nn.ReLU(inplace=True))


def _head(inputs: int, biases: list[float]) -> nn.Conv2d:
    head = nn.Conv2d(inputs, len(biases), 1)
    nn.init.normal_(head.weight, std=0.01)
    head.bias = nn.Parameter(torch.tensor(biases))
    return head


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(_separable(channels, 2 * channels), _conv(2 * channels, channels))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.branch(features)


class Readout(nn.Module):
    """Merges a trunk's stages at strides 32, 16 and 8, from coarse to fine, and reads three heads off the result."""

    def __init__(self, channels: list[int]) -> None:
        super().__init__()
        fine, middle, coarse = channels
        wide, narrow = CONTEXT_CHANNELS, _DETAIL_CHANNELS
        self.coarse = nn.Sequential(_conv(coarse, wide), _Residual(wide))
        self.middle = _conv(middle, wide)
        self.mix_context = nn.Sequential(_Residual(wide), _Residual(wide))
        self.narrow = _conv(wide, narrow)
        self.fine = _conv(fine, narrow)
        self.mix_detail = nn.Sequential(nn.ReLU(), _conv(narrow, narrow, 3), nn.ReLU(inplace=True))
        self.gaze = nn.Sequential(_separable(narrow, 32), _head(32, [0.0] * 4), nn.PixelShuffle(2))
        self.faces = nn.Sequential(_separable(narrow, narrow), _head(narrow, [_RARE] + [0.0] * (FACE_CHANNELS - 1)))
        self.text = nn.Sequential(_separable(narrow, 32), _head(32, [_RARE] * 4), nn.PixelShuffle(2))

    def context(self, stages: list[Tensor]) -> Tensor:
        """The two coarser stages merged, at stride 16."""
        return self.mix_context(self.middle(stages[1]) + _doubled(self.coarse(stages[2])))

    def forward(self, stages: list[Tensor]) -> Outputs:
        return self.heads(stages, self.context(stages))

    def heads(self, stages: list[Tensor], context: Tensor) -> Outputs:
        detail = self.mix_detail(self.fine(stages[0]) + _doubled(self.narrow(context)))
        return Outputs(self.gaze(detail)[:, 0], self.faces(detail), self.text(detail)[:, 0])


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="bilinear")


class AppearanceNet(nn.Module):
    """A timm trunk with a `Readout`.

    Parameters
    ----------
    trunk
        The name of a timm model whose last three stages have strides 8, 16 and 32.
    pretrained
        Whether to download the trunk's ImageNet weights.
    """

    def __init__(self, trunk: str = TRUNK, *, pretrained: bool = False) -> None:
        super().__init__()
        stages: Any = timm.create_model(trunk, pretrained=pretrained, features_only=True, out_indices=(2, 3, 4))
        self.trunk: nn.Module = stages
        self.readout = Readout(stages.feature_info.channels())
        self.mean = nn.Buffer(torch.tensor(_IMAGENET_MEAN)[:, None, None], persistent=False)
        self.scale = nn.Buffer(1 / torch.tensor(_IMAGENET_STD)[:, None, None], persistent=False)

    @classmethod
    def from_onnx(cls, path: Path) -> Self:
        """The network in an exported file, with its batch normalisation folded, so that weights ship only once.

        Raises
        ------
        InputError
            If the file holds another network.
        """
        import onnx
        from google.protobuf.message import DecodeError

        network = cls().fold_batch_norms()
        try:
            graph = onnx.load_from_string(path.read_bytes()).graph
        except DecodeError as error:
            raise InputError(f"{path} is not an ONNX file. Start from default, or from a model.onnx.") from error
        stored = {tensor.name: tensor for tensor in graph.initializer}
        for name, parameter in network.named_parameters():
            if name not in stored or tuple(stored[name].dims) != parameter.shape:
                raise InputError(f"{path} is not an appearance network of this version of gazecast. Train it again.")
            parameter.data.copy_(torch.tensor(onnx.numpy_helper.to_array(stored[name])))
        return network

    def fold_batch_norms(self) -> Self:
        """Merge each batch normalisation into the convolution before it. The outputs in eval mode stay the same."""
        convolution = None
        for name, module in list(self.eval().named_modules()):
            if isinstance(module, nn.Conv2d):
                convolution = module
            elif isinstance(module, nn.BatchNorm2d):
                assert convolution is not None and module.running_mean is not None and module.running_var is not None
                convolution.weight, convolution.bias = fuse_conv_bn_weights(
                    convolution.weight, convolution.bias, module.running_mean, module.running_var, module.eps,
                    module.weight, module.bias,
                )  # fmt: skip
                self.set_submodule(name, module.act if isinstance(module, BatchNormAct2d) else nn.Identity())
        return self

    def stages(self, images: Tensor) -> list[Tensor]:
        """The trunk's features of (batch, height, width, 3) RGB from 0 to 255, with sides in multiples of 32."""
        planes = images.permute(0, 3, 1, 2).float()  # ONNX Runtime scales planes far faster than interleaved colours
        return list(self.trunk((planes - self.mean) * self.scale))

    def forward(self, images: Tensor) -> Outputs:
        return self.readout(self.stages(images))
