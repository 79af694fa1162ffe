"""What every kind of worker offers. This kind simply does the work itself."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from gazecast.errors import GazecastError, WorkerError
from gazecast.progress import captured_logs, logger

T = TypeVar("T")
U = TypeVar("U")
TRIES = 3


class WorkerDied(Exception):
    """The process that ran a task was lost."""


class TaskResult(NamedTuple):
    """What a worker sends back. Our errors travel as values, so that no traceback gets into their message."""

    value: Any
    error: GazecastError | None = None
    logs: Iterable[tuple[int, str]] = ()


class Workers:
    count = 1
    remote = False  # whether tasks run in another process

    def call(self, what: object, task: Callable[[], T]) -> T:
        """Wait for one task, which is tried again if its worker dies. `what` names it in that error."""
        for _ in range(TRIES):
            try:
                value, error, logs = self._run(task)
            except WorkerDied:
                continue
            for level, text in logs:
                logger.log(level, text)
            if error:
                raise error
            return value
        raise WorkerError(f"{what}: its worker died {TRIES} times, perhaps for lack of memory. Try fewer --jobs.")

    def each(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        """The results in order. The function runs here, on enough threads for its calls to keep every worker busy."""
        if not self.remote:
            yield from map(function, items)
            return
        threads = ThreadPoolExecutor(2 * self.count)
        try:
            yield from threads.map(function, items)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _run(self, task: Callable[[], Any]) -> TaskResult:
        return TaskResult(task())


def run_in_worker(task: Callable[[], Any]) -> TaskResult:
    logs: list[tuple[int, str]] = []
    with captured_logs(lambda level, text: logs.append((level, text))):
        try:
            return TaskResult(task(), logs=logs)
        except GazecastError as error:
            return TaskResult(None, error, logs)
