"""From logs to a data set, with its ground truth and a picture to check it by."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from os.path import commonpath
from pathlib import Path

from gazecast.datasets.assembly import Setup, assemble
from gazecast.datasets.dataset import Dataset, Stimulus, stem_of
from gazecast.datasets.layouts import open_dataset, own
from gazecast.errors import InputError, UsageError
from gazecast.eyetracking.logs import FRAME_RATES, Recording, read_log
from gazecast.eyetracking.screen import USUAL_WIDTH_DEG
from gazecast.files import StrPath, natural_order, protect
from gazecast.geometry import Plane
from gazecast.jobs.inputs import OVERLAY_MARK
from gazecast.progress import Reporter
from gazecast.tables import key

_LOG_SUFFIXES = {".csv", ".tsv", ".txt", ".json"}


def prepare_gaze(
    logs: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    media: StrPath | None = None,
    setup: Setup | None = None,
    format: str = "auto",
    columns: str | Mapping[str, str] | None = None,
    time_unit: str = "auto",
    angles: str = "auto",
    maps: bool = False,
    overlay: bool = False,
    reporter: Reporter | None = None,
) -> Dataset:
    """Find the fixations in logs, or folders of logs, and add them to the data set in `out`.

    `media` is the picture or video, or a folder of them. Nothing is written unless every log can be read.
    """
    folder, reporter = Path(out), reporter or Reporter()
    paths = _find_logs([logs] if isinstance(logs, str | PathLike) else logs, folder)
    if (maps or overlay) and not media:
        raise UsageError("Maps and overlays need the frames' times. Pass the video or picture with --media.")
    protect([*paths, media], folder / own.INDEX, folder / own.FIXATIONS)
    recordings: list[Recording] = []
    for number, path in enumerate(paths):
        reporter.progress("logs", number / len(paths))
        recordings += read_log(path, format=format, columns=columns, time_unit=time_unit, angles=angles)
    stimuli, absent = assemble(_told_apart(recordings, paths), Path(media) if media else None, setup or Setup())
    reporter.guessed(next((recording.guesses for recording in recordings if recording.guesses), ""))
    if absent:
        reporter.note(f"{media} has no media called {', '.join(absent[:8])}{', ...' * (len(absent) > 8)}: left out.")
    if any(isinstance(each.surface, Plane) and not each.width_deg for each in stimuli):
        reporter.note(f"The picture is taken to span {USUAL_WIDTH_DEG:.0f}°; --screen-cm and --distance-cm set that.")
    if replaced := own.add(folder, stimuli):
        reporter.note(f"{folder} already held gaze of {', '.join(replaced)} on the same media, which is replaced.")
    for name in (own.INDEX, own.FIXATIONS):
        reporter.wrote(folder / name)
    dataset = open_dataset(folder)
    for stimulus in stimuli:
        _draw(dataset[stimulus.name], folder, reporter, maps=maps, overlay=overlay)
    return dataset


def _find_logs(sources: Iterable[StrPath], out: Path) -> list[Path]:
    found: dict[Path, Path] = {}
    for source in map(Path, sources):
        inside = [
            path
            for path in sorted(source.rglob("*"), key=natural_order)
            if path.suffix.lower() in _LOG_SUFFIXES and path.is_file() and not path.name.startswith(".")
            and path.name != FRAME_RATES and not key(path.stem).startswith(("readme", "licen"))
            and not (path.name in (own.INDEX, own.FIXATIONS) and path.parent.resolve() == out.resolve())
        ]  # fmt: skip
        if source.is_dir() and not inside:
            raise InputError(f"{source} holds no logs ({', '.join(sorted(_LOG_SUFFIXES))}).")
        found |= {path.resolve(): path for path in inside or [source] if path.name != FRAME_RATES}
    if not found:
        raise UsageError("No logs were given.")
    return list(found.values())


def _told_apart(recordings: list[Recording], paths: list[Path]) -> list[Recording]:
    """Observers who are known only by their files' names get their folders' too, where those names repeat."""
    root, stems = commonpath([path.absolute() for path in paths]), Counter(path.stem.casefold() for path in paths)
    return [
        replace(each, observer=each.path.absolute().relative_to(root).with_suffix("").as_posix())
        if each.observer == each.path.stem and stems[each.observer.casefold()] > 1
        else each
        for each in recordings
    ]


def _draw(stimulus: Stimulus, folder: Path, reporter: Reporter, *, maps: bool, overlay: bool) -> None:
    from gazecast.reports.gaze import draw_gaze, write_truth
    from gazecast.reports.overlay import overlay_suffix

    stem = stem_of(stimulus.name)
    if overlay:
        path = folder / (stem + OVERLAY_MARK + overlay_suffix(stimulus.clip))
        draw_gaze(stimulus, path, reporter.task(path))
        reporter.wrote(path)
    for condition in sorted(set(stimulus.fixations.conditions)) if maps else ():
        places = [folder / key(condition) / kind / stem for kind in ("maps", "fixation")]
        write_truth(stimulus.under(condition), places[0], places[1], reporter.task(places[0]))
        for place in places:
            reporter.wrote(place)
