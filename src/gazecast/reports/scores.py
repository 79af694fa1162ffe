"""A benchmark's results as Markdown, as LaTeX and as a plot."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gazecast.evaluation.conventions import LOWER_IS_BETTER
from gazecast.evaluation.runs import CEILING
from gazecast.evaluation.scoring import COUNTS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLES = {
    "nss": "NSS", "cc": "CC", "sim": "SIM", "auc_judd": "AUC-J", "sauc": "s-AUC", "auc_borji": "AUC-B", "kld": "KLD",
    "kld_fix": "KLD-fix", "ig": "IG",
}  # fmt: skip
FLOOR = "prior"
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}"}
_LATEX |= {">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "\r": " "}
_LATEX |= {mark: f"\\{mark}" for mark in "&%$#_{}"}


def plain(results: pd.DataFrame) -> str:
    """For a terminal."""
    lines = _cells(results, lambda words: "".join(filter(str.isprintable, words)), "{}", "", ("", ""))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    rows = ("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip() for line in lines)
    return "\n".join([*rows, _caption(results, intervals=False)])


def markdown(results: pd.DataFrame, *, intervals: bool = True) -> str:
    def text(words: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$!])", r"\\\1", " ".join(words.split()))

    header, *rows = _cells(results, text, "**{}**", " ({})" * intervals, ("↑", "↓"))
    lines = [header, [":--"] * 2 + ["--:"] * (len(header) - 2), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{_caption(results, intervals)}\n"


def latex(results: pd.DataFrame) -> str:
    """A table for the booktabs package."""

    def text(words: str) -> str:
        return words.translate(str.maketrans(_LATEX))

    header, *rows = _cells(results, text, r"\textbf{{{}}}", r" {{\tiny ({})}}", (r"$\uparrow$", r"$\downarrow$"))
    head, *body = (" & ".join(line) + r" \\" for line in (header, *rows))
    lines = [r"\begin{table*}", r"\centering", rf"\caption{{{text(_caption(results, True))}}}"]
    lines += [rf"\begin{{tabular}}{{ll{'r' * (len(header) - 2)}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table*}", ""])


def _cells(
    results: pd.DataFrame, text: Callable[[str], str], bold: str, interval: str, arrows: tuple[str, str]
) -> list[list[str]]:
    names = [name for name in TITLES if results[name].notna().any()]
    lines = [["Model", "Condition", *(f"{TITLES[name]} {arrows[name in LOWER_IS_BETTER]}" for name in names)]]
    rivals = results[results["model"] != CEILING].groupby("condition")
    for row in results.to_dict("records"):
        lines.append([text(row["model"]) + " (incomplete)" * bool(row["clips_failed"]), text(row["condition"])])
        for name in names:
            values = rivals.get_group(row["condition"])[name]
            best = row[name] == (values.min() if name in LOWER_IS_BETTER else values.max())
            cell = "n/a" if np.isnan(row[name]) else (bold if best else "{}").format(f"{row[name]:.3f}")
            low, high = row[f"{name}_low"], row[f"{name}_high"]
            lines[-1].append(cell + ("" if np.isnan(low) else interval.format(f"{low:.2f}, {high:.2f}")))
    return lines


def _caption(results: pd.DataFrame, intervals: bool) -> str:
    first = results.iloc[0]
    skipped = {name.replace("_", " "): results[name].max() for name in COUNTS[1:] if results[name].any()}
    return (
        f"Means over {results['clips'].max()} clips{', with 95% bootstrap intervals' * intervals}. Convention: "
        f"{first['convention']}; frames scored: {first['scored']}; negatives: {first['negative_pool']}; "
        f"seed {first['seed']}{''.join(f'; {name}: up to {count}' for name, count in skipped.items())}."
    )


def speed_plot(results: pd.DataFrame) -> "Figure":
    """Accuracy against running time. What has no time, such as a folder of maps, is a level line."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogFormatter

    name = "nss" if results["nss"].notna().any() else "cc"
    figure = Figure((7.5, 4.8), layout="constrained")
    axes, several = figure.subplots(), results["condition"].nunique() > 1
    for number, row in enumerate(results[results[name].notna()].to_dict("records")):
        label, colour = row["model"] + f", {row['condition']}" * several, f"C{number % 10}"
        style: dict[str, Any] = {"xytext": (5, 4), "textcoords": "offset points", "fontsize": 8, "parse_math": False}
        if row["ms_per_frame"] > 0 and row["model"] != FLOOR:
            errors = np.nan_to_num([[row[name] - row[f"{name}_low"]], [row[f"{name}_high"] - row[name]]]).clip(0)
            axes.errorbar(row["ms_per_frame"], row[name], errors, fmt="o", color=colour, elinewidth=0.6)
            axes.annotate(label, (row["ms_per_frame"], row[name]), **style)
        else:
            axes.axhline(row[name], color="0.5", linestyle="--", linewidth=0.8)
            axes.annotate(label, (0, row[name]), xycoords=("axes fraction", "data"), color="0.3", **style)
    axes.set(xscale="log", xlabel="Running time per frame, with decoding (ms)", ylabel=TITLES[name])
    axes.xaxis.set_major_formatter(LogFormatter())
    axes.xaxis.set_minor_formatter(LogFormatter(labelOnlyBase=False))
    axes.margins(0.15, 0.08)
    axes.spines[["top", "right"]].set_visible(False)
    return figure
