"""python benchmarks/fixations.py DATA: our fixations against an SMI tracker's own labels, sample by sample."""

import sys
from pathlib import Path

import numpy as np

import gazecast
from gazecast.datasets.assembly import fixations_of
from gazecast.geometry import Plane

QUIET_PX = 5  # the median step between samples


def kappa(ours, theirs):
    chance = ours.mean() * theirs.mean() + (1 - ours.mean()) * (1 - theirs.mean())
    return (np.mean(ours == theirs) - chance) / (1 - chance)


def labels(recording, method):
    """For the samples in which the eye was found."""
    found = fixations_of(recording, Plane(), gazecast.Setup(gazecast.Screen((1440, 900)), (640, 360), method=method))
    ours = np.array([len(found.live(time + 0.001)) > 0 for time in recording.times])
    return np.array([ours, recording.events == "fixation"])[:, ~np.isnan(recording.points[:, 0])]


if __name__ == "__main__":
    recordings = [
        each for path in sorted(Path(sys.argv[1]).glob("logs/dhf1k/*.txt")) for each in gazecast.read_log(path)
    ]
    quiet = [np.nanmedian(np.hypot(*np.diff(each.points, axis=0).T)) < QUIET_PX for each in recordings]
    print(f"| Method | All {len(quiet)} | The {sum(quiet)} quiet | The noisy |\n|:--|--:|--:|--:|")
    for method in ("velocity", "cluster"):
        pairs = [(labels(each, method), is_quiet) for each, is_quiet in zip(recordings, quiet, strict=True)]
        groups = (
            [pair for pair, is_quiet in pairs if is_quiet in kinds] for kinds in ((True, False), (True,), (False,))
        )
        print(f"| {method} | " + " | ".join(f"{kappa(*np.hstack(group)):.2f}" for group in groups) + " |")
