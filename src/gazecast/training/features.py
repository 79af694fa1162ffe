"""Encoded frames and sounds, kept on disk so that each is encoded once."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from gazecast.errors import InputError
from gazecast.files import atomic, stamp
from gazecast.media import Clip
from gazecast.media.audio.feed import RecentSound
from gazecast.networks.omniavs.architecture import SOUND_S
from gazecast.networks.omniavs.encoders import Encoders
from gazecast.networks.omniavs.inputs import heard
from gazecast.training.turns import Turn

_SEEING = {"vision", "pretrained", "tokens", "scales", "taps"}
_HEARING = {"hearing", "pretrained", "fusion_levels", "audio_levels", "mode", "direction"}


class Features:
    """They are rounded to 16 bits whether or not the cache has room, so its size never changes a result."""

    def __init__(self, encoders: Encoders, folder: Path, most_bytes: float, *, mixed: bool) -> None:
        self.encoders, self._folder, self._mixed = encoders, folder, mixed
        self._room = most_bytes - sum(path.stat().st_size for path in folder.glob("*.safetensors"))
        self._stamps: dict[Path, str] = {}

    def frames(self, clip: Clip, times: Sequence[float], turn: Turn) -> list[list[Tensor]]:
        paths = {time: self._path(_SEEING, clip.path, clip.layout, time, turn) for time in times}
        found = {time: load_file(path) for time, path in paths.items() if path.exists()}
        if missing := paths.keys() - found.keys():
            shape = self.encoders.picture_shape(clip.surface)
            for time, picture in replace(clip, span=(min(missing), max(missing) + 1e-5)).frames():
                if time in missing and picture:
                    with self._precision():
                        stages = self.encoders.see(turn.picture(picture.rgb(shape)))
                    found[time] = self._keep(paths[time], {str(i): stage for i, stage in enumerate(stages)})
        if found.keys() != paths.keys():
            raise InputError(f"{clip.path} lacks frames that its index lists. Copy or export it again.")
        return [[found[time][str(i)] for i in range(len(found[time]))] for time in times]

    def sound(self, clip: Clip, time: float, turn: Turn) -> dict[str, Tensor]:
        if clip.track is None or not self.encoders.architecture.channels:
            return {}
        turn = turn if clip.track.has_direction else Turn()
        if (
            path := self._path(_HEARING, clip.track.path, clip.track.channels, clip.track.as_mono, time, turn)
        ).exists():
            return load_file(path)
        waves = turn.sound(RecentSound(clip.track.blocks(time - SOUND_S - 1), SOUND_S).until(time))
        # A batch must be of one kind throughout, so a silent stretch gets a trace of sound.
        waves = waves if waves.any() else waves[:1].repeat(4 if clip.track.has_direction else 1, axis=0) + 1e-9
        with self._precision():
            return self._keep(path, heard(waves, self.encoders))

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.encoders.device.type, torch.bfloat16, enabled=self._mixed)

    def _path(self, settings: set[str], source: Path, *rest: object) -> Path:
        if source not in self._stamps:
            self._stamps[source] = f"{source.resolve()} {stamp(source)}"
        described = (
            self.encoders.architecture.model_dump_json(include=settings),
            self._mixed,
            self._stamps[source],
            rest,
        )
        return self._folder / f"{sha256(ascii(described).encode()).hexdigest()[:32]}.safetensors"

    def _keep(self, path: Path, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        tensors = {key: value.to("cpu", torch.bfloat16).contiguous() for key, value in tensors.items()}
        self._room -= sum(value.nbytes for value in tensors.values())
        if self._room >= 0:
            with atomic(path) as draft:
                save_file(tensors, draft)
        return tensors
