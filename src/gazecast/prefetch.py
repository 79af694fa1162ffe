"""Making the items of a generator on another thread, ahead of their use."""

import queue
import sys
import threading
from collections.abc import Generator
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


def prefetch(items: Generator[T, None, None], depth: int) -> Generator[T, None, None]:
    """The same items, made on another thread while the caller works on earlier ones."""
    made: queue.Queue[list[T] | BaseException] = queue.Queue(depth)
    stop = threading.Event()

    def work() -> None:
        try:
            for item in items:
                made.put([item])
                if stop.is_set():
                    return
            made.put([])
        except BaseException as error:
            made.put(error)
        finally:
            items.close()

    worker = threading.Thread(target=work, name="gazecast", daemon=True)
    worker.start()
    try:
        while result := made.get():
            if isinstance(result, BaseException):
                raise result
            yield result[0]
    finally:
        stop.set()
        while worker.is_alive() and not sys.is_finalizing():
            with suppress(queue.Empty):
                made.get_nowait()
            worker.join(0.005)
