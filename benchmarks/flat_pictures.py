"""Flat pictures of the kinds that resemble 360: their left and right edges match, or their top and bottom are plain.

Each kind is a function of a random generator, a (width, height) and a function that gives a random photo.
"""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

WORDS = [
    "gaze",
    "model",
    "result",
    "the",
    "of",
    "figure",
    "2024",
    "method",
    "sound",
    "video",
    "and",
    "Table:",
    "overview",
    "3.14",
    "viewers",
]
KINDS = {}


def kind(make):
    KINDS[make.__name__.replace("_", " ")] = make
    return make


def colour(random):
    return [(255, 255, 255), (0, 0, 0), tuple(random.integers(256, size=3).tolist())][random.choice([0, 1, 2, 2])]


def write(image, random, place, height, words=5):
    text = " ".join(random.choice(WORDS, random.integers(1, words + 1)))
    ImageDraw.Draw(image).text(place, text, font=ImageFont.load_default(max(6, height)), fill=colour(random))


def put(image, photo, left, top, width, height):
    """Sizes are shares of the image."""
    size = max(1, round(width * image.width)), max(1, round(height * image.height))
    image.paste(ImageOps.fit(photo, size), (round(left * image.width), round(top * image.height)))
    return image


def band(image, random, top, height):
    ImageDraw.Draw(image).rectangle([0, top * image.height, image.width, (top + height) * image.height], colour(random))


def gradient(random, size):
    ramp = [Image.linear_gradient, Image.radial_gradient][random.integers(2)]("L").resize(size)
    return ImageOps.colorize(ramp, colour(random), colour(random))


