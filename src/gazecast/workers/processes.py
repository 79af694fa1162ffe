"""Workers on this machine. Each is a pool of its own, so that one's death costs no other's work."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from queue import LifoQueue
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor
from loky.backend import get_context

from gazecast.workers.pool import TaskResult, WorkerDied, Workers, run_in_worker

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


class _Processes(Workers):
    remote = True

    def __init__(self, count: int, cores: int) -> None:
        self.count = count
        self._closed = False
        self._environment = dict.fromkeys(_THREAD_LIMITS, str(cores))
        # Nothing is sent through this pipe. The system closes our end however we die, and the workers see that.
        self._workers_end, self._our_end = get_context().Pipe(duplex=False)
        self._pools = [self._new_pool() for _ in range(count)]
        self._free: LifoQueue[int] = LifoQueue()
        for index in range(count):
            self._free.put(index)

    def close(self) -> None:
        self._closed = True
        for pool in self._pools:
            pool.shutdown(kill_workers=True)
        self._our_end.close()
        self._workers_end.close()

    def _new_pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, initializer=_start_worker, initargs=(self._workers_end,), env=self._environment)

    def _run(self, task: Callable[[], Any]) -> TaskResult:
        index = self._free.get()
        try:
            return self._pools[index].submit(run_in_worker, task).result()
        except BrokenProcessPool as error:
            if not self._closed:
                self._pools[index] = self._new_pool()
            raise WorkerDied from error
        finally:
            self._free.put(index)


def _start_worker(parent: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()


def _exit_with_parent(parent: Connection) -> None:
    with suppress(EOFError, OSError):
        parent.recv_bytes()
    os._exit(1)


@contextmanager
def processes(count: int, cores: int) -> Iterator[Workers]:
    """That many processes, each limited to that many cores."""
    workers = _Processes(count, cores)
    try:
        yield workers
    finally:
        workers.close()
