"""Predicting for many inputs, here or on workers."""

import logging
import shutil
from collections.abc import Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Unpack

from gazecast import models
from gazecast.errors import GazecastError, UsageError, WorkerError
from gazecast.files import StrPath, protect, writing_errors
from gazecast.jobs.batch import Batch, Outcome
from gazecast.jobs.cache import cache_key, settings_digest, up_to_date
from gazecast.jobs.chunks import Chunk, predict_chunk, time_ranges
from gazecast.jobs.inputs import Input, find_inputs
from gazecast.jobs.rendering import guard_outputs, write_outputs
from gazecast.matching import source_digest
from gazecast.media import open_clip
from gazecast.media.video.folders import STILL_SUFFIXES
from gazecast.options import ReadOptions, completed
from gazecast.outputs import locked
from gazecast.progress import RecordingReporter, Reporter
from gazecast.workers import Workers, start_workers

logger = logging.getLogger(__name__)


def predict_files(
    sources: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    model: StrPath | models.Model = "default",
    overlay: bool = False,
    frames: bool = False,
    jobs: int | None = None,
    ray: str | None = None,
    force: bool = False,
    reporter: Reporter | None = None,
    **options: Unpack[ReadOptions],
) -> list[Outcome]:
    """Write ``<stem>.h5`` for each input, as ``gazecast predict`` does. One input's failure does not stop the rest.

    Parameters
    ----------
    sources
        Videos, stills, folders of frames, or folders or patterns of them.
    out
        The folder for the outputs. Folders and patterns keep their subfolders in it.
    model
        A name from ``gazecast models``, a model's file, or a model object.
    overlay
        Also write a heat map over each input, as ``<stem>.overlay.mp4`` or ``.png``.
    frames
        Also write a grey PNG for each frame into ``<stem>.frames``.
    jobs
        How many processes work at once. By default it follows the cores and the inputs.
    ray
        The address of a Ray cluster whose workers see the same paths, or ``"local"``.
    force
        Predict again what is up to date, and replace outputs that are read-only, edited or not gazecast's own.
    reporter
        Told of progress, guesses, outputs and failures.
    **options
        How to read the inputs; see `ReadOptions`.

    Returns
    -------
    list of Outcome
        For each input in order, its outputs, its error if it failed, and whether it was skipped as up to date.

    Raises
    ------
    InputError
        If the model's file or the sound file is missing.
    UsageError
        If an argument has a value that it cannot take, or the outputs would clash with each other or an input.
    WorkerError
        If no Ray cluster answers.

    Examples
    --------
    >>> outcomes = gazecast.predict_files(["clips"], "results", overlay=True)
    >>> failed = [outcome.source for outcome in outcomes if outcome.error]
    """
    folder, reporter, options = Path(out), reporter or Reporter(), completed(options)
    models.create(model)  # so that a wrong name is refused before any work
    if folder.is_file():
        raise UsageError(f"{folder} is a file, but the outputs need a folder.")
    patterns = [sources] if isinstance(sources, str | PathLike) else sources
    inputs = find_inputs(patterns, folder, as_frames=options["fps"] is not None, all_pages=options["page"] is None)
    sound = options["sound"]
    if sound and len(inputs) > 1:
        raise UsageError(f"One sound file was given for {len(inputs)} inputs. Give each input a run of its own.")
    if ray:  # its workers start in another folder
        folder = folder.absolute()
        inputs = [item._replace(path=item.path.absolute()) for item in inputs]
        options["sound"] = Path(sound).absolute() if sound else None
    batch = Batch(folder, models.portable(model), options, settings_digest(model, options), overlay, frames, force)
    outputs = [path for item in inputs if not item.error for path in batch.possible_outputs(item)]
    protect([*(item.path for item in inputs), sound], *outputs)

    outcomes: list[Outcome] = []
    with start_workers(len(inputs), jobs, ray, options["device"]) as workers:
        # A lone input uses the workers for its chunks only, so that its own progress can be shown.
        in_process = not workers.remote or (len(inputs) == 1 and not ray)
        runner = _Runner(batch, workers, reporter if in_process else None)
        for outcome, recorded in workers.each(runner.run, inputs):
            recorded.replay(reporter)
            if outcome.error:
                reporter.failed(outcome.error)
            outcomes.append(outcome)
            if not in_process:
                reporter.progress("inputs", len(outcomes) / len(inputs))
    if skipped := sum(outcome.skipped for outcome in outcomes):
        reporter.note(
            f"Skipped {skipped} of {len(inputs)}: {folder} already has their results. --force makes them anew."
        )
    return outcomes


