"""A benchmark's accuracy against running time."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from gazecast.evaluation.evaluator import FLOOR
from gazecast.reports.figures import colour, figure_style, marker
from gazecast.reports.scores import TITLES, main_metric

_LABEL: dict[str, Any] = {"xytext": (5, 4), "textcoords": "offset points", "fontsize": 8}


@figure_style()
def speed_plot(results: pd.DataFrame) -> Figure:
    """What has no time, such as a folder of maps, is a level line."""
    metric = main_metric(results)
    conditions = list(results["condition"].unique())
    figure = Figure((7.5, 4.8), layout="constrained")
    axes = figure.subplots()
    for row in results[results[metric].notna()].to_dict("records"):
        label = f"{row['model']}, {row['condition']}" if len(conditions) > 1 else row["model"]
        score, time_ms = row[metric], row["ms_per_frame"]
        if time_ms > 0 and row["model"] != FLOOR:
            errors = np.nan_to_num([[score - row[f"{metric}_low"]], [row[f"{metric}_high"] - score]]).clip(0)
            index = conditions.index(row["condition"])
            axes.errorbar(time_ms, score, errors, fmt=marker(index), color=colour(index), elinewidth=0.6)
            axes.annotate(label, (time_ms, score), **_LABEL)
        else:
            axes.axhline(score, color="0.5", linestyle="--", linewidth=0.8)
            axes.annotate(label, (0, score), xycoords=("axes fraction", "data"), color="0.3", **_LABEL)
    axes.set(xscale="log", xlabel="Running time per frame, with decoding (ms)", ylabel=TITLES[metric])
    axes.xaxis.set_major_formatter(LogFormatter())
    axes.xaxis.set_minor_formatter(LogFormatter(labelOnlyBase=False))
    axes.margins(0.15, 0.08)
    caption = "Means over clips, with 95% bootstrap intervals. A dashed line is a score without a running time."
    figure.supxlabel(caption, fontsize=8)
    return figure
