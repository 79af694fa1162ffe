"""The report on areas of interest: what was found, where the areas lie, and how much gaze each got."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.patheffects import withStroke

from gazecast.analysis.aoi.automatic import LISTENERS, SPEAKER
from gazecast.analysis.aoi.comparisons import pooled
from gazecast.analysis.aoi.measures import LONGEST_DELAY_S
from gazecast.analysis.aoi.regions import Area, span_at
from gazecast.analysis.design import ALL, Design
from gazecast.datasets.dataset import Stimulus
from gazecast.evaluation.statistics import ALPHA, paired_difference
from gazecast.reports import scanpaths as drawing
from gazecast.reports import wording
from gazecast.reports.documents import document
from gazecast.reports.figures import add_legend, colour, dashes, figure_style, marker, panels
from gazecast.reports.findings import Sentence

PAGE = "aoi.html"
_MOST_PLOTTED = 24  # areas, of those with the most gaze
_MOST_SENTENCES = 6  # without an effect; the table has the rest
_COLOUR_INDICES = {"face": 0, LISTENERS: 0, SPEAKER: 1, "eyes": 2, "mouth": 3, "text": 4, "sound": 5}
_LABEL_HEIGHT = 0.06  # as a share of the picture's
_MEANS = ["dwell_share", "dwell_s", "first_look_s", "fixations", "visits"]

Example = tuple[Stimulus, Sequence[Area]]


@figure_style()
def aoi_report(
    design: Design, tables: Mapping[str, pd.DataFrame], examples: Sequence[Example]
) -> dict[str, str | bytes]:
    """The page and its figures, by file name."""
    rows = pooled(design, tables["measures"]).astype(dict.fromkeys(_MEANS, float))
    by_observer = rows.groupby(["area", "label", "observer"], sort=False)[[*_MEANS, "share_per_face"]].mean()
    changes = tables["speaker_changes"]
    figures = {
        "areas": _outlines(examples),
        "dwell": _dwell(design, by_observer),
        "speaker": _speaker(design, by_observer, changes),
    }
    means = by_observer.groupby(["area", "label"], sort=False).agg("mean")
    means["observers"] = by_observer.groupby(["area", "label"], sort=False).size()
    order = pd.MultiIndex.from_product([rows["area"].unique(), design.conditions], names=["area", "label"])
    return document(
        PAGE,
        figures,
        name=design.dataset.path.resolve().name,
        design=design,
        sentences=list(_findings(design, tables["tests"], changes)),
        tests=tables["tests"].dropna(subset="p").to_dict("records"),
        means=means.reindex(order).dropna(subset="observers").reset_index().to_dict("records"),
        observers=design.observers().to_dict("records"),
        excluded=design.excluded().to_dict("records"),
        most_plotted=_MOST_PLOTTED if rows["area"].nunique() > _MOST_PLOTTED else None,
    )


def _findings(design: Design, tests: pd.DataFrame, changes: pd.DataFrame) -> Iterator[Sentence]:
    sentences = [_sentence(row) for row in tests[tests["reason"] == ""].to_dict("records")]
    yield from (sentence for sentence in sentences if sentence.found)
    yield from _delays(changes)
    without_effect = [sentence for sentence in sentences if not sentence.found]
    yield from without_effect[:_MOST_SENTENCES]
    if rest := without_effect[_MOST_SENTENCES:]:
        yield Sentence(f"No difference was found in {wording.counted(len(rest), 'more test')}; see the last table.")
    for (first, second, reason), own in tests[tests["reason"] != ""].groupby(["first", "second", "reason"], sort=False):
        yield Sentence(f"{first} and {second} cannot be compared on {wording.enumerated(own['within'])}: {reason}.")
    if len(design.conditions) == 1:
        yield Sentence("The fixations name no second condition or group, so none are compared.")


def _sentence(row: Mapping[str, Any]) -> Sentence:
    first, second = (f"{100 * row[name]:.1f}%" for name in ("first_mean", "second_mean"))
    if row["measure"] == "share_per_face":
        talking = "A talking face" if row["within"] == ALL else f"Under {row['within']}, a talking face"
        claim = f"{talking} gets {first} of the gaze, and a silent face beside it {second}"
    else:
        claim = f"“{row['within']}” gets {first} of the gaze under {row['first']}, and {second} under {row['second']}"
    found = row["p_corrected"] <= ALPHA
    evidence = [
        f"difference {wording.number(100 * row['difference'], 1, signed=True)} points",
        wording.interval(100 * row["low"], 100 * row["high"], 1),
        f"{'dz' if row['paired'] else 'd'} = {wording.number(row['effect_size'])}",
        f"corrected {wording.p_clause(row['p_corrected'])}",
    ]
    return Sentence(f"{claim}{'' if found else ', which could be chance'} ({'; '.join(evidence)}).", found)


def _delays(changes: pd.DataFrame) -> Iterator[Sentence]:
    if changes["delay_s"].notna().any():
        count = len(changes[["media", "time_s"]].drop_duplicates())
        yield Sentence(
            f"At {wording.counted(count, 'change')} of speaker, gaze was already on the new one in "
            f"{changes['already_there'].mean():.0%} of cases. In another {changes['delay_s'].notna().mean():.0%} "
            f"it arrived during their turn and within {LONGEST_DELAY_S:g} s, after a median of "
            f"{changes['delay_s'].median():.2f} s."
        )


def _outlines(examples: Sequence[Example]) -> Figure:
    figure, all_axes = panels(len(examples), 1 / examples[0][0].surface.aspect, most_columns=2)
    for axes, (stimulus, areas) in zip(all_axes, examples, strict=True):
        time = _fullest_time(stimulus, areas)
        drawing.draw_picture(axes, stimulus, time)
        live = stimulus.fixations.points[stimulus.fixations.live(time)]
        x, y = drawing.placed(stimulus, live).T
        axes.scatter(x, y, 8, "black", edgecolors="white", linewidths=0.4, zorder=4)
        # Each person's areas come first, so that a role is drawn over them. Everyone's together would add nothing.
        for area in sorted(areas, key=lambda area: area.person is None):
            if area.person is not None or area.kind not in ("faces", "eyes", "mouths"):
                _draw_area(axes, stimulus, area, time, _COLOUR_INDICES.get(area.kind, list(areas).index(area)))
    return figure


def _draw_area(axes: Axes, stimulus: Stimulus, area: Area, time: float, index: int) -> None:
    """A name stands above its outline, and a person's number below. Eyes and mouths are too small for either."""
    turns = (-1, 0, 1) if stimulus.surface.wraps else (0,)
    style: dict[str, Any] = {"size": 7, "path_effects": [withStroke(linewidth=2, foreground="white")], "clip_on": True}
    label = {"face": str(area.person), LISTENERS: "listener", "eyes": "", "mouth": ""}.get(area.kind, area.name)
    for outline in area.region.outlines(time):
        for turn in turns:
            corners = drawing.placed(stimulus, outline + np.array([turn, 0]))
            axes.add_artist(Polygon(corners, fill=False, color=colour(index), linewidth=1.3))
        (left, top), (_, bottom) = outline.min(axis=0), outline.max(axis=0)
        is_below = area.kind in ("face", "sound")
        anchor = stimulus.surface.contain([left, bottom if is_below else top]).clip(0.005, 0.95)
        hangs = is_below or top < _LABEL_HEIGHT
        x, y = drawing.placed(stimulus, anchor)
        axes.text(x, y, label, va="top" if hangs else "bottom", **style)


