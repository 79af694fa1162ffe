"""Interest points as stand-ins for fixations (after Nauge, Larabi and Fernandez-Maloigne 2012)."""

import cv2
import numpy as np

from gazecast.geometry import Map
from gazecast.models.classical.blocks import filtered, intensity
from gazecast.models.classical.frame_input import FrameInput

_POINTS, _WEAKEST = 60, 0.005  # the latter is a share of the strongest corner
_DEGREE = {"plane": 0.03, "sphere": 3.34 / 360}


def nauge(frame: FrameInput) -> Map:
    surface, grey = frame.surface, intensity(frame.rgb(320 * 180))
    corners = filtered(lambda each: cv2.cornerHarris(each, 5, 3, 0.04), grey, 4, surface)
    highest = filtered(lambda each: cv2.dilate(each, np.ones((7, 7), np.uint8)), corners, 3, surface)
    rows, columns = np.nonzero((corners == highest) & (corners > max(_WEAKEST * corners.max(), 1e-10)))
    points = (np.column_stack([columns, rows]) + 0.5) / grey.shape[::-1]
    return surface.density(
        points[np.argsort(-corners[rows, columns])[:_POINTS]], surface.map_shape, _DEGREE[surface.name]
    )
