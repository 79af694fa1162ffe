"""Cutting a tracked face's mouth out of each picture."""

from math import ceil, floor, sqrt

import cv2
import numpy as np

from gazecast.active_speaker.network_inputs import CROP_EXTENT, CROP_SIDE, FRAME_RATE_HZ, followed, resampled
from gazecast.geometry import Array, Image, Surface
from gazecast.perception.faces import Face

_FEWEST_PIXELS = 9  # across the crop; below this a mouth is a smudge
_OVERSAMPLING = 2  # the crop is sampled this much more finely and then averaged, which calms noise
_SLACK_S = 0.1  # a frame this near to a crop counts as seen
_LONGEST_GAP_S = 0.3  # between crops that are farther apart than a syllable lasts, the lips' movement is lost


class MouthCrops:
    """The crops of one track that the network has not yet had."""

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._times: list[float] = []
        self._crops: list[Image] = []
        self._window: Array | None = None  # its centre (x, y), and its side in picture widths
        self._target = np.zeros(3)
        self._time = 0.0

    def aim(self, face: Face) -> None:
        """Say where the face now is."""
        centre = face.centre + face.mouth
        if self._window is not None:
            centre = self._window[:2] + self._surface.offset(self._window[:2], centre)
        side = CROP_EXTENT * sqrt(face.size[0] * face.size[1] / self._surface.aspect)
        self._target = np.array([*centre, side])

    def cut(self, time: float, grey: Image) -> None:
        """Keep the mouth of this picture."""
        self._window = self._target if self._window is None else followed(self._window, self._target, time - self._time)
        self._time = time
        x, y, side = self._window.tolist()
        crop = crop_window(grey, x, y, side, self._surface)
        if crop is not None:
            self._times.append(time)
            self._crops.append(crop)

    def take(self, first_frame: int, end_frame: int) -> tuple[Array, Array] | None:
        """Crops for those frames and the one before, and which of these were seen. None if there are no crops."""
        times, wanted = np.array(self._times), np.arange(first_frame - 1, end_frame) / FRAME_RATE_HZ
        if not len(times) or times[0] > wanted[-1] or times[-1] < wanted[0] - 2 * _SLACK_S:
            return None
        crops = resampled(np.array(self._crops), times, wanted)
        used = max(0, int(np.searchsorted(times, wanted[-1])) - 1)
        del self._times[:used], self._crops[:used]
        in_gap = np.diff(times, append=times[-1])[np.searchsorted(times, wanted, "right") - 1] > _LONGEST_GAP_S
        return crops, (wanted >= times[0]) & (wanted <= times[-1] + _SLACK_S) & ~in_gap


def crop_window(grey: Image, x: float, y: float, side: float, surface: Surface) -> Image | None:
    """The square of that side (in picture widths) about a point, to a fraction of a pixel. None if it is too small."""
    height, width = grey.shape
    across, down = side * width, side * surface.aspect * height
    if min(across, down) < _FEWEST_PIXELS:
        return None
    left, top = x * width - across / 2, y * height - down / 2
    # OpenCV would copy the whole of a rotated picture, so it is given only what it needs.
    first_row, first_column = min(max(floor(top) - 1, 0), height - 1), floor(left) - 1
    rows, end_column = grey[first_row : max(ceil(top + down) + 1, 1)], ceil(left + across) + 1
    if surface.wraps and (first_column < 0 or end_column > width):
        region = rows[:, np.arange(first_column, end_column) % width]
    else:
        first_column = min(max(first_column, 0), width - 1)
        region = rows[:, first_column : max(end_column, 1)]
    samples = CROP_SIDE * (_OVERSAMPLING if across > CROP_SIDE else 1)
    x_step, y_step = across / samples, down / samples
    to_region = np.array(
        [[x_step, 0, left - first_column + (x_step - 1) / 2], [0, y_step, top - first_row + (y_step - 1) / 2]]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(region, to_region, (samples, samples), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(crop, (CROP_SIDE, CROP_SIDE), interpolation=cv2.INTER_AREA)
