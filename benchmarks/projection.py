"""python benchmarks/projection.py DATA [SEED]: how untagged flat and 360 pictures are read, and what opening costs."""

import sys
import time
from collections import defaultdict
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
from flat_pictures import KINDS, compressed
from PIL import Image, ImageDraw, ImageFont, ImageOps

from gazecast.media import Layout, Picture, open_clip
from gazecast.media.spherical.detection import guess_layout

PICTURES_OF_A_KIND = 80
SIZES = [(960, 540), (960, 480), (640, 360), (720, 360)]
FLAT_VIDEOS = ("footage/media/*", "sequences/media/*", "conversations/media/*", "talkers/*", "wild/*.mp4")
ROUND_VIDEOS = ("odv/*.mp4", "spatial/meeting.mp4", "spatial/sitar.webm", "spatial/chart-youtube51.mp4")


def files(data, *patterns):
    return [path for pattern in patterns for path in sorted(data.glob(pattern))]


def read_as(image):
    plain = Layout(image.shape[:2])
    layout = guess_layout(plain, [Picture.from_rgb(np.ascontiguousarray(image), plain)]).value
    return layout.describe()


def flat_pictures(data, random):
    """Each photo is cropped to 2:1 or 16:9, the shapes in which it is most easily mistaken."""
    photos = files(data, "photos/media/*", "places/media/*", "crowds/media/*")
    for number, path in enumerate(photos):
        image = Image.open(path).convert("RGB")
        height = round(image.width / (2, 16 / 9)[number % 2])
        yield path.parts[-3], np.array(ImageOps.fit(image, (image.width, height)))
    for path in files(data, *FLAT_VIDEOS):
        with av.open(path) as container:
            for share in (0, 0.5, 0.9):
                container.seek(int(share * container.duration))
                yield "frames of flat videos", next(container.decode(video=0)).to_ndarray(format="rgb24")
    pool = [Image.open(photos[number]).convert("RGB") for number in random.choice(len(photos), 100)]
    for name, make in KINDS.items():
        for number in range(PICTURES_OF_A_KIND):
            image = make(random, SIZES[number % len(SIZES)], lambda: pool[random.integers(len(pool))])
            yield f"made: {name}", compressed(image, random)


def with_logo(panorama):
    """A band over the nadir, with writing along it."""
    image = Image.fromarray(panorama)
    draw = ImageDraw.Draw(image)
    draw.rectangle([0, 0.86 * image.height, image.width, image.height], "black")
    draw.text((40, 0.88 * image.height), "STUDIO 360 · " * 5, "white", ImageFont.load_default(image.height // 14))
    return np.array(image)


def cube(panorama, projection, shape):
    return Layout(shape, projection=projection).to_frame(panorama, shape)


def other_eye(panorama):
    """With the most parallax at the horizon, and more to one side."""
    x, y = np.meshgrid(*(np.arange(side, dtype="f") for side in panorama.shape[1::-1]))
    disparity = np.sin(np.pi * y / len(y)) * (2 + np.sin(x * np.float32(4 * np.pi / x.shape[1])))
    return cv2.remap(panorama, x + disparity, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


FORMS = {
    "turned": (lambda p: np.roll(p, 317, axis=1), "equirectangular"),
    "stored at 16:9": (lambda p: cv2.resize(p, (960, 540)), "equirectangular"),
    "with a nadir logo": (with_logo, "equirectangular"),
    "between bars": (lambda p: np.pad(p, ((30, 30), (0, 0), (0, 0))), "equirectangular, within black bars"),
    "top-bottom": (lambda p: np.vstack([p, other_eye(p)]), "equirectangular, top-bottom stereo"),
    "left-right": (lambda p: np.hstack([p, other_eye(p)]), "equirectangular, left-right stereo"),
    "VR180": (
        lambda p: np.hstack([p[:, 240:720], other_eye(p)[:, 240:720]]),
        "equirectangular, 180°×180°, left-right stereo",
    ),
    "cubemap": (lambda p: cube(p, "cubemap", (600, 900)), "cubemap"),
    "EAC": (lambda p: cube(p, "eac", (540, 960)), "eac"),
}


def trials(data, random):
    """The group of each input, and whether it is read as what it is."""
    for path in files(data, "vr/*.webp", "panoramas/*.jpg"):
        yield "360 stills", open_clip(path).layout.describe() == "equirectangular"
        panorama = np.array(Image.open(path).convert("RGB").resize((960, 480)))
        for name, (make, expected) in FORMS.items():
            yield f"360 stills, {name}", read_as(compressed(make(panorama), random)) == expected
    for path in files(data, *ROUND_VIDEOS):
        yield "360 videos", open_clip(path).layout.describe() == "equirectangular"
    for path in files(data, *FLAT_VIDEOS):
        yield "flat videos", open_clip(path).layout.describe() == "flat"
    for name, image in flat_pictures(data, random):
        yield f"flat: {name}", read_as(image) == "flat"


def opening_ms(paths):
    """The mean CPU time, taking the best of three for each file."""

    def once(path):
        start = time.process_time()
        open_clip(path)
        return time.process_time() - start

    return 1000 * np.mean([min(once(path) for _ in range(3)) for path in paths])


if __name__ == "__main__":
    data, seed = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    cv2.setNumThreads(1)
    results = defaultdict(list)
    for group, right in trials(data, np.random.default_rng(seed)):
        results[group].append(right)
    table = pd.DataFrame([(group, len(each), sum(each)) for group, each in results.items()])
    table.columns = ["inputs", "count", "right"]
    flat = table[table["inputs"].str.startswith("flat:")]
    print(table.to_string(index=False))
    print(f"Flat pictures read as 360: {flat['count'].sum() - flat['right'].sum()} of {flat['count'].sum()}")
    for name, patterns in (("flat", FLAT_VIDEOS), ("360", ROUND_VIDEOS)):
        print(f"Opening a {name} video: {opening_ms(files(data, *patterns)):.0f} ms of CPU")
