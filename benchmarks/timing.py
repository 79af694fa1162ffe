"""Measuring a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

GAZECAST = Path(sys.executable).with_name("gazecast")


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of its largest process
    output: str


def ffmpeg(*arguments):
    return ["ffmpeg", "-v", "error", "-nostdin", *arguments]


def measure(command):
    """In an empty folder, which takes its outputs. A short command is run three times, and the best one counts."""
    costs = [_once(command)]
    costs += [_once(command) for _ in range(2 * (costs[0].seconds < 2))]
    return min(costs)


def _once(command):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, _ = time.perf_counter() - start, log.seek(0)
        if status:
            sys.exit(log.read())
        return Cost(seconds, usage.ru_maxrss / 1024, log.read())
