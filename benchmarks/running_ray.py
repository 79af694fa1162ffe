"""python benchmarks/running_ray.py FOLDER: predicting on a Ray cluster that is already up, against local processes."""

import sys
import tempfile
import time

import gazecast
from gazecast.workers import start_workers


def seconds(**options):
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        gazecast.predict_files(sys.argv[1], out, **options)
        return time.perf_counter() - start


if __name__ == "__main__":
    local = seconds()
    with start_workers(1, ray="local"):
        remote = seconds(ray="local")
    print(f"Local: {local:.1f} s; on Ray: {remote:.1f} s, {remote / local:.2f} times as long")
