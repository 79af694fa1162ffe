"""Running networks in ONNX Runtime, on the device that was asked for."""

import logging
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from gazecast.errors import UsageError

logger = logging.getLogger(__name__)
WEIGHTS = Path(__file__).parents[1] / "weights"


class _Accelerator(NamedTuple):
    provider: str  # ONNX Runtime's name for it
    package: str  # the build of ONNX Runtime that has the provider
    needs: str  # what the machine must have as well


_CPU = "CPUExecutionProvider"
_ACCELERATORS = {  # in order of preference
    "cuda": _Accelerator(
        "CUDAExecutionProvider", "onnxruntime-gpu", "an NVIDIA GPU with its driver, and the CUDA and cuDNN libraries"
    ),
    "coreml": _Accelerator("CoreMLExecutionProvider", "onnxruntime on macOS", "a macOS that has Core ML"),
    "directml": _Accelerator("DmlExecutionProvider", "onnxruntime-directml", "a GPU that supports DirectX 12"),
}


@cache
def session(path: Path, threads: int = 1, device: str = "cpu") -> Any:
    """`new_session`, made once in each process."""
    return new_session(path, threads, device)


def new_session(path: Path, threads: int = 1, device: str = "cpu") -> Any:
    """A network's session on that device, or a UsageError that says why not. Only "auto" may settle for the CPU."""
    import onnxruntime

    installed = [name for name, each in _ACCELERATORS.items() if each.provider in onnxruntime.get_available_providers()]
    if device == "auto":
        for name in installed:
            try:
                return _accelerated_session(path, threads, name)
            except UsageError as error:
                logger.info("%s Carrying on without it.", error)
    elif device in installed:
        return _accelerated_session(path, threads, device)
    elif device != "cpu":
        package = _ACCELERATORS[device].package
        raise UsageError(f"This ONNX Runtime cannot use {device}. That takes the package {package}.")
    return _create(path, threads, [_CPU])


def _accelerated_session(path: Path, threads: int, device: str) -> Any:
    """ONNX Runtime lists the providers that it was built with, and drops one that does not start without raising."""
    import onnxruntime

    accelerator = _ACCELERATORS[device]
    if device == "cuda":
        onnxruntime.preload_dlls()  # finds the libraries that pip installed, which the system's loader does not
    try:
        created = _create(path, threads, [accelerator.provider, _CPU])
    except Exception as error:  # ONNX Runtime's errors have no common class
        _create(path, threads, [_CPU])  # raises if the fault is the network's and not the device's
        cause = " ".join(str(error).split())
    else:
        if accelerator.provider in created.get_providers():
            return created
        cause = f"{accelerator.provider} did not start"
    raise UsageError(f"The device {device} cannot be used here ({cause}). It needs {accelerator.needs}.")


def _create(path: Path, threads: int, providers: list[str]) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the decoder needs those cycles
    return onnxruntime.InferenceSession(path, options, providers=providers, enable_fallback=False)
