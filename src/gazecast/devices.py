"""The hardware that gazecast may use."""

import os


def usable_cores() -> int:
    """Those of this process, or its share as one worker among several."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, max(1, int(share))) if share.isdecimal() else cores
