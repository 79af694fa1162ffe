"""Notes and a progress bar on stderr."""

import logging
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

from gazecast.progress import Reporter, captured_logs

if TYPE_CHECKING:
    from rich.progress import Progress

_BAR_AFTER_S = 1.0
_LOG_EVERY_S = 30.0


def say(text: str) -> None:
    """One line, whatever a file's name holds."""
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in text), file=sys.stderr)


class Terminal(Reporter):
    """Shows a bar once a task has run for a while; in a log, a line now and then. What is logged is a note."""

    def __init__(self) -> None:
        self._task, self._since = "", 0.0
        self._bar: Progress | None = None
        self._logged: set[str] = set()
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        self._exits.enter_context(captured_logs(self._show_log))
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()
        self._clear()

    def progress(self, task: str, share: float) -> None:
        now = time.monotonic()
        if task != self._task:
            self._clear()
            self._task, self._since = task, now
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=share)
        elif sys.stderr.isatty() and now - self._since > _BAR_AFTER_S:
            self._bar = _start_bar(task, share)
        elif now - self._since > _LOG_EVERY_S:
            say(f"{task}: {share:.0%}")
            self._since = now

    def note(self, text: str) -> None:
        self._clear()
        say(text)

    def wrote(self, path: Path) -> None:
        self.note(f"Wrote {path}")

    def failed(self, error: Exception) -> None:
        self.note(str(error))

    def _show_log(self, level: int, text: str) -> None:
        """Each message once, however many inputs give rise to it. An error's traceback keeps its lines."""
        if text not in self._logged:
            self._logged.add(text)
            for line in text.splitlines() if level >= logging.ERROR else [text]:
                self.note(line)

    def _clear(self) -> None:
        if self._bar:
            self._bar.stop()
        self._task, self._bar = "", None


def _start_bar(task: str, share: float) -> "Progress":
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, refresh_per_second=4)
    bar.update(bar.add_task(escape(task), total=1), completed=share)
    bar.start()
    return bar
