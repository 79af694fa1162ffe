"""Model-labelled faces, from YuNet (Wu, Peng and Yu 2023)."""

import cv2
import numpy as np

from gazecast.geometry import Array, Image

SURE, DOUBTFUL = 0.75, 0.4  # confidences: between them a face is neither taught nor punished


def label_faces(image: Image, *, portrait: bool = False) -> Array:
    """Rows of confidence, box (x0, y0, x1, y1), the midpoint of the eyes and that of the mouth, in pixels.

    YuNet misses faces that fill the picture, so a portrait is shrunk and framed first.
    """
    import yuface

    scale, margin = (0.5, 72) if portrait else (1.0, 0)
    shown = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)[..., ::-1]
    shown = cv2.copyMakeBorder(shown, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=(110, 110, 110))
    confidences, boxes, marks = (np.asarray(part, np.float64) for part in yuface.detect(shown, conf=DOUBTFUL))
    marks = marks.reshape(-1, 5, 2)
    places = np.hstack(
        [boxes[:, :2], boxes[:, :2] + boxes[:, 2:], marks[:, :2].mean(axis=1), marks[:, 3:].mean(axis=1)]
    )
    return np.column_stack([confidences / 100, (places - margin) / scale])
