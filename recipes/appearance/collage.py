"""Training samples: scaled, turned and relit pictures side by side, with faces, decoys and text pasted in."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from gazecast.geometry import Array, Image, Shape
from gazecast.geometry.plane import CANVAS_PIXELS
from gazecast.networks.appearance import GAZE_STRIDE
from gazecast.training.engine import Batch
from recipes.appearance.centre_bias import bias_index
from recipes.appearance.degrade import degrade, relight
from recipes.appearance.face_labels import CLOSE_UPS, DOUBTFUL, SURE, centred_in
from recipes.appearance.face_targets import face_targets
from recipes.appearance.lettering import add_caption, add_watermark, blend
from recipes.appearance.pictures import Example
from recipes.appearance.teacher import COMPONENTS

FEATURE_STRIDE = 16
MOST_TILES = 4
_KIND_SHARES = {"photos": 0.25, "places": 0.28, "crowds": 0.18, "frames": 0.08, "panoramas": 0.12, "graphics": 0.09}
_MAYBE_TEXT = 0.12  # above this probability from the teacher, a place is not taught as being without text
_SKIN = (60, 138, 85), (255, 173, 125)  # bounds in YCrCb, after Chai and Ngan 1999
_GAZE, _KNOWN, _X, _Y = range(4)  # the layers of a sheet


@dataclass
class _Sheet:
    image: Image
    text: Image
    layers: Array  # at GAZE_STRIDE: gaze, where it holds, and the place in the source picture
    text_known: Array
    tile: Array  # which picture each cell belongs to
    bias: Array  # and the index of that picture's centre bias
    features: Array  # at FEATURE_STRIDE; zero where unknown
    faces: list[Array] = field(default_factory=lambda: [np.zeros((0, 9))])

    @classmethod
    def blank(cls, shape: Shape) -> "_Sheet":
        cells = shape[0] // GAZE_STRIDE, shape[1] // GAZE_STRIDE
        features = np.zeros((shape[0] // FEATURE_STRIDE, shape[1] // FEATURE_STRIDE, COMPONENTS), np.float32)
        return cls(
            np.zeros((*shape, 3), np.uint8), np.zeros(shape, np.uint8), np.zeros((*cells, 4), np.float32),
            np.ones(cells, np.float32), np.zeros(cells, np.int64), np.zeros(cells, np.int64), features,
        )  # fmt: skip


def _cells(area: Array, stride: int) -> tuple[slice, slice]:
    """The cells that a box (x0, y0, x1, y1) touches."""
    left, top, right, bottom = (max(0, int(edge)) for edge in area)
    return np.s_[top // stride : -(-bottom // stride), left // stride : -(-right // stride)]


class Collages:
    def __init__(self, examples: list[Example], lines: list[Image]) -> None:
        usable = [example for example in examples if not example.held_out]
        self._lines = lines
        self._kinds = [[example for example in usable if example.kind == kind] for kind in _KIND_SHARES]
        self._faces = [(each, face[1:5]) for each in usable for face in each.faces if _is_clear(face)]
        # Frames of a video repeat their faces, while the portraits are all different and the most varied.
        odds = {"portraits": 5.0, "photos": 2.0, "voices": 1.0, "crowds": 0.6}
        self._face_odds = np.cumsum([odds.get(example.kind, 0.4) for example, _ in self._faces])
        self._false_faces = [(each, box) for each in usable for box in each.false_faces]
        self._skin = [(each, box) for each in usable if each.kind not in CLOSE_UPS for box in _bare_skin(each)]
        self._halves: dict[int, Image] = {}

    def make(self, random: np.random.Generator, shape: Shape) -> Batch:
        sheet = _Sheet.blank(shape)
        areas, zoom = _layout(shape, random)
        for number, area in enumerate(areas):
            self._draw(sheet, number, area, zoom, random)
        if random.random() < 0.4:
            for _ in range(random.integers(1, 4)):
                self._paste(sheet, random)
        if len(areas) == 1 and random.random() < 0.12:
            _add_bars(sheet, random)
        self._letter(sheet, random)
        gaze, known, x, y = sheet.layers.transpose(2, 0, 1).copy()
        text = cv2.resize(sheet.text, gaze.shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
        return {
            "image": degrade(sheet.image, random), "gaze": gaze, "known": known, "x": x, "y": y, "tile": sheet.tile,
            "bias": sheet.bias, "features": sheet.features, "text": text,
            "text_known": np.maximum(sheet.text_known, text > 0), **face_targets(np.vstack(sheet.faces), shape),
        }  # fmt: skip

    def _any(self, random: np.random.Generator) -> Example:
        pool = self._kinds[random.choice(len(self._kinds), p=list(_KIND_SHARES.values()))] or self._kinds[0]
        return pool[random.integers(len(pool))]

    def _draw(self, sheet: _Sheet, number: int, area: Array, zoom: float, random: np.random.Generator) -> None:
        """Fill an area, whose edges are multiples of FEATURE_STRIDE, with a part of one picture."""
        example, window = self._any(random), area[2:] - area[:2]
        if example.kind == "crowds" and random.random() < 0.4:
            zoom *= 1.7  # as the finer pass for small faces sees it
        scale = zoom * np.sqrt(CANVAS_PIXELS / example.size.prod()) * np.exp(random.normal(0, 0.05, 2))
        scale *= max(1, (window / (scale * example.size)).max())
        centre = example.size / 2 + random.uniform(-0.5, 0.5, 2) * (example.size - window / scale)
        warp = _warp(random, centre, scale, window / 2, spread_deg=3)
        pixels, cells, coarse = (_cells(area, stride) for stride in (1, GAZE_STRIDE, FEATURE_STRIDE))

        def onto(values: Array, stride: int, border: int = cv2.BORDER_REPLICATE) -> Array:
            to_cells = warp / stride * [*(example.size / values.shape[1::-1]), 1]
            return _affine(values, to_cells, window // stride, border)

        assert example.gaze is not None and example.features is not None and example.maybe_text is not None
        sheet.image[pixels] = relight(self._resample(example, warp, window), random)
        rows, columns = example.gaze.shape
        x, y = np.meshgrid(*((np.arange(side, dtype=np.float32) + 0.5) / side - 0.5 for side in (columns, rows)))
        layers = onto(cv2.merge([example.gaze, np.ones_like(x), x, y]), GAZE_STRIDE, cv2.BORDER_CONSTANT)
        layers[..., _KNOWN] = layers[..., _KNOWN] > 0.99
        sheet.layers[cells], sheet.tile[cells], sheet.bias[cells] = layers, number, bias_index(example.kind)
        sheet.features[coarse] = onto(example.features.astype(np.float32), FEATURE_STRIDE)
        if example.text is not None:
            sheet.text[pixels] = onto(example.text, 1)
        if not example.name.startswith("slide-"):
            sheet.text_known[cells] = onto(example.maybe_text, GAZE_STRIDE) < _MAYBE_TEXT
        faces = _moved(example.faces, warp)
        visible = _visible_share(faces, np.r_[0, 0, window])
        faces[visible < 0.6, 0] = DOUBTFUL
        sheet.faces.append(faces[visible > 0.15] + np.r_[0, np.tile(area[:2], 4)])

    def _patch(self, random: np.random.Generator) -> tuple[Example, Array, bool]:
        """A face or, so that the blending itself means nothing, a decoy: a false face, bare skin or anything."""
        draw = random.random()
        if draw < 0.5:
            return *self._faces[np.searchsorted(self._face_odds, random.random() * self._face_odds[-1])], True
        pool = self._false_faces if draw < 0.73 else self._skin if draw < 0.94 else []
        if pool:
            return *pool[random.integers(len(pool))], False
        example = self._any(random)
        corner = random.uniform(0.1, 0.6, 2) * example.size
        return example, np.r_[corner, corner + np.array([70, 90])], False

    def _paste(self, sheet: _Sheet, random: np.random.Generator) -> None:
        example, box, is_face = self._patch(random)
        (height, width), sides = sheet.text.shape, box[2:] - box[:2]
        tallest = min((1.05 if is_face else 0.6) * height if random.random() < 0.5 else 70, 3.5 * sides[1])
        tall = np.exp(random.uniform(np.log(max(12, tallest / 5)), np.log(max(tallest, 20))))
        scale = tall / sides[1] * np.exp(random.normal(0, 0.06, 2))
        reach = random.uniform(1.1, 1.35) if example.kind in CLOSE_UPS else random.uniform(1.4, 2.6)
        size = np.minimum(np.ceil(scale * sides * [reach * 1.15, reach]), [width, height]).astype(int)
        corner = random.integers(0, [width, height] - size + 1)
        area = np.r_[corner, corner + size]
        present = np.vstack(sheet.faces)
        covered = _visible_share(present, area)
        if (covered > 0).sum() > 2:
            return
        present[covered > 0.1, 0] = DOUBTFUL
        warp = _warp(random, (box[:2] + box[2:]) / 2, scale, size / 2, spread_deg=12 if is_face else 35)
        x, y = (np.linspace(-1, 1, side, dtype=np.float32) for side in size)
        opacity = ((1 - np.hypot(x, y[:, None])) * random.uniform(4, 10)).clip(0, 1).astype(np.float32)
        blend(sheet.image[_cells(area, 1)], relight(self._resample(example, warp, size), random), opacity)
        sheet.text[_cells(area, 1)][opacity > 0.5] = 0
        sheet.layers[_cells(area + np.array([-4, -4, 4, 4]), GAZE_STRIDE)][..., _KNOWN] = 0
        sheet.features[_cells(area, FEATURE_STRIDE)] = 0
        faces = _moved(example.faces, warp)
        off_centre = np.linalg.norm((faces[:, 1:3] + faces[:, 3:5]) / size - 1, axis=1)
        faces[off_centre > 0.5, 0] = DOUBTFUL
        sheet.faces = [present, faces[off_centre < 1.1] + np.r_[0, np.tile(corner, 4)]]

    def _letter(self, sheet: _Sheet, random: np.random.Generator) -> None:
        """A caption's gaze is unknown. A watermark is assumed to draw none, since viewers of a video soon ignore it."""
        if random.random() < 0.3:
            mask = np.zeros_like(sheet.text)
            for _ in range(random.integers(1, 3)):
                add_caption(sheet.image, mask, self._lines, random)
            cover = cv2.resize(mask, sheet.tile.shape[::-1], interpolation=cv2.INTER_AREA)
            near = cv2.dilate(cover, np.ones((5, 5), np.uint8)) > 0
            sheet.layers[near, _KNOWN] = 0
            sheet.features[near[2::4, 2::4]] = 0
            sheet.text |= mask
            faces = np.vstack(sheet.faces)
            columns, rows = ((faces[:, 1:3] + faces[:, 3:5]) / (2 * GAZE_STRIDE)).astype(int).T
            hidden = near[rows.clip(0, len(near) - 1), columns.clip(0, near.shape[1] - 1)]
            faces[hidden & (faces[:, 4] - faces[:, 2] < 60), 0] = DOUBTFUL
            sheet.faces = [faces]
        if random.random() < 0.12:
            add_watermark(sheet.image, sheet.text, self._lines, random)

    def _resample(self, example: Example, warp: Array, size: Array) -> Image:
        image = example.image
        while np.sqrt(abs(np.linalg.det(warp[:, :2]))) < 0.55:  # interpolation alone would alias
            if id(image) not in self._halves:
                self._halves[id(image)] = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            image, warp = self._halves[id(image)], warp * [2, 2, 1]
        return _affine(image, warp, size, cv2.BORDER_REPLICATE)


