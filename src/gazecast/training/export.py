"""Networks to ONNX."""

import io
import warnings
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from gazecast.files import atomic
from gazecast.networks.appearance import AppearanceNet
from gazecast.perception.appearance import OUTPUTS

_OPSET = 17


def export(
    network: nn.Module,
    path: Path,
    inputs: dict[str, Tensor],
    outputs: list[str],
    free: dict[int, str],
    metadata: Mapping[str, str] | None = None,
) -> None:
    """`inputs` are examples; their `free` axes may take any size."""
    exported = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # the tracing exporter keeps the parameters' names
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            exported,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=dict.fromkeys(inputs, free),
            opset_version=_OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(exported.getvalue())
    onnx.helper.set_model_props(model, dict(metadata or {}))
    with atomic(path) as draft:
        draft.write_bytes(model.SerializeToString())


def export_appearance(network: AppearanceNet, path: Path, metadata: Mapping[str, str] | None = None) -> None:
    """Write what prediction runs and `AppearanceNet.from_onnx` reads: it takes uint8 pictures in multiples of 32."""
    example = torch.zeros(1, 64, 96, 3, dtype=torch.uint8)
    folded = deepcopy(network).fold_batch_norms()
    export(folded, path, {"image": example}, OUTPUTS, {1: "height", 2: "width"}, metadata)
