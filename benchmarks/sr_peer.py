"""python benchmarks/sr_peer.py DATA: our spectral residual beside OpenCV contrib's. `make peers` runs this."""

import sys
from pathlib import Path

import cv2
import numpy as np

import gazecast

SETTINGS = "sr:square=yes:blur=1"  # OpenCV works at 64×64, and its 5×5 window is about a Gaussian of one pixel

if __name__ == "__main__":
    agreements = []
    for photo in gazecast.open_dataset(Path(sys.argv[1]) / "photos").split("val"):
        ours = gazecast.predict(photo.path, SETTINGS)[0]
        # OpenCV shrinks without averaging, so both are given the same small picture.
        small = cv2.resize(cv2.imread(str(photo.path)), (64, 64), interpolation=cv2.INTER_AREA)
        _, theirs = cv2.saliency.StaticSaliencySpectralResidual.create().computeSaliency(small)
        agreements.append(np.corrcoef(ours.ravel(), cv2.resize(theirs, ours.shape[::-1]).ravel())[0, 1])
    print(f"Correlation over {len(agreements)} photos: mean {np.mean(agreements):.3f}, lowest {min(agreements):.3f}")