@kind
def slide(random, size, photo):
    image = gradient(random, size) if random.random() < 0.3 else Image.new("RGB", size, colour(random))
    for top in (0, 0.16, 0.9, 0.96):
        if random.random() < 0.6:
            band(image, random, top, random.uniform(0.005, 0.16))
    margin = random.uniform(0, 0.08) * size[0]
    for top in np.arange(0.03, 0.97, random.uniform(0.06, 0.2)):
        write(image, random, (margin, top * size[1]), size[1] // random.integers(12, 24), 12)
    return put(image, photo(), *random.uniform(0.3, 0.7, 2), 0.3, 0.35) if random.random() < 0.6 else image


@kind
def title_card(random, size, photo):
    image = gradient(random, size)
    write(image, random, (size[0] * 0.15, size[1] * 0.4), size[1] // 7)
    inset = int(random.integers(0, 12))
    ImageDraw.Draw(image).rounded_rectangle(
        [inset, inset, size[0] - 1 - inset, size[1] - 1 - inset], 30, outline=colour(random), width=5
    )
    return image


@kind
def call(random, size, photo):
    image = Image.new("RGB", size, colour(random))
    columns, rows, gap = random.integers(1, 6), random.integers(1, 5), random.choice([0, 0.002, 0.01])
    same = photo() if random.random() < 0.4 else None
    for row, column in np.ndindex(rows, columns):
        left, top = column / columns + gap, row / rows + gap
        put(image, same or photo(), left, top, 1 / columns - 2 * gap, 1 / rows - 2 * gap)
        write(image, random, (left * size[0], (row + 0.85) / rows * size[1]), size[1] // 30, 2)
    return image


@kind
def split_screen(random, size, photo):
    image, first = Image.new("RGB", size, colour(random)), photo()
    second = [first, ImageOps.mirror(first), photo()][random.integers(3)]
    bar = random.choice([0, 0.05, 0.2])
    return put(put(image, first, 0, bar, 0.5, 1 - 2 * bar), second, 0.5, bar, 0.5, 1 - 2 * bar)


@kind
def mirrored_panels(random, size, photo):
    image, width = ImageOps.fit(photo(), size), random.choice([0.005, 0.01, 0.03, 0.08, 0.2, 0.33])
    panel = ImageOps.fit(photo(), (round(width * size[0]), size[1]))
    panel = panel.filter(ImageFilter.GaussianBlur(int(random.choice([0, 0, 2, 8]))))
    image.paste(panel)
    image.paste(ImageOps.mirror(panel), (size[0] - panel.width, 0))
    return image


@kind
def upright_video_on_its_own_blur(random, size, photo):
    source = photo()
    image = ImageOps.fit(source, size).filter(ImageFilter.GaussianBlur(random.uniform(3, 25)))
    return put(image, source, 0.34, 0, 0.32, 1)


@kind
def bars(random, size, photo):
    side, top = random.choice([0, 0.01, 0.125, 0.3]), random.choice([0, 0.055, 0.12])
    return put(Image.new("RGB", size, colour(random)), photo(), side, top, 1 - 2 * side, 1 - 2 * top)


@kind
def subject_on_a_backdrop(random, size, photo):
    image, mask = gradient(random, size), Image.new("L", size)
    band(image, random, random.uniform(0.6, 1), 0.4)
    ImageDraw.Draw(mask).ellipse(
        [0.3 * size[0], 0.03 * size[1], 0.7 * size[0], random.uniform(0.9, 1.5) * size[1]], 255
    )
    return Image.composite(ImageOps.fit(photo(), size), image, mask)


@kind
def news(random, size, photo):
    image = ImageOps.fit(photo(), size).filter(ImageFilter.GaussianBlur(int(random.choice([0, 10]))))
    for top in (0, 0.74, 0.84, 0.92):
        band(image, random, top, 0.08)
        write(image, random, (-random.integers(40), top * size[1]), size[1] // 16, 40)
    return image


@kind
def spreadsheet(random, size, photo):
    image, pitch = Image.new("RGB", size, colour(random)), int(random.integers(12, 50))
    draw, ink = ImageDraw.Draw(image), colour(random)
    for top in range(0, size[1], pitch):
        draw.line([0, top, size[0], top], ink)
        write(image, random, (random.integers(-4, 20), top + 1), pitch - 4, 30)
    for left in range(0, size[0], size[0] // int(random.integers(2, 30))):
        draw.line([left, 0, left, size[1]], ink)
    return image


@kind
def wallpaper(random, size, photo):
    """A pattern that repeats a whole number of times, so that its edges truly join."""
    count = int(random.choice([2, 4, 5, 8, 16]))
    tile = np.array(ImageOps.fit(photo(), (size[0] // count, size[0] // count)))
    tile = np.roll(tile, random.integers(len(tile)), axis=1)
    image = Image.fromarray(np.tile(tile, (count, count, 1))[: size[1]]).resize(size)
    if random.random() < 0.5:
        band(image, random, 0, 0.15)
        band(image, random, 0.9, 0.1)
    return put(image, photo(), 0.2, 0.2, 0.6, 0.6) if random.random() < 0.7 else image


@kind
def plot(random, size, photo):
    """Waves with a whole number of periods, from edge to edge."""
    image, x = Image.new("RGB", size, colour(random)), np.arange(size[0] + 1)
    for _ in range(random.integers(1, 9)):
        wave = np.sin(2 * np.pi * (x / size[0] * random.integers(1, 9) + random.random()))
        y = size[1] * (random.uniform(0.25, 0.75) + random.uniform(0.02, 0.2) * wave)
        ImageDraw.Draw(image).line(np.column_stack([x, y]).ravel().tolist(), colour(random), int(random.integers(2, 7)))
    return image


@kind
def desktop(random, size, photo):
    image = ImageOps.fit(photo(), size) if random.random() < 0.5 else gradient(random, size)
    draw, row = ImageDraw.Draw(image), size[1] // 24
    margin = int(random.choice([0, 2, 6, 40]))
    draw.rectangle([margin, row, size[0] - 1 - margin, size[1] - row], colour(random), colour(random), 2)
    for top in (0, 1, 2, 23):
        band(image, random, top / 24, 1 / 24)
    for top in range(0, size[1], row):
        write(image, random, (margin + 3, top), row - 6, 25)
    return image


@kind
def horizon(random, size, photo):
    """A strip of a photo drawn out sideways, like sea, sky and fields, or a fast pan."""
    source = photo()
    width = max(2, round(source.width * random.uniform(0.02, 0.4)))
    left = int(random.integers(source.width - width))
    return source.crop((left, 0, left + width, source.height)).resize(size, Image.Resampling.BICUBIC)


@kind
def vignette(random, size, photo):
    """As through an endoscope, binoculars or an old lens."""
    mask, count = Image.new("L", size), random.integers(1, 3)
    radius = size[1] * random.uniform(0.35, 1 if count == 1 else 0.44)
    for centre in (np.arange(count) + 0.5) / count * size[0]:
        ImageDraw.Draw(mask).circle((centre, size[1] / 2), radius, 255)
    mask = mask.filter(ImageFilter.GaussianBlur(random.uniform(0, 40)))
    return Image.composite(ImageOps.fit(photo(), size), Image.new("RGB", size), mask)


@kind
def reflection(random, size, photo):
    """Almost symmetrical, like a stage, a corridor or a kaleidoscope, and a little off centre."""
    half = ImageOps.fit(photo(), (size[0] // 2 + 12, size[1]))
    both = np.hstack([half, ImageOps.mirror(half)])
    left = random.integers(25)
    return Image.fromarray(both[:, left : left + size[0]])


@kind
def flat_stereo(random, size, photo):
    """A 3D film, side by side or one above the other."""
    view = np.array(ImageOps.fit(photo(), size))
    views = [view[:, :-6], view[:, 6:]]
    return Image.fromarray(np.concatenate(views, axis=random.integers(2))).resize(size)


@kind
def darkness(random, size, photo):
    """Night, fades and stars."""
    image = np.array(ImageOps.fit(photo(), size)) * random.uniform(0, 0.15)
    image[random.random(size[::-1]) < random.choice([0, 0.002])] = 255
    return Image.fromarray(image.astype(np.uint8))


def looping_noise(random, shape, smoothness):
    """From 0 to 1. Its opposite edges join, as those of a game's textures and backdrops do."""
    down, across = np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij", sparse=True)
    spectrum = np.fft.fft2(random.normal(size=shape)) / (np.hypot(down, across) + 0.004) ** smoothness
    noise = np.fft.ifft2(spectrum).real
    return (noise - noise.min()) / np.ptp(noise)


@kind
def seamless_texture(random, size, photo):
    """Clouds, marble or a game's map, once or a few times across, and perhaps between a menu and a status bar."""
    count = int(random.choice([1, 1, 2, 3]))
    noise = looping_noise(random, (size[1] // 2, size[0] // 2 // count), random.uniform(1, 2.2))
    steps = random.choice([4, 255])
    grey = Image.fromarray(np.tile(np.uint8(np.round(noise * steps) * (255 / steps)), count)).resize(size)
    image = ImageOps.colorize(grey, colour(random), colour(random), colour(random))
    for top in (0, 0.9):
        if random.random() < 0.4:
            band(image, random, top, 0.1)
    return image


@kind
def side_scroller(random, size, photo):
    """Sky, ranges of hills that loop, and a row of ground tiles."""
    image = gradient(random, size) if random.random() < 0.5 else Image.new("RGB", size, colour(random))
    draw = ImageDraw.Draw(image)
    for level in np.sort(random.uniform(0.3, 0.8, random.integers(1, 5))):
        ridge = size[1] * (level - 0.25 * looping_noise(random, (1, size[0]), random.uniform(1, 2))[0])
        draw.polygon([(0, size[1]), *enumerate(ridge), size], colour(random))
    side = size[0] // int(random.choice([10, 16, 20, 27]))
    tile = ImageOps.fit(photo(), (side, side))
    for left in range(-int(random.integers(side)), size[0], side) if random.random() < 0.7 else ():
        image.paste(tile, (left, size[1] - side))
    write(image, random, (20, 10), size[1] // 20)
    return put(image, photo(), 0.4, 0.6, 0.06, 0.18)


@kind
def floor_in_perspective(random, size, photo):
    """A grid that runs to the horizon, as in a racing game, a pitch or a 3D editor."""
    image, (width, height) = gradient(random, size), size
    draw, ink = ImageDraw.Draw(image), colour(random)
    horizon, centre = random.uniform(0.2, 0.6) * height, width * random.choice([0.5, random.uniform(0.45, 0.55)])
    for step in np.arange(-40, 41) * random.uniform(0.05, 0.3) * width:
        draw.line([centre + step / 20, horizon, centre + step, height], ink, 2)
    for distance in range(1, 20):
        top = horizon + (height - horizon) / distance
        draw.line([0, top, width, top], ink, 2)
    return image


def compressed(image, random):
    """As an RGB array that has been through an encoder, with grain in some."""
    pixels = np.array(image)
    if random.random() < 0.25:
        pixels = cv2.add(pixels, random.integers(0, 8, pixels.shape, np.uint8))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(40, 96))]
    return cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_COLOR)
