"""Workers on Ray."""

import logging
import os
import site
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from gazecast.devices import usable_cores
from gazecast.errors import WorkerError
from gazecast.workers.pool import Lost, Workers, guarded

_REAL_HOME = "GAZECAST_HOME"


class _Cluster(Workers):
    remote = True

    def __init__(self, count: int, gpu: bool) -> None:
        import ray

        self.count = count
        self._task: Any = ray.remote(num_cpus=1, num_gpus=0.25 * gpu, max_retries=0, max_calls=0)(_at_home)

    def _run(self, work: Callable[[], Any]) -> Any:
        import ray
        from ray.exceptions import NodeDiedError, ObjectLostError, OutOfMemoryError, WorkerCrashedError

        try:
            return ray.get(self._task.remote(work))
        except (WorkerCrashedError, NodeDiedError, ObjectLostError, OutOfMemoryError) as error:
            raise Lost from error


def _at_home(work: Callable[[], Any]) -> Any:
    """See `_start_local`."""
    with _environment({"HOME": os.environ[_REAL_HOME]} if _REAL_HOME in os.environ else {}):
        return guarded(work)


@contextmanager
def cluster(address: str, jobs: int | None, *, gpu: bool) -> Iterator[Workers]:
    """A connection that the caller has already made is used as it is, and left open."""
    with ExitStack() as stack:
        private = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"} if address == "local" else {}  # on any system: loopback
        with _environment({"RAY_USAGE_STATS_ENABLED": "0"} | private):
            import ray

            if not ray.is_initialized():
                stack.callback(ray.shutdown)
                try:
                    if address == "local":
                        _start_local(jobs)
                    else:
                        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
                except (ConnectionError, ValueError) as error:
                    raise WorkerError(f"No Ray cluster answers at {address} ({error}).") from error
        yield _Cluster(jobs or max(1, round(ray.cluster_resources().get("CPU", 0))), gpu)


@cache
def _scratch_home() -> tempfile.TemporaryDirectory[str]:
    """One for as long as this process lives, since Ray keeps its access token there."""
    return tempfile.TemporaryDirectory(prefix="gazecast-ray-")


def _start_local(jobs: int | None) -> None:
    """On loopback alone.

    Even with usage statistics off, Ray asks the cloud providers' metadata addresses where it runs, unless its home
    folder holds a launch configuration. So its own processes get a home that has one, and the workers the real one.
    """
    import ray

    scratch = Path(_scratch_home().name)
    (scratch / "ray_bootstrap_config.yaml").write_text("{}")
    with _environment({"HOME": str(scratch), _REAL_HOME: str(Path.home()), "PYTHONUSERBASE": site.getuserbase()}):
        ray.init(
            "local", num_cpus=jobs or usable_cores(), include_dashboard=False, logging_level=logging.ERROR,
            log_to_driver=False, object_store_memory=256 << 20, _node_ip_address="127.0.0.1",
        )  # fmt: skip


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
