"""Tests on the table of areas, with the observer as the unit."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from gazecast.analysis.aoi.automatic import LISTENERS, SPEAKER
from gazecast.analysis.design import Design
from gazecast.evaluation.statistics import Difference, holm, independent_difference, paired_difference

_COLUMNS = ["measure", "within", "first", "second", "first_mean", "second_mean", *Difference._fields]
_COLUMNS += ["p_corrected", "paired", "first_observers", "second_observers", "clips", "reason"]


def pooled(design: Design, areas: pd.DataFrame) -> pd.DataFrame:
    """The rows of areas that mean the same on every clip, unlike one person's, with their condition as `label`."""
    rows = areas[areas["person"].isna()]
    return rows.assign(label=design.filled(rows[design.by].to_numpy(object)))


def compare_areas(design: Design, areas: pd.DataFrame) -> pd.DataFrame:
    """Within each area, each pair of conditions; and within each condition, a talking face against a silent one."""
    rows = pooled(design, areas)
    table = pd.DataFrame([*_talking_against_silent(design, rows), *_between_conditions(design, rows)], columns=_COLUMNS)
    table["p_corrected"] = holm(table["p"])
    untestable = table["p"].isna() & table["reason"].isna()
    too_few = table[["first_observers", "second_observers"]].min(axis=1) < 2
    table["reason"] = table["reason"].astype(object).fillna("")
    table.loc[untestable, "reason"] = np.where(
        too_few, "that takes two observers in each", "the observers do not vary"
    )[untestable]
    return table


def _talking_against_silent(design: Design, rows: pd.DataFrame) -> Iterator[dict[str, Any]]:
    rows = rows.dropna(subset="share_per_face")
    for condition in design.conditions:
        own = rows[rows["label"] == condition]
        if len(own):
            first, second = (own[own["kind"] == role] for role in (SPEAKER, LISTENERS))
            head = {"measure": "share_per_face", "within": condition, "first": SPEAKER, "second": LISTENERS}
            yield head | _test(first, second, "share_per_face")


def _between_conditions(design: Design, rows: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for area, own in rows.dropna(subset="dwell_share").groupby("area", sort=False):
        for pair in combinations(design.conditions, 2):
            first, second = (own[own["label"] == condition] for condition in pair)
            head = {"measure": "dwell_share", "within": area, "first": pair[0], "second": pair[1]}
            yield head | _test(first, second, "dwell_share")


def _test(first: pd.DataFrame, second: pd.DataFrame, measure: str) -> dict[str, Any]:
    """On the clips that both have. Each clip's own level is taken out, since observers need not see the same ones."""
    levels = ((first.groupby("media")[measure].mean() + second.groupby("media")[measure].mean()) / 2).dropna()
    if not len(levels):
        return {"clips": 0, "reason": "they share no such clip"}
    offsets = levels - levels.mean()
    a, b = (
        (rows[measure] - rows["media"].map(offsets)).groupby(rows["observer"]).mean().dropna()
        for rows in (first, second)
    )
    both = a.index.intersection(b.index)
    paired = 2 * len(both) > max(len(a), len(b))
    if paired:
        a, b = a[both], b[both]
    difference = paired_difference((a - b).to_numpy()) if paired else independent_difference(a.to_numpy(), b.to_numpy())
    sizes = {"paired": paired, "first_observers": len(a), "second_observers": len(b), "clips": len(levels)}
    return {"first_mean": a.mean(), "second_mean": b.mean()} | difference._asdict() | sizes
