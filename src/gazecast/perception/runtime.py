"""The networks that ship in the package, in ONNX Runtime."""

from functools import cache
from pathlib import Path
from typing import Any

from gazecast.errors import UsageError

WEIGHTS = Path(__file__).parents[1] / "weights"
_PROVIDERS = {
    "cuda": ("CUDAExecutionProvider", "onnxruntime-gpu"),
    "coreml": ("CoreMLExecutionProvider", "onnxruntime on macOS"),
    "directml": ("DmlExecutionProvider", "onnxruntime-directml"),
    "cpu": ("CPUExecutionProvider", "onnxruntime"),
}


@cache
def session(path: Path, threads: int = 1, device: str = "cpu") -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the decoder needs those cycles
    return onnxruntime.InferenceSession(path, options, providers=providers(device))


def providers(device: str) -> list[str]:
    """In order of preference; the CPU takes what the others cannot."""
    from onnxruntime import get_available_providers

    present = {name: provider for name, (provider, _) in _PROVIDERS.items() if provider in get_available_providers()}
    if device not in ("auto", *present):
        raise UsageError(f"This ONNX Runtime cannot use {device}. That takes the package {_PROVIDERS[device][1]}.")
    return [provider for name, provider in present.items() if device in ("auto", name) or name == "cpu"]