def _layout(shape: Shape, random: np.random.Generator) -> tuple[list[Array], float]:
    """The tiles' areas and their zoom. On the sphere and in a call grid, people are much smaller than in a photo."""
    height, width = shape
    across, down = (
        FEATURE_STRIDE * round(side * random.uniform(0.35, 0.65) / FEATURE_STRIDE) for side in (width, height)
    )
    draw = random.random()
    if draw < 0.76:
        close_up = random.random() < 0.12
        return [np.array([0, 0, width, height])], random.uniform(1.3, 2.4) if close_up else np.exp(
            random.normal(0, 0.16)
        )
    rows = [(0, height)] if draw < 0.86 else [(0, down), (down, height)]
    areas = [np.array([x0, y0, x1, y1]) for x0, x1 in ((0, across), (across, width)) for y0, y1 in rows]
    return areas, random.uniform(0.35, 0.8)


def _add_bars(sheet: _Sheet, random: np.random.Generator) -> None:
    """Black bars above and below, or at the sides as around portrait video. Nobody looks at them."""
    height, width = sheet.text.shape
    if random.random() < 0.6:
        bar = GAZE_STRIDE * int(random.uniform(0.06, 0.2) * height / GAZE_STRIDE)
        areas = np.array([[0, 0, width, bar], [0, height - bar, width, height]])
    else:
        bar = GAZE_STRIDE * int(random.uniform(0.1, 0.3) * width / GAZE_STRIDE)
        areas = np.array([[0, 0, bar, height], [width - bar, 0, width, height]])
    faces = np.vstack(sheet.faces)
    shade = random.integers(0, 18)
    for area in areas:
        sheet.image[_cells(area, 1)], sheet.text[_cells(area, 1)] = shade, 0
        sheet.layers[_cells(area, GAZE_STRIDE)][..., _GAZE] = 0
        sheet.features[_cells(area, FEATURE_STRIDE)] = 0
        faces[_visible_share(faces, area) > 0.4, 0] = DOUBTFUL
    sheet.faces = [faces]


