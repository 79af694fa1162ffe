"""Damage, interruptions, limits and files that try to do more than hold media."""

import os
import signal
import socket
import struct
import subprocess
import sys
import time
from importlib.util import find_spec

import cv2
import made
import numpy as np
import pytest
import studies

import gazecast
from gazecast import extras
from gazecast.media.containers.mp4_boxes import append_to_entry, box

FRAMES = [np.roll(made.texture(32, 64), number, axis=1) for number in range(12)]
SOUND = made.plane_wave(made.voice(0.48), 30)
COPIES = int(os.environ.get("GAZECAST_DAMAGED_COPIES", 100))  # of each kind
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def saved(folder):
    gazecast.predict(made.write(folder / "b.mp4", FRAMES[:2]), "prior").save(folder / "a.h5")
    return folder / "a.h5"


def logged(folder):
    rows = "".join(f"{n * 20},{300 + n // 20 * 100},200\n" for n in range(60))
    (folder / "a.csv").write_text(f"time_ms,x,y\n{rows}")
    return folder / "a.csv"


VALID = {
    "mp4": lambda p: made.tag_sa3d(made.tag_v2(made.write(p / "a.mp4", FRAMES, sound=SOUND)), [0, 1, 2, 3]),
    "hevc": lambda p: made.write(p / "a.mov", FRAMES, codec="libx265", options={"x265-params": "log-level=none"}),
    "mkv": lambda p: made.write(p / "a.mkv", FRAMES, sound=SOUND[0], sound_codec="flac"),
    "webm": lambda p: made.write(p / "a.webm", FRAMES, codec="libvpx-vp9"),
    "avi": lambda p: made.write(p / "a.avi", FRAMES, codec="mpeg4"),
    "png": lambda p: made.write_still(p / "a.png", FRAMES[0]),
    "jpg": lambda p: made.write_still(p / "a.jpg", FRAMES[0]),
    "result": saved,
    "log": logged,
    "cue weights": lambda p: gazecast.models.create("default").weights.joinpath("cues.json"),
}


def used(path, folder):
    """How many frames or recordings come of it."""
    if path.suffix == ".csv":
        return len(gazecast.prepare_gaze(path, folder, setup=gazecast.Setup(size=(640, 360))))
    if path.suffix == ".json":
        result = gazecast.predict(made.write_still(folder / "a.png", FRAMES[0]), path)
    else:
        result = (
            gazecast.load(path)
            if path.suffix == ".h5"
            else gazecast.predict(path, "sr" if path.suffix != ".mp4" else "default")
        )
    assert np.isfinite(list(result)).all()
    return len(result)


@pytest.mark.parametrize("kind", VALID)
def test_a_damaged_copy_is_whole_or_refused(tmp_path, kind):
    valid, random, wrong = VALID[kind](tmp_path), np.random.default_rng(0), {}
    content, expected, copy = valid.read_bytes(), used(valid, tmp_path / "out"), tmp_path / f"copy{valid.suffix}"
    for number in range(COPIES):
        copy.write_bytes(made.damaged(content, random))
        try:
            if (count := used(copy, tmp_path / str(number))) < expected:
                wrong[number] = f"{count} of {expected}"
        except gazecast.InputError as error:
            assert "\n" not in str(error)
        except Exception as error:
            wrong[number] = repr(error)
    assert not wrong, str(wrong)


def launch(*arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-m", "gazecast", *arguments], stderr=subprocess.PIPE, text=True, **options
    )


