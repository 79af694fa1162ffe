"""Training samples: scaled, turned and relit pictures side by side, with faces pasted in."""

from dataclasses import dataclass

import cv2
import numpy as np

from gazecast.geometry import Array, Image, Shape
from gazecast.geometry.plane import CANVAS_PIXELS
from gazecast.perception.faces import FACE_CHANNELS, FACE_STRIDE, OFFSET_GAIN
from gazecast.training.engine import Batch
from recipes.appearance.face_labels import SURE
from recipes.appearance.pictures import Source
from recipes.appearance.teacher import prior_of

GAZE_STRIDE = FACE_STRIDE // 2
_KIND_SHARES = {"photo": 0.71, "frame": 0.12, "panorama": 0.15, "talker": 0.02}
_SMALLEST_FACE = 9  # pixels of height; smaller faces are neither taught nor punished
_MOST_TILES = 6


@dataclass
class _Sheet:
    image: Image
    target: Array  # gaze, at GAZE_STRIDE
    prior: Array
    known: Array  # where the gaze target holds
    faces: list[Array]


class Collages:
    def __init__(self, sources: list[Source]) -> None:
        self._kinds = [[source for source in sources if source.kind == kind] for kind in _KIND_SHARES]
        usable = [source for source in sources if source.kind != "held_out"]
        faces = [(s, face) for s in usable for face in s.faces if face[0] >= SURE and face[4] - face[2] >= 36]
        # Frames of a video repeat their faces, while the portraits are all different and the most varied.
        odds = np.array([{"portrait": 3.0, "photo": 1.0}.get(source.kind, 0.25) for source, _ in faces])
        self._faces, self._face_odds = faces, odds / odds.sum()
        self._halves: dict[int, Image] = {}

    def make(self, random: np.random.Generator, shape: Shape) -> Batch:
        cells = shape[0] // GAZE_STRIDE, shape[1] // GAZE_STRIDE
        target, prior, known = np.zeros((3, *cells), np.float32)
        sheet = _Sheet(np.full((*shape, 3), random.choice([0, 30, 128]), np.uint8), target, prior, known, [])
        # On the sphere and in a call grid, people are much smaller than in a photo.
        zoom = np.exp(random.uniform(np.log(0.3), np.log(0.75)) if random.random() < 0.33 else random.normal(0.05, 0.2))
        left = 0
        for _ in range(_MOST_TILES):
            left = self._column(sheet, random, left, zoom)
            if left > shape[1] - 24:
                break
        if self._faces and random.random() < 0.4:
            for _ in range(random.integers(1, 4)):
                self._paste(sheet, random)
        faces = np.array(sheet.faces).reshape(-1, 9)
        gaze = {"target": sheet.target, "prior": sheet.prior, "known": sheet.known}
        return {"image": _degrade(sheet.image, random), **gaze, **face_targets(faces, shape)}

    def _column(self, sheet: _Sheet, random: np.random.Generator, left: int, zoom: float) -> int:
        """Fill a strip from `left` with pictures, one below the other, and say where it ends."""
        (height, width), top, right = sheet.image.shape[:2], 0, 0
        while top < height - 24:
            pool = self._kinds[random.choice(len(self._kinds), p=list(_KIND_SHARES.values()))] or self._kinds[0]
            source = pool[random.integers(len(pool))]
            size = np.array(source.image.shape[1::-1])
            scale = zoom * np.sqrt(CANVAS_PIXELS / size.prod()) * np.exp(random.normal(0, 0.05, 2))
            if right:
                scale *= max(1, (right - left) / (scale[0] * size[0]))
            extent = np.maximum(scale * size // FACE_STRIDE, 3).astype(int) * FACE_STRIDE
            right = right or min(width, left + extent[0])
            bottom = min(height, top + extent[1])
            window = np.array([right - left, bottom - top])
            centre = size / 2 + random.uniform(-0.5, 0.5, 2) * np.maximum(size - window / scale, 0)
            self._draw(sheet, source, _warp(random, centre, scale, window / 2, 4), (left, top, right, bottom), random)
            top = bottom
        return right

    def _draw(
        self, sheet: _Sheet, source: Source, warp: Array, area: tuple[int, ...], random: np.random.Generator
    ) -> None:
        left, top, right, bottom = area
        size = right - left, bottom - top
        sheet.image[top:bottom, left:right] = _relight(self._resample(source, warp, size), random)
        cells = np.s_[top // GAZE_STRIDE : bottom // GAZE_STRIDE, left // GAZE_STRIDE : right // GAZE_STRIDE]
        prior = prior_of(source, source.gaze.shape)
        layers = np.dstack([source.gaze * np.exp(prior), prior, np.ones_like(prior)])
        layers[..., 0] /= layers[..., 0].mean()
        layers[..., 1] -= np.log(np.exp(prior).mean())
        to_cells = warp / GAZE_STRIDE * [*np.divide(source.image.shape[1::-1], prior.shape[::-1]), 1]
        warped = _affine(layers, to_cells, (size[0] // GAZE_STRIDE, size[1] // GAZE_STRIDE), cv2.BORDER_CONSTANT)
        sheet.target[cells], sheet.prior[cells], sheet.known[cells] = (
            warped[..., 0],
            warped[..., 1],
            warped[..., 2] > 0.99,
        )
        for face in source.faces:
            moved = _move(face, warp)
            box = np.clip(moved[1:5], 0, size * 2)
            visible = (box[2:] - box[:2]).prod() / max((moved[3:5] - moved[1:3]).prod(), 1)
            if visible > 0.15:
                moved[0] *= visible > 0.6
                sheet.faces.append(moved + np.r_[0, [left, top] * 4])

    def _paste(self, sheet: _Sheet, random: np.random.Generator) -> None:
        """Blend in a face or, so that the blending itself means nothing, a patch without one."""
        source, face = self._faces[random.choice(len(self._faces), p=self._face_odds)]
        if decoy := random.random() < 0.25:
            source = self._kinds[0][random.integers(len(self._kinds[0]))]
            corner = random.uniform(0.1, 0.6, 2) * source.image.shape[1::-1]
            face = np.r_[0, corner, corner + np.array([100, 130]), np.zeros(4)]
            if len(source.faces):
                return
        height, width = sheet.image.shape[:2]
        tall = np.exp(random.uniform(np.log(13), np.log(0.85 * height if random.random() < 0.3 else 70)))
        scale = tall / (face[4] - face[2]) * np.exp(random.normal(0, 0.06, 2))
        reach = 1.15 if source.kind == "portrait" else random.uniform(1.3, 2.0)
        size = np.minimum(np.ceil(scale * (face[3:5] - face[1:3]) * [reach * 1.15, reach]), [width, height]).astype(int)
        left, top = random.integers(0, [width, height] - size + 1)
        area = np.r_[left, top, left + size[0], top + size[1]]
        if any((area[:2] < other[3:5]).all() and (other[1:3] < area[2:]).all() for other in sheet.faces):
            return
        warp = _warp(random, (face[1:3] + face[3:5]) / 2, scale, size / 2, 11)
        patch = _relight(self._resample(source, warp, tuple(size)), random)
        x, y = (np.linspace(-1, 1, side, dtype=np.float32) for side in size)
        alpha = ((1 - np.hypot(x, y[:, None])) * random.uniform(4, 10)).clip(0, 1)
        under = sheet.image[top : area[3], left : area[2]]
        under[:] = cv2.blendLinear(patch, np.ascontiguousarray(under), alpha, 1 - alpha)
        cells = (area // GAZE_STRIDE + [-1, -1, 2, 2]).clip(0)
        sheet.known[cells[1] : cells[3], cells[0] : cells[2]] = 0
        for other in [] if decoy else source.faces:
            moved = _move(other, warp)
            if (np.abs((moved[1:3] + moved[3:5]) / size - 1) < 0.9).all():
                moved[0] *= np.array_equal(other, face)
                sheet.faces.append(moved + np.r_[0, [left, top] * 4])

    def _resample(self, source: Source, warp: Array, size: tuple[int, ...]) -> Image:
        image = source.image
        while np.sqrt(abs(np.linalg.det(warp[:, :2]))) < 0.62:  # interpolation alone would alias
            if id(image) not in self._halves:
                self._halves[id(image)] = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            image, warp = self._halves[id(image)], warp * [2, 2, 1]
        return _affine(image, warp, size, cv2.BORDER_REPLICATE)


def face_targets(faces: Array, shape: Shape) -> Batch:
    """What the face head should give; `cues.faces.find_faces` reads it back."""
    rows, columns = shape[0] // FACE_STRIDE, shape[1] // FACE_STRIDE
    cells = np.stack(np.meshgrid(np.arange(columns) + 0.5, np.arange(rows) + 0.5))
    heat, weight = np.zeros((2, rows, columns), np.float32)
    known, values = np.ones_like(heat), np.zeros((FACE_CHANNELS - 1, rows, columns), np.float32)
    for face in faces:
        first, last, eyes, mouth = face[1:].reshape(4, 2, 1, 1) / FACE_STRIDE
        centre, sides = (first + last) / 2, np.maximum(last - first, 0.1)
        size = float(np.sqrt(sides.prod()))
        squared = ((cells - centre) ** 2).sum(axis=0)
        if face[0] < SURE or face[4] - face[2] < _SMALLEST_FACE or squared.min() > 0.5:
            known[squared < (0.5 * size + 1) ** 2] = 0
            continue
        bump = np.exp((squared.min() - squared) / (2 * max(0.55, size / 7) ** 2))
        near = (bump > 0.15) & (bump > heat)
        offsets = [(point - cells) * OFFSET_GAIN / size for point in (centre, eyes, mouth)]
        values[:, near] = np.concatenate([np.broadcast_to(np.log(sides), cells.shape), *offsets])[:, near]
        weight[near] = bump[near] / max(bump[near].sum(), 1)
        heat = np.maximum(heat, bump, dtype=np.float32)
    return {"heat": heat, "heat_known": known, "shape": values, "shape_weight": weight}


def _warp(random: np.random.Generator, centre: Array, scale: Array, target: Array, spread_deg: float) -> Array:
    """An affine map that takes `centre` to `target`, mirrored half the time."""
    angle = np.radians(random.normal(0, spread_deg)) * (random.random() < 0.7)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * scale * [random.choice([-1, 1]), 1]
    return np.column_stack([linear, target - linear @ centre])


def _affine(image: Array, warp: Array, size: tuple[int, ...], border: int) -> Array:
    """`warp` measures from pixel corners, and OpenCV from pixel centres."""
    centred = np.column_stack([warp[:, :2], warp @ [0.5, 0.5, 1] - 0.5])
    return cv2.warpAffine(image, centred, (int(size[0]), int(size[1])), flags=cv2.INTER_LINEAR, borderMode=border)


def _move(face: Array, warp: Array) -> Array:
    first, last, eyes, mouth = face[1:].reshape(4, 2)
    centre, eyes, mouth = np.array([(first + last) / 2, eyes, mouth]) @ warp[:, :2].T + warp[:, 2]
    half = (last - first) / 2 * np.linalg.norm(warp[:, :2], axis=0)
    return np.r_[face[0], centre - half, centre + half, eyes, mouth]


def _relight(image: Image, random: np.random.Generator) -> Image:
    if random.random() < 0.2:
        return image
    saturation = 0.0 if random.random() < 0.04 else random.uniform(0.6, 1.3)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
    gain = np.exp(random.normal(-0.05, 0.18) + random.normal(0, 0.05, 3))
    curve = 255 * np.linspace(random.uniform(0, 0.08), 1, 256) ** np.exp(random.normal(0, 0.22))
    return cv2.LUT(cv2.transform(image, mix * gain[:, None]), curve.astype(np.uint8))


def _degrade(image: Image, random: np.random.Generator) -> Image:
    if random.random() < 0.3:
        image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.4, 1.0))
    if random.random() < 0.25:
        _, packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(30, 85))])
        image = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return image
