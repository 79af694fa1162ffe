"""Workers on this machine. Each is a pool of its own, so that one's death costs no other's work."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import LifoQueue
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor

from gazecast.workers.pool import Lost, Workers, guarded

_IDLE_S = 30  # after which a process ends, so that none outlives a caller that was killed


class _Processes(Workers):
    remote = True

    def __init__(self, count: int, cores: int) -> None:
        self.count, self.closed, self._cores = count, False, str(cores)
        self.pools = [self._pool() for _ in range(count)]
        self._free: LifoQueue[int] = LifoQueue()
        for place in range(count):
            self._free.put(place)

    def _pool(self) -> ProcessPoolExecutor:
        limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), self._cores)
        return ProcessPoolExecutor(1, timeout=_IDLE_S, initializer=_leave_interrupts_to_the_caller, env=limits)

    def _run(self, work: Callable[[], Any]) -> Any:
        place = self._free.get()
        try:
            return self.pools[place].submit(guarded, work).result()
        except BrokenProcessPool as error:
            if not self.closed:
                self.pools[place] = self._pool()
            raise Lost from error
        finally:
            self._free.put(place)


def _leave_interrupts_to_the_caller() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def processes(count: int, cores: int) -> Iterator[Workers]:
    workers = _Processes(count, cores)
    try:
        yield workers
    finally:
        workers.closed = True
        for pool in workers.pools:
            pool.shutdown(kill_workers=True)
