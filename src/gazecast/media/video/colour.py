"""Untagged, wide-gamut, HDR and transparent pictures as a player shows them on an ordinary screen."""

from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace

from gazecast.geometry import Array, Image

_WHITE_NITS, _PEAK = 203, 5.0  # reference white (ITU-R BT.2408), and the multiple of it that becomes full white
_GAMMA = 2.2
_UNSPECIFIED = 2  # FFmpeg's number, which is that of ITU-T H.273
_HD_WIDTH, _MOST_SD_HEIGHT = 1280, 576  # the rule by which players guess the matrix
_BT2020, _DCI_P3, _DISPLAY_P3 = 9, 11, 12
_P3_TO_BT709 = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]])
# In linear light, by the number of the primaries. The first is that of ITU-R BT.2087.
TO_BT709 = {
    _BT2020: np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]),
    _DCI_P3: _P3_TO_BT709,
    _DISPLAY_P3: _P3_TO_BT709,
}


def source_matrix(frame: av.VideoFrame) -> Colorspace | None:
    """The `src_colorspace` that a player assumes: BT.709 for untagged HD. None where the frame's own tag serves."""
    is_hd = frame.width >= _HD_WIDTH or frame.height > _MOST_SD_HEIGHT
    is_yuv = frame.format.name.startswith(("yuv", "nv", "p0", "uyvy", "yuyv"))
    return Colorspace.ITU709 if frame.colorspace == _UNSPECIFIED and is_hd and is_yuv else None


def _pq(code: Array) -> Array:
    m1, m2, c1, c2, c3 = 0.1593017578, 78.84375, 0.8359375, 18.8515625, 18.6875
    root = code ** (1 / m2)
    return 10_000 * (np.maximum(root - c1, 0) / (c2 - c3 * root)) ** (1 / m1)


def _hlg(code: Array) -> Array:
    a, b, c, system_gamma = 0.17883277, 0.28466892, 0.55991073, 1.2
    scene_light = np.where(code <= 0.5, code**2 / 3, (np.exp((code - c) / a) + b) / 12)
    return 1000 * scene_light**system_gamma


CURVES = {16: _pq, 18: _hlg}  # from code to nits (BT.2100), by FFmpeg's number for each


def in_bt709(image: Image, curve: int, primaries: int) -> Image:
    """RGB with these tags, as standard dynamic range with BT.709's primaries."""
    if curve in CURVES:
        to_light, to_code = _hdr_tables(curve)
    elif primaries in TO_BT709:
        to_light, to_code = _sdr_tables()
    else:
        return image
    light = cv2.transform(cv2.LUT(image, to_light), TO_BT709.get(primaries, TO_BT709[_BT2020]))
    return to_code[np.asarray(light, np.uint16)]


@cache
def _sdr_tables() -> tuple[Array, Array]:
    light = np.linspace(0, 1, 256) ** _GAMMA
    return _as_tables(light, np.linspace(0, 1, 65536))


@cache
def _hdr_tables(curve: int) -> tuple[Array, Array]:
    """Light is counted in 16 bits up to the peak, and highlights roll off (Reinhard et al. 2002)."""
    light = (CURVES[curve](np.linspace(0, 1, 256)) / _WHITE_NITS / _PEAK).clip(0, 1)
    raised = 2 * _PEAK * np.linspace(0, 1, 65536)
    shown = raised * (1 + raised / (2 * _PEAK) ** 2) / (1 + raised)
    return _as_tables(light, shown)


def _as_tables(light: Array, shown: Array) -> tuple[Array, Array]:
    """From 8-bit code to 16-bit light, and from that light to the code that shows it."""
    return np.round(65535 * light).astype(np.uint16), np.round(255 * shown ** (1 / _GAMMA)).astype(np.uint8)


def on_grey(rgba: Image, pixel_format: str) -> Image:
    """What is transparent must not show, and against grey neither black nor white shapes vanish."""
    alpha = rgba[..., 3] * np.float32(1 / 255)
    rgb = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
    blended = cv2.blendLinear(rgb, np.full_like(rgb, 128), alpha, 1 - alpha)
    return cv2.cvtColor(blended, cv2.COLOR_RGB2GRAY) if pixel_format == "gray" else blended
