"""python benchmarks/encoding.py DATA: what `encode` saves on the `val` clips, by real fixations.

--seconds 60 --width 4096 measures the whole clips at their own size, at about thirty times the cost.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from rate_distortion import BITS, PLAIN, VMAF, WEIGHTED, Excerpt, gap, percent_saved

import gazecast

PARTS = {
    "sequences": ("sequences", "h264"),
    "conversations": ("conversations", "h264"),
    "footage": ("footage", "h264"),
    "av1": ("conversations", "av1"),
}
# The rows and columns that hold burnt-in subtitles, as shares of the picture. Model-labelled, from the pictures.
SUBTITLES = {"subtitles": (0.92, 0.955, 0.4, 0.6), "cartoon": (0.9, 0.965, 0.17, 0.83)}


def figures(plain, steered):
    sizes = 100 * (1 - np.exp(steered[:, BITS] - plain[:, BITS]))
    return {
        "saved at equal gaze-weighted PSNR, %": percent_saved(plain, steered),
        "PSNR lost at equal bitrate, dB": -gap(plain, steered, BITS, PLAIN),
        "VMAF lost at equal bitrate": -gap(plain, steered, BITS, VMAF),
        "same CRF: smaller by, %": sizes.mean(),
        "same CRF: smaller by at least, %": sizes.min(),
        "same CRF: gaze-weighted PSNR lost, dB": np.mean(plain[:, WEIGHTED] - steered[:, WEIGHTED]),
        "same CRF: VMAF lost": np.mean(plain[:, VMAF] - steered[:, VMAF]),
    }


def report_savings(data, part, seconds, width):
    name, codec = PARTS[part]
    rows = []
    for stimulus in gazecast.open_dataset(data / name).split("val"):
        excerpt = Excerpt.of(stimulus, seconds, width)
        plain = excerpt.curve(None, codec=codec, vmaf=True)
        for model in ("default", "prior"):
            rows.append({"maps": model} | figures(plain, excerpt.curve(model, codec=codec, vmaf=True)))
    table = pd.DataFrame(rows).groupby("maps").agg(["mean", "min", "max"]).T.unstack(sort=False)
    print(f"\n{len(rows) // 2} {name}, {codec}\n{table.round(2).to_string()}", flush=True)


def report_subtitles(data, seconds, width):
    for name, (top, bottom, left, right) in SUBTITLES.items():

        def band(time, shape, box=(top, bottom, left, right)):
            weights, edges = np.zeros(shape), np.round(np.multiply(box, np.repeat(shape, 2))).astype(int)
            weights[edges[0] : edges[1], edges[2] : edges[3]] = 1
            return weights / weights.mean()

        clip = gazecast.open_clip(next((data / "wild").glob(f"{name}.*")))
        excerpt = Excerpt(name, clip, band, 0.0, seconds, width)
        for protect in (True, False):
            lost = -gap(excerpt.curve(None), excerpt.curve("default", protect=protect), BITS, WEIGHTED)
            print(f"{name}, protect={protect}: the subtitles lose {lost:.2f} dB at equal bitrate", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=[*PARTS, "subtitles"])
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--width", type=int, default=640)
    given = parser.parse_args()
    for part in given.parts:
        if part == "subtitles":
            report_subtitles(given.data, given.seconds, given.width)
        else:
            report_savings(given.data, part, given.seconds, given.width)
