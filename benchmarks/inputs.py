"""The inputs of the speed benchmark, each made once."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
from timing import ffmpeg

from gazecast.files import atomic

FOLDER = Path("runs/clips").absolute()
CODECS = {
    "H.264": ("libx264", "-preset", "veryfast"),
    "HEVC": ("libx265", "-preset", "ultrafast", "-x265-params", "log-level=none"),
    "VP9": ("libvpx-vp9", "-deadline", "realtime", "-cpu-used", "8"),
    "AV1": ("libsvtav1", "-preset", "12"),
}


def once(name, make):
    if not (FOLDER / name).exists():
        with atomic(FOLDER / name) as draft:
            make(draft)
    return FOLDER / name


def encoded(name, *arguments):
    return once(
        name, lambda path: subprocess.run(list(map(str, ffmpeg(*arguments, path))), check=True, capture_output=True)
    )


def looped(source, seconds):
    return "-stream_loop", -1, "-i", source, "-t", seconds


def meeting(data, name, width, rate, *options):
    """360 with ambisonics. The noise stands in for the detail that enlarging cannot add."""
    picture = "-vf", f"scale={width}:{width // 2},noise=alls=6:allf=t", "-c:v", *CODECS["H.264"], "-b:v", rate
    return encoded(name, *looped(data / "spatial/meeting.mp4", 20), *picture, *options, "-c:a", "copy")


def conversation(data, seconds):
    return encoded(f"720p-{seconds}s.mp4", *looped(data / "conversations/media/022.mp4", seconds), "-c", "copy")


def sitar(data, codec, height):
    """Another clip than those that the settings were chosen on."""
    picture = "-vf", f"scale={2 * height}:{height}", "-c:v", *CODECS[codec], "-b:v", height**2 * 4
    return encoded(f"{codec}-{height}.mkv", *looped(data / "spatial/sitar.webm", 8), *picture, "-c:a", "copy")


def call(data, side):
    """A grid of one talker."""
    tile = f"scale=-2:{720 // side},crop=ih:ih,pad={1280 // side}:ih:(ow-iw)/2"
    filters = f"{tile},{_stacked('h', side)},{_stacked('v', side)}" if side > 1 else tile
    source = sorted(data.glob("talkers/talk*"))[0]
    return encoded(f"call-{side}.mp4", *looped(source, 20), "-filter_complex", filters, "-c:v", *CODECS["H.264"])


def _stacked(axis, count):
    labels = "".join(f"[{axis}{number}]" for number in range(count))
    return f"split={count}{labels};{labels}{axis}stack={count}"


def copies(name, sources, count):
    def make(folder):
        folder.mkdir()
        for number in range(count):
            source = sources[number % len(sources)]
            shutil.copy(source, folder / f"{number}{source.suffix}")

    return once(name, make)


def log(rows):
    """Observers who each watch for 20 s at 250 Hz, and look at a new place every 300 ms."""

    def make(path):
        random, samples = np.random.default_rng(0), np.arange(rows)
        x, y = (random.uniform(50, [1230, 670], (rows // 75 + 1, 2))[samples // 75] + random.normal(0, 2, (rows, 2))).T
        table = {"observer": samples // 5000, "time_ms": 4 * (samples % 5000), "x": x, "y": y}
        pd.DataFrame(table).round(1).to_csv(path, index=False)

    return once(f"log-{rows}.csv", make)
