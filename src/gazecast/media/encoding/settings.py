"""What an encoder is asked for: the codec, its speed, its rate control and its key frames."""

from collections.abc import Mapping
from dataclasses import dataclass, field

BLOCK_PX = {"h264": 16, "hevc": 64, "av1": 64}  # a macroblock, a coding tree unit and a superblock
PIXEL_FORMATS = [f"yuv{chroma}p{depth}" for chroma in ("420", "422", "444") for depth in ("", "10le")]


@dataclass(frozen=True)
class Encoding:
    """The settings of one encode, in plain numbers. `gazecast.EncodeOptions` describes them as users give them."""

    codec: str = "h264"
    preset: str = "medium"
    crf: float | None = None  # with neither this nor a bitrate, the encoder's own
    bitrate: int | None = None  # the average, in bits a second
    max_rate: int | None = None  # at which the decoder's buffer fills
    buffer_bits: int | None = None  # given whenever `max_rate` is
    two_pass: bool = False
    keyframe_interval_s: float | None = None  # None leaves key frames to the encoder
    pixel_format: str | None = None  # one of PIXEL_FORMATS; None keeps the source's as far as the codec can
    encoder_options: Mapping[str, str] = field(default_factory=dict, hash=False)  # under the encoder's own names

    def keyframe_interval(self, fps: float) -> int | None:
        """In frames."""
        return max(1, round(self.keyframe_interval_s * fps)) if self.keyframe_interval_s else None