def _is_clear(face: Array) -> bool:
    return face[0] >= SURE and face[4] - face[2] >= 32 and np.isfinite(face).all()


def _bare_skin(example: Example) -> Array:
    """Boxes on the skin below and beside faces, which is mostly hands and arms."""
    faces = np.array([face[1:5] for face in example.faces if _is_clear(face)])
    if not len(faces):
        return np.zeros((0, 4))
    side = np.median(faces[:, 3] - faces[:, 1])
    skin = cv2.inRange(cv2.cvtColor(example.image[::4, ::4], cv2.COLOR_RGB2YCrCb), *_SKIN)
    _, _, stats, centres = cv2.connectedComponentsWithStats(cv2.erode(skin, np.ones((2, 2), np.uint8)))
    areas = stats[:, cv2.CC_STAT_AREA] * 16 / side**2
    centres = 4 * centres[(areas > 0.08) & (areas < 1.5)]
    boxes = np.hstack([centres - side / 2, centres + side / 2])
    heads = example.faces[:, 1:5] + side / 3 * np.array([-1, -1, 1, 1])
    return boxes[~centred_in(boxes, heads).any(axis=1)][:6]


def _visible_share(faces: Array, area: Array) -> Array:
    """How much of each face's box lies in the area."""
    inside = np.clip(faces[:, 3:5], area[:2], area[2:]) - np.clip(faces[:, 1:3], area[:2], area[2:])
    return inside.prod(axis=1) / np.maximum((faces[:, 3:5] - faces[:, 1:3]).prod(axis=1), 1)


