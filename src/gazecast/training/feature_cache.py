"""Encoded frames and sounds, kept on disk so that each is encoded once."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from gazecast.files import atomic, stamp
from gazecast.media import Clip
from gazecast.media.audio.feed import RecentSound
from gazecast.networks.omniavs.architecture import SOUND_S
from gazecast.networks.omniavs.encoders import Encoders
from gazecast.networks.omniavs.inputs import sound_inputs
from gazecast.training.augmentation import SceneTransform
from gazecast.training.sampling import decode_at

# The settings of the architecture on which each kind of features depends.
_PICTURE_SETTINGS = {"vision", "pretrained", "tokens", "scales", "taps"}
_SOUND_SETTINGS = {"hearing", "pretrained", "fusion_levels", "audio_levels", "mode", "direction"}
_TRACE_OF_SOUND = 1e-9


class FeatureCache:
    """Features are rounded to 16 bits whether or not the cache has room, so its size never changes a result."""

    def __init__(self, encoders: Encoders, folder: Path, most_bytes: float, *, mixed_precision: bool) -> None:
        self.encoders = encoders
        self._folder, self._mixed_precision = folder, mixed_precision
        self._free_bytes = most_bytes - sum(path.stat().st_size for path in folder.glob("*.safetensors"))
        self._stamps: dict[Path, str] = {}

    def frames(self, clip: Clip, times: Sequence[float], transform: SceneTransform) -> list[list[Tensor]]:
        """For each of the times, the vision encoder's stages."""
        paths = {time: self._path(_PICTURE_SETTINGS, clip.path, clip.layout, time, transform) for time in times}
        found = {time: load_file(path) for time, path in paths.items() if path.exists()}
        for time, picture in decode_at(clip, paths.keys() - found.keys()):
            image = transform.picture(picture.rgb(self.encoders.picture_shape(clip.surface)))
            with self._precision():
                stages = self.encoders.encode_picture(image)
            found[time] = self._store(paths[time], {str(number): stage for number, stage in enumerate(stages)})
        return [[found[time][str(number)] for number in range(len(found[time]))] for time in times]

    def sound(self, clip: Clip, time: float, transform: SceneTransform) -> dict[str, Tensor]:
        """The network's sound inputs for the seconds up to `time`."""
        track = clip.track
        if track is None or not self.encoders.architecture.channels:
            return {}
        if not track.has_direction:
            transform = SceneTransform()
        path = self._path(_SOUND_SETTINGS, track.path, track.channels, track.as_mono, time, transform)
        if path.exists():
            return load_file(path)
        waves = transform.sound(RecentSound(track.blocks(time - SOUND_S - 1), SOUND_S).until(time))
        if not waves.any():  # a batch must be of one kind throughout, and digital silence counts as no sound
            waves = waves[:1].repeat(4 if track.has_direction else 1, axis=0) + _TRACE_OF_SOUND
        with self._precision():
            return self._store(path, sound_inputs(waves, self.encoders))

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.encoders.device.type, torch.bfloat16, enabled=self._mixed_precision)

    def _path(self, settings: set[str], source: Path, *details: object) -> Path:
        if source not in self._stamps:
            self._stamps[source] = f"{source.resolve()} {stamp(source)}"
        architecture = self.encoders.architecture.model_dump_json(include=settings)
        key = ascii((architecture, self._mixed_precision, self._stamps[source], details))
        return self._folder / f"{sha256(key.encode()).hexdigest()[:32]}.safetensors"

    def _store(self, path: Path, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        tensors = {key: value.to("cpu", torch.bfloat16).contiguous() for key, value in tensors.items()}
        self._free_bytes -= sum(value.nbytes for value in tensors.values())
        if self._free_bytes >= 0:
            with atomic(path) as draft:
                save_file(tensors, draft)
        return tensors
