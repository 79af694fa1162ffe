"""Running pieces of work in this process, in others on this machine, or on Ray."""

from collections.abc import Iterator
from contextlib import contextmanager

from gazecast.devices import usable_cores
from gazecast.errors import UsageError
from gazecast.extras import require
from gazecast.workers.pool import Workers

_WORTH_STARTING = 6  # inputs for each process, below which starting them costs more than it saves
__all__ = ["Workers", "hire"]


@contextmanager
def hire(inputs: int, jobs: int | None = None, ray: str | None = None, device: str = "cpu") -> Iterator[Workers]:
    """By default a process for each core or, with few inputs, for each pair: one video keeps two cores busy."""
    if jobs is not None and not 1 <= jobs <= 4096:
        raise UsageError(f"The number of jobs runs from 1 to 4096, not {jobs}.")
    cores = usable_cores()
    count = jobs or (1 if device != "cpu" else cores if inputs >= _WORTH_STARTING * cores else max(1, cores // 2))
    if ray:
        require("cluster", "Ray")
        from gazecast.workers.cluster import cluster

        with cluster(ray, jobs, gpu=device == "cuda") as workers:
            yield workers
    elif count > 1:
        from gazecast.workers.processes import processes

        with processes(count, max(1, cores // count)) as workers:
            yield workers
    else:
        yield Workers()
