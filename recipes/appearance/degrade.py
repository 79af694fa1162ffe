"""What video does to a picture: other light, no colour, darkness, blur, noise and compression."""

import cv2
import numpy as np

from gazecast.geometry import Image
from recipes.appearance.graphics import as_drawing

_LUMA = np.array([0.3, 0.59, 0.11])
_NOISE = np.random.default_rng(0).normal(0, 16, (1024, 1024, 3)).clip(-127, 127).astype(np.int8)


def relight(image: Image, random: np.random.Generator) -> Image:
    if random.random() < 0.3:
        return image
    if random.random() < 0.09:
        image = as_drawing(image, random)
    saturation = 0.0 if random.random() < 0.1 else random.uniform(0.55, 1.35)
    mix = saturation * np.eye(3) + (1 - saturation) * _LUMA
    graded = random.random() < 0.15  # as films are, towards one colour
    gain = np.exp(random.normal(-0.03, 0.15) + random.normal(0, 0.16 if graded else 0.04, 3))
    gamma = np.exp(random.normal(0, 0.2))
    if random.random() < 0.14:
        gain, gamma = gain * random.uniform(0.35, 0.8), gamma * random.uniform(1, 1.5)
    curve = 255 * np.linspace(random.uniform(0, 0.1), 1, 256) ** gamma
    return cv2.LUT(cv2.transform(image, mix * gain[:, None]), curve.astype(np.uint8))


def degrade(image: Image, random: np.random.Generator) -> Image:
    if random.random() < 0.2:
        image = cv2.GaussianBlur(image, (5, 5), random.uniform(0.4, 1.1))
    elif random.random() < 0.07:
        image = cv2.blur(image, (int(random.choice([3, 5, 7])), 1))  # a pan
    if random.random() < 0.15:
        rows, columns = image.shape[:2]
        top, left = random.integers(0, [len(_NOISE) - rows, len(_NOISE) - columns])
        noise = _NOISE[top : top + rows, left : left + columns]
        image = cv2.addWeighted(image, 1, noise, random.uniform(0.1, 0.7), 0, dtype=cv2.CV_8U)
    if random.random() < 0.25:
        _, packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(18, 80))])
        image = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return image
