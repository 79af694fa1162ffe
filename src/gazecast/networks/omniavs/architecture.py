"""Everything that shapes the network. The defaults are the paper's, and each ablation changes a few of them."""

from math import log2
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

NOMINAL_FPS = 30  # steps count frames at this rate, whatever the clip's own
SOUND_S = 2
Scale = Annotated[float, Field(ge=1 / 16, le=16)]
Count = Annotated[int, Field(ge=1, le=64)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Architecture(Settings):
    vision: str = "imagebind"  # or the name of a ViT in timm
    hearing: Literal["imagebind", "whisper-tiny", "whisper-base", "whisper-small"] = "imagebind"
    pretrained: bool = True  # false gives the encoders seeded random weights
    tokens: Annotated[int, Field(ge=4, le=8192)] = 512  # about this many patches cover a picture of any shape
    scales: Annotated[tuple[Scale, ...], Field(min_length=1, max_length=12)] = (8, 4, 2, 1, 1 / 2, 1 / 4, 1 / 8)
    taps: tuple[int, ...] = ()  # each stage's block of the encoder, from 0; by default evenly spaced
    width: Annotated[int, Field(ge=16, le=2048, multiple_of=16)] = 256
    frames: Count = 8
    step: Count = 8
    stride: Count = 1  # a map is computed for every such frame
    temporal: Literal["transformer", "gru", "conv3d", "none"] = "transformer"
    temporal_levels: Count = 3
    fusion: Literal["cross", "concat"] = "cross"
    fusion_levels: Count = 3
    audio_levels: Literal["multi", "single"] = "multi"
    mode: Literal["ambisonic", "mono", "mute"] = "ambisonic"
    direction: bool = False  # also give the decoder the signed map of where sound comes from
    change: bool = False  # and a map of how much the features changed
    output: Literal["sigmoid", "exp"] = "sigmoid"
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(log2(scale) % 1 for scale in self.scales) or list(self.scales) != sorted(self.scales, reverse=True):
            raise ValueError("scales must be powers of two, from fine to coarse")
        if self.taps and len(self.taps) != len(self.scales):
            raise ValueError("taps needs one block for each of the scales")
        if max(self.temporal_levels, self.fusion_levels) > len(self.scales):
            raise ValueError("there are more temporal or fusion levels than scales")
        if self.step % self.stride:
            raise ValueError("step must be a multiple of stride")
        return self

    @property
    def rate_hz(self) -> float:
        return NOMINAL_FPS / self.stride

    @property
    def temporal_stages(self) -> range:
        """The stages that see the earlier frames too."""
        return range(len(self.scales) - self.temporal_levels * (self.temporal != "none"), len(self.scales))

    @property
    def fusion_stages(self) -> range:
        return range(len(self.scales) - self.fusion_levels * (self.mode != "mute"), len(self.scales))

    @property
    def channels(self) -> int:
        """The most that it hears."""
        return {"ambisonic": 4, "mono": 1, "mute": 0}[self.mode]


def evenly(count: int, depth: int) -> tuple[int, ...]:
    """That many blocks, ending with the last."""
    return tuple(-(-depth * (number + 1) // count) - 1 for number in range(count))
