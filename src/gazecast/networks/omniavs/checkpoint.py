"""Our layers with their architecture, in one safetensors file, which cannot hold code."""

from pathlib import Path

import numpy as np
import torch
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from gazecast.errors import InputError, UsageError
from gazecast.files import atomic
from gazecast.geometry import Array, Map, Surface
from gazecast.networks.omniavs import inputs
from gazecast.networks.omniavs.architecture import Architecture
from gazecast.networks.omniavs.encoders import Encoders
from gazecast.networks.omniavs.network import OmniAVS

FORMAT, VERSION = "gazecast omniavs", 1


def write_checkpoint(network: OmniAVS, path: Path) -> None:
    described = {
        "format": FORMAT,
        "format_version": str(VERSION),
        "architecture": network.architecture.model_dump_json(),
    }
    with atomic(path) as draft:
        draft.write_bytes(save({key: value.contiguous() for key, value in network.state_dict().items()}, described))


def read_checkpoint(path: Path) -> OmniAVS:
    try:
        with safe_open(path, "pt") as file:
            described = file.metadata() or {}
            if described.get("format") != FORMAT or int(described["format_version"]) > VERSION:
                raise InputError(f"{path} is not a checkpoint of this gazecast. It may be another tool's, or newer.")
            architecture = Architecture.model_validate_json(described["architecture"])
            with torch.device("meta"):  # nothing is allocated that the file does not hold
                network = OmniAVS(architecture, *Encoders(architecture).widths)
            network.load_state_dict({key: file.get_tensor(key).float() for key in file.keys()}, assign=True)  # noqa: SIM118
    except (OSError, KeyError, ValueError, RuntimeError, SafetensorError, ValidationError) as error:
        raise InputError(f"{path} is missing, or is a damaged checkpoint ({type(error).__name__}).") from error
    return network.eval()


class Predictor:
    """A checkpoint with its encoders, ready to predict."""

    def __init__(self, path: Path, device: str = "cpu") -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise UsageError("PyTorch finds no CUDA GPU here. Install its CUDA build and a driver, or use the CPU.")
        self._device = "cuda" if device in ("auto", "cuda") and torch.cuda.is_available() else "cpu"
        self._network = read_checkpoint(path).to(self._device)
        self.architecture = self._network.architecture
        self.encoders = Encoders(self.architecture, self._device)

    @torch.no_grad()
    def density(self, frames: list[list[Tensor]], waves: Array, surface: Surface, *, still: bool) -> Map:
        given = inputs.picture_inputs(frames, self.architecture, surface, still) | inputs.sound_inputs(
            waves, self.encoders
        )
        batch = torch.utils.data.default_collate([given])
        moved = {key: value if key == "stages" else value.to(self._device) for key, value in batch.items()}
        logits = inputs.logits_of(self._network, moved)[0].cpu()
        values = (logits.sigmoid() if self.architecture.output == "sigmoid" else (logits - logits.max()).exp()).numpy()
        return surface.normalise(surface.resize(np.maximum(values, 1e-12), surface.map_shape))
