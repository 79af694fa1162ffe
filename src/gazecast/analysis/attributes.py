"""What a clip's picture and sound are like, in five numbers (OmniAVS, figure 3)."""

import cv2
import numpy as np

from gazecast.geometry import Surface
from gazecast.media import RATE_HZ, Clip

ATTRIBUTES = ("brightness", "contrast", "si", "sef", "zcr")
_PIXELS = 960 * 540  # SI depends on the resolution, so every clip is measured at one
_WINDOW = RATE_HZ // 50  # 20 ms


def attributes(clip: Clip) -> dict[str, float]:
    """Of the picture, by area and once a second; of the sound, if there is any, at 16 kHz.

    Brightness and contrast are the mean and deviation of grey (0 to 255), and SI the highest deviation of its Sobel
    gradient (ITU-T P.910). SEF is the deviation of the energy in 20 ms windows over its mean, and ZCR the share of
    samples at which the sign changes.
    """
    surface = clip.surface
    measured = []
    for _, picture in clip.pictures(1):
        grey = cv2.cvtColor(picture.rgb(surface.shape_of(_PIXELS)), cv2.COLOR_RGB2GRAY).astype(np.float32)
        padded = surface.pad(grey, 1)
        edges = cv2.magnitude(cv2.Sobel(padded, -1, 1, 0), cv2.Sobel(padded, -1, 0, 1))[:, 1:-1]
        measured.append((surface.mean(grey), _deviation(grey, surface), _deviation(edges, surface)))
    brightness, contrast, detail = np.array(measured).T
    return {"brightness": brightness.mean(), "contrast": contrast.mean(), "si": detail.max()} | _of_sound(clip)


def _deviation(values: np.ndarray, surface: Surface) -> float:
    return float(np.sqrt(surface.mean(np.square(values - surface.mean(values)))))


def _of_sound(clip: Clip) -> dict[str, float]:
    energies, crossings = [], []
    for _, samples in clip.blocks():
        count = samples.shape[1] // _WINDOW
        windows = samples[0, : count * _WINDOW].reshape(count, _WINDOW)
        energies += np.square(windows).mean(axis=1).tolist()
        crossings += np.diff(windows > 0).mean(axis=1).tolist()
    if not any(energies):
        return {}
    return {"sef": float(np.std(energies) / np.mean(energies)), "zcr": float(np.mean(crossings))}
