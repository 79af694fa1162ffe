"""Models that even out the picture's spectrum, so that what repeats fades and what is rare remains."""

import cv2
import numpy as np

from gazecast.geometry import Array, Map, Surface
from gazecast.models.classical.blocks import eccentricities, intensity, opponents, smooth, stretch
from gazecast.models.classical.frame_input import FrameInput

_FAINT = 1e-4  # an amplitude, of a picture from 0 to 1, that is only rounding
# An orthonormal basis whose first vector is the grey axis.
_QUATERNION_AXES = np.array([[1, 1, 1], [0, 1, -1], [-2, 1, 1]]) / np.sqrt([[3], [2], [6]])


def sr(frame: FrameInput, square: bool = False, blur: float = 2.5) -> Map:
    """The spectral residual (Hou and Zhang 2007), 64 pixels wide or, with `square`, 64×64."""
    shape = (64, 64) if square else (min(256, max(2, round(64 / frame.surface.aspect))), 64)
    spectrum = np.fft.fft2(cv2.cvtColor(frame.rgb(shape), cv2.COLOR_RGB2GRAY))
    # A spectrum's exact zeros would pull their neighbours' mean without bound.
    usual = np.exp(cv2.blur(np.log(np.abs(spectrum) + 100 * _FAINT), (3, 3), borderType=cv2.BORDER_REPLICATE))
    return smooth(_energy([spectrum / usual]), blur, frame.surface)


def pqft(frame: FrameInput) -> Map:
    """The phase of the quaternion of motion, colour and intensity (Guo, Ma and Zhang 2008)."""
    rgb = frame.rgb((64, 64))
    grey, (red_green, blue_yellow) = intensity(rgb), opponents(rgb)
    motion = np.abs(grey - intensity(frame.rgb((64, 64), before=True)))
    spectra = np.fft.fft2([motion + 1j * red_green, blue_yellow + 1j * grey])
    return smooth(_energy(spectra / (np.linalg.norm(spectra, axis=0) + 100 * _FAINT)), 3, frame.surface)


def hft(frame: FrameInput) -> Map:
    """The quaternion spectrum smoothed at eight scales, of which the tidiest result is kept (Li et al. 2013)."""
    surface, rgb = frame.surface, 255 * frame.rgb((128, 128))
    red_green, blue_yellow = opponents(rgb)
    first, second, third = np.tensordot(
        _QUATERNION_AXES.astype("f"), [red_green / 4, blue_yellow / 4, intensity(rgb) / 2], 1
    )
    spectra = np.fft.fft2([1j * first, second + 1j * third]) / 128
    amplitude = np.linalg.norm(spectra, axis=0)
    phases, logs = spectra / (amplitude + 255 * _FAINT), np.fft.rfft2(np.log1p(amplitude))
    frequencies = (np.fft.fftfreq(128)[:, None] ** 2 + np.fft.rfftfreq(128) ** 2).astype("f")
    smoothed = (
        np.fft.irfft2(logs * np.exp(-2 * (np.pi * sigma) ** 2 * frequencies))
        for sigma in (2.0**k for k in range(-1, 7))
    )
    candidates = [stretch(np.sqrt(_energy(phases * np.expm1(each)))) ** 2 for each in smoothed]
    best = min(candidates, key=lambda values: _untidiness(values, surface))
    best[:2] = best[-2:] = 0
    if not surface.wraps:
        best[:, :2] = best[:, -2:] = 0
    return smooth(best, 5.12, surface) * _central(42 / 127, surface)


def _energy(spectra: Array | list[Array]) -> Map:
    return np.square(np.abs(np.fft.ifft2(spectra))).sum(axis=0, dtype=np.float32)


def _central(sigma: float, surface: Surface) -> Map:
    """A Gaussian whose deviation is that share of each side."""
    return np.exp(-np.square(eccentricities((128, 128), surface) / sigma) / (8 if surface.wraps else 4))


def _untidiness(values: Map, surface: Surface) -> float:
    """Entropy over how central the map is."""
    shares = np.bincount(cv2.convertScaleAbs(stretch(smooth(values, 2.56, surface)), alpha=255).ravel()) / values.size
    entropy = -np.sum(shares * np.log2(shares + 1e-12))
    return float(entropy * values.sum() / (np.sum(values * _central(1 / 4, surface)) + 1e-12))
