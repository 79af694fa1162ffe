"""Handing a data set to other libraries."""

from pathlib import Path
from typing import get_args

from gazecast.analysis.design import Design
from gazecast.analysis.export import write_pymovements, write_pysaliency
from gazecast.analysis.options import ExportFormat
from gazecast.datasets.dataset import Dataset
from gazecast.datasets.layouts import open_dataset
from gazecast.errors import UsageError, one_of
from gazecast.files import StrPath
from gazecast.jobs.report_files import dataset_files
from gazecast.outputs import OutputGuard
from gazecast.progress import Reporter

_HIGHEST_RATE_HZ = 1000


def export(
    dataset: StrPath | Dataset,
    out: StrPath,
    *,
    format: ExportFormat,
    split: str = "all",
    rate_hz: float = 1.0,
    force: bool = False,
    reporter: Reporter | None = None,
) -> Path:
    """Write a data set's gaze in a form that another library loads. Excluded trials are left out.

    Parameters
    ----------
    dataset
        A data set with fixations, or its folder.
    out
        A new folder, or that of an earlier export, which is replaced.
    format
        ``"pysaliency"`` gives pictures with ``stimuli.hdf5`` and ``fixations.hdf5``. ``"pymovements"`` gives
        ``dataset.yaml`` and a table of events.
    split
        One of the data set's splits, or ``"all"``.
    rate_hz
        For pysaliency, which has no video: how many frames a second become pictures.
    force
        Replace a folder that is edited or not gazecast's own.
    reporter
        Hears of progress.

    Returns
    -------
    pathlib.Path
        The folder.

    Raises
    ------
    InputError
        If the data set has no fixations or, for pysaliency, its media cannot be read.
    OutputError
        If the folder cannot be written, or holds other files.
    UsageError
        If an argument has a value that it cannot take.

    Examples
    --------
    >>> folder = gazecast.export("study", "for-pysaliency", format="pysaliency")
    """
    chosen = one_of(format, get_args(ExportFormat), "export format")
    if not 0 < rate_hz <= _HIGHEST_RATE_HZ:
        raise UsageError(f"The rate runs from above 0 to {_HIGHEST_RATE_HZ}, not {rate_hz}.")
    reporter = reporter or Reporter()
    whole = open_dataset(dataset)
    stimuli = Design(whole.split(split)).stimuli
    guard = OutputGuard(dataset_files(whole), implied=[out], force=force, reporter=reporter)
    with guard.writing(out) as draft:
        if chosen == "pysaliency":
            write_pysaliency(draft, stimuli, rate_hz, reporter.task(Path(out)))
        else:
            write_pymovements(draft, whole.path.resolve().name, stimuli)
    return Path(out)
