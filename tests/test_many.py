"""Many inputs: patterns, skipping, processes and Ray."""

from dataclasses import replace
from functools import partial

import made
import numpy as np
import pytest
import studies

import gazecast
from gazecast.jobs import chunks
from gazecast.workers import start_workers

IMAGE = made.with_portrait(made.texture(144, 256) // 3 + 85, 0.75, 0.5, 90)


def test_patterns_keep_their_subfolders_and_literal_names_win(tmp_path):
    for name in ("x/a.png", "y/a.png", "y/[b].png", "y/b.png"):
        made.write_still(tmp_path / "in" / name, IMAGE)
    gazecast.predict_files([tmp_path / "in/**/a.*", tmp_path / "in/y/[b].png"], tmp_path / "out", model="prior")
    assert made.tree(tmp_path / "out") == ["[b].h5", "x/a.h5", "y/a.h5"]


def test_only_what_changed_is_done_again(tmp_path):
    path = made.write(tmp_path / "a.mp4", [IMAGE] * 2)

    def skipped(**options):
        [outcome] = gazecast.predict_files(path, tmp_path / "out", **{"model": "sr"} | options)
        return outcome.skipped

    assert [skipped(), skipped(), skipped(force=True), skipped(audio="mute"), skipped(), skipped(model="itti")] == [
        False,
        True,
    ] + [False] * 4
    written = (tmp_path / "out/a.h5").stat().st_mtime_ns
    assert [skipped(model="itti", overlay=True), skipped(model="itti", overlay=True)] == [False, True]
    assert (tmp_path / "out/a.h5").stat().st_mtime_ns == written
    made.write(path, [IMAGE] * 3)
    assert [skipped(model="itti"), skipped(model="itti", overlay=True)] == [False, False]
    assert len(made.decoded(tmp_path / "out/a.overlay.mp4")) == 3


def test_a_later_run_does_not_replace_the_result_of_a_namesake(tmp_path, command):
    first, second = (made.write_still(tmp_path / f"camera{n}/a.png", made.texture(seed=n)) for n in (1, 2))
    command("predict", first, "--out", tmp_path)
    before = (tmp_path / "a.h5").read_bytes()
    status, _, [line] = command("predict", second, "--out", tmp_path)
    assert status == 1 and "--force" in line and (tmp_path / "a.h5").read_bytes() == before
    assert command("predict", second, "--out", tmp_path, "--force")[0] == 0


@pytest.mark.parametrize(
    ("name", "options"), [("a.mkv", {}), ("a.mp4", {"x264-params": "open-gop=1:b-adapt=0:scenecut=0"})]
)
def test_a_span_gives_the_same_frames(tmp_path, name, options):
    frames = [np.roll(made.texture(), number, axis=1) for number in range(60)]
    clip = gazecast.open_clip(made.write(tmp_path / name, frames, options={"g": "12"} | options))
    whole = list(clip.frames())
    for first in range(30, 50):
        part = list(replace(clip, span=(whole[first].time, 2.2)).frames())
        assert [time for time, _ in part] == [time for time, _ in whole[first:55]]
        assert np.array_equal(part[0].picture.grey, whole[first].picture.grey)


def dying(marker, times):
    """Kills its own process the first few times."""
    import os
    import signal

    with marker.open("a") as file:
        file.write("x")
    if len(marker.read_text()) <= times:
        os.kill(os.getpid(), signal.SIGKILL)
    return "done"


@pytest.fixture(scope="module", params=["processes", "ray"])
def where(request):
    """One local cluster serves every test."""
    if request.param == "processes":
        yield {"jobs": 2}
        return
    with start_workers(1, 2, "local"):
        import ray

        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
        yield {"jobs": 2, "ray": "local"}


def test_a_killed_worker_costs_only_its_own_task(tmp_path, where):
    work = type(dying)(dying.__code__, {"__builtins__": __builtins__})  # by value: no worker can import this file
    with start_workers(2, **where) as workers:

        def attempt(times):
            try:
                return workers.call(times, partial(work, tmp_path / str(times), times))
            except gazecast.WorkerError as error:
                return str(error)

        once, always, never = workers.each(attempt, [1, 9, 0])
    assert (once, never) == ("done", "done") and "died 3 times" in always


def test_chunks_join_without_a_mark_and_a_bad_file_stops_nothing(tmp_path, monkeypatch, where):
    monkeypatch.setattr(chunks, "CHUNK_S", 14)
    first, second = (made.voice(28, seed) for seed in (1, 2))
    turn = np.arange(len(first)) // (3 * made.RATE) % 2 == 0
    frames = made.side_by_side(
        made.mouthing(first * turn, 12, height=180), made.mouthing(second * ~turn, 12, height=180)
    )
    path = made.write(tmp_path / "long.mp4", frames, fps=12, sound=np.where(turn, first, second))
    (tmp_path / "bad.mp4").write_bytes(path.read_bytes()[:9000])
    assert len(chunks.time_ranges(gazecast.open_clip(path))) == 2
    bad, good = gazecast.predict_files([tmp_path / "bad.mp4", path], tmp_path / "out", **where)
    assert isinstance(bad.error, gazecast.InputError) and good.error is None
    assert made.tree(tmp_path / "out") == ["long.h5"]
    joined, whole = gazecast.load(tmp_path / "out/long.h5"), gazecast.predict(path)
    assert np.array_equal(joined.times, whole.times) and not joined.cuts.any()
    assert min(map(made.correlation, joined, whole)) > 0.99


def test_a_benchmark_scores_the_same_on_workers(tmp_path, where):
    folder = studies.simulate(tmp_path, {"": 0.9}, spherical=False, clips=3, seconds=1, media=True)
    here, there = (gazecast.benchmark(folder, "sr", **options) for options in ({"jobs": 1}, where))
    assert there["nss"].tolist() == pytest.approx(here["nss"].tolist())


def test_a_device_that_is_absent_is_named(tmp_path, command):
    import onnxruntime

    if "DmlExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("DirectML is present")
    path = made.write_still(tmp_path / "a.png", IMAGE)
    status, _, [line] = command("predict", path, "--out", tmp_path, "--device", "directml")
    assert status == 2 and "onnxruntime-directml" in line
    assert made.correlation(gazecast.predict(path, device="auto")[0], gazecast.predict(path)[0]) > 0.999
