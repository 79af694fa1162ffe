"""What the network is given for one frame. Training and prediction both build it here."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gazecast.geometry import Array, Sphere, Surface, grid
from gazecast.media import RATE_HZ, Sound
from gazecast.networks.omniavs.architecture import NOMINAL_FPS, Architecture
from gazecast.networks.omniavs.encoders import Encoders
from gazecast.perception.sound_direction import SoundDirection
from gazecast.perception.spectra import spectra_of

_GUIDE_PIXELS = 64 * 32


def window(times: Sequence[float] | Array, architecture: Architecture) -> list[int]:
    """Which of the encoded frames so far are shown with the last, oldest first. Before the first, it repeats."""
    count = architecture.frames if architecture.temporal_stages else 1
    wanted = times[-1] - np.arange(count)[::-1] * architecture.step / NOMINAL_FPS
    return (np.searchsorted(times, wanted + 0.5 / architecture.rate_hz) - 1).clip(0).tolist()


def sound_inputs(waves: Array, encoders: Encoders) -> dict[str, Tensor]:
    """From the last seconds of sound, as (1 or 4 AmbiX channels, samples). Digital silence counts as no sound."""
    waves = waves[: encoders.architecture.channels]
    if not waves.any():
        return {}
    found = {"sound": encoders.encode_sound(waves)}
    if encoders.architecture.direction and len(waves) == 4:
        direction = SoundDirection()
        direction.hear(1.0, spectra_of([Sound(0.0, waves[:, -RATE_HZ:])]))
        found["direction"] = torch.from_numpy(np.log1p(10 * direction.map()))[None]
    return found


def picture_inputs(
    frames: Sequence[Sequence[Tensor]], architecture: Architecture, surface: Surface, still: bool
) -> dict[str, Any]:
    """From the window's encoded frames."""
    stages = [
        torch.stack([frame[i] for frame in (frames if i in architecture.temporal_stages else frames[-1:])])
        for i in range(len(architecture.scales))
    ]
    points = grid(surface.shape_of(_GUIDE_PIXELS))
    eccentricity, sphere = surface.eccentricity(points), np.full(points.shape[:2], surface.wraps)
    vectors = np.moveaxis(Sphere.vectors(points), -1, 0) * sphere
    places = np.stack(
        [2 * eccentricity, 4 * eccentricity**2 * (not still), *vectors, sphere, np.full_like(sphere, still)]
    )
    return {"stages": stages, "places": torch.from_numpy(places).float(), "wraps": surface.wraps}


def logits_of(network: torch.nn.Module, batch: dict[str, Any]) -> Tensor:
    """Logits for a collated batch of such inputs."""
    return network(
        batch["stages"], batch["places"], bool(batch["wraps"][0]), batch.get("sound"), batch.get("direction")
    )
