"""Networks to ONNX."""

from pathlib import Path

import torch
from torch import Tensor, nn

from gazecast.files import atomic


def export(network: nn.Module, path: Path, inputs: dict[str, Tensor], outputs: list[str], free: dict[int, str]) -> None:
    """`inputs` are examples; their `free` axes may take any size."""
    with atomic(path) as draft:
        names = {"input_names": list(inputs), "output_names": outputs, "dynamic_axes": dict.fromkeys(inputs, free)}
        torch.onnx.export(network.eval(), tuple(inputs.values()), draft, dynamo=False, opset_version=17, **names)  # type: ignore[arg-type]
