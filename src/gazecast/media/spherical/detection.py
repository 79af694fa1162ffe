"""Telling a 360 picture from a flat one when the file does not say."""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from gazecast.geometry import Array, Image, Plane, grid
from gazecast.media.probed import Probed
from gazecast.media.spherical import cubemap
from gazecast.media.spherical.layout import EYES, FRONT_HALF, Layout
from gazecast.media.spherical.metadata import FISHEYE
from gazecast.media.video.picture import Picture

_SHAPE = (256, 512)
_EYE_ASPECTS = (0.95, 4.2)  # stereo frames squeeze or stretch an eye this far
_USUAL_ASPECTS = (1.7, 2.05)  # 2:1, and 16:9 as some services store it
_FAR_COLUMNS = np.array([30, 45, 60, 80, 100, 128])
# On the panoramas and 360 clips at hand the seam beats far columns by 0.32 or more, and on 600 photos by under 0.2.
_SEAM_LEAD = 0.25
_LEAST_DETAIL = 0.3  # neighbouring columns agree less than this only where there is noise or nothing
_CUBE_AGREEMENT = 0.35
_BLACK = 24


def guess_layout(plain: Layout, pictures: Iterable[Picture], *, sounds_spherical: bool) -> Probed[Layout]:
    """Decide from the first of the pictures that has detail at its edges; failing that, from shape, poles and sound."""
    aspect = plain.shape[1] / plain.shape[0]
    if not _EYE_ASPECTS[0] <= aspect <= _EYE_ASPECTS[1]:
        return Probed(plain, "no spherical metadata, and no 360 layout has this shape")
    whole = replace(plain, projection="equirectangular")
    usual, exact = _USUAL_ASPECTS[0] <= aspect <= _USUAL_ASPECTS[1], abs(aspect - 2) < 0.02
    poles = False
    for picture in pictures:
        frame = np.ascontiguousarray(picture.shown((2 * _SHAPE[0], 2 * _SHAPE[1]), "gray"))
        if (framed := _on_black(plain, frame)) is not None:
            return framed
        layout = replace(whole, stereo=stereo_packing(frame))
        eye = cv2.resize(layout.eye(frame), _SHAPE[::-1], interpolation=cv2.INTER_AREA).astype(np.float32)
        joins, poles = _edges_join(eye), poles or _poles_converge(eye)
        if joins and (usual or layout.stereo != "mono" or poles):
            return Probed(layout, "no spherical metadata, but the left and right edges join", guessed=True)
        if layout.stereo == "left-right" and exact and poles:
            reason = "no spherical metadata, but two square views whose poles converge"
            return Probed(replace(layout, bounds=FRONT_HALF), reason, guessed=True)
        matches = {name: _cube_edges_join(frame, name) for name in cubemap.FACES}
        if matches[best := max(matches, key=matches.__getitem__)] > _CUBE_AGREEMENT:
            reason = "no usable metadata, but the faces of a cube join"
            return Probed(replace(plain, projection=best), reason, guessed=True)
        if joins is not None and not (exact and sounds_spherical and poles):
            return Probed(plain, "no spherical metadata, and the left and right edges do not join", guessed=exact)
    if usual and sounds_spherical:
        return Probed(whole, "no spherical metadata, but shape and sound are those of 360 video", guessed=True)
    if exact and poles:
        return Probed(whole, "no spherical metadata, but a 2:1 shape and poles that converge", guessed=True)
    return Probed(plain, "no spherical metadata, and no sign of a seam or of poles", guessed=exact)


def _on_black(plain: Layout, frame: Image) -> Probed[Layout] | None:
    """Fisheye lenses, or a panorama between bars."""
    aspect, small = plain.shape[1] / plain.shape[0], frame.astype(np.float32)
    if abs(aspect - 2) < 0.05 and _has_two_circles(frame):
        return Probed(replace(plain, projection=FISHEYE), "two circles on black", guessed=True)
    (top, bottom), (left, right) = (_lit(frame.max(axis=axis)) for axis in (1, 0))
    width, height = (right - left) / frame.shape[1], (bottom - top) / len(frame)
    if min(width, height) < 0.98 and abs(aspect * width / height - 2) < 0.04:
        inner = cv2.resize(
            small[top + 1 : bottom - 1, left + 1 : right - 1], _SHAPE[::-1], interpolation=cv2.INTER_AREA
        )
        if _edges_join(inner):
            bars = np.array([left, top, frame.shape[1] - right, len(frame) - bottom]) / (
                [right - left, bottom - top] * 2
            )
            layout = replace(plain, projection="equirectangular", bounds=tuple((-bars).tolist()))
            return Probed(layout, "no spherical metadata, but the edges within the bars join", guessed=True)
    return None


