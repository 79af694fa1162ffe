"""Telling a 360 picture from a flat one when the file does not say.

Reading flat video as 360 is far the worse mistake. So a frame must show both a seam and a pole, and most of the frames
sampled across a clip must agree. `benchmarks/projection.py` measures the thresholds on real and made pictures.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import islice

import cv2
import numpy as np

from gazecast.geometry import Array, Image, grid
from gazecast.media.probed import Probed
from gazecast.media.spherical import cubemap, seams
from gazecast.media.spherical.layout import FRONT_HALF, Layout
from gazecast.media.spherical.metadata import FISHEYE
from gazecast.media.video.picture import Picture

SAMPLE_SHAPE = (2 * seams.SHAPE[0], 2 * seams.SHAPE[1])  # so that either eye of a stereo frame has enough detail
_FRAME_ASPECTS = (0.95, 4.2)  # stereo frames squeeze or stretch an eye this far
_USUAL_ASPECTS = (1.7, 2.05)  # 2:1, and 16:9 as some services store it
_ASPECT_TOLERANCE = 0.04
_720P = 1280 * 720

# A seam. With two clear poles a weaker one will do.
_LEAST_LEAD, _LEAST_LEAD_WITH_POLES, _STRONG_LEAD = 0.11, 0.05, 0.25
_LEAST_MATCH, _LEAST_SHARE_OF_DETAIL = 0.15, 0.45
_LEAST_DETAIL = 0.3  # neighbouring columns match less than this only where there is noise or nothing
_MOST_SYMMETRY, _MOST_JUMP, _MOST_BORDER = 0.62, 3.0, 2.5
_MOST_REPETITION, _MOST_REPETITION_WITH_POLES = 0.8, 0.9
_MOST_CUT, _MOST_CUT_WITH_STRONG_SEAM = 0.45, 0.58
_MOST_BLOCKY_JUMP = 6.0  # coarse compression leaves steps between its blocks, and none within them
# Poles: the most detail and roundness for each grade.
_FAINT_POLE, _CLEAR_POLE, _UNMISTAKABLE_POLE = seams.Pole(0.7, 0.78), seams.Pole(0.5, 0.62), seams.Pole(0.16, 0.35)
_HALF_SPHERE_POLE, _SHARP_POLE = seams.Pole(0.32, 0.58), seams.Pole(0.5, 0.32)
_BLANK_POLE_DETAIL = 0.015
# Compositions. A bar is surer to be one where the other end has one too.
_MOST_REFLECTION, _MOST_INSET = 0.87, 0.4
_MOST_CAP_ROUNDNESS = 0.8
_BAR, _BAR_AT_BOTH_ENDS = 7.0, 5.0
# Other layouts.
_LEAST_CUBE_MATCH, _LEAST_CUBE_LEAD = 0.22, 0.18
_USUAL_CHANCE = 0.15  # how well an edge of a true cube matches some edge that it does not meet
_BARE_CUBE_EDGES = 0.33  # the share that may lie in bare sky, and match nothing
# Between the eyes, the least match and lead over chance. Less is asked of a frame that is shaped as two 2:1 views.
_EYES_ALIKE, _EYES_ALIKE_BY_SHAPE = (0.75, 0.4), (0.6, 0.15)
_LEAST_PARALLAX_PX = 0.5
_LEAST_RIM_BRIGHTNESS = 0.55  # of a fisheye's circle, over that of its middle
_MOST_GLOW = 0.25  # just outside the circle, over the brightness of its rim
_BLACK, _BLANK_DEVIATION = 24, 2  # grey levels
_WIDEST_BAR = 0.4
# Votes. A frame with plain edges, or a first frame that may be a title, counts half against 360.
_WEAK_VOTE, _SETTLED_360, _SETTLED_FLAT, _SETTLED_FLAT_AT_TWO_TO_ONE = 0.5, 2, 1.5, 2.5
_FRAMES_FOR_STEREO = 3


class _Flat(Enum):
    """Why a frame is not read as 360."""

    BLANK = auto()
    NO_EVIDENCE = auto()  # its edges match, but so do those of slides
    BROKEN_SEAM = auto()
    BROKEN_SEAM_WITH_POLES = auto()


def decoding_budget(plain: Layout) -> int:
    """How many pixels may be decoded after key frames to reach samples: more where 360 is likely."""
    return _720P * (40 if _is_two_to_one(_aspect(plain)) else 6)


def guess_layout(
    plain: Layout, pictures: Iterable[Picture], is_ambisonic: Callable[[], bool] = lambda: False
) -> Probed[Layout]:
    """The layout that most of the pictures show: the first frame, then others, which are read only until it is settled.

    Ambisonic sound decides for a frame of the usual shape whose edges tell nothing.
    """
    aspect = _aspect(plain)
    if not _FRAME_ASPECTS[0] <= aspect <= _FRAME_ASPECTS[1]:
        return Probed(plain, "no spherical metadata, and no 360 layout has this shape")
    two_to_one = _is_two_to_one(aspect)
    spherical: Counter[Probed[Layout]] = Counter()
    flat: Counter[_Flat] = Counter()
    lead = 0.0
    for number, picture in enumerate(pictures):
        verdict = _read_frame(plain, _grey(picture))
        if isinstance(verdict, _Flat):
            flat[verdict] += 1
            if verdict != _Flat.BLANK:
                lead -= _WEAK_VOTE if number == 0 or verdict == _Flat.NO_EVIDENCE else 1
        else:
            spherical[verdict] += 1
            lead += 1
        if lead >= _SETTLED_360 or -lead >= (_SETTLED_FLAT_AT_TWO_TO_ONE if two_to_one else _SETTLED_FLAT):
            break
    if lead > 0:
        return spherical.most_common(1)[0][0]
    broken = flat[_Flat.BROKEN_SEAM] + (0 if two_to_one else flat[_Flat.BROKEN_SEAM_WITH_POLES])
    if _is_usual(aspect) and 2 * broken < flat.total() + spherical.total() and is_ambisonic():
        whole = replace(plain, projection="equirectangular")
        return Probed(whole, "no spherical metadata, but shape and sound are those of 360 video", guessed=True)
    sign = "the left and right edges do not join" if broken else "no sign of a seam and of poles"
    return Probed(plain, f"no spherical metadata, and {sign}", guessed=two_to_one)


def guess_stereo(pictures: Iterable[Picture]) -> str:
    """The packing of a clip that is known to be 360. A title may come first, and shows none."""
    for picture in islice(pictures, _FRAMES_FOR_STEREO):
        frame = _grey(picture)
        packing = _stereo_packing(frame, _aspect(picture.layout))
        if packing != "mono" or seams.measure_seam(_measurable(frame)).lead > _LEAST_LEAD:
            return packing
    return "mono"


def _read_frame(plain: Layout, frame: Image) -> Probed[Layout] | _Flat:
    aspect = _aspect(plain)
    if cv2.meanStdDev(frame)[1].item() < _BLANK_DEVIATION:
        return _Flat.BLANK
    if _is_two_to_one(aspect) and _has_two_circles(frame):
        return Probed(replace(plain, projection=FISHEYE), "two circles on black", guessed=True)
    if barred := _within_bars(plain, frame):
        return Probed(barred, "no spherical metadata, but the edges within the bars join", guessed=True)
    layout = replace(plain, projection="equirectangular", stereo=_stereo_packing(frame, aspect))
    eye = _measurable(layout.eye(frame))
    seam = seams.measure_seam(eye)
    eye_height, eye_width = replace(layout, projection="flat").picture_shape
    eye_aspect = eye_width / eye_height
    squeezed = layout.stereo == "left-right" and eye_aspect < _USUAL_ASPECTS[0]
    if _is_sphere(eye, seam, eye_aspect) and not (squeezed and _may_be_tiled(frame, eye)):
        return Probed(layout, "no spherical metadata, but the left and right edges join", guessed=True)
    if layout.stereo == "left-right" and _is_two_to_one(aspect) and _is_half_sphere(frame):
        reason = "no spherical metadata, but two square views whose poles converge"
        return Probed(replace(layout, bounds=FRONT_HALF), reason, guessed=True)
    if packing := _cube_packing(frame):
        reason = "no usable metadata, but the faces of a cube join"
        return Probed(replace(plain, projection=packing), reason, guessed=True)
    mismatched = seam.detail > _LEAST_DETAIL and seam.match < _LEAST_SHARE_OF_DETAIL * seam.detail
    if not mismatched and seam.jump < _MOST_JUMP:
        return _Flat.NO_EVIDENCE
    with_poles = _is_two_to_one(aspect) and _both_converge(seams.measure_poles(eye), _CLEAR_POLE)
    return _Flat.BROKEN_SEAM_WITH_POLES if with_poles else _Flat.BROKEN_SEAM


def _is_sphere(eye: Array, seam: seams.Seam, aspect: float = 2) -> bool:
    """`aspect` is the eye's shape as it is stored."""
    return _has_seam_and_pole(eye, seam, aspect) and not _is_composed(eye)


