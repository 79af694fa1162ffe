"""The size of saved results, and what their rounding costs: python benchmarks/result_size.py DATA [CLIPS]"""

import sys
import tempfile
from pathlib import Path
from time import process_time

import numpy as np

import gazecast

FOLDERS = ("conversations/media", "footage/media", "odv")


def measure(video: Path, file: Path) -> str:
    start = process_time()
    result = gazecast.predict(video)
    predicted = process_time()
    result.save(file)
    share = (process_time() - predicted) / (predicted - start)
    exact, stored = (np.array(list(each.maps)) for each in (result, gazecast.load(file)))
    per_hour = file.stat().st_size / 1e6 * 3600 / (result.end_s - result.times[0])
    correlation = min(np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in zip(exact, stored, strict=True))
    error = np.abs(stored[exact > 0] / exact[exact > 0] - 1)
    return (
        f"{per_hour:.0f} MB an hour, lowest CC {correlation:.5f}, values off by {error.mean():.1%} on average "
        f"and {error.max():.1%} at most, saved in {share:.0%} of the time to predict"
    )


if __name__ == "__main__":
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 3
    with tempfile.TemporaryDirectory() as scratch:
        for folder in FOLDERS:
            for video in sorted(Path(sys.argv[1], folder).glob("*.mp4"))[:count]:
                print(f"{folder}/{video.name}: {measure(video, Path(scratch, 'result.h5'))}", flush=True)
