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
from gazecast.workers.pool import TaskResult, WorkerDied, Workers, run_in_worker

_REAL_HOME = "GAZECAST_HOME"
_HOME_VARIABLES = ("HOME", "USERPROFILE")  # Windows reads the second
_GPU_SHARE = 0.25  # the networks are small, so four workers share a GPU


class _Cluster(Workers):
    remote = True

    def __init__(self, count: int, gpu_share: float) -> None:
        import ray

        self.count = count
        self._remote_function: Any = ray.remote(num_cpus=1, num_gpus=gpu_share, max_retries=0, max_calls=0)(
            _run_in_real_home
        )

    def _run(self, task: Callable[[], Any]) -> TaskResult:
        import ray
        from ray.exceptions import NodeDiedError, ObjectLostError, OutOfMemoryError, WorkerCrashedError

        try:
            return ray.get(self._remote_function.remote(task))
        except (WorkerCrashedError, NodeDiedError, ObjectLostError, OutOfMemoryError) as error:
            raise WorkerDied from error


def _run_in_real_home(task: Callable[[], Any]) -> TaskResult:
    """See `_start_local`."""
    home = os.environ.get(_REAL_HOME)
    with _environment(dict.fromkeys(_HOME_VARIABLES, home) if home else {}):
        return run_in_worker(task)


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
        resources = ray.cluster_resources()
        count = jobs or max(1, round(resources.get("CPU", 0)))
        # Ray would wait for ever for a GPU that no node has.
        yield _Cluster(count, _GPU_SHARE if gpu and resources.get("GPU") else 0)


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
    real = {_REAL_HOME: str(Path.home()), "PYTHONUSERBASE": site.getuserbase()}
    with _environment(dict.fromkeys(_HOME_VARIABLES, str(scratch)) | real):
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
