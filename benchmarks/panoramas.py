"""python benchmarks/panoramas.py DATA: CC on the 360 stills of `vr`, whose gaze is a grey picture beside each."""

import sys
from pathlib import Path

import cv2
import numpy as np

import gazecast
from gazecast.evaluation.metrics import cc
from gazecast.geometry import Sphere

SHAPE = (180, 360)


def score(gaze_file, model):
    sphere = Sphere()
    picture = gaze_file.with_name(gaze_file.name.removesuffix(".gaze.png") + ".webp")
    prediction = gazecast.predict(picture, model, projection="360")[0]
    gaze = cv2.imread(str(gaze_file), cv2.IMREAD_GRAYSCALE).astype(np.float32)
    return cc(sphere.resize(prediction, SHAPE), sphere.resize(gaze, SHAPE), surface=sphere)


if __name__ == "__main__":
    files = sorted(Path(sys.argv[1], "vr").glob("*.gaze.png"))
    for name in ("default", "prior"):
        print(f"{name}: CC {np.mean([score(file, name) for file in files]):.3f} on {len(files)} panoramas")