def _is_composed(eye: Array) -> bool:
    """Whether the seam and the pole are those of a design: a pattern beside bars or an inset, or a reflection."""
    caps = seams.measure_caps(eye)
    if all(cap.bar > _BAR_AT_BOTH_ENDS for cap in caps):
        return True
    if not any(cap.roundness < _MOST_CAP_ROUNDNESS and cap.bar < _BAR for cap in caps):
        return True
    return seams.measure_inset(eye) > _MOST_INSET or seams.measure_reflection(eye) > _MOST_REFLECTION


def _has_seam_and_pole(eye: Array, seam: seams.Seam, aspect: float) -> bool:
    """The better the poles, the less is asked of the seam."""
    continues = seam.match > max(_LEAST_MATCH, _LEAST_SHARE_OF_DETAIL * seam.detail)
    drawn = seam.symmetry > _MOST_SYMMETRY or seam.border > _MOST_BORDER
    drawn = drawn or seam.detail < _LEAST_SHARE_OF_DETAIL * seam.match  # the edge is a line of its own
    if not continues or drawn or seam.lead < _LEAST_LEAD_WITH_POLES:
        return False
    poles = seams.measure_poles(eye)
    if _both_converge(poles, _UNMISTAKABLE_POLE) and aspect >= _USUAL_ASPECTS[0]:
        return seam.jump < _MOST_BLOCKY_JUMP or seam.lead > _STRONG_LEAD
    # A strong seam may lie between two exposures, and may have a door frame or a stitching fault elsewhere.
    strong = seam.lead > _STRONG_LEAD and not _are_blank(poles)
    if seams.measure_cut(eye) > (_MOST_CUT_WITH_STRONG_SEAM if strong else _MOST_CUT):
        return False
    if seam.jump > _MOST_JUMP and not strong:
        return False
    repetition = seams.measure_repetition(eye)
    clear = _both_converge(poles, _CLEAR_POLE)
    if aspect < _USUAL_ASPECTS[0]:  # stretched to 2:1, any picture looks somewhat drawn out
        return clear and seam.lead > _LEAST_LEAD and repetition < _MOST_REPETITION
    if clear:
        return repetition < _MOST_REPETITION_WITH_POLES
    # One pole will do, since a logo or a patch may cover the other. Beside blank bands, it must be sharper.
    if _are_blank(poles):
        has_pole = any(_converges(pole, _SHARP_POLE) for pole in poles)
    else:
        has_pole = any(_converges(pole, _CLEAR_POLE if _are_blank([pole]) else _FAINT_POLE) for pole in poles)
    return has_pole and seam.lead > _LEAST_LEAD and repetition < _MOST_REPETITION


