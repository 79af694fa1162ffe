"""Saliency as self-information: how unlikely the responses of independent components are."""

from functools import lru_cache

import cv2
import numpy as np
from scipy import fft

from gazecast.geometry import Array, Map, Shape, Surface
from gazecast.models.classical.blocks import rarity, smooth, stretch
from gazecast.models.classical.frame_input import FrameInput

PIXELS = 160 * 90
_BINS = 200


def sun(frame: FrameInput) -> Map:
    """Unlikely among natural pictures (Zhang, Tong, Marks, Shan and Cottrell 2008)."""
    found, known = responses(standardised(frame.rgb(PIXELS)), frame.fitted["sun_filters"], frame.surface), frame.fitted
    logs = np.log(np.abs(found) / known["sun_scales"][:, None, None] + 1e-3)
    return smooth(np.exp(logs * known["sun_shapes"][:, None, None]).sum(axis=0), 1, frame.surface)


def aim(frame: FrameInput) -> Map:
    """Unlikely within this picture (Bruce and Tsotsos 2006)."""
    found = responses(frame.rgb(PIXELS), frame.fitted["aim_filters"], frame.surface)
    codes = (cv2.convertScaleAbs(stretch(each), alpha=_BINS - 1) for each in found)
    return smooth(np.sum([rarity(each, frame.surface) for each in codes], axis=0), 2, frame.surface)


def standardised(rgb: Array) -> Array:
    return rgb / (float(rgb.std()) + 0.01)


def responses(rgb: Array, filters: Array, surface: Surface) -> Array:
    """(filters, height, width) for filters (count, side, side, 3), through one transform of the picture."""
    reach = filters.shape[1] // 2
    padded = surface.pad(cv2.copyMakeBorder(rgb, reach, reach, 0, 0, cv2.BORDER_REFLECT), reach)
    shape = tuple(fft.next_fast_len(side, real=True) for side in padded.shape[:2])
    colours, spectra = (
        fft.rfft2(np.moveaxis(padded - padded.mean(), -1, 0), shape),
        _spectra(filters.astype(np.float32).tobytes(), filters.shape, shape),
    )
    products = spectra[0] * colours[0] + spectra[1] * colours[1] + spectra[2] * colours[2]
    return fft.irfft2(products, shape, overwrite_x=True)[:, : rgb.shape[0], : rgb.shape[1]]


@lru_cache(maxsize=2)
def _spectra(filters: bytes, layout: Shape, shape: Shape) -> Array:
    return np.ascontiguousarray(
        fft.rfft2(np.moveaxis(np.frombuffer(filters, np.float32).reshape(layout), -1, 0), shape).conj()
    )
