"""Real gaze drawn with Matplotlib: on its picture, as scanpaths, and over time."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from gazecast.analysis.design import onsets_s, scanpaths
from gazecast.datasets.dataset import Stimulus
from gazecast.datasets.ground_truth import Fixations
from gazecast.errors import UsageError
from gazecast.geometry import Array, Points, Sphere
from gazecast.lists import listed
from gazecast.reports.figures import colour, figure_style, marker

_PICTURE_PIXELS = 720 * 405
_FIGURE_IN = (8, 5)
_SEEK_S = 2.0  # frames are read from this long before the one that is wanted
_MOST_NUMBERED = 30  # fixations of one scanpath
_AREA_PT2 = (60, 110)  # of a fixation's mark: the least, and for each second


class Scanpath(NamedTuple):
    label: str
    fixations: Fixations


def plot_scanpaths(
    stimulus: Stimulus,
    observers: str | Iterable[str] | None = None,
    *,
    start_s: float | None = None,
    end_s: float | None = None,
    axes: Axes | None = None,
) -> Axes:
    """Draw observers' fixations in order, over the picture.

    Parameters
    ----------
    stimulus
        One item of a data set. If its media is not there, the background is blank.
    observers
        Whose trials to draw. By default, those of the first observer.
    start_s, end_s
        The part of a video to draw, on its clock. The frame in the middle of it is shown.
    axes
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        Save it with ``axes.figure.savefig("scanpaths.svg")``.

    Raises
    ------
    UsageError
        If the stimulus has no gaze of one of the observers.

    Examples
    --------
    >>> stimulus = gazecast.open_dataset("study")["clip0.mp4"]
    >>> gazecast.plot_scanpaths(stimulus, "mono0,mono1", end_s=1).figure.savefig("scanpaths.svg")
    """
    trials, fixations, trial_of = scanpaths(stimulus)
    wanted = [str(name) for name in listed(observers)] or trials["observer"][:1].tolist()
    if unknown := set(wanted) - set(trials["observer"]):
        raise UsageError(f"{stimulus.name} has no gaze of {min(unknown)!r}. See its `fixations.observers`.")
    times = stimulus.times(4)
    start_s = float(times[0]) - 1 if start_s is None else start_s
    end_s = float(times[-1]) + 1 if end_s is None else end_s
    is_outside = (fixations.start_s >= end_s) | (fixations.start_s + fixations.duration_s <= start_s)
    paths = []
    for row, trial in trials[trials["observer"].isin(wanted)].iterrows():
        parts = trial["observer"], trial["condition"], trial["trial"] and f"trial {trial['trial']}"
        label = ", ".join(filter(None, parts))
        paths.append(Scanpath(label, fixations.where((trial_of == row) & ~is_outside)))
    with figure_style():
        axes = axes or Figure(_FIGURE_IN, layout="constrained").subplots()
        draw_picture(axes, stimulus, float(np.clip((start_s + end_s) / 2, times[0], times[-1])))
        draw_scanpaths(axes, stimulus, paths)
    return axes


def plot_gaze(stimulus: Stimulus, time_s: float | None = None, *, axes: Axes | None = None) -> Axes:
    """Draw everyone's gaze at one moment over the picture, with a colour and a mark for each condition.

    Parameters
    ----------
    stimulus
        One item of a data set. If its media is not there, the background is blank.
    time_s
        On the video's clock; by default its middle. On a still, all fixations are drawn.
    axes
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        Save it with ``axes.figure.savefig("gaze.svg")``.

    Raises
    ------
    InputError
        If the data set has no fixation points, or the media cannot be read.

    Examples
    --------
    >>> gazecast.plot_gaze(gazecast.open_dataset("study")["clip0.mp4"], 0.5).figure.savefig("gaze.svg")
    """
    time_s = middle_s(stimulus) if time_s is None else time_s
    fixations = stimulus.fixations
    conditions = sorted(set(fixations.conditions))
    with figure_style():
        axes = axes or Figure(_FIGURE_IN, layout="constrained").subplots()
        draw_picture(axes, stimulus, time_s)
        marks = draw_points(axes, stimulus, time_s, fixations.conditions, conditions)
        if any(conditions):
            axes.legend(marks, conditions, frameon=True)
    return axes


def middle_s(stimulus: Stimulus) -> float:
    times = stimulus.times(4)
    return float(times[len(times) // 2])


def is_still(stimulus: Stimulus) -> bool:
    return bool(np.isnan(stimulus.fixations.start_s).all())


def extent(stimulus: Stimulus) -> tuple[float, float, float, float]:
    """The picture's left, right, bottom and top: in degrees on the sphere, and else in pixels."""
    height, width = stimulus.shape
    return (-180, 180, -90, 90) if isinstance(stimulus.surface, Sphere) else (0, width, height, 0)


