"""A study's report: what it found, who took part, and where they looked."""

from collections.abc import Mapping
from itertools import islice

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gazecast.analysis.comparison import Comparison
from gazecast.analysis.design import ALL, Design, onsets_s, scanpaths
from gazecast.analysis.distribution import gaze_time
from gazecast.datasets.dataset import Stimulus
from gazecast.evaluation.statistics import ALPHA
from gazecast.eyetracking.screen import USUAL_WIDTH_DEG
from gazecast.geometry import Plane, Sphere
from gazecast.prediction import sound_map
from gazecast.reports import scanpaths as drawing
from gazecast.reports.documents import document
from gazecast.reports.figures import add_legend, colour, dashes, figure_style, panels
from gazecast.reports.findings import study_findings

PAGE = "study.html"
_EXAMPLES = 4  # clips that are pictured, or one of each type if there are more types
_SCANPATH_FIXATIONS = 6
_CLEAR_SOUND = 3  # times chance; a sound map with a lower peak is not outlined
_AXIS_LABELS = {
    "longitude": "Longitude (°)",
    "latitude": "Latitude (°)",
    "x": "x (share of the width)",
    "y": "y (share of the height)",
}
_ATTRIBUTE_LABELS = {"brightness": "Brightness", "contrast": "Contrast", "si": "SI", "sef": "SEF", "zcr": "ZCR"}


@figure_style()
def study_report(comparison: Comparison, tables: Mapping[str, pd.DataFrame]) -> dict[str, str | bytes]:
    """The page and its figures, by file name."""
    design = comparison.design
    examples = _examples(design)
    is_compared = len(design.conditions) > 1
    figures = {
        "effects": _effects(tables) if is_compared else None,
        "density": _density(design),
        "distribution": _distribution(design, tables["distribution"]),
        "gaze": _gaze(design, examples),
        "scanpaths": _scanpaths(design, examples),
        "time-course": _time_course(design, examples),
        "content": _content(tables["attributes"]),
    }
    lacks_geometry = any(isinstance(each.surface, Plane) and not each.width_deg for each in design.stimuli)
    rows = {name: table.to_dict("records") for name, table in tables.items()}
    rows["unused"] = [own.to_dict("records") for _, own in tables["unused"].groupby(["first", "second"], sort=False)]
    return document(
        PAGE,
        figures,
        name=design.dataset.path.resolve().name,
        design=design,
        comparison=comparison,
        is_compared=is_compared,
        clips_differ=(tables["observers"]["clips"] < len(design.stimuli)).any(),
        sentences=study_findings(design, tables),
        assumed_width_deg=USUAL_WIDTH_DEG if lacks_geometry else None,
        **rows,
    )


