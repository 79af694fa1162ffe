"""Shot boundaries: cuts, jump cuts, fades and dissolves, but not flashes or camera moves.

Pictures are compared by their detail, scaled to the same contrast, so that a change of light is no change of shot.
Nothing looks ahead, and every memory is in seconds. benchmarks/cuts.py measures it.
"""

from collections import deque
from math import exp, inf
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.geometry import Array, Image, grid

_SIZE = (64, 36)  # of the thumbnails, across and down
_SAMPLES = 3  # pixels of the picture that are averaged along each side of a thumbnail's pixel
_DETAIL_SIGMA = 2.0  # in thumbnail pixels; what is broader counts as light
_NOISE = 0.4  # grey levels of detail that noise and compression can make
_FLOW_CONTRAST = 24
_BLANK_CONTRAST = 0.25  # a picture with less detail, in grey levels, shows nothing
_BLACK, _WHITE = 26, 230  # grey levels of letterbox bars and of overexposure, in video range or full range
_BAR_EDGE = 3  # thumbnail pixels beside a bar, whose detail is the bar's
_FLASH_RISE = 12  # in mean grey levels
_FLASH_S = 0.25  # the longest flash; a picture that is blank for longer has faded
_WHITED_OUT = 0.7  # the share of a picture that a flash overexposes, above which the rest cannot be compared
_RECENT_STEP_S = 0.075  # between the pictures that are kept to find flashes, fades and dissolves

_FADED = 0.35  # of the shot's contrast and brightness
_FADE_RISE = 1.5  # over the faintest contrast
_LONGEST_DIP_S = 0.8

# Differences run from 0 for the same picture to about 0.7 for unrelated ones.
_LEAST_UNEXPLAINED = 0.17  # the difference that optical flow must leave at a cut
_OVER_USUAL_DIFFERENCE = 1.15  # a pan changes every frame; a cut stands out from the frames before it
_OVER_USUAL_UNEXPLAINED = 1.25
_UNRELATED = 0.5  # so much left by optical flow is enough, even in a fast shot
_USUAL_MEMORY_S = 0.3
_SLIDE_SHOW_S = 0.4  # frames this far apart say nothing of what is usual

_DISSOLVE_SPANS_S = (0.33, 0.67, 1.2)
_DISSOLVE_DIFFERENCE = 0.42  # between its ends
_DISSOLVE_UNEXPLAINED = 0.3
_BLEND_ERROR = 0.36  # of the middle picture, over the distance between the ends. A cut gives 0.5, and a pan more
_DIP_ERROR = 0.52  # the same where the shots move, so that the blend shows mostly as a loss of contrast
_DIP = 0.85  # of the ends' contrast. An even blend of unrelated pictures has 0.71
_REST_S = 0.6  # after a fade or dissolve is found, while it runs out


class _Thumbnail(NamedTuple):
    time: float
    grey: Array
    detail: Array  # the grey levels less their surroundings
    contrast: float  # the mean size of the detail
    brightness: float


class _Change(NamedTuple):
    difference: float
    unexplained: float  # by optical flow