def axis_labels(stimulus: Stimulus) -> tuple[str, str]:
    return ("Longitude (°)", "Latitude (°)") if isinstance(stimulus.surface, Sphere) else ("x (pixels)", "y (pixels)")


def placed(stimulus: Stimulus, points: Points) -> Array:
    """Points in the units of `extent`."""
    left, right, bottom, top = extent(stimulus)
    return np.array([left, top]) + points * [right - left, bottom - top]


def draw_picture(axes: Axes, stimulus: Stimulus, time_s: float) -> None:
    """The frame at that time, pale so that marks stand out, with its axes and title."""
    left, right, bottom, top = extent(stimulus)
    if stimulus.path.exists():
        image = _frame_at(stimulus, time_s).astype(np.float32)
        pale = 0.3 * image + 0.55 * image.mean(axis=2, keepdims=True) + 0.15 * 255
        axes.imshow(pale.clip(0, 255).astype(np.uint8), extent=(left, right, bottom, top), aspect="auto")
    title = f"{stimulus.name} (type {stimulus.kind})" if stimulus.kind else stimulus.name
    axes.set_title(title if is_still(stimulus) else f"{title}, {time_s:.1f} s")
    x_label, y_label = axis_labels(stimulus)
    axes.set(xlim=(left, right), ylim=(bottom, top), xlabel=x_label, ylabel=y_label, facecolor="0.93")
    axes.set_box_aspect(1 / stimulus.surface.aspect)


def draw_points(axes: Axes, stimulus: Stimulus, time_s: float, labels: Array, conditions: list[str]) -> list[Any]:
    """The fixations that are under way, by the `labels` of all. Gives a legend's handle for each condition."""
    live = stimulus.fixations.live(time_s)
    places = placed(stimulus, stimulus.fixations.points[live])
    style: dict[str, Any] = {"s": 22, "edgecolors": "white", "linewidths": 0.5}
    return [
        axes.scatter(*places[labels[live] == name].T, color=colour(index), marker=marker(index), **style)
        for index, name in enumerate(conditions)
    ]


def draw_scanpaths(axes: Axes, stimulus: Stimulus, paths: list[Scanpath]) -> None:
    """A stretch of pursuit lies on the line, but has no mark."""
    least, per_second = _AREA_PT2
    handles = []
    for index, (_, fixations) in enumerate(paths):
        line = placed(stimulus, fixations.points)
        if stimulus.surface.wraps:  # no line is drawn across the picture for a step over the seam
            crossings = np.flatnonzero(np.abs(np.diff(fixations.points[:, 0])) > 0.5) + 1
            line = np.insert(line, crossings, np.nan, axis=0)
        axes.plot(*line.T, color=colour(index), linewidth=1)
        resting = fixations.where(fixations.events == "fixation")
        places = placed(stimulus, resting.points)
        areas = least + per_second * np.nan_to_num(resting.duration_s).clip(max=2)
        style: dict[str, Any] = {"color": colour(index), "marker": marker(index), "edgecolors": "white"}
        axes.scatter(places[:, 0], places[:, 1], areas, alpha=0.8, zorder=3, **style)
        handles.append(axes.scatter([], [], 40, **style))
        outlined = [withStroke(linewidth=1.5, foreground="black")]
        for number, place in enumerate(places[:_MOST_NUMBERED], 1):
            axes.annotate(str(number), place, ha="center", va="center", color="white", size=7, path_effects=outlined)
    axes.legend(handles, [path.label for path in paths], frameon=True, fontsize=8)


def draw_time_course(axes: Axes, stimulus: Stimulus, labels: Array, conditions: list[str]) -> list[Any]:
    """A stroke for each fixation. Gives a legend's handle for each condition."""
    fixations = stimulus.fixations
    starts = onsets_s(fixations)
    ends = starts + fixations.duration_s
    across = placed(stimulus, fixations.points)[:, 0]
    handles = []
    for index, name in enumerate(conditions):
        own = labels == name
        axes.hlines(
            across[own], starts[own], ends[own], colour(index), linewidth=1, alpha=0.5, rasterized=own.sum() > 5000
        )
        handles += axes.plot([], [], color=colour(index))
    axes.set(title=stimulus.name, xlabel="Time (s)", ylabel=axis_labels(stimulus)[0], ylim=extent(stimulus)[:2])
    return handles


def _frame_at(stimulus: Stimulus, time_s: float) -> Array:
    """The last picture that starts by then, or else the first."""
    clip = stimulus.clip
    if clip.is_divisible:
        earlier = stimulus.frame_times[stimulus.frame_times <= time_s - _SEEK_S]
        clip = replace(clip, span=(float(earlier.max(initial=-np.inf)), np.inf))
    shown = None
    for time, picture in clip.frames():
        if shown is not None and time > time_s + 1e-3:
            break
        shown = picture or shown
    assert shown is not None
    return shown.rgb(clip.surface.shape_of(_PICTURE_PIXELS))
