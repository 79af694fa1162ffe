"""python benchmarks/fixations.py DATA: our fixations against trackers' own, in real exports that have both."""

import sys
from pathlib import Path

import numpy as np
from events import counts, kappa

import gazecast
from gazecast.datasets.assembly import assemble
from gazecast.progress import Reporter

LOGS = {
    "EyeLink, 500 Hz": ("trackers/eyelink/*.asc", {}),
    "Tobii Pro Lab, 300 Hz": ("trackers/tobii-pro-lab/*.tsv", {}),
    "Pupil Core, about 300 Hz": ("trackers/pupil-core/gaze_positions.csv", {}),
    "SMI, 250 Hz (DHF1K)": ("logs/dhf1k/*.txt", {"screen": gazecast.Screen((1440, 900))}),
    "Neon, 200 Hz": ("trackers/neon/gaze.csv", {}),
    "Gazepoint, 60 Hz": ("trackers/gazepoint/*.csv", {}),
    "Tobii Studio, 50 Hz": ("trackers/tobii-studio/*.tsv", {}),
}


def trials(recordings, method, options):
    setup = gazecast.Setup(method=method, **options)
    return [trial for viewed in assemble(recordings, None, setup, Reporter()) for trial in viewed.trials]


def places(trial):
    """For each sample, where the fixation or the pursuit that holds it lies; NaN between them."""
    fixations, times = trial.fixations, trial.recording.times + 1e-6
    index = np.searchsorted(fixations.start_s, times) - 1
    inside = (index >= 0) & (times < np.r_[fixations.start_s + fixations.duration_s, 0][index])
    return np.vstack([fixations.points, [np.nan, np.nan]])[np.where(inside, index, -1)]


if __name__ == "__main__":
    print("| Tracker | Its fixations | Ours + pursuits | Its time | Kappa | Apart |\n|:--|--:|--:|--:|--:|--:|")
    for name, (pattern, options) in LOGS.items():
        recordings = [each for path in sorted(Path(sys.argv[1]).glob(pattern)) for each in gazecast.read_log(path)]
        ours, theirs = (trials(recordings, method, options) for method in ("adaptive", "tracker"))
        here, there = (np.concatenate([places(trial) for trial in each]) for each in (ours, theirs))
        table = counts(~np.isnan(here[:, 0]), ~np.isnan(there[:, 0]))
        kinds = np.concatenate([trial.events.kinds for trial in ours])
        own = sum(int((trial.events.kinds == 0).sum()) for trial in theirs)
        apart = np.nanmedian(np.hypot(*(here - there).T))
        found = f"{(kinds == 0).sum()} + {(kinds == 2).sum()}"
        print(
            f"| {name} | {own} | {found} | {table[3] / (table[1] + table[3]):.0%} | {kappa(table):.2f} | {apart:.1%} |"
        )
