"""From scores per clip to a row per model."""

import numpy as np
import pandas as pd

from gazecast.evaluation.conventions import METRICS
from gazecast.evaluation.scoring import COUNTS

_RESAMPLES = 2000


def summarise(clips: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Each metric's mean over clips, with a 95% bootstrap interval as <metric>_low and <metric>_high.

    A metric that no clip could give stays empty.
    """
    rows = []
    for (model, condition), own in clips.groupby(["model", "condition"], sort=False):
        scored, intervals = own[own["error"] == ""], {}
        row = {"model": model, "condition": condition}
        for name in METRICS:
            values = scored[name].dropna().to_numpy(float)
            row[name] = values.mean() if len(values) else np.nan
            intervals[f"{name}_low"], intervals[f"{name}_high"] = _interval(values, seed)
        frames = scored["predicted_frames"].sum()
        row["ms_per_frame"] = 1000 * scored["seconds"].sum() / frames if frames else np.nan
        counts = {"clips": int((scored["frames"] > 0).sum()), "clips_failed": len(own) - len(scored)}
        counts |= {name: int(scored[name].sum()) for name in COUNTS}
        rows.append(row | intervals | counts | own.iloc[0][["convention", "negative_pool", "seed", "scored"]].to_dict())
    return pd.DataFrame(rows)


def _interval(values: np.ndarray, seed: int) -> tuple[float, float]:
    if len(values) < 2:
        return np.nan, np.nan
    means = np.random.default_rng(seed).choice(values, (_RESAMPLES, len(values))).mean(axis=1)
    low, high = np.quantile(means, [0.025, 0.975])
    return low, high