def _examples(design: Design) -> list[Stimulus]:
    """The first clips of each type; of those whose media is there, if any is."""
    types = [places for kind, places in design.types.items() if kind != ALL] or [design.types[ALL]]
    has_media = any(stimulus.path.exists() for stimulus in design.stimuli)
    examples: list[Stimulus] = []
    for places in types:
        usable = (design.stimuli[place] for place in places if design.stimuli[place].path.exists() or not has_media)
        examples += islice(usable, max(1, _EXAMPLES // len(types)))
    return examples or design.stimuli[:_EXAMPLES]


def _effects(tables: Mapping[str, pd.DataFrame]) -> Figure | None:
    consistency = tables["consistency"]
    parts = {
        "Consistency minus baseline (CC)": consistency[consistency["metric"] == "cc"],
        "Dispersion, second minus first (°)": tables["dispersion"],
    }
    parts = {label: rows for label, rows in parts.items() if len(rows)}
    if not parts:
        return None
    figure, all_axes = panels(len(parts), 0.08 + 0.05 * max(map(len, parts.values())))
    for axes, (label, rows) in zip(all_axes, parts.items(), strict=True):
        places = np.arange(len(rows))
        types = rows["type"].map(lambda kind: "" if kind == ALL else f", type {kind}")
        filled = np.where(rows["p_corrected"] <= ALPHA, colour(0), "white")
        axes.axvline(0, color="0.5", linestyle="--", linewidth=0.8)
        axes.hlines(places, rows["low"], rows["high"], colour(0))
        axes.scatter(rows["difference"], places, facecolors=filled, edgecolors=colour(0), zorder=3)
        axes.set_yticks(places, rows["first"] + " and " + rows["second"] + types)
        axes.set(xlabel=label, ylabel="Pair", ylim=(len(rows) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(5))
    return figure


def _density(design: Design) -> Figure:
    surface = design.stimuli[0].surface
    shares = [gaze_time(design, ALL, condition) for condition in design.conditions]
    densities = [share / surface.weights(share.shape) for share in shares]
    is_spherical = isinstance(surface, Sphere)
    extent = (-180, 180, -90, 90) if is_spherical else (0, 1, 1, 0)
    across, down = ("longitude", "latitude") if is_spherical else ("x", "y")
    figure, all_axes = panels(len(densities), 1 / surface.aspect)
    for axes, condition, density in zip(all_axes, design.conditions, densities, strict=True):
        shown = axes.imshow(density, "magma", "asinh", vmin=0, vmax=np.max(densities), extent=extent, aspect="auto")
        axes.set(title=condition, xlabel=_AXIS_LABELS[across], ylabel=_AXIS_LABELS[down], box_aspect=1 / surface.aspect)
    ticks = [0, 1, 3, 10, 30, 100, 300, 1000]
    figure.colorbar(shown, ax=all_axes, label="Density (times chance)", format="%g", ticks=ticks, shrink=0.8)
    return figure


def _distribution(design: Design, distribution: pd.DataFrame) -> Figure:
    parts = distribution.groupby(["type", "axis"], sort=False)
    figure, all_axes = panels(parts.ngroups, 0.3, most_columns=2)
    for axes, ((kind, axis), rows) in zip(all_axes, parts, strict=True):
        lines = []
        for index, (_, own) in enumerate(rows.groupby("condition", sort=False)):
            lines += axes.plot(own["centre"], 100 * own["share"], color=colour(index), linestyle=dashes(index))
        title = "All clips" if kind == ALL else f"Type {kind}"
        axes.set(title=title, xlabel=_AXIS_LABELS[axis], ylabel="Share of gaze (%)", ylim=0)
    add_legend(figure, lines, design.conditions)
    return figure


def _gaze(design: Design, examples: list[Stimulus]) -> Figure:
    figure, all_axes = panels(len(examples), 1 / examples[0].surface.aspect, most_columns=2)
    for axes, stimulus in zip(all_axes, examples, strict=True):
        time = drawing.middle_s(stimulus)
        drawing.draw_picture(axes, stimulus, time)
        if stimulus.path.exists():
            _outline_sound(axes, stimulus, time)
        marks = drawing.draw_points(axes, stimulus, time, design.labels(stimulus.fixations), design.conditions)
    add_legend(figure, marks, design.conditions)
    return figure


def _outline_sound(axes: Axes, stimulus: Stimulus, time: float) -> None:
    clip = stimulus.open()
    if not (clip.track and clip.track.has_direction):
        return
    energy = sound_map(clip).at(time)
    if energy.max() >= _CLEAR_SOUND:
        left, right, bottom, top = drawing.extent(stimulus)
        halfway = [(energy.min() + energy.max()) / 2]
        for shade, width in (("black", 3), ("white", 1.5)):
            axes.contour(
                energy, halfway, colors=shade, linewidths=width, origin="upper", extent=(left, right, bottom, top)
            )


def _scanpaths(design: Design, examples: list[Stimulus]) -> Figure:
    """One trial of each condition, or two if there is only one."""
    figure, all_axes = panels(len(examples), 1 / examples[0].surface.aspect, most_columns=2)
    for axes, stimulus in zip(all_axes, examples, strict=True):
        trials, fixations, trial_of = scanpaths(stimulus)
        labels = design.filled(trials[design.by].to_numpy(object))
        rows = [int(np.argmax(labels == name)) for name in design.conditions if name in labels]
        time = drawing.middle_s(stimulus)
        paths = []
        for row in rows if len(design.conditions) > 1 else trials.index[:2]:
            own = np.flatnonzero(trial_of == row)
            earlier = int(np.count_nonzero(fixations.start_s[own] < time))
            first = max(0, earlier - _SCANPATH_FIXATIONS // 2)
            label = f"Observer {trials.at[row, 'observer']}" + ("" if labels[row] == ALL else f" ({labels[row]})")
            paths.append(drawing.Scanpath(label, fixations.where(own[first : first + _SCANPATH_FIXATIONS])))
        drawing.draw_picture(axes, stimulus, time)
        drawing.draw_scanpaths(axes, stimulus, paths)
    return figure


def _time_course(design: Design, examples: list[Stimulus]) -> Figure | None:
    timed = [stimulus for stimulus in examples if not np.isnan(onsets_s(stimulus.fixations)).all()]
    if not timed:
        return None
    figure, all_axes = panels(len(timed), 0.42, most_columns=2)
    for axes, stimulus in zip(all_axes, timed, strict=True):
        strokes = drawing.draw_time_course(axes, stimulus, design.labels(stimulus.fixations), design.conditions)
    add_legend(figure, strokes, design.conditions)
    return figure


def _content(attributes: pd.DataFrame) -> Figure | None:
    names = [name for name in _ATTRIBUTE_LABELS if attributes[name].notna().any()]
    if not names:
        return None
    figure, all_axes = panels(len(names), 0.16 * len(names), most_columns=len(names))
    for axes, name in zip(all_axes, names, strict=True):
        axes.hist(attributes[name].dropna(), "sturges", color=colour(0), rwidth=0.9)
        axes.set(xlabel=_ATTRIBUTE_LABELS[name], ylabel="Clips")
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    return figure
