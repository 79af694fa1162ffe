"""python benchmarks/encoding.py DATA: what `encode` saves at equal gaze-weighted PSNR, by real fixations."""

import json
import sys
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

import gazecast
from gazecast.files import atomic

CRFS, PRESET = (23, 28, 33, 38), "veryfast"
KEPT = Path("runs/encoding")  # remove it after a change


def point(stimulus, path):
    """Log bytes, and the PSNR of luma with and without the weight of the real gaze, four times a second."""
    originals, errors, (start, end) = stimulus.clip.frames(), [], stimulus.span_s
    step = round(stimulus.clip.fps.value / 4)
    for number, ((time, original), (_, coded)) in enumerate(
        zip(originals, gazecast.open_clip(path).frames(), strict=True)
    ):
        if number % step == 0 and start <= time < end and len((moment := stimulus.gaze.at(time)).points):
            squares = np.square(cv2.absdiff(original.grey, coded.grey).astype(np.float32))
            small = stimulus.surface.resize(squares, shape := stimulus.surface.map_shape)
            errors.append([np.mean(small * stimulus.density(moment, shape)), small.mean()])
    with av.open(path) as container:
        size = sum(packet.size for packet in container.demux(video=0))
    return [np.log(size), *(10 * np.log10(255**2 / np.mean(errors, axis=0, dtype=float)))]


def curve(stimulus, model):
    maps = gazecast.predict(stimulus.path, model) if model else None
    with tempfile.TemporaryDirectory() as folder:
        for crf in CRFS:
            gazecast.encode(
                stimulus.path, path := Path(folder, "a.mkv"), crf=crf, preset=PRESET, maps=maps, strength=bool(model)
            )
            yield point(stimulus, path)


def kept_curve(stimulus, model):
    if not (path := KEPT / f"{stimulus.name}-{model}.json").exists():
        with atomic(path) as draft:
            draft.write_text(json.dumps(list(curve(stimulus, model))))
    return np.array(json.loads(path.read_text()))


def gap(base, other, x, y):
    """Bjøntegaard's mean difference in one column, over the range of another that both curves cover."""
    low, high = max(each[:, x].min() for each in (base, other)), min(each[:, x].max() for each in (base, other))
    areas = [
        PchipInterpolator(*each[np.argsort(each[:, x])][:, [x, y]].T).integrate(low, high) for each in (base, other)
    ]
    return (areas[1] - areas[0]) / (high - low)


def figures(base, other):
    return {
        "bitrate saved, %": 100 * (1 - np.exp(gap(base, other, 1, 0))),
        "plain PSNR lost, dB": -gap(base, other, 0, 2),
    }


if __name__ == "__main__":
    rows = [
        {"set": name, "model": model, "clip": each.name} | figures(kept_curve(each, None), kept_curve(each, model))
        for name in sys.argv[2:] or ("sequences", "conversations")
        for each in gazecast.open_dataset(Path(sys.argv[1], name)).split("val")
        for model in ("default", "prior")
    ]
    print(
        pd.DataFrame(rows)
        .drop(columns="clip")
        .groupby(["set", "model"])
        .agg(["mean", "min", "max"])
        .round(2)
        .to_string()
    )
