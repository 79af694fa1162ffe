"""HDR and transparent pictures as an ordinary screen shows them."""

from functools import cache

import cv2
import numpy as np

from gazecast.geometry import Array, Image

_WHITE_NITS, _PEAK = 203, 5.0  # reference white (ITU-R BT.2408), and the multiple of it that becomes full white
_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])  # BT.2087


def _pq(code: Array) -> Array:
    root = code ** (1 / 78.84375)
    return 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578)


def _hlg(code: Array) -> Array:
    return (
        1000 * np.where(code <= 0.5, code**2 / 3, (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12) ** 1.2
    )


CURVES = {16: _pq, 18: _hlg}  # from code to nits (BT.2100), by FFmpeg's number for each


def tone_mapped(image: Image, curve: int) -> Image:
    to_light, to_code = _tables(curve)
    return to_code[np.asarray(cv2.transform(cv2.LUT(image, to_light), _TO_BT709), np.uint16)]


@cache
def _tables(curve: int) -> tuple[Array, Array]:
    """Light is counted in 16 bits up to the peak, and highlights roll off (Reinhard et al. 2002)."""
    light = (CURVES[curve](np.linspace(0, 1, 256)) / _WHITE_NITS / _PEAK).clip(0, 1)
    raised = 2 * _PEAK * np.linspace(0, 1, 65536)
    shown = raised * (1 + raised / (2 * _PEAK) ** 2) / (1 + raised)
    return np.round(65535 * light).astype(np.uint16), np.round(255 * shown ** (1 / 2.2)).astype(np.uint8)


def on_grey(rgba: Image, pixel_format: str) -> Image:
    """What is transparent must not show, and against grey neither black nor white shapes vanish."""
    alpha = rgba[..., 3] * np.float32(1 / 255)
    rgb = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
    blended = cv2.blendLinear(rgb, np.full_like(rgb, 128), alpha, 1 - alpha)
    return cv2.cvtColor(blended, cv2.COLOR_RGB2GRAY) if pixel_format == "gray" else blended
