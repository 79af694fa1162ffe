"""Devices and workers, with stand-ins for GPUs and for Ray."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import av
import made
import onnxruntime
import pytest

import gazecast
from gazecast.media.containers import hardware
from gazecast.perception import runtime
from gazecast.workers.cluster import cluster

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


@pytest.fixture
def gpu_build(monkeypatch):
    """onnxruntime-gpu, whose CUDA provider "starts", is "dropped" or "raises"."""
    state = SimpleNamespace(cuda="dropped", preloaded=False)

    class Session(onnxruntime.InferenceSession):
        def __init__(self, path, options, providers, **keywords):
            if CUDA in providers and state.cuda == "raises":
                raise RuntimeError("CUDA failure 100:\nno CUDA-capable device is detected")
            super().__init__(path, options, providers=[CPU], **keywords)
            self.started = providers if state.cuda == "starts" and state.preloaded else [CPU]

        def get_providers(self):
            return self.started

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: setattr(state, "preloaded", True))
    yield state
    runtime.session.cache_clear()


@pytest.fixture
def decoder_without_gpu(monkeypatch):
    """An FFmpeg that was built with CUDA."""
    real = av.open

    def opening(*arguments, hwaccel=None, **keywords):
        if hwaccel:
            raise av.error.PermissionError(1, "Operation not permitted")
        return real(*arguments, **keywords)

    monkeypatch.setattr(hardware, "hwdevices_available", lambda: ["cuda"])
    monkeypatch.setattr(av, "open", opening)


@pytest.mark.parametrize(("cuda", "cause"), [("dropped", "did not start"), ("raises", "no CUDA-capable device")])
def test_a_gpu_that_does_not_start_is_named(tmp_path, command, gpu_build, decoder_without_gpu, cuda, cause):
    gpu_build.cuda = cuda
    path = made.write(tmp_path / "a.mp4", [made.texture()] * 2)
    status, _, lines = command("predict", path, "--out", tmp_path, "--device", "cuda")
    assert status == 2 and cause in lines[-1] and "NVIDIA" in lines[-1] and made.tree(tmp_path) == ["a.mp4"]
    status, _, lines = command("predict", path, "--out", tmp_path, "--device", "auto")
    assert status == 0 and cause in lines[0]


def test_the_network_keeps_its_gpu_when_the_decoder_has_none(tmp_path, command, gpu_build, decoder_without_gpu):
    gpu_build.cuda = "starts"
    path = made.write(tmp_path / "a.mp4", [made.texture()] * 2)
    status, _, lines = command("predict", path, "--out", tmp_path, "--device", "cuda")
    assert status == 0 and "the CPU decodes" in lines[0] and len(gazecast.load(tmp_path / "a.h5")) == 2


@pytest.mark.parametrize(("resources", "share"), [({"CPU": 2}, 0), ({"CPU": 2, "GPU": 1}, 0.25)])
def test_ray_is_asked_only_for_what_it_has_and_gets_a_scratch_home(monkeypatch, resources, share):
    asked = {}
    ray = SimpleNamespace(
        is_initialized=lambda: False,
        init=lambda *_, **__: asked.update(homes={os.environ[name] for name in ("HOME", "USERPROFILE")}),
        shutdown=lambda: None,
        cluster_resources=lambda: resources,
        remote=lambda **options: asked.update(options) or (lambda function: function),
    )
    monkeypatch.setitem(sys.modules, "ray", ray)
    before = dict(os.environ)
    with cluster("local", None, gpu=True):
        [home] = asked["homes"]
    assert asked["num_gpus"] == share and Path(home, "ray_bootstrap_config.yaml").exists()
    assert dict(os.environ) == before


BUSY_WORKER = """
import time
from gazecast.workers import start_workers

with start_workers(1, jobs=2) as workers:
    workers.call("a", lambda: (print("at work", flush=True), time.sleep(120), print("outlived")))
"""


def test_a_busy_worker_ends_with_its_parent():
    with subprocess.Popen(
        [sys.executable, "-c", BUSY_WORKER], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as parent:
        assert parent.stdout.readline().strip() == b"at work"
        parent.kill()
        assert parent.stdout.read() == b""  # which returns once no process holds the pipe