def _lit(brightest: Array) -> tuple[int, int]:
    """The stretch between black bars, which are of equal width."""
    bar = min(int(np.argmax(side > _BLACK)) for side in (brightest, brightest[::-1]))
    return (bar, len(brightest) - bar) if bar < 0.4 * len(brightest) else (0, len(brightest))


def _has_two_circles(frame: Image) -> bool:
    small = cv2.resize(frame, (128, 64), interpolation=cv2.INTER_AREA)
    radius = np.tile(2 * np.linalg.norm(grid((64, 64)) - 0.5, axis=-1), 2)
    return bool(np.mean(small[radius > 1.08] < _BLACK) > 0.97 and np.mean(small[radius < 0.9] > _BLACK) > 0.8)


def _cube_edges_join(frame: Image, projection: str) -> float:
    """How well most of the edges agree with those that they would meet."""
    first, second = (
        Plane().lookup(frame, points).T.astype(np.float32) for points in cubemap.edges(projection, frame.shape)
    )
    return float(np.quantile(_agreement(*(np.clip(rim[2:] - rim[:-2], -6, 6) for rim in (first, second))), 0.35))


def stereo_packing(frame: Image) -> str:
    """The packing under which the two halves of a grey frame are the same scene."""
    small = cv2.resize(frame, (96, 96), interpolation=cv2.INTER_AREA).astype(np.float32)
    detail = small - cv2.GaussianBlur(small, (0, 0), 4)
    for name, (rows, columns) in EYES.items():
        if rows * columns == 2:
            first, second = np.split(detail, 2, axis=0 if rows == 2 else 1)
            shifted = np.roll(second, 12, axis=0 if rows == 2 else 1)  # stripes and flat colour match at any shift
            alike, by_chance = (float(_agreement(first.ravel(), other.ravel())) for other in (second, shifted))
            if alike > 0.75 and alike - by_chance > 0.4:
                return name
    return "mono"


def _agreement(a: Array, b: Array) -> Array:
    """The correlation down each column, drawn towards 0 where there is hardly any detail."""
    faint = 0.16 * len(a)
    return (a * b).sum(axis=0) / np.sqrt(((a * a).sum(axis=0) + faint) * ((b * b).sum(axis=0) + faint))


def _edges_join(eye: Array) -> bool | None:
    """Whether the last column continues into the first; None if they are too bare to tell."""
    step, inner = np.abs(eye[:, 0] - eye[:, -1]).mean(), np.abs(eye[:, [0, -1]] - eye[:, [1, -2]]).mean()
    if step > 4 * inner + 6:
        return False
    detail = np.clip(eye[2:] - eye[:-2], -6, 6)  # clipped, so that one strong line cannot decide
    seam = _agreement(detail[:, 0], detail[:, -1])
    neighbours = _agreement(detail[:, [0, -1]], detail[:, [1, -2]]).min()
    # Horizons and mirror symmetry make the edges agree as well, but then distant columns agree too.
    level = np.median(
        _agreement(np.repeat(detail[:, [0, -1]], 6, axis=1), detail[:, np.r_[-_FAR_COLUMNS, _FAR_COLUMNS]])
    )
    mirror = np.median(_agreement(detail[:, _FAR_COLUMNS], detail[:, -1 - _FAR_COLUMNS]))
    if seam - max(level, mirror) > _SEAM_LEAD and seam > 0.45 * neighbours:
        return True
    return None if neighbours < _LEAST_DETAIL or seam > 0.8 * neighbours else False


def _poles_converge(eye: Array) -> bool:
    """Whether detail along the rows fades towards both poles. Black bars end it abruptly, and do not count."""
    smooth = cv2.blur(eye, (5, 1))
    detail = np.abs(smooth[:, 4:] - smooth[:, :-4]).mean(axis=1)
    middle = detail[64:-64].mean()
    nearby = max(detail[4:12].mean(), detail[-12:-4].mean())
    return bool(max(detail[:3].mean(), detail[-3:].mean()) < 0.3 * middle and nearby > 0.1 * middle > 0.1)
