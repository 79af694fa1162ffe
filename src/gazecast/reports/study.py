"""A study's report, as one HTML page that needs no other file."""

import base64
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gazecast.analysis.attributes import ATTRIBUTES
from gazecast.analysis.study import ALL, Analysis
from gazecast.datasets.dataset import Stimulus
from gazecast.geometry import Plane
from gazecast.prediction import sound_map
from gazecast.reports.figures import encoded
from gazecast.reports.pages import template

_COLOURS = ("#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#d55e00", "#000000")  # Okabe and Ito's
_STYLE: Any = {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}
_EXAMPLES_PER_TYPE, _COLUMNS = 2, 3
_TITLES = {"brightness": "Brightness", "contrast": "Contrast", "si": "SI", "sef": "SEF", "zcr": "ZCR"}


def study_page(analysis: Analysis, tables: dict[str, pd.DataFrame]) -> str:
    with rc_context(_STYLE):
        figures = {
            "joint": _joint(analysis),
            "along": _along(analysis, tables["distribution"]),
            "examples": _examples(analysis),
            "attributes": _attributes(tables["attributes"]),
        }
        pictures = {name: _as_address(figure) for name, figure in figures.items() if figure}
    return template("study.html").render(
        name=analysis.dataset.path.resolve().name,
        analysis=analysis,
        observers=len({name for stimulus in analysis.stimuli for name in set(stimulus.fixations.observers)}),
        fixations=sum(len(stimulus.fixations) for stimulus in analysis.stimuli),
        assumed=any(isinstance(each.surface, Plane) and not each.width_deg for each in analysis.stimuli),
        pictures=pictures,
        **{name: table.to_dict("records") for name, table in tables.items()},
    )


def _as_address(figure: Figure) -> str:
    return "data:image/png;base64," + base64.b64encode(encoded(figure, "png")).decode()


def _panels(count: int, height: float, columns: int = _COLUMNS) -> tuple[Figure, list[Axes]]:
    columns, rows = min(count, columns), -(-count // columns)
    figure = Figure((10, rows * (height * 9 / max(columns, 2) + 0.7)), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _colour(analysis: Analysis, condition: str) -> str:
    return _COLOURS[analysis.conditions.index(condition) % len(_COLOURS)]


def _joint(analysis: Analysis) -> Figure:
    surface = analysis.stimuli[0].surface
    shares = [analysis.gaze_time(ALL, condition) for condition in analysis.conditions]
    densities = [share / surface.weights(share.shape) for share in shares]
    figure, panels = _panels(len(shares), 1 / surface.aspect)
    extent = (-180, 180, -90, 90) if surface.name == "sphere" else (0, 1, 1, 0)
    for axes, condition, density in zip(panels, analysis.conditions, densities, strict=True):
        shown = axes.imshow(density, "magma", "asinh", vmin=0, vmax=np.max(densities), extent=extent, aspect="auto")
        axes.set(title=condition, box_aspect=1 / surface.aspect)
    figure.colorbar(shown, ax=panels, label="times chance", format="%g", ticks=[0, 1, 3, 10, 30, 100, 300], shrink=0.8)
    return figure


def _along(analysis: Analysis, distribution: pd.DataFrame) -> Figure:
    parts = distribution.groupby(["type", "axis"], sort=False)
    figure, panels = _panels(parts.ngroups, 0.3, columns=2)
    for axes, ((kind, axis), rows) in zip(panels, parts, strict=True):
        lines = [
            axes.plot(own["centre"], 100 * own["share"], color=_colour(analysis, condition))[0]
            for condition, own in rows.groupby("condition", sort=False)
        ]
        axes.set(title="all clips" if kind == ALL else f"type {kind}", xlabel=axis, ylabel="% of gaze", ylim=0)
    figure.legend(lines, analysis.conditions, loc="outside upper center", ncols=len(lines), frameon=False)
    return figure


def _examples(analysis: Analysis) -> Figure | None:
    def with_media(places: list[int]) -> Iterator[Stimulus]:
        return (analysis.stimuli[place] for place in places if analysis.stimuli[place].path.exists())

    kinds = [places for kind, places in analysis.types.items() if kind != ALL] or [analysis.types[ALL]]
    chosen = [each for places in kinds for each in islice(with_media(places), max(_EXAMPLES_PER_TYPE, 4 // len(kinds)))]
    if not chosen:
        return None
    figure, panels = _panels(len(chosen), 1 / chosen[0].surface.aspect, columns=2)
    for axes, stimulus in zip(panels, chosen, strict=True):
        marks = _example(axes, analysis, stimulus)
    figure.legend(marks, analysis.conditions, loc="outside upper center", ncols=len(marks), frameon=False)
    return figure


def _example(axes: Axes, analysis: Analysis, stimulus: Stimulus) -> list[Any]:
    """The middle of the clip, with the sound's energy in red where it has a direction."""
    clip, times = stimulus.open(), stimulus.times(2)
    for time, picture in clip.pictures(2):  # noqa: B007
        if time >= times[len(times) // 2]:
            break
    image = picture.rgb(clip.surface.shape_of(720 * 360)).astype(np.float32)
    image += 0.7 * (image.mean(axis=2, keepdims=True) - image)  # pale, so that the marks stand out
    if clip.track and clip.track.has_direction:
        energy = clip.surface.resize(sound_map(clip).at(time), image.shape[:2])
        image += (0.7 * (energy - energy.min()) / max(np.ptp(energy), 3))[..., None] * ([255, 0, 0] - image)
    axes.imshow(image.astype(np.uint8), extent=(0, 1, 1, 0), aspect=1 / clip.surface.aspect)
    axes.set_title(f"{stimulus.name}{f' (type {stimulus.kind})' * bool(stimulus.kind)}, {time:.1f} s")
    axes.set_axis_off()
    live = stimulus.fixations.where(stimulus.fixations.live(time))
    groups = {name: live.points[analysis.labels(live) == name] for name in analysis.conditions}
    style: dict[str, Any] = {"s": 16, "edgecolors": "white", "linewidths": 0.5}
    return [axes.scatter(*points.T, color=_colour(analysis, name), **style) for name, points in groups.items()]


def _attributes(table: pd.DataFrame) -> Figure | None:
    if not (names := [name for name in ATTRIBUTES if table[name].notna().any()]):
        return None
    figure, panels = _panels(len(names), 1 / 5 * len(names) * 0.8, columns=5)
    for axes, name in zip(panels, names, strict=True):
        axes.hist(table[name].dropna(), "sturges", color=_COLOURS[0], rwidth=0.9)
        axes.set_xlabel(_TITLES[name])
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    panels[0].set_ylabel("clips")
    return figure
