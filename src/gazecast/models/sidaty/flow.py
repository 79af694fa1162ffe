"""Dense Lucas-Kanade flow over 3×3 neighbourhoods, from coarse to fine."""

import cv2
import numpy as np

from gazecast.geometry import Array, Image, grid

_LEVELS = 4
_DAMPING = 4.0  # in squared grey levels a pixel; where there is less texture, the coarser level's flow stands


def lucas_kanade(first: Image, second: Image, levels: int = _LEVELS) -> Array:
    """For each pixel of `first`, the step (x, y) to where it lies in `second`."""
    flow: Array = np.zeros((*first.shape, 2), np.float32)
    if levels > 1 and min(first.shape) >= 16:
        flow = 2 * cv2.resize(lucas_kanade(cv2.pyrDown(first), cv2.pyrDown(second), levels - 1), first.shape[::-1])
    here, there = (cv2.GaussianBlur(image.astype(np.float32), (0, 0), 1) for image in (first, second))
    places = (grid(first.shape) * first.shape[::-1] - 0.5).astype(np.float32) + flow
    there = cv2.remap(there, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    (dy, dx), dt = np.gradient((here + there) / 2), there - here
    xx, xy, yy, xt, yt = (cv2.blur(product, (3, 3)) for product in (dx * dx, dx * dy, dy * dy, dx * dt, dy * dt))
    xx, yy = xx + _DAMPING, yy + _DAMPING
    return cv2.medianBlur(flow - np.dstack([yy * xt - xy * yt, xx * yt - xy * xt]) / (xx * yy - xy * xy)[..., None], 5)
