"""What a study found, in sentences."""

from collections.abc import Iterator, Mapping
from math import isnan
from typing import Any, NamedTuple

import pandas as pd

from gazecast.analysis.design import ALL, Design
from gazecast.evaluation.statistics import ALPHA
from gazecast.reports import wording

_Row = Mapping[str, Any]


class Sentence(NamedTuple):
    text: str
    found: bool = False  # whether it reports an effect


def study_findings(design: Design, tables: Mapping[str, pd.DataFrame]) -> list[Sentence]:
    """For each pair of conditions, whether gaze goes to other places and whether it scatters more, or why not known."""
    emptied = [name for name in design.excluded()["condition"].unique() if name not in design.conditions]
    findings = [Sentence(f"{name} cannot be compared: all its trials are excluded.") for name in emptied]
    if len(design.conditions) == 1:
        return [*findings, *_one_condition(design, tables["consistency"])]
    for pair in tables["pairs"].sort_values("compared", ascending=False, kind="stable").to_dict("records"):
        if pair["compared"]:
            findings += _pair_findings(
                pair, _of_pair(tables["consistency"], pair), _of_pair(tables["dispersion"], pair)
            )
        else:
            findings.append(Sentence(f"{pair['first']} and {pair['second']} cannot be compared: {pair['reason']}."))
    return findings


def evidence(row: _Row, digits: int, unit: str = "", *, extra: str = "") -> str:
    """A test's difference, interval and corrected p."""
    parts = [f"difference {wording.number(row['difference'], digits, signed=True)}{unit}"]
    if not isnan(row["low"]):
        parts.append(wording.interval(row["low"], row["high"], digits, unit))
    parts += [extra, f"corrected {wording.p_clause(row['p_corrected'])}"]
    return "; ".join(filter(None, parts))


def _one_condition(design: Design, consistency: pd.DataFrame) -> Iterator[Sentence]:
    [only] = design.conditions
    reason = f"the fixations name no {design.by}s" if only == ALL else f"the only {design.by} with gaze is {only}"
    yield Sentence(f"There is nothing to compare: {reason}.")
    for row in consistency.query("type == @ALL and metric == 'cc'").to_dict("records"):
        yield Sentence(
            f"The gaze of two halves of the observers correlates at {wording.number(row['consistency'])} "
            f"({_extent(row)}). The tables below compare those halves, and should show no difference."
        )


def _pair_findings(pair: _Row, consistency: pd.DataFrame, dispersion: pd.DataFrame) -> Iterator[Sentence]:
    first, second = pair["first"], pair["second"]
    if pair["smallest_p"] > ALPHA:
        yield Sentence(
            f"{first} and {second} cannot be told apart, whatever their gaze: with "
            f"{wording.counted(pair['group_size'], 'observer')} in each and this many permutations, no corrected p can "
            f"fall below {wording.p_value(pair['smallest_p'])}."
        )
        return
    headlines = [
        *(_place(row) for row in consistency.query("type == @ALL and metric == 'cc'").to_dict("records")),
        *(_scatter(row) for row in dispersion.query("type == @ALL").to_dict("records")),
    ]
    yield from headlines
    tests = pd.concat(
        [consistency.assign(metric=consistency["metric"].str.upper()), dispersion.assign(metric="dispersion")]
    )
    found = tests[tests["p_corrected"] <= ALPHA]
    if len(found) and not any(headline.found for headline in headlines):
        where = [
            f"{row['metric']} on {'all clips' if row['type'] == ALL else 'type ' + row['type']} ({evidence(row, 2)})"
            for row in found.to_dict("records")
        ]
        yield Sentence(f"{first} and {second} do differ in {wording.enumerated(where)}.", found=True)


def _place(row: _Row) -> Sentence:
    found = row["p_corrected"] <= ALPHA
    pair = f"{row['first']} and {row['second']}"
    verdict = (
        f"Under {pair}, gaze goes to different places" if found else f"Under {pair}, no difference in place was found"
    )
    return Sentence(
        f"{verdict}: the two correlate at {wording.number(row['consistency'], 3)}, against "
        f"{wording.number(row['baseline'], 3)} for random groups ({evidence(row, 3)}; {_extent(row)}).",
        found,
    )


def _scatter(row: _Row) -> Sentence:
    found = row["p_corrected"] <= ALPHA
    first, second = row["first"], row["second"]
    verdict = f"No difference in scatter was found between {second} and {first}"
    if found:
        verdict = f"Gaze is {'more' if row['difference'] > 0 else 'less'} scattered under {second} than under {first}"
    return Sentence(
        f"{verdict}: two observers look {wording.number(row['second_deg'], 1)}° apart, against "
        f"{wording.number(row['first_deg'], 1)}° ({evidence(row, 1, '°')}).",
        found,
    )


def _extent(row: _Row) -> str:
    return f"{wording.counted(row['clips'], 'clip')}, {wording.counted(row['group_size'], 'observer')} in each"


def _of_pair(table: pd.DataFrame, pair: _Row) -> pd.DataFrame:
    return table[(table["first"] == pair["first"]) & (table["second"] == pair["second"])]