def _converges(pole: seams.Pole, grade: seams.Pole) -> bool:
    return pole.detail < grade.detail and pole.roundness < grade.roundness


def _both_converge(poles: Sequence[seams.Pole], grade: seams.Pole) -> bool:
    return all(_converges(pole, grade) for pole in poles) and not _are_blank(poles)


def _are_blank(poles: Sequence[seams.Pole]) -> bool:
    return all(pole.detail < _BLANK_POLE_DETAIL for pole in poles)


def _may_be_tiled(frame: Image, eye: Array) -> bool:
    """Two copies of a tile side by side join as squeezed stereo does, but have neither parallax nor sharp poles."""
    sharp = _both_converge(seams.measure_poles(eye), _SHARP_POLE)
    unbarred = all(cap.bar < _BAR for cap in seams.measure_caps(eye))
    return not ((sharp and unbarred) or _has_parallax(frame))


def _has_parallax(frame: Image) -> bool:
    left, right = (np.ascontiguousarray(view) for view in np.hsplit(frame, 2))
    return seams.measure_parallax(left, right) > _LEAST_PARALLAX_PX


def _is_half_sphere(frame: Image) -> bool:
    """VR180 has no seam. So it needs parallax, which one picture shown twice lacks, or else unmistakable poles."""
    if _is_black_outside(*_two_squares(frame)):  # the rim of a binocular mask is drawn out as a pole is
        return False
    side = seams.SHAPE[0]
    square = cv2.resize(np.hsplit(frame, 2)[0], (side, side), interpolation=cv2.INTER_AREA)
    poles = seams.measure_poles(square.astype(np.float32))
    if _both_converge(poles, _UNMISTAKABLE_POLE):
        return True
    return _both_converge(poles, _HALF_SPHERE_POLE) and _has_parallax(frame)