def _warp(random: np.random.Generator, centre: Array, scale: Array, target: Array, spread_deg: float) -> Array:
    """An affine map that takes `centre` to `target`, mirrored half the time."""
    angle = np.radians(random.normal(0, spread_deg)) * (random.random() < 0.6)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * scale * [1 if random.random() < 0.5 else -1, 1]
    return np.column_stack([linear, target - linear @ centre])


def _affine(image: Array, warp: Array, size: Array, border: int) -> Array:
    """`warp` measures from pixel corners, and OpenCV from pixel centres."""
    centred = np.column_stack([warp[:, :2], warp @ [0.5, 0.5, 1] - 0.5])
    return cv2.warpAffine(image, centred, (int(size[0]), int(size[1])), flags=cv2.INTER_LINEAR, borderMode=border)


def _moved(faces: Array, warp: Array) -> Array:
    first, last, eyes, mouth = faces[:, 1:].reshape(-1, 4, 2).transpose(1, 0, 2)
    centre, eyes, mouth = np.array([(first + last) / 2, eyes, mouth]) @ warp[:, :2].T + warp[:, 2]
    half = (last - first) / 2 * np.linalg.norm(warp[:, :2], axis=0)
    return np.column_stack([faces[:, 0], centre - half, centre + half, eyes, mouth])
