"""Lines of made-up text in many fonts and scripts, and captions, titles and logos made of them."""

import re
from pathlib import Path
from pydoc_data.topics import topics

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from gazecast.geometry import Array, Image

FONTS = Path("/usr/share/fonts")
_EM = 36  # pixels
# Each script's share of the lines, and its range of code points.
_SCRIPTS = {
    "latin": (0.52, 0x61, 0x7A),
    "digits": (0.06, 0x30, 0x39),
    "han": (0.13, 0x4E00, 0x7FFF),
    "kana": (0.04, 0x3041, 0x3093),
    "hangul": (0.04, 0xAC00, 0xD7A3),
    "cyrillic": (0.05, 0x430, 0x44F),
    "greek": (0.02, 0x3B1, 0x3C9),
    "arabic": (0.05, 0x627, 0x63A),
    "hebrew": (0.02, 0x5D0, 0x5EA),
    "devanagari": (0.04, 0x915, 0x939),
    "thai": (0.03, 0xE01, 0xE2E),
}
_SYMBOL_FONTS = re.compile("emoji|symbol|math|music", re.IGNORECASE)


def render_lines(count: int, random: np.random.Generator) -> list[Image]:
    """Lines cropped to their outline, as (rows, columns, 2): the opacity of the letters, and that of their outline."""
    fonts = _fonts_by_script()
    words = sorted(set(re.findall(r"\b[a-z]{1,9}\b", " ".join(topics.values()))))
    shares = np.array([_SCRIPTS[script][0] for script in fonts])
    lines = []
    for script in random.choice(list(fonts), count, p=shares / shares.sum()):
        families = fonts[script]
        family = families[random.integers(len(families))]
        font = ImageFont.truetype(family[random.integers(len(family))], _EM)
        lines.append(_render(_phrase(script, words, random), font, int(random.integers(1, 5))))
    return [line for line in lines if min(line.shape[:2]) > _EM / 3]


def _fonts_by_script() -> dict[str, list[list[Path]]]:
    """Font files, grouped by their folder so that a family of hundreds of files does not crowd out the rest."""
    found: dict[str, dict[Path, list[Path]]] = {}
    for path in sorted(FONTS.rglob("*.[ot]t[fc]")):
        if _SYMBOL_FONTS.search(path.name):
            continue
        with TTFont(path, fontNumber=0, lazy=True) as font:
            covered = font.getBestCmap() or {}
        for script, (_, first, last) in _SCRIPTS.items():
            if first in covered and last in covered:
                found.setdefault(script, {}).setdefault(path.parent, []).append(path)
    return {script: list(folders.values()) for script, folders in found.items()}


def _phrase(script: str, words: list[str], random: np.random.Generator) -> str:
    _, first, last = _SCRIPTS[script]
    count = int(random.choice([1, 1, 2, 3, 4, 5, 6, 8]))
    if script == "latin":
        phrase = " ".join(words[index] for index in random.integers(len(words), size=count + 1))
        phrase = phrase if count > 1 or random.random() < 0.4 else max(phrase.split(), key=len)
    else:
        lengths = random.integers(2, 4 if script in ("han", "hangul", "digits") else 8, count)
        gap = {"han": "", "kana": "", "digits": str(random.choice([":", " - ", " ", "."]))}.get(script, " ")
        phrase = gap.join("".join(map(chr, random.integers(first, last + 1, length))) for length in lengths)
    return [phrase.capitalize(), phrase.upper(), phrase.title(), phrase][random.choice(4, p=[0.5, 0.25, 0.1, 0.15])]


def _render(phrase: str, font: ImageFont.FreeTypeFont, outline: int) -> Image:
    left, top, right, bottom = map(int, font.getbbox(phrase, stroke_width=outline))
    layers = []
    for stroke in (0, outline):
        layer = Pillow.new("L", (right - left, bottom - top))
        ImageDraw.Draw(layer).text((-left, -top), phrase, 255, font, stroke_width=stroke)
        layers.append(np.asarray(layer))
    return np.dstack(layers)


