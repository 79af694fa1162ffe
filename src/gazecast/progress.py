"""Telling a caller how far the work has come."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

Progress = Callable[[float], None]  # called with the share of the work that is done
Timed = TypeVar("Timed", bound=tuple[Any, ...])


class Reporter:
    """Hears what a long job does. This one ignores it; override what you want to show."""

    def progress(self, task: str, share: float) -> None:
        """That share of the task is done."""

    def note(self, text: str) -> None:
        """Something was guessed or left out."""

    def wrote(self, path: Path) -> None:
        """An output is complete."""

    def failed(self, error: Exception) -> None:
        """An input failed, and the job goes on with the next."""

    def guessed(self, guesses: str) -> None:
        if guesses:
            self.note(guesses)

    def task(self, path: Path) -> Progress:
        """The progress of reading or writing that file."""
        return partial(self.progress, path.name)


class Recorder(Reporter):
    """Keeps a worker's notes for its caller."""

    def __init__(self) -> None:
        self.notes: list[str] = []

    def note(self, text: str) -> None:
        self.notes.append(text)


class Span(Protocol):
    @property
    def start_s(self) -> float: ...
    @property
    def duration_s(self) -> float: ...


def tracked(items: Iterable[Timed], span: Span, progress: Progress | None) -> Iterator[Timed]:
    """Items that start with a time within the span, reported to `progress` as they pass."""
    for item in items:
        if progress and span.duration_s:
            progress(min(1.0, max(0.0, (item[0] - span.start_s) / span.duration_s)))
        yield item
