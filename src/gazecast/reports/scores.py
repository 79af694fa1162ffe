"""A benchmark's results as text for a terminal, as Markdown and as LaTeX."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gazecast.evaluation.conventions import LOWER_IS_BETTER
from gazecast.evaluation.evaluator import CEILING
from gazecast.evaluation.scoring import COUNTS
from gazecast.evaluation.statistics import ALPHA
from gazecast.reports import wording

TITLES = {
    "nss": "NSS",
    "cc": "CC",
    "sim": "SIM",
    "auc_judd": "AUC-J",
    "sauc": "s-AUC",
    "auc_borji": "AUC-B",
    "kld": "KLD",
    "kld_fix": "KLD-fix",
    "ig": "IG",
}
_LABELS = ["Model", "Condition"]
# pandas leaves these alone, but LaTeX's default fonts print them as other signs.
_LATEX_SIGNS = str.maketrans({"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"})


class _Markup(NamedTuple):
    """Format strings for the parts of a table."""

    best: str = "{}"
    interval: str = ""
    higher_is_better: str = "{}"
    lower_is_better: str = "{}"


def plain(results: pd.DataFrame) -> str:
    """For a terminal."""
    table = _table(results, _Markup())
    return f"{_tabulated(table, 'plain')}\n{_caption(results, intervals=False)}"


def markdown(results: pd.DataFrame, *, intervals: bool = True, verdicts: Sequence[str] = ()) -> str:
    """The best of each column is bold. `verdicts` follow as a list."""
    table = _table(results, _Markup("**{}**", " ({})" if intervals else "", "{} ↑", "{} ↓"))
    table[_LABELS] = table[_LABELS].map(_escape_markdown)
    parts = [_tabulated(table, "pipe"), _caption(results, intervals=intervals)]
    if verdicts:
        parts.append("\n".join(f"- {_escape_markdown(sentence)}" for sentence in verdicts))
    return "\n\n".join(parts) + "\n"


def latex(results: pd.DataFrame) -> str:
    """A table for the booktabs package."""
    table = _table(results, _Markup(r"\textbf{{{}}}", r" {{\tiny ({})}}", r"{} $\uparrow$", r"{} $\downarrow$"))
    styled = table.style.hide(axis="index")
    # The braces keep a name that starts with [ or * from being read as an option of the line break before it.
    styled = styled.format(lambda name: f"{{{name.translate(_LATEX_SIGNS)}}}", subset=_LABELS, escape="latex")
    return styled.to_latex(
        environment="table*",
        position_float="centering",
        column_format="ll" + "r" * (table.shape[1] - len(_LABELS)),
        hrules=True,
        caption=_caption(results, intervals=True).replace("%", r"\%"),
    )


def main_metric(results: pd.DataFrame) -> str:
    """NSS or, for a data set with no fixation points, CC."""
    return "nss" if results["nss"].notna().any() else "cc"


def verdicts(results: pd.DataFrame, comparisons: pd.DataFrame) -> list[str]:
    """A sentence on the best model against each other one, on the main metric."""
    metric = main_metric(results)
    scored = results[(results["model"] != CEILING) & results[metric].notna()]
    sentences = []
    for condition, own in scored.groupby("condition", sort=False):
        best = own.loc[own[metric].idxmax(), "model"]
        pairs = comparisons[(comparisons["condition"] == condition) & (comparisons["metric"] == metric)]
        opening = f"Under {condition}: " if scored["condition"].nunique() > 1 else ""
        for pair in pairs.to_dict("records"):
            if best in (pair["first"], pair["second"]):
                sentences.append(_printable(opening + _verdict(pair)))
    return sentences


def _verdict(pair: dict[str, Any]) -> str:
    higher, lower, low, high = pair["first"], pair["second"], pair["low"], pair["high"]
    if pair["difference"] < 0:
        higher, lower, low, high = lower, higher, -high, -low
    lead = f"{wording.number(abs(pair['difference']), 3)} {TITLES[pair['metric']]}"
    clips = wording.counted(pair["clips"], "clip")
    if np.isnan(pair["p"]):
        reason = "that takes two clips" if pair["clips"] < 2 else "it is the same on every clip"
        return f"{higher} leads {lower} by {lead} on {clips}, which cannot be tested: {reason}."
    evidence = (
        f"{wording.interval(low, high, 3)}; dz = {wording.number(abs(pair['effect_size']))}; "
        f"corrected {wording.p_clause(pair['p_corrected'])}; {clips}"
    )
    if pair["p_corrected"] <= ALPHA:
        return f"{higher} beats {lower} by {lead} ({evidence})."
    return f"{higher} leads {lower} by {lead}, which could be chance ({evidence})."


def _table(results: pd.DataFrame, markup: _Markup) -> pd.DataFrame:
    """Every cell as text."""
    models = results["model"].where(results["clips_failed"] == 0, results["model"] + " (incomplete)")
    table = pd.DataFrame(dict(zip(_LABELS, (models, results["condition"]), strict=True))).map(_printable)
    rivals = results[results["model"] != CEILING].groupby("condition")
    for metric, title in TITLES.items():
        if results[metric].isna().all():
            continue
        if metric in LOWER_IS_BETTER:
            heading, best = markup.lower_is_better.format(title), rivals[metric].min()
        else:
            heading, best = markup.higher_is_better.format(title), rivals[metric].max()
        table[heading] = [_cell(row, metric, best[row["condition"]], markup) for row in results.to_dict("records")]
    return table


def _cell(row: dict[str, Any], metric: str, best: float, markup: _Markup) -> str:
    if np.isnan(row[metric]):
        return "n/a"
    text = f"{row[metric]:.3f}"
    if row[metric] == best:
        text = markup.best.format(text)
    low, high = row[f"{metric}_low"], row[f"{metric}_high"]
    return text if np.isnan(low) else text + markup.interval.format(f"{low:.2f}, {high:.2f}")


def _tabulated(table: pd.DataFrame, style: str) -> str:
    alignment = ["left" if name in _LABELS else "right" for name in table]
    return table.to_markdown(index=False, tablefmt=style, colalign=alignment, disable_numparse=True)


def _caption(results: pd.DataFrame, *, intervals: bool) -> str:
    first = results.iloc[0]
    means = f"Means over {wording.counted(results['clips'].max(), 'clip')}"
    if intervals:
        means += ", with 95% bootstrap intervals"
    parts = [
        f"Convention: {first['convention']}",
        f"frames scored: {first['scored']}",
        f"negatives: {first['negative_pool']}",
        f"seed {first['seed']}",
    ]
    parts += [f"{name.replace('_', ' ')}: up to {results[name].max()}" for name in COUNTS[1:] if results[name].any()]
    return f"{means}. {'; '.join(parts)}."


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$!])", r"\\\1", text)
