"""Telling one video's frames from slides and photos, which are numbered too."""

import re
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from gazecast.errors import InputError
from gazecast.geometry import Array, Image, Shape, grid
from gazecast.media.video.stills import read_still

# What cameras, scanners and presentation programs call their pictures. In lower case, img_00001 is a frame.
_NAMES_OF_STILLS = re.compile(
    r"(?i:(^|[\W_])(slide|folie|diapositiv[aeo]|dia|page|photo|scan|screenshot)s?[\W_]*\d+$)"
    r"|^(IMG_E?|_MG_|DSC[_FN0]|_DSC|DJI_|GOPR|IMGP|IMAG|P\d{3})\d{4}$"
    r"|^(IMG_?|PXL_|MVIMG_|Screenshot_)?20\d{6}[_-]\d{6}(\d{3})?$"  # a phone's date and time of day
)
_SHAPE = (144, 256)
_SAMPLED_PAIRS = 7
_NOISE = 10  # grey levels by which compression and grain change a pixel
_UNCHANGED = 0.002  # mean change beyond noise, in grey levels: less than one letter of a slide
_NEARER = 0.8  # the next frame differs by less than this share of what a distant one does
_UNEXPLAINED = 0.5  # of the change, once motion is compensated
_GRAPHIC_SHARE = 0.5  # of pixels that equal their neighbours
_FEWEST_WITH_DISTANT = 4


def named_as_stills(paths: Sequence[Path]) -> bool:
    """Whether a numbered series is named as slides or photos are."""
    return bool(_NAMES_OF_STILLS.search(paths[0].stem))


def is_footage(paths: Sequence[Path]) -> bool:
    """Whether a numbered series is a video: most pictures follow from the one before."""
    if len(paths) < 2 or named_as_stills(paths):
        return False
    pairs = len(paths) - 1
    places = np.unique(np.linspace(0, pairs - 1, _SAMPLED_PAIRS).round().astype(int))
    votes = []
    for place in places:
        try:
            votes.append(_follows(paths, place))
        except InputError:
            continue  # whichever way it is read, the damaged picture is reported then
    return 2 * sum(votes) > len(votes)


def _follows(paths: Sequence[Path], place: int) -> bool:
    """Whether the next picture is this one a moment later."""
    (current, size), (following, next_size) = _small(paths[place]), _small(paths[place + 1])
    if size != next_size:
        return False
    change = _change(current, following)
    if change < _UNCHANGED:
        return True
    if len(paths) < _FEWEST_WITH_DISTANT:
        return _is_motion(current, following, change)
    # Slides on one template, or portraits on one backdrop, are all alike: the next no more so than any other.
    distant, _ = _small(paths[(place + len(paths) // 2) % len(paths)])
    if change > _NEARER * _change(current, distant):
        return False
    # Slides that build up line by line are in order too, but nothing on them moves.
    return not _is_graphic(current) or _is_motion(current, following, change)


def _small(path: Path) -> tuple[Image, Shape]:
    still = read_still(path, preview=_SHAPE)
    grey = still.frame.to_ndarray(format="gray", height=_SHAPE[0], width=_SHAPE[1], interpolation="AREA")
    return np.ascontiguousarray(grey), still.shape or (still.frame.height, still.frame.width)


def _change(first: Image, second: Image) -> float:
    return float((cv2.absdiff(first, second).astype(np.float32) - _NOISE).clip(0).mean())


def _is_graphic(grey: Image) -> bool:
    return bool((cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3))) == 0).mean() > _GRAPHIC_SHARE)


def _is_motion(first: Image, second: Image, change: float) -> bool:
    """Both ways, since flow can hide what appears by drawing its background over it."""
    left = max(_change(first, _compensated(first, second)), _change(second, _compensated(second, first)))
    return left < _UNEXPLAINED * change


def _compensated(target: Image, source: Image) -> Array:
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(target, source, None)  # type: ignore[call-overload]
    places = (grid(_SHAPE) * _SHAPE[::-1] - 0.5 + flow).astype(np.float32)
    return cv2.remap(source, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
