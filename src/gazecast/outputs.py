"""The one way in which jobs write their outputs, so that nothing of the user's is lost.

What gazecast wrote is recorded in a hidden folder beside it, with a digest of its content. That is how a later run
tells its own files from the user's, and from those that the user has edited.
"""

import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from gazecast.errors import OutputError
from gazecast.files import VIDEO_SUFFIXES, StrPath, atomic, check_writable, digest, protect, stamp, writing_errors
from gazecast.progress import Reporter

logger = logging.getLogger(__name__)
RECORDS = ".gazecast"


class OutputGuard:
    """Checks a job's outputs before any work, and again as each is put in place.

    An input is never replaced. Without `force`, neither is a read-only file, nor a video or an implied output that
    gazecast did not write or that has been edited since.

    Parameters
    ----------
    inputs
        The files and folders that the job reads. None is ignored, here and in the outputs.
    named
        The outputs whose names the user gave.
    implied
        The outputs whose names gazecast chose, such as those inside an output folder.
    force
        Whether to replace whatever is not an input.
    reporter
        Told of each output once it is complete.

    Raises
    ------
    UsageError
        If an output is an input, or two outputs share a name.
    OutputError
        If an output would replace something that only `force` may.

    Examples
    --------
    >>> guard = OutputGuard([video], named=[out], implied=[table_path], force=force)
    >>> with guard.writing(table_path) as draft:
    ...     write_csv(table, draft)
    """

    def __init__(
        self,
        inputs: Iterable[StrPath | None],
        *,
        named: Iterable[StrPath | None] = (),
        implied: Iterable[StrPath | None] = (),
        force: bool = False,
        reporter: Reporter | None = None,
    ) -> None:
        named_paths = [Path(path) for path in named if path]
        outputs = [*named_paths, *(Path(path) for path in implied if path)]
        self._inputs = [Path(path) for path in inputs if path]
        # Footage cannot be made again, so it is spared even where the user names it as the output.
        self._replaceable = {path for path in named_paths if path.suffix.lower() not in VIDEO_SUFFIXES}
        self._force = force
        self._reporter = reporter or Reporter()
        protect(self._inputs, *outputs)
        for path in outputs:
            self._check(path)
            _check_folder(path)

    @contextmanager
    def writing(
        self, output: StrPath, *, notes: dict[str, Any] | None = None, check: Callable[[], object] | None = None
    ) -> Iterator[Path]:
        """A draft path at which to make a file or folder, which becomes `output` only if the block ends well.

        An output that was not listed at the start counts as implied. `notes` are kept in its record. `check` is
        called just before the output is put in place, while no other run can do so, and may raise.
        """
        target = Path(output)
        recorded = bool(notes) or target not in self._replaceable

        @contextmanager
        def placing(draft: Path) -> Iterator[None]:
            record = {"digest": digest(draft), **(notes or {})} if recorded else {}
            with ExitStack() as stack:
                if recorded:
                    with _unless_records_are_closed(target):
                        stack.enter_context(locked(target.parent))
                if check:
                    check()
                self._check(target)
                yield
                if recorded:
                    with _unless_records_are_closed(target):
                        _write_record(target, record | {"stamp": stamp(target, strict=True)})

        self._check(target)
        with atomic(target, inputs=self._inputs, force=self._force, placing=placing) as draft:
            yield draft
        self._reporter.wrote(target)

    def _check(self, path: Path) -> None:
        if self._force:
            return
        with writing_errors(path):
            check_writable(path)
            if path in self._replaceable or _is_vacant(path) or is_as_written(path):
                return
        cause = "has been changed since gazecast wrote it" if read_record(path) else "is not known to be gazecast's own"
        raise OutputError(f"{path} exists, and {cause}. Move it, choose another output, or replace it with --force.")


@contextmanager
def locked(folder: StrPath, name: str = "folder") -> Iterator[None]:
    """Wait until no other process or thread holds this folder's lock of that name, and hold it for the block.

    The folder is made if need be. Blocks may nest, and the system frees the lock of a process that dies.
    """
    from filelock import FileLock

    with writing_errors(Path(folder)):
        records = Path(folder, RECORDS).resolve()
        records.mkdir(parents=True, exist_ok=True)
        lock = FileLock(records / f"{name}.lock", is_singleton=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def is_as_written(path: Path) -> bool:
    """Whether gazecast wrote this file or folder, and its content is still the same."""
    record = read_record(path)
    if not record or not path.exists():
        return False
    return record.get("stamp") == stamp(path, strict=True) or record.get("digest") == digest(path)


def read_record(output: Path) -> dict[str, Any]:
    """What was noted when this output was written; empty if nothing was."""
    try:
        return dict(json.loads(_record_path(output).read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def _write_record(output: Path, record: dict[str, Any]) -> None:
    with atomic(_record_path(output), force=True) as draft:
        draft.write_text(json.dumps(record))


def recorded_outputs(folder: Path) -> list[Path]:
    """The outputs in this folder that have a record, whether or not they are still there."""
    return [folder / record.stem for record in sorted((folder / RECORDS).glob("*.json"))]


@contextmanager
def _unless_records_are_closed(output: Path) -> Iterator[None]:
    """In a shared folder the records may belong to another user, which is no reason to throw finished work away."""
    try:
        yield
    except OutputError:
        logger.info("No record can be kept in %s, so a later run may ask for --force.", output.parent / RECORDS)


def _record_path(output: Path) -> Path:
    return output.parent / RECORDS / f"{output.name}.json"


def _check_folder(output: Path) -> None:
    """Refuse an output whose folder cannot be written to. A pipe or a device needs none."""
    with writing_errors(output):
        if output.is_fifo() or output.is_char_device():
            return
        folder = next((parent for parent in output.absolute().parents if parent.exists()), None)
    if folder and not os.access(folder, os.W_OK):
        raise OutputError(f"{output} cannot be written, since {folder} is read-only. Choose another output.")


def _is_vacant(path: Path) -> bool:
    """Whether there is nothing to lose."""
    if path.is_dir():
        return not any(path.iterdir())
    return not path.exists() or not path.stat().st_size