def _fullest_time(stimulus: Stimulus, areas: Sequence[Area]) -> float:
    """When the most areas are there; of such times, the middle one."""
    times = stimulus.times(2)
    counts = np.sum([span_at(area.region.spans, times) >= 0 for area in areas], axis=0)
    best = times[counts == counts.max()]
    return float(best[len(best) // 2])


def _dwell(design: Design, by_observer: pd.DataFrame) -> Figure:
    shares = by_observer["dwell_share"].dropna()
    largest = shares.groupby("area").mean().nlargest(_MOST_PLOTTED).index
    names = [name for name in shares.index.unique("area") if name in largest]
    figure, [axes] = panels(1, 0.08 + 0.025 * len(names) * (1 + len(design.conditions)))
    marks = _dot_plot(axes, design, shares, names)
    axes.set(xlabel="Share of gaze while the area is there (%)", ylabel="Area")
    if len(design.conditions) > 1:
        add_legend(figure, marks, design.conditions)
    return figure


def _speaker(design: Design, by_observer: pd.DataFrame, changes: pd.DataFrame) -> Figure | None:
    shares = by_observer["share_per_face"].dropna()
    if not len(shares):
        return None
    figure, all_axes = panels(2 if len(changes) else 1, 0.5)
    marks = _dot_plot(all_axes[0], design, shares, [SPEAKER, LISTENERS])
    all_axes[0].set_yticks([0, 1], ["talking", "silent"])
    all_axes[0].set(xlabel="Share of gaze on one face (%)", ylabel="Face")
    if len(changes):
        labels = design.filled(changes[design.by].to_numpy(object))
        arrivals_s = changes["delay_s"].mask(changes["already_there"].astype(bool), 0).to_numpy(float)
        times = np.linspace(0, LONGEST_DELAY_S, 151)
        for index, condition in enumerate(design.conditions):
            if len(own := arrivals_s[labels == condition]):
                arrived = [100 * np.mean(own <= time) for time in times]
                all_axes[1].plot(times, arrived, color=colour(index), linestyle=dashes(index))
        all_axes[1].set(xlabel="Time since the new speaker began (s)", ylabel="Have looked at them (%)", ylim=(0, 100))
    if len(design.conditions) > 1:
        add_legend(figure, marks, design.conditions)
    return figure


def _dot_plot(axes: Axes, design: Design, shares: pd.Series, names: Sequence[str]) -> list[Any]:
    """Each observer's share, and their mean with its interval. Gives a legend's handle for each condition."""
    groups = {key: 100 * values.to_numpy(float) for key, values in shares.groupby(["area", "label"])}
    step = 0.8 / len(design.conditions)
    marks = []
    for index, condition in enumerate(design.conditions):
        style: dict[str, Any] = {"color": colour(index), "marker": marker(index)}
        marks.append(axes.scatter([], [], **style))
        for row, name in enumerate(names):
            if (values := groups.get((name, condition))) is None:
                continue
            place = row - 0.4 + step * (index + 0.5)
            spread = step * 0.5 * (np.arange(len(values)) * 0.618 % 1 - 0.5)  # even, and the same each time
            mean = paired_difference(values)
            axes.scatter(values, place + spread, 9, alpha=0.4, linewidths=0, **style)
            axes.hlines(place, mean.low, mean.high, "black", linewidth=1.2, zorder=3)
            axes.scatter(mean.difference, place, 45, edgecolors="black", zorder=4, **style)
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.5, -0.5), xlim=(-1, min(101, axes.get_xlim()[1])))
    return marks