@posix
@pytest.mark.parametrize("sign", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interruption_leaves_the_earlier_result_and_no_half_file(tmp_path, sign):
    source = made.write(tmp_path / "a.mp4", [cv2.resize(frame, (1280, 640)) for frame in FRAMES] * 4)
    (out := tmp_path / "out").mkdir()
    (out / "b.mp4").write_text("earlier")
    options = "--preset", "veryslow", "--model", "prior", "--force"
    # A shell makes its background jobs, and so their children, ignore SIGINT.
    process = launch(
        "encode",
        source,
        "--out",
        out / "b.mp4",
        *options,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not any(out.glob(".*/*")) and process.poll() is None:
        time.sleep(0.005)
    process.send_signal(getattr(signal, sign))
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode not in (0, 1)
    assert (out / "b.mp4").read_text() == "earlier"
    assert [path.name for path in out.glob("[!.]*" if sign == "SIGKILL" else "*")] == ["b.mp4"]


@posix
@pytest.mark.parametrize(
    ("command", "name"), [("predict", "a.h5"), ("encode", "b.mp4"), ("reframe", "b.mp4"), ("view", "b.html")]
)
def test_a_full_disk_is_one_line_and_loses_nothing(tmp_path, command, name):
    import resource

    source, out = made.write(tmp_path / "a.mp4", [made.texture()] * 5), tmp_path / "out"
    out.mkdir()
    (out / name).write_text("earlier")
    target = out if command == "predict" else out / name
    process = launch(
        command,
        source,
        "--out",
        target,
        "--force",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    lines = process.communicate(timeout=60)[1].splitlines()
    assert len(lines) == process.returncode == 1 and "cannot be written" in lines[0], lines
    assert (made.tree(out), (out / name).read_text()) == ([name], "earlier")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://127.0.0.1:{}/a.ts\n#EXT-X-ENDLIST\n"),
        ("a.mp4", "ffconcat version 1.0\nfile http://127.0.0.1:{}/a.ts\n"),
        ("a.sdp", "v=0\nc=IN IP4 127.0.0.1\nm=video {} TCP/RTP/AVP 96\n"),
    ],
)
def test_a_playlist_opens_no_connection(tmp_path, name, text):
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / name).write_text(text.format(server.getsockname()[1]))
        with pytest.raises(gazecast.InputError):
            gazecast.predict(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_input_past_a_limit_is_refused(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W40000 H16 F25:1 C420\nFRAME\n" + bytes(960_000))
    (tmp_path / "b.ppm").write_bytes(b"P5 17000 17000 255\n" + bytes(9000))
    for path in (tmp_path / "a.y4m", made.write_wave(tmp_path / "a.wav", np.zeros((300, 100)))):
        with pytest.raises(gazecast.InputError, match="the limit is"):
            gazecast.open_clip(path)
    with pytest.raises(gazecast.InputError):
        gazecast.open_clip(tmp_path / "b.ppm")


def test_boxes_nested_without_end_are_not_followed(tmp_path):
    path, depth = made.write(tmp_path / "a.mp4", FRAMES), 50_000
    append_to_entry(
        path, b"vide", box(b"free", b"".join(struct.pack(">I4s", 8 * (depth - n), b"sv3d") for n in range(depth)))
    )
    assert len(gazecast.predict(path, "prior")) == len(FRAMES)


def test_an_awkward_name_works_and_stays_text(tmp_path, command):
    name = "=a: 50% 'b' \"c\" & é漢_%d"
    folder = studies.simulate(tmp_path / "set", {"": 0.9}, spherical=False, clips=1, seconds=1, media=True)
    (folder / "media/clip0.mp4").rename(source := tmp_path / f"{name}.mp4")
    assert command("predict", source, "--out", tmp_path / name, "--overlay", "--frames", "--model", "sr")[0] == 0
    assert command("encode", source, "--out", folder / "media/clip0.mp4")[0] == 0
    (tmp_path / name / f"{name}.h5").rename(tmp_path / name / "clip0.h5")
    gazecast.benchmark(folder, [tmp_path / name], tmp_path / "scores")
    assert (tmp_path / "scores/results.csv").read_text("utf-8").splitlines()[1].lstrip('"')[0] != "="
    assert r"50\% 'b'" in (tmp_path / "scores/results.tex").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        (["train", "small"], "train"),
        (["predict", "a.mp4", "--model", "omniavs"], "train"),
        (["predict", "a.mp4", "--ray", "local"], "cluster"),
    ],
)
def test_a_missing_extra_is_named_with_its_install_line(monkeypatch, command, arguments, extra):
    monkeypatch.setattr(extras, "find_spec", lambda name: None if name in ("torch", "ray") else find_spec(name))
    status, _, [line] = command(*arguments)
    assert status == 2 and f'pip install ".[{extra}]"' in line
