"""Running tasks in this process, in others on this machine, or on Ray."""

from collections.abc import Iterator
from contextlib import contextmanager

from gazecast.devices import usable_cores
from gazecast.errors import UsageError
from gazecast.extras import require
from gazecast.workers.pool import Workers

_WORTH_STARTING = 6  # inputs for each process, below which starting them costs more than it saves
_MOST_JOBS = 4096
__all__ = ["Workers", "start_workers"]


@contextmanager
def start_workers(
    inputs: int, jobs: int | None = None, ray: str | None = None, device: str = "cpu"
) -> Iterator[Workers]:
    """Workers for that many inputs: on the Ray cluster at `ray`, in `jobs` processes, or in this one."""
    if jobs is not None and not 1 <= jobs <= _MOST_JOBS:
        raise UsageError(f"The number of jobs runs from 1 to {_MOST_JOBS}, not {jobs}.")
    count = jobs or _default_count(inputs, device)
    if ray:
        require("cluster", "Ray")
        from gazecast.workers.cluster import cluster

        with cluster(ray, jobs, gpu=device in ("cuda", "auto")) as workers:
            yield workers
    elif count > 1:
        from gazecast.workers.processes import processes

        with processes(count, max(1, usable_cores() // count)) as workers:
            yield workers
    else:
        yield Workers()


def _default_count(inputs: int, device: str) -> int:
    """A process for each core or, with few inputs, for each pair: one video keeps two cores busy."""
    cores = usable_cores()
    if device != "cpu":
        return 1
    return cores if inputs >= _WORTH_STARTING * cores else max(1, cores // 2)