def _within_bars(plain: Layout, frame: Image) -> Layout | None:
    """The layout of a panorama between black bars."""
    rows, columns = frame.shape
    top, left = _bar_width(frame.max(axis=1)), _bar_width(frame.max(axis=0))
    height, width = rows - 2 * top, columns - 2 * left
    has_bars = min(height / rows, width / columns) < 1 - _ASPECT_TOLERANCE / 2
    if not has_bars or not _is_two_to_one(_aspect(plain) * (width / columns) / (height / rows)):
        return None
    inner = _measurable(frame[top + 1 : rows - top - 1, left + 1 : columns - left - 1])  # the bars bleed by a pixel
    if not _is_sphere(inner, seams.measure_seam(inner)):
        return None
    return replace(plain, projection="equirectangular", bounds=(-left / width, -top / height) * 2)


def _bar_width(brightest: Array) -> int:
    """Of black bars at both ends, which are equal."""
    width = min(int(np.argmax(side > _BLACK)) for side in (brightest, brightest[::-1]))
    return width if width < _WIDEST_BAR * len(brightest) else 0


def _two_squares(frame: Image) -> tuple[Image, Array]:
    """A small copy, and each pixel's distance from the centre of its half, which is 1 at the half's sides."""
    small = cv2.resize(frame, (128, 64), interpolation=cv2.INTER_AREA)
    return small, np.tile(2 * np.linalg.norm(grid((64, 64)) - 0.5, axis=-1), 2)


def _is_black_outside(small: Image, radius: Array) -> bool:
    return bool(np.mean(small[radius > 1.08] < _BLACK) > 0.97)


def _has_two_circles(frame: Image) -> bool:
    small, radius = _two_squares(frame)
    middle, rim = small[radius < 0.85], small[(radius > 0.88) & (radius < 0.95)]
    lit_to_the_rim = np.mean(middle > _BLACK) > 0.8 and rim.mean() > _LEAST_RIM_BRIGHTNESS * middle.mean()
    sharp_rim = small[(radius > 1.03) & (radius < 1.08)].mean() < _MOST_GLOW * rim.mean()
    return bool(_is_black_outside(small, radius) and lit_to_the_rim and sharp_rim)


def _cube_packing(frame: Image) -> str | None:
    at_edges = {name: seams.measure_cube_edges(frame, name) for name in cubemap.FACES}
    matches = {name: np.sort(each)[int(_BARE_CUBE_EDGES * len(each))] for name, each in at_edges.items()}
    best = max(matches, key=matches.__getitem__)
    if matches[best] < _LEAST_CUBE_MATCH:
        return None
    further_in = seams.measure_cube_edges(frame, best, further_in=True)
    leads = at_edges[best] - np.maximum(further_in, seams.measure_cube_chance(frame, best) - _USUAL_CHANCE).clip(0)
    return best if np.median(leads) > _LEAST_CUBE_LEAD else None


def _stereo_packing(frame: Image, aspect: float) -> str:
    """The packing under which the two halves of a grey frame are the same scene."""
    small = cv2.resize(frame, (96, 96), interpolation=cv2.INTER_AREA).astype(np.float32)
    detail = small - cv2.GaussianBlur(small, (0, 0), 4)
    for axis, packing, eye_aspect in ((0, "top-bottom", 2 * aspect), (1, "left-right", aspect / 2)):
        least_match, least_lead = _EYES_ALIKE_BY_SHAPE if _is_two_to_one(eye_aspect) else _EYES_ALIKE
        first, second = np.split(detail, 2, axis=axis)
        shifted = np.roll(second, len(small) // 8, axis=axis)  # stripes and flat colour match at any shift
        match = seams.correlation(first.ravel(), second.ravel())
        by_chance = seams.correlation(first.ravel(), shifted.ravel())
        if match > least_match and match - by_chance > least_lead:
            return packing
    return "mono"


def _grey(picture: Picture) -> Image:
    return np.ascontiguousarray(picture.shown(SAMPLE_SHAPE, "gray"))


def _measurable(image: Image) -> Array:
    return cv2.resize(image, seams.SHAPE[::-1], interpolation=cv2.INTER_AREA).astype(np.float32)


def _aspect(layout: Layout) -> float:
    return layout.shape[1] / layout.shape[0]


def _is_usual(aspect: float) -> bool:
    return _USUAL_ASPECTS[0] <= aspect <= _USUAL_ASPECTS[1]


def _is_two_to_one(aspect: float) -> bool:
    return abs(aspect - 2) < _ASPECT_TOLERANCE
