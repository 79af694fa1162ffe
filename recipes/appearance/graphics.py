"""Made-up slides, cartoons and titled pictures: kinds of video that no set with gaze shows."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow

from gazecast.geometry import Array, Image
from recipes.appearance.lettering import add_caption, blend, contrasting, write
from recipes.appearance.pictures import Example

CLIP_ART = Path("/usr/share/openclipart/png")  # Debian's openclipart-png, in the public domain
_CHARACTERS, _PROPS = ("people", "animals"), ("food", "transportation", "recreation", "tools", "plants", "buildings")
_LARGEST_FILE_BYTES, _SPRITE_SIDE = 150_000, 256
_ROWS, _COLUMNS = 320, 512


def made_up(count: int, photos: list[Example], lines: list[Image]) -> Iterator[Example]:
    """Pictures whose text is known. `photos` serve as backgrounds and figures."""
    random = np.random.default_rng(0)
    characters, props = _sprites(_CHARACTERS, 400, random), _sprites(_PROPS, 300, random)
    for number in range(count):
        photo = photos[random.integers(len(photos))].image
        background = cv2.resize(photo, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
        text = np.zeros((_ROWS, _COLUMNS), np.uint8)
        kind = random.choice(["slide", "cartoon", "titled"], p=[0.25, 0.55, 0.2])
        if kind == "slide":
            image = _slide(background, text, lines, props, random)
        elif kind == "cartoon":
            image = _cartoon(background, characters, props, random)
        else:
            image = background
        for _ in range({"slide": 0, "cartoon": int(random.random() < 0.25), "titled": 2}[kind]):
            add_caption(image, text, lines, random)
        yield Example("graphics", f"{kind}-{number}", image, text=text)


def as_drawing(image: Image, random: np.random.Generator) -> Image:
    """Flat colours between dark lines."""
    smooth = cv2.medianBlur(cv2.medianBlur(image, 3), 3 if random.random() < 0.5 else 5)
    hue, saturation, value = cv2.split(cv2.cvtColor(smooth, cv2.COLOR_RGB2HSV))
    step = random.integers(28, 56)
    levels = ((np.arange(256) // step + 0.8) * step).clip(0, 255).astype(np.uint8)
    saturation = cv2.convertScaleAbs(saturation, alpha=random.uniform(1, 1.6))
    flat = cv2.cvtColor(cv2.merge([hue, saturation, cv2.LUT(value, levels)]), cv2.COLOR_HSV2RGB)
    paper = cv2.adaptiveThreshold(value, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 5, random.uniform(5, 12))
    return cv2.addWeighted(cv2.bitwise_and(flat, flat, mask=paper), 0.7, flat, 0.3, 0)


def _sprites(folders: tuple[str, ...], count: int, random: np.random.Generator) -> list[Image]:
    paths = [path for folder in folders for path in sorted((CLIP_ART / folder).rglob("*.png"))]
    paths = [path for path in paths if not path.is_symlink() and path.stat().st_size < _LARGEST_FILE_BYTES]
    if not paths:
        raise SystemExit(f"{CLIP_ART} holds no drawings. Install the package openclipart-png.")
    sprites = []
    for index in random.permutation(len(paths))[:count]:
        with Pillow.open(paths[index]) as file:
            sprite = file.convert("RGBA")
        sprite = sprite.crop(sprite.getbbox())
        sprite.thumbnail((_SPRITE_SIDE, _SPRITE_SIDE))
        sprites.append(np.asarray(sprite))
    return sprites


def _place(image: Image, sprites: list[Image], side: float, random: np.random.Generator) -> None:
    sprite = sprites[random.integers(len(sprites))]
    size = np.maximum(np.array(sprite.shape[1::-1]) * side / max(sprite.shape[:2]), 2).astype(int)
    sprite = cv2.resize(sprite, tuple(size), interpolation=cv2.INTER_AREA)
    left, top = random.integers(0, np.array([_COLUMNS, _ROWS]) - size + 1)
    blend(image[top : top + size[1], left : left + size[0]], sprite[..., :3], sprite[..., 3] / 255)


def _gradient(top: Array, bottom: Array) -> Image:
    return np.repeat(np.linspace(top, bottom, _ROWS)[:, None], _COLUMNS, axis=1).clip(0, 255).astype(np.uint8)


def _cartoon(background: Image, characters: list[Image], props: list[Image], random: np.random.Generator) -> Image:
    if random.random() < 0.6:
        image = as_drawing(cv2.GaussianBlur(background, (0, 0), random.uniform(0.5, 2)), random)
    else:
        image = _gradient(*random.integers(70, 256, (2, 3)))
        image[random.integers(_ROWS // 2, _ROWS) :] = random.integers(40, 220, 3)
    for _ in range(random.integers(0, 5)):
        _place(image, props, random.uniform(30, 160), random)
    for _ in range(random.integers(1, 4)):
        _place(image, characters, random.uniform(70, _ROWS - 10), random)
    return image


def _slide(figure: Image, text: Image, lines: list[Image], props: list[Image], random: np.random.Generator) -> Image:
    paper = random.integers(225, 256, 3) if random.random() < 0.65 else random.integers(0, 90, 3)
    image = _gradient(paper, paper + random.integers(-25, 25, 3) * (random.random() < 0.4))
    text_columns = _COLUMNS if random.random() < 0.3 else int(random.integers(240, 340))
    if text_columns < _COLUMNS:
        area = image[80:260, text_columns + 8 : -12]
        if random.random() < 0.5:
            area[:] = cv2.resize(figure, area.shape[1::-1], interpolation=cv2.INTER_AREA)
        else:
            _chart(area, random)
    elif random.random() < 0.5:
        _place(image, props, random.uniform(40, 120), random)
    colour, left = contrasting(paper, random), int(random.integers(10, 50))
    title = lines[random.integers(len(lines))]
    write(image, text, title, (left, int(random.integers(8, 30))), int(random.integers(20, 38)), colour)
    height = int(random.integers(8, 21))
    for top in range(75, int(random.integers(150, _ROWS - height)), round(height * random.uniform(1.25, 2.2))):
        line = max((lines[index] for index in random.integers(len(lines), size=2)), key=lambda each: each.shape[1])
        corner = left + 18 * int(random.integers(2)), top
        write(image[:, :text_columns], text[:, :text_columns], line, corner, height, colour)
    return image


def _chart(area: Image, random: np.random.Generator) -> None:
    rows, columns = area.shape[:2]
    edges = np.linspace(0, columns, random.integers(4, 14)).astype(int)
    tops, colour = random.integers(0, rows, len(edges)), random.integers(30, 230, 3).tolist()
    if random.random() < 0.5:
        for left, right, top in zip(edges, edges[1:], tops, strict=False):
            area[top:, left + 2 : right - 2] = colour
    else:
        cv2.polylines(area, [np.column_stack([edges, tops]).astype(np.int32)], False, colour, 2, cv2.LINE_AA)
    area[:, :1] = area[-1:] = 128
