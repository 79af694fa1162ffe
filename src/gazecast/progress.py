"""Telling a caller how far the work has come, and what was guessed on the way."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

Progress = Callable[[float], None]  # called with the share of the work that is done
Timed = TypeVar("Timed", bound=tuple[Any, ...])
logger = logging.getLogger("gazecast")


class Reporter:
    """Is told what a long job does. Override the methods for what you want to show.

    This one shows no progress. It passes notes and failures to the ``gazecast`` logger, as INFO and WARNING.

    Examples
    --------
    >>> class Printing(gazecast.Reporter):
    ...     def wrote(self, path):
    ...         print(path)
    >>> outcomes = gazecast.predict_files("talk.mp4", "results", reporter=Printing())
    """

    def progress(self, task: str, share: float) -> None:
        """That share of the named task is done, from 0 to 1."""

    def note(self, text: str) -> None:
        """Something was guessed or left out."""
        logger.info(text)

    def wrote(self, path: Path) -> None:
        """An output is complete."""

    def failed(self, error: Exception) -> None:
        """An input failed, and the job goes on with the next."""
        logger.warning(error)

    def guessed(self, guesses: str) -> None:
        """Note a clip's guesses, if there are any."""
        if guesses:
            self.note(guesses)

    def task(self, path: Path) -> Progress:
        """The function to call with the progress of reading or writing that file."""
        return partial(self.progress, path.name)


class RecordingReporter(Reporter):
    """Keeps a worker's notes and outputs, to be reported in the process that started it."""

    def __init__(self) -> None:
        self._notes: list[str] = []
        self._written: list[Path] = []

    def note(self, text: str) -> None:
        self._notes.append(text)

    def wrote(self, path: Path) -> None:
        self._written.append(path)

    def replay(self, reporter: Reporter) -> None:
        for text in self._notes:
            reporter.note(text)
        for path in self._written:
            reporter.wrote(path)


@contextmanager
def captured_logs(receive: Callable[[int, str], object]) -> Iterator[None]:
    """Within the block, hand on the level and the text of all that gazecast logs, from INFO up."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            receive(record.levelno, self.format(record))

    handler, level = Handler(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


class Timeline(Protocol):
    """Anything with a start and a length, such as a clip."""

    @property
    def start_s(self) -> float: ...
    @property
    def duration_s(self) -> float: ...


def tracked(items: Iterable[Timed], timeline: Timeline, progress: Progress | None) -> Iterator[Timed]:
    """Items that start with a time on the timeline, reported to `progress` as they pass."""
    for item in items:
        if progress and timeline.duration_s:
            share = (item[0] - timeline.start_s) / timeline.duration_s
            progress(min(1.0, max(0.0, share)))
        yield item
