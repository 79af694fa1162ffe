"""From logs to a data set, with its ground truth and a picture to check it by."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from gazecast.datasets import writing
from gazecast.datasets.alignment import check_alignment
from gazecast.datasets.assembly import Viewed, assemble
from gazecast.datasets.dataset import Dataset, Stimulus, stem_of
from gazecast.datasets.layouts import open_dataset, own
from gazecast.errors import InputError, UsageError
from gazecast.eyetracking.finding import find_logs
from gazecast.eyetracking.logs import Recording, read_log
from gazecast.eyetracking.options import LogOptions, Setup
from gazecast.files import StrPath, protect
from gazecast.jobs.inputs import OVERLAY_MARK
from gazecast.outputs import OutputGuard, locked
from gazecast.progress import Reporter
from gazecast.tables import key

_REMARKED_SHARE = 0.3  # of a trial that is lost, or off the picture
_MOST_REMARKS = 8


def prepare_gaze(
    logs: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    media: StrPath | None = None,
    setup: Setup | None = None,
    check: bool = True,
    maps: bool = False,
    overlay: bool = False,
    force: bool = False,
    reporter: Reporter | None = None,
    **options: Any,
) -> Dataset:
    """Find the fixations in trackers' logs, measure each trial's quality, and add them to a data set.

    Nothing is written unless every log can be read. Runs into the same data set may overlap in time.

    Parameters
    ----------
    logs
        Logs, or folders that hold them at any depth.
    out
        The data set's folder. Gaze that it has of the same observer, media and condition is replaced.
    media
        The picture or video, or a folder in which each is found by the name that the logs give it.
    setup
        The screen, the method and the rules for leaving a trial out.
    check
        Whether to score the gaze against the default model, and stop if it fits clearly better with an axis flipped
        or swapped, or at another time. This needs `media`.
    maps
        Whether to write a fixation map and a density map for each frame.
    overlay
        Whether to draw the gaze over each media.
    force
        Whether maps and overlays may replace files that are read-only, edited or not gazecast's own.
    reporter
        Hears of progress, of what was assumed, and of trials that are left out.
    **options
        How to read the logs; see `LogOptions`.

    Returns
    -------
    Dataset
        The whole data set, with what it held before.

    Raises
    ------
    InputError
        If a log cannot be read, its gaze cannot be right or does not fit the media, or no trial is good enough.
    UsageError
        If an argument has a value that it cannot take.
    OutputError
        If an output cannot be written.

    Examples
    --------
    >>> setup = gazecast.Setup(gazecast.Screen((1920, 1080), width_cm=53, distance_cm=65), condition="mono")
    >>> dataset = gazecast.prepare_gaze("logs", "mine", media="talk.mp4", setup=setup)
    >>> dataset.quality[["observer", "loss", "precision_deg", "excluded"]]
    """
    folder, reporter, setup, settings = Path(out), reporter or Reporter(), setup or Setup(), LogOptions(**options)
    if (maps or overlay) and not media:
        raise UsageError("Maps and overlays need the frames' times. Pass the video or picture with --media.")
    tables = [folder / name for name in own.TABLES]
    not_logs = [*(tables if tables[0].exists() else ()), *([Path(settings.trials)] if settings.trials else ())]
    paths = find_logs([logs] if isinstance(logs, str | PathLike) else logs, settings, ignored=not_logs)
    protect([*paths, media, settings.trials], *tables)
    recordings: list[Recording] = []
    for number, path in enumerate(paths):
        reporter.progress("logs", number / len(paths))
        recordings += read_log(path, **options)
    viewed = assemble(recordings, Path(media) if media else None, setup, reporter)
    shown = [each.stimulus for each in viewed if len(each.stimulus.fixations)]
    if not shown and not tables[0].exists():
        trial = viewed[0].trials[0]
        raise InputError(f"{trial.recording.path} leaves no trial to keep: {trial.exclusion}.")
    guard = OutputGuard(
        [*paths, *(each.path for each in shown)],
        implied=[_overlay_path(each, folder) for each in shown if overlay],
        force=force,
        reporter=reporter,
    )
    if check and media:
        _check(viewed, reporter)
    with locked(folder):
        quality, replaced = writing.add(folder, viewed, setup.observer)
        dataset = open_dataset(folder)
    _remark(quality, reporter)
    if replaced:
        reporter.note(f"{folder} already held gaze of {', '.join(replaced)} on the same media, which is replaced.")
    for table in filter(Path.exists, tables):
        reporter.wrote(table)
    for stimulus in (dataset[each.name] for each in shown):
        if overlay:
            _draw_overlay(stimulus, folder, guard, reporter)
        if maps:
            _write_maps(stimulus, folder, reporter, force=force)
    return dataset


def _check(viewed: list[Viewed], reporter: Reporter) -> None:
    found = check_alignment([each.stimulus for each in viewed], lambda share: reporter.progress("alignment", share))
    if found:
        raise InputError(
            f"{viewed[0].trials[0].recording.path}: the gaze fits the media clearly better if {found.cause}. "
            f"{found.remedy}. If the logs are right as they are, pass --no-check."
        )


def _remark(quality: pd.DataFrame, reporter: Reporter) -> None:
    """A line for each observer who has a trial that is left out, or is poor."""
    lines = []
    for observer, trials in quality.groupby("observer", sort=False):
        excluded = trials[trials["excluded"]]
        worst = trials[["loss", "off_picture"]].max()
        if len(excluded):
            which = f"{len(excluded)} of {len(trials)} trials are left out; on" if len(trials) > 1 else "left out; on"
            lines.append(f"Observer {observer}: {which} {excluded['media'].iloc[0]}, {excluded['reason'].iloc[0]}.")
        elif worst.max() >= _REMARKED_SHARE:
            fault = "lost" if worst.idxmax() == "loss" else "off the picture"
            lines.append(f"Observer {observer}: {worst.max():.0%} of the gaze in a trial is {fault}; the rest is kept.")
    for line in lines[:_MOST_REMARKS]:
        reporter.note(line)
    if len(lines) > _MOST_REMARKS:
        reporter.note(f"{len(lines) - _MOST_REMARKS} more observers have poor trials; {own.QUALITY} lists them.")


def _overlay_path(stimulus: Stimulus, folder: Path) -> Path:
    from gazecast.reports.overlay import overlay_suffix

    return folder / (stem_of(stimulus.name) + OVERLAY_MARK + overlay_suffix(stimulus.clip))


def _draw_overlay(stimulus: Stimulus, folder: Path, guard: OutputGuard, reporter: Reporter) -> None:
    from gazecast.reports.gaze import draw_gaze

    path = _overlay_path(stimulus, folder)
    with guard.writing(path) as draft:
        draw_gaze(stimulus, draft, reporter.task(path))


def _write_maps(stimulus: Stimulus, folder: Path, reporter: Reporter, *, force: bool) -> None:
    from gazecast.reports.gaze import write_truth

    for condition in sorted(set(stimulus.fixations.conditions)):
        densities, points = (folder / key(condition) / kind / stem_of(stimulus.name) for kind in ("maps", "fixation"))
        write_truth(stimulus.under(condition), densities, points, reporter.task(densities), force=force)
        reporter.wrote(densities)
        reporter.wrote(points)