class CutDetector:
    """Says of each picture of a clip whether it starts a new shot. It needs about 12 pictures a second.

    A fade counts where the new picture appears, and a dissolve once most of it has passed.
    """

    def __init__(self) -> None:
        self._recent: deque[_Thumbnail] = deque()  # of this shot, _RECENT_STEP_S apart
        self._last: _Thumbnail | None = None  # the latest that showed something
        self._faintest: _Thumbnail | None = None  # of a fade that is under way
        self._blank_since = inf
        self._resting_until = -inf
        self._usual: _Change | None = None  # between frames of this shot
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(0)
        self._pixels = (grid(_SIZE[::-1]) * _SIZE - 0.5).astype(np.float32)

    def is_cut(self, time: float, grey: Image) -> bool:
        """Call for each picture in order. The first one is no cut."""
        picture = _thumbnail(time, grey)
        if picture.contrast < _BLANK_CONTRAST or self._is_whited_out(picture):
            self._blank_since = min(self._blank_since, time)
            return False
        blank_s, self._blank_since = time - self._blank_since, inf
        last, self._last = self._last, picture
        if last is None:
            cut = blank_s > 0
        elif blank_s > _FLASH_S:
            cut = True
        elif self._faintest is not None:
            cut = self._ends_fade(self._faintest, picture)
        else:
            cut = self._is_abrupt(last, picture) or self._ends_dissolve(picture)
        if cut:
            self._recent.clear()
            self._faintest = None
        elif self._faintest is None and self._has_faded(picture):
            if last and picture.contrast < _FADED * last.contrast:  # in a single step, so a light went off
                self._recent.clear()
            else:
                self._faintest = picture
        self._remember(picture)
        return cut

    def _is_whited_out(self, picture: _Thumbnail) -> bool:
        """Whether a flash hides the picture. If that lasts, it was a cut to a white picture, which is found late."""
        last = self._last
        if last is None or picture.time - self._blank_since > _FLASH_S / 2:
            return False
        if picture.brightness < last.brightness + _FLASH_RISE:
            return False
        return bool(np.mean(picture.grey[_between_bars(picture.grey)] > _WHITE) > _WHITED_OUT)

    def _has_faded(self, picture: _Thumbnail) -> bool:
        """Whether the shot has lost most of its contrast by going towards black or white, slower than by a flash."""
        clearest = max(self._recent, key=lambda each: each.contrast, default=picture)
        if picture.contrast > _FADED * clearest.contrast:
            return False
        towards_black = picture.brightness - _BLACK < _FADED * (clearest.brightness - _BLACK)
        towards_white = _WHITE - picture.brightness < _FADED * (_WHITE - clearest.brightness)
        return towards_black or (towards_white and self._recent[-1].contrast < (1 - _FADED) * clearest.contrast)

    def _ends_fade(self, faintest: _Thumbnail, picture: _Thumbnail) -> bool:
        """Whether a picture is coming up again."""
        if picture.contrast < faintest.contrast:
            self._faintest = picture
        elif picture.time - faintest.time > _LONGEST_DIP_S:  # the light was only turned down
            self._faintest = None
            self._recent.clear()
        if picture.contrast < _FADE_RISE * faintest.contrast:
            return False
        self._usual, self._resting_until = None, picture.time + _REST_S
        return True

    def _is_abrupt(self, last: _Thumbnail, picture: _Thumbnail) -> bool:
        """Whether the picture has changed more than is usual in this shot, and in a way that is not movement."""
        elapsed_s, difference = picture.time - last.time, _difference(last, picture)
        unexplained = self._unexplained(last, picture) if difference > _LEAST_UNEXPLAINED else difference / 2
        usual = self._usual or _Change(difference, unexplained)
        if elapsed_s > _SLIDE_SHOW_S:
            least = _UNRELATED
        elif difference > _OVER_USUAL_DIFFERENCE * usual.difference:
            least = min(_UNRELATED, _LEAST_UNEXPLAINED + _OVER_USUAL_UNEXPLAINED * usual.unexplained)
        else:
            least = inf
        if unexplained > least and all(self._unexplained(each, picture) > least for each in self._before_flash(last)):
            self._usual = None
            return True
        kept = exp(-elapsed_s / _USUAL_MEMORY_S)
        self._usual = _Change(max(difference, kept * usual.difference), max(unexplained, kept * usual.unexplained))
        return False

    def _before_flash(self, last: _Thumbnail) -> list[_Thumbnail]:
        """The picture from just before, if `last` is so much brighter that a flash may have lit it."""
        just_before = (each for each in self._recent if last.time - each.time < _FLASH_S)
        return [each for each in just_before if each.brightness < last.brightness - _FLASH_RISE][-1:]

    def _unexplained(self, before: _Thumbnail, after: _Thumbnail) -> float:
        """The difference that is left once `before` has been moved onto `after`, in the same light."""
        if after.brightness > before.brightness + _FLASH_RISE:
            before = _lit_like(before, after)
        elif before.brightness > after.brightness + _FLASH_RISE:
            after = _lit_like(after, before)
        first, second = (_as_image(each) for each in (after, before))
        flow = self._flow.calc(first, second, None)  # type: ignore[call-overload]
        places = self._pixels + cv2.blur(flow, (5, 5))
        grey, detail = (
            cv2.remap(values, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for values in (before.grey, before.detail)
        )
        return _difference(before._replace(grey=grey, detail=detail), after)

    def _ends_dissolve(self, picture: _Thumbnail) -> bool:
        """Whether a picture of the last second is a blend of this one and of an earlier, unrelated one."""
        if picture.time < self._resting_until or len(self._recent) < 3 or not self._is_due(picture):
            return False
        times = np.array([each.time for each in self._recent])
        for span_s in _DISSOLVE_SPANS_S:
            first = self._recent[int(np.abs(times - (picture.time - span_s)).argmin())]
            middle = self._recent[int(np.abs(times - (first.time + picture.time) / 2).argmin())]
            blend = cv2.addWeighted(first.detail, 0.5, picture.detail, 0.5, 0)
            dips = middle.contrast < _DIP * (first.contrast + picture.contrast) / 2
            allowed = (_DIP_ERROR if dips else _BLEND_ERROR) * cv2.norm(first.detail, picture.detail)
            if (
                cv2.norm(middle.detail, blend) < allowed
                and min(first.contrast, picture.contrast) > _FADED * max(first.contrast, picture.contrast)
                and _difference(first, picture) > _DISSOLVE_DIFFERENCE
                and self._unexplained(first, picture) > _DISSOLVE_UNEXPLAINED
            ):
                self._resting_until = picture.time + _REST_S
                return True
        return False

    def _is_due(self, picture: _Thumbnail) -> bool:
        return not self._recent or picture.time - self._recent[-1].time >= _RECENT_STEP_S

    def _remember(self, picture: _Thumbnail) -> None:
        if self._is_due(picture):
            self._recent.append(picture)
        while self._recent[0].time < picture.time - max(_DISSOLVE_SPANS_S):
            self._recent.popleft()


def _thumbnail(time: float, grey: Image) -> _Thumbnail:
    across, down = (_SAMPLES * side for side in _SIZE)
    sparse = grey[:: max(1, len(grey) // down), :: max(1, grey.shape[1] // across)]
    sampled = cv2.resize(sparse, (across, down), interpolation=cv2.INTER_NEAREST).astype(np.float32)
    return _described(time, cv2.GaussianBlur(cv2.resize(sampled, _SIZE, interpolation=cv2.INTER_AREA), (3, 3), 0))


def _lit_like(picture: _Thumbnail, brighter: _Thumbnail) -> _Thumbnail:
    """Histogram matching, which also overexposes what a flash would."""
    levels = np.interp(picture.grey, np.sort(picture.grey, axis=None), np.sort(brighter.grey, axis=None))
    return _described(picture.time, levels.astype(np.float32))


def _described(time: float, small: Array) -> _Thumbnail:
    detail = small - cv2.GaussianBlur(small, (9, 9), _DETAIL_SIGMA)
    inside = _between_bars(small)
    return _Thumbnail(time, small, detail, cv2.mean(np.abs(detail[inside]))[0], cv2.mean(small[inside])[0])


def _as_image(picture: _Thumbnail) -> Image:
    """Its detail at a contrast that suits optical flow."""
    return (
        (picture.detail * (_FLOW_CONTRAST / max(picture.contrast, _BLANK_CONTRAST)) + 128).clip(0, 255).astype(np.uint8)
    )


def _difference(first: _Thumbnail, second: _Thumbnail) -> float:
    """How unlike the detail of two pictures is, leaving out black bars."""
    inside = _between_bars(np.maximum(first.grey, second.grey))
    before, after = first.detail[inside], second.detail[inside]
    before, after = (detail / (cv2.norm(detail, cv2.NORM_L1) + _NOISE * detail.size) for detail in (before, after))
    return cv2.norm(before, after, cv2.NORM_L1) / 2


def _between_bars(grey: Array) -> tuple[slice, ...]:
    """The rows and columns that black bars and their edges leave. All of them, if the picture itself is dark."""
    spans = []
    for axis in (1, 0):
        lit = np.flatnonzero(grey.max(axis=axis) > _BLACK)
        length = grey.shape[1 - axis]
        has_bars = len(lit) > length / 4 and lit[0] > 0 and lit[-1] < length - 1
        spans.append(slice(lit[0] + _BAR_EDGE, lit[-1] + 1 - _BAR_EDGE) if has_bars else slice(None))
    return tuple(spans)
