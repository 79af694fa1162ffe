"""python benchmarks/study_intervals.py: how often `study`'s 95% intervals hold the true effect.

Each simulated observer prefers one of two targets to a degree of their own.
The true effect is the mean over all studies.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from gazecast.analysis.comparison import Comparison
from gazecast.analysis.design import Design
from gazecast.datasets.dataset import Dataset, Stimulus
from gazecast.datasets.ground_truth import Fixations

STUDIES, OBSERVERS, SECONDS = 150, 12, 6
TARGETS = np.array([[0.3, 0.5], [0.7, 0.5]])


def simulated(random, shift, paired):
    habits = random.normal(0, 0.8, OBSERVERS)
    parts = []
    for condition, bias in (("a", 0), ("b", shift)):
        habits = habits if paired else random.normal(0, 0.8, OBSERVERS)
        for number, habit in enumerate(habits):
            chosen = (random.logistic(size=SECONDS) < habit + bias).astype(int)
            points = TARGETS[chosen] + random.normal(0, 0.02, (SECONDS, 2))
            labels = (np.full(SECONDS, text, object) for text in (f"{'' if paired else condition}{number}", condition))
            parts.append(Fixations(points, np.arange(SECONDS, dtype=float), np.ones(SECONDS), *labels))
    stimulus = Stimulus("clip", Path("absent"), Fixations.joined(parts), "flat", (640, 360), (0, SECONDS))
    return Dataset(Path(), "gazecast", [stimulus])


def coverage(shift, paired):
    rows = []
    for seed in range(STUDIES):
        dataset = simulated(np.random.default_rng(seed), shift, paired)
        tables = Comparison(Design(dataset), 99, seed=seed).tables()
        rows += [tables["consistency"], tables["dispersion"].assign(metric="dispersion")]
    tests = pd.concat(rows, ignore_index=True)
    truth = tests.groupby("metric")["difference"].transform("mean")
    return truth.between(tests["low"], tests["high"]).groupby(tests["metric"]).mean()


if __name__ == "__main__":
    designs = {(shift, paired): coverage(shift, paired) for shift in (0, 1, 2.5) for paired in (False, True)}
    print(pd.DataFrame(designs).T.rename_axis(["shift in log odds", "paired"]).round(2))
