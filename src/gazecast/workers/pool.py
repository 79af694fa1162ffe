"""What every kind of worker offers. This kind simply does the work itself."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from gazecast.errors import GazecastError, WorkerError

T = TypeVar("T")
U = TypeVar("U")
TRIES = 3


class Lost(Exception):
    """A worker died."""


class Workers:
    count = 1
    remote = False  # whether work runs in another process

    def call(self, what: object, work: Callable[[], T]) -> T:
        """Wait for one piece of work, which is tried again if its worker is lost."""
        for _ in range(TRIES):
            try:
                value, error = self._run(work)
            except Lost:
                continue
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

    def _run(self, work: Callable[[], Any]) -> tuple[Any, GazecastError | None]:
        return guarded(work)


def guarded(work: Callable[[], T]) -> tuple[T | None, GazecastError | None]:
    """Our errors travel as values, so that no worker's traceback gets into their message."""
    try:
        return work(), None
    except GazecastError as error:
        return None, error
