"""Predicting for many inputs, here or on workers."""

from collections.abc import Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Unpack

from gazecast import models
from gazecast.errors import GazecastError, InputError, UsageError
from gazecast.files import StrPath, protect
from gazecast.jobs.chunks import predict_piece, spans
from gazecast.jobs.inputs import Input, find_inputs
from gazecast.jobs.outputs import Order, Outcome
from gazecast.media.timing import TimeRange
from gazecast.media.video.folders import STILL_SUFFIXES
from gazecast.options import ReadOptions, completed
from gazecast.progress import RecordingReporter, Reporter
from gazecast.workers import Workers, start_workers


def predict_files(
    sources: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    model: StrPath = "default",
    overlay: bool = False,
    frames: bool = False,
    jobs: int | None = None,
    ray: str | None = None,
    force: bool = False,
    reporter: Reporter | None = None,
    **options: Unpack[ReadOptions],
) -> list[Outcome]:
    """Write `out/<stem>.h5` for each file, folder or pattern. One input's failure does not stop the rest.

    What is already there from the same input and settings is skipped, unless `force`.
    `jobs` is the number of processes. `ray` is a cluster's address or "local"; its workers must share the paths.
    """
    folder, reporter = Path(out), reporter or Reporter()
    reading = dict(completed(options))
    sound, fps, device = options.get("sound"), options.get("fps"), reading["device"]
    models.create(model)
    if folder.is_file():
        raise UsageError(f"{folder} is a file, but the outputs need a folder.")
    inputs = find_inputs(
        [sources] if isinstance(sources, str | PathLike) else sources, folder, as_frames=fps is not None
    )
    if sound and len(inputs) > 1:
        raise UsageError(f"One sound file was given for {len(inputs)} inputs. Give each input a run of its own.")
    if ray:  # its workers start in another folder
        folder, inputs = folder.absolute(), [item._replace(path=item.path.absolute()) for item in inputs]
        sound = sound and Path(sound).absolute()
    reading["sound"] = sound
    order = Order(folder, models.portable(model), models.version_of(str(model)), overlay, frames, force, reading)
    outputs = (item.output(folder, suffix) for item in inputs if not item.error for suffix in order.suffixes)
    protect([*(item.path for item in inputs), sound], *outputs)
    outcomes: list[Outcome] = []
    with start_workers(len(inputs), jobs, ray, device) as workers:
        alone = len(inputs) == 1 and not ray
        for outcome, notes, written in workers.each(partial(_one, order, workers, reporter, alone), inputs):
            for note in notes:
                reporter.note(note)
            for path in written:
                reporter.wrote(path)
            if outcome.error:
                reporter.failed(outcome.error)
            outcomes.append(outcome)
            if workers.remote:
                reporter.progress("inputs", len(outcomes) / len(inputs))
    if skipped := sum(outcome.skipped for outcome in outcomes):
        reporter.note(
            f"Skipped {skipped} of {len(inputs)}: {folder} already has their results. --force makes them anew."
        )
    return outcomes


def _one(
    order: Order, workers: Workers, reporter: Reporter, alone: bool, item: Input
) -> tuple[Outcome, list[str], list[Path]]:
    """With the notes and outputs that the reporter has not heard of yet."""
    try:
        if order.is_complete(standing := order.standing(item)):
            return Outcome(item.path, tuple(standing), skipped=True), [], []
        divide = workers.remote and not standing and item.path.suffix.lower() not in STILL_SUFFIXES
        pieces = _pieces(order, workers, item, reporter if alone else Reporter()) if divide else []
        if alone or not workers.remote:
            return order.fulfil(item, standing, pieces, reporter), [], []
        outcome, notes = workers.call(item.path, partial(_recorded, order, item, standing, pieces))
    except UsageError:
        raise
    except GazecastError as error:
        return Outcome(item.path, error=error), [], []
    except Exception as error:  # such as a lack of memory; the other inputs may still work
        return Outcome(item.path, error=InputError(f"{item.path} failed unexpectedly: {error!r}")), [], []
    return outcome, notes, [path for path in outcome.outputs if path not in standing]


def _recorded(
    order: Order, item: Input, standing: list[Path], pieces: list[tuple[TimeRange, Path]]
) -> tuple[Outcome, list[str]]:
    return order.fulfil(item, standing, pieces, recorder := RecordingReporter()), recorder._notes


def _pieces(order: Order, workers: Workers, item: Input, reporter: Reporter) -> list[tuple[TimeRange, Path]]:
    """Those that an interrupted run left are kept."""
    clip, folder = order.open(item), order.pieces_folder(item)
    pieces = [(span, folder / f"{span[0]}-{span[1]}.h5") for span in spans(clip)]

    def make(piece: tuple[TimeRange, Path]) -> None:
        if not piece[1].exists():
            folder.mkdir(parents=True, exist_ok=True)
            workers.call(item.path, partial(predict_piece, clip, order.model, *piece))

    for done, _ in enumerate(workers.each(make, pieces), 1):
        reporter.progress(item.path.name, done / len(pieces))
    return pieces