class _Runner:
    """Takes inputs through a batch. With a reporter it writes their outputs in this process, and else on a worker."""

    def __init__(self, batch: Batch, workers: Workers, reporter: Reporter | None) -> None:
        self._batch, self._workers, self._reporter = batch, workers, reporter

    def run(self, item: Input) -> tuple[Outcome, RecordingReporter]:
        """The outcome, and what is still to be reported. Only wrong usage is raised, which no input would survive."""
        try:
            return self._run(item)
        except UsageError:
            raise
        except GazecastError as error:
            failure = error
        except MemoryError:
            failure = WorkerError(f"{item.path} needs more memory than is free. Try fewer --jobs.")
        except Exception as error:
            logger.exception("Unexpected error in %s:", item.path)
            failure = WorkerError(f"{item.path} failed unexpectedly: {error!r}")
            failure.__cause__ = error
        return Outcome(item.path, error=failure), RecordingReporter()

    def _run(self, item: Input) -> tuple[Outcome, RecordingReporter]:
        if item.error:
            raise item.error
        kept = up_to_date(self._batch, item)
        if self._workers.remote and not kept and item.path.suffix.lower() not in STILL_SUFFIXES:
            return self._run_in_chunks(item)
        return self._finish(item, kept, [])

    def _run_in_chunks(self, item: Input) -> tuple[Outcome, RecordingReporter]:
        """Chunks that an interrupted run left are used. Two runs of the same work take turns."""
        batch = self._batch
        clip = open_clip(item.path, **batch.options)
        ranges = time_ranges(clip)
        if not ranges:
            return self._finish(item, [], [])
        guard_outputs(batch, item, clip, [], Reporter())
        name = f"chunks-{cache_key(batch, source_digest(item.path))}"
        folder = batch.folder / f".gazecast-{name}"
        chunks = [Chunk((start_s, end_s), folder / f"{start_s}-{end_s}.h5") for start_s, end_s in ranges]

        def predict_if_missing(chunk: Chunk) -> None:
            if not chunk.path.exists():
                self._workers.call(item.path, partial(predict_chunk, clip, batch.model, chunk))

        with locked(batch.folder, name):
            if kept := up_to_date(batch, item):
                return self._finish(item, kept, [])
            with writing_errors(folder):
                folder.mkdir(exist_ok=True)
            for done, _ in enumerate(self._workers.each(predict_if_missing, chunks), 1):
                if self._reporter:
                    self._reporter.progress(item.path.name, done / len(chunks))
            outcome, recorded = self._finish(item, [], chunks)
            if batch.result_path(item) in outcome.outputs:
                shutil.rmtree(folder)
        return outcome, recorded

    def _finish(self, item: Input, kept: list[Path], chunks: list[Chunk]) -> tuple[Outcome, RecordingReporter]:
        if len(kept) >= self._batch.outputs_per_input:
            return Outcome(item.path, tuple(kept), skipped=True), RecordingReporter()
        if self._reporter:
            return write_outputs(self._batch, item, kept, chunks, self._reporter), RecordingReporter()
        return self._workers.call(item.path, partial(_write_on_worker, self._batch, item, kept, chunks))


def _write_on_worker(
    batch: Batch, item: Input, kept: list[Path], chunks: list[Chunk]
) -> tuple[Outcome, RecordingReporter]:
    recorded = RecordingReporter()
    return write_outputs(batch, item, kept, chunks, recorded), recorded
