"""From scores per clip to a row per model, and to tests between models."""

from itertools import combinations

import numpy as np
import pandas as pd

from gazecast.evaluation.conventions import METRICS
from gazecast.evaluation.evaluator import CEILING
from gazecast.evaluation.scoring import COUNTS
from gazecast.evaluation.statistics import Difference, bootstrap_interval, holm, paired_difference

_SETTINGS = ["convention", "negative_pool", "seed", "scored"]
_COMPARISON_COLUMNS = ["condition", "metric", "first", "second", "clips", *Difference._fields]


def summarise(clips: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Each metric's mean over clips, with a 95% bootstrap interval as <metric>_low and <metric>_high.

    A metric that no clip could give stays empty.
    """
    rows = []
    for (model, condition), own in clips.groupby(["model", "condition"], sort=False):
        scored = own[own["error"] == ""]
        means, intervals = {}, {}
        for name in METRICS:
            values = scored[name].dropna().to_numpy(float)
            means[name] = values.mean() if len(values) else np.nan
            intervals[f"{name}_low"], intervals[f"{name}_high"] = bootstrap_interval(values, seed)
        frames = scored["predicted_frames"].sum()
        speed = {"ms_per_frame": 1000 * scored["seconds"].sum() / frames if frames else np.nan}
        counts = {"clips": int((scored["frames"] > 0).sum()), "clips_failed": len(own) - len(scored)}
        counts |= {name: int(scored[name].sum()) for name in COUNTS}
        settings = own.iloc[0][_SETTINGS].to_dict()
        rows.append({"model": model, "condition": condition} | means | speed | intervals | counts | settings)
    return pd.DataFrame(rows)


def paired_tests(clips: pd.DataFrame) -> pd.DataFrame:
    """A paired t test for each condition, metric and pair of models, over the clips that both have scores for."""
    rows = []
    for condition, own in clips[clips["model"] != CEILING].groupby("condition", sort=False):
        for metric in METRICS:
            scores = own.pivot(index="media", columns="model", values=metric).astype(float)
            for first, second in combinations(own["model"].unique(), 2):
                differences = (scores[first] - scores[second]).dropna().to_numpy()
                if len(differences):
                    rows.append((condition, metric, first, second, len(differences), *paired_difference(differences)))
    table = pd.DataFrame(rows, columns=_COMPARISON_COLUMNS)
    return table.assign(p_corrected=table.groupby(["condition", "metric"])["p"].transform(holm))
