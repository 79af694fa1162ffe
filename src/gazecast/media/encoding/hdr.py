"""HDR10's static metadata: the mastering display (SMPTE ST 2086) and the content's light levels (CTA-861.3)."""

import struct
from dataclasses import dataclass

import av

from gazecast.media.containers.mp4_boxes import box

_CHROMATICITY_UNITS, _NIT_UNITS = 50_000, 10_000  # as H.264, HEVC and MP4 count them
_DISPLAY_TEXT = "G({},{})B({},{})R({},{})WP({},{})L({},{})"
_DISPLAY_STRUCT = struct.Struct("22i")  # FFmpeg's AVMasteringDisplayMetadata: ten fractions and two flags


@dataclass(frozen=True)
class Hdr10:
    """Either part may be absent."""

    display: tuple[int, ...] = ()  # x and y of green, blue, red and white; the most and the least luminance
    light_levels: tuple[int, ...] = ()  # MaxCLL and MaxFALL in cd/m²

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Hdr10":
        """What a decoded frame carries, from its container or its bitstream."""
        display = frame.side_data.get("MASTERING_DISPLAY_METADATA")
        levels = frame.side_data.get("CONTENT_LIGHT_LEVEL")
        return cls(
            _display(bytes(display)) if display else (),
            tuple(min(level, 0xFFFF) for level in struct.unpack_from("2I", bytes(levels))) if levels else (),
        )

    def encoder_options(self, codec: str) -> dict[str, str]:
        """The metadata as x264, x265 or SVT-AV1 takes it."""
        display_name, levels_name = {
            "h264": ("mastering-display", "cll"),
            "hevc": ("master-display", "max-cll"),
            "av1": ("mastering-display", "content-light"),
        }[codec]
        options = {}
        if self.display:
            values: list[float] = list(self.display)
            if codec == "av1":
                values = [each / _CHROMATICITY_UNITS for each in values[:8]] + [
                    each / _NIT_UNITS for each in values[8:]
                ]
            options[display_name] = _DISPLAY_TEXT.format(*values)
        if self.light_levels:
            options[levels_name] = "{},{}".format(*self.light_levels)
        return options

    def boxes(self) -> bytes:
        """For an MP4 sample entry."""
        mdcv = box(b"mdcv", struct.pack(">8H2I", *self.display)) if self.display else b""
        clli = box(b"clli", struct.pack(">2H", *self.light_levels)) if self.light_levels else b""
        return mdcv + clli


def _display(side_data: bytes) -> tuple[int, ...]:
    *terms, has_primaries, has_luminance = _DISPLAY_STRUCT.unpack_from(side_data)
    if not (has_primaries and has_luminance and all(terms[1::2])):
        return ()
    values = [max(0.0, above / below) for above, below in zip(terms[::2], terms[1::2], strict=True)]
    red, green, blue, white = values[0:2], values[2:4], values[4:6], values[6:8]
    least, most = values[8:]
    chromaticities = [round(min(each, 1) * _CHROMATICITY_UNITS) for each in green + blue + red + white]
    return (*chromaticities, *(min(round(nits * _NIT_UNITS), 0xFFFFFFFF) for nits in (most, least)))