def blend(image: Image, colour: Image | Array, opacity: Array) -> None:
    """Paint over `image` in place; `opacity` is (rows, columns), from 0 to 1."""
    paint = np.ascontiguousarray(np.broadcast_to(np.asarray(colour, np.uint8), image.shape))
    opacity = np.ascontiguousarray(opacity, np.float32)
    image[:] = cv2.blendLinear(paint, np.ascontiguousarray(image), opacity, 1 - opacity)


def write(
    image: Image, mask: Image, line: Image, corner: tuple[int, int], height: int, colour: Array,
    outline: Array | None = None, opacity: float = 1.0,
) -> None:  # fmt: skip
    """Draw a line with its top left at `corner`, and mark its box in `mask`. What does not fit is cut off."""
    left, top = corner
    layers = cv2.resize(line, (width_of(line, height), height), interpolation=cv2.INTER_AREA)
    area = np.s_[top : top + height, left : left + layers.shape[1]]
    rows, columns = mask[area].shape
    if not rows or not columns:
        return
    layers = layers[:rows, :columns] * np.float32(opacity / 255)
    if outline is not None:
        blend(image[area], outline, layers[..., 1])
    blend(image[area], colour, layers[..., 0])
    mask[area] = 255


def width_of(line: Image, height: int) -> int:
    return max(2, round(line.shape[1] * height / line.shape[0]))


def contrasting(background: Array, random: np.random.Generator) -> Array:
    """A colour that can be read on a background of this colour."""
    if background.mean() > 135:
        return random.integers(0, 110, 3) * (random.random() < 0.5)
    if random.random() < 0.65:
        return np.full(3, random.integers(225, 256))
    return np.array([random.integers(190, 256), random.integers(170, 256), random.integers(0, 256)])


def add_caption(image: Image, mask: Image, lines: list[Image], random: np.random.Generator) -> None:
    """One to three lines anywhere: plain, outlined or on a bar."""
    rows, columns = mask.shape
    height = round(np.exp(random.uniform(np.log(7), np.log(60 if random.random() < 0.2 else 24))))
    chosen = [lines[index] for index in random.integers(len(lines), size=random.choice([1, 1, 1, 2, 2, 3]))]
    pitch = round(height * random.uniform(1.15, 1.6))
    width = min(columns, max(width_of(line, height) for line in chosen))
    left, top = random.integers(columns - width + 1), random.integers(max(1, rows - pitch * len(chosen)))
    margin = int(random.integers(1, height))
    block = image[
        max(0, top - margin) : top + pitch * len(chosen) + margin, max(0, left - margin) : left + width + margin
    ]
    style = random.choice(["outlined", "plain", "bar"], p=[0.4, 0.3, 0.3])
    if style == "bar":
        bar = random.integers(0, 256, 3) * (random.random() < 0.6)
        blend(block, bar, np.full(block.shape[:2], min(1, random.uniform(0.5, 1.3))))
    outline = random.integers(0, 50, 3) if style == "outlined" else None
    colour = contrasting(block[::2, ::2] if outline is None else outline, random)
    centred = random.random() < 0.6
    for number, line in enumerate(chosen):
        indent = max(0, width - width_of(line, height)) // 2 * centred
        write(image, mask, line, (left + indent, top + number * pitch), height, colour, outline)


def add_watermark(image: Image, mask: Image, lines: list[Image], random: np.random.Generator) -> None:
    """A short, small and often faint line in a corner."""
    rows, columns = mask.shape
    height = int(random.integers(7, 17))
    line = min((lines[index] for index in random.integers(len(lines), size=4)), key=lambda each: each.shape[1])
    room = np.maximum([columns - width_of(line, height), rows - height], 0)
    inset = np.minimum(random.integers(2, 20, 2), room)
    left, top = np.where(random.random(2) < 0.5, inset, room - inset)
    colour = contrasting(image[top : top + height, left : left + 3 * height], random)
    write(image, mask, line, (left, top), height, colour, opacity=random.uniform(0.55, 1))
