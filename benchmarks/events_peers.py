"""python benchmarks/events_peers.py FOLDER: the CPU seconds that other tools take from pixels to events, as JSON."""

import json
import logging
import sys
import time
from pathlib import Path

import numpy as np


def cpu_seconds(label, samples, repeats=5):
    """The least over some runs through all the recordings."""
    taken = []
    for _ in range(repeats):
        start = time.process_time()
        for times, xy in samples:
            label(times, xy)
        taken.append(time.process_time() - start)
    return min(taken)


def rate_hz(times):
    return round(1 / np.median(np.diff(times)))


def pymovements_ivt(times, xy):
    import pymovements

    experiment = pymovements.Experiment(1024, 768, 38, 30, 67, "upper left", rate_hz(times))
    gaze = pymovements.gaze.from_numpy(time=np.rint(1000 * times).astype(int), pixel=xy.T, experiment=experiment)
    gaze.pix2deg()
    gaze.pos2vel()
    gaze.detect("ivt")


def pymovements_arrays(times, xy):
    """The quickest way that it offers: its functions on arrays, without its tables."""
    from pymovements.events import ivt
    from pymovements.transforms import numpy as transforms

    degrees = transforms.pix2deg(xy, (1024, 768), (38, 30), 67, "upper left")
    ivt(transforms.pos2vel(degrees, rate_hz(times)), timesteps=np.rint(1000 * times).astype(int))


def remodnav(times, xy):
    from remodnav import EyegazeClassifier

    classifier = EyegazeClassifier(np.degrees(np.arctan(38 / 1024 / 67)), rate_hz(times))
    classifier(classifier.preproc(np.rec.fromarrays(xy.T.copy(), names="x,y"), savgol_length=9.5 / rate_hz(times)))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    tables = [np.loadtxt(path, delimiter=",", skiprows=1) for path in sorted(Path(sys.argv[1]).glob("*.csv"))]
    samples = [(table[:, 0], table[:, 1:3]) for table in tables]
    peers = {"pymovements I-VT": pymovements_ivt, "the same, on arrays": pymovements_arrays, "REMoDNaV": remodnav}
    print(json.dumps({name: cpu_seconds(label, samples, repeats=3) for name, label in peers.items()}))
