"""`gazecast predict`, `info` and `demo`, as a user meets them."""

import subprocess
import sys

import av
import cv2
import made
import numpy as np
import pytest

import gazecast
from gazecast.files import atomic
from gazecast.geometry import peak
from gazecast.jobs import demo
from gazecast.media import open_clip

IMAGE = made.with_portrait(made.texture(144, 256) // 3 + 85, 0.75, 0.5, 90)
MOVING = [np.roll(made.texture(), 3 * n, axis=1) for n in range(60)]


def test_all_outputs(tmp_path, command):
    path = made.write(tmp_path / "my clip.v2.mp4", [IMAGE] * 3, times=[0.5, 0.54, 0.7], sound=made.voice())
    status, out, _ = command("predict", path, "--out", tmp_path / "out", "--overlay", "--frames")
    assert (status, out) == (0, "")
    pngs = [f"my clip.v2.frames/000{n}.png" for n in (1, 2, 3)]
    assert made.tree(tmp_path / "out") == [*pngs, "my clip.v2.h5", "my clip.v2.overlay.mp4"]
    result = gazecast.load(tmp_path / "out/my clip.v2.h5")
    assert result.provenance["model"] == "default"
    png = cv2.imread(str(tmp_path / "out" / pngs[0]), cv2.IMREAD_UNCHANGED)
    assert (png.shape, png.max()) == ((144, 256), 255)
    times, frames = zip(*made.decoded(tmp_path / "out/my clip.v2.overlay.mp4"), strict=True)
    assert times == pytest.approx(result.times, abs=0.002)
    change = cv2.GaussianBlur(cv2.absdiff(frames[0], IMAGE).sum(axis=2, dtype=np.float32), (0, 0), 10)
    assert made.correlation(cv2.resize(change, result.shape[::-1]), np.sqrt(result[0])) > 0.6


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", {}), ("a.mkv", {"sound_codec": "flac", "sound_start": 0.5}), ("a.ts", {}), ("a.mkv", {})],
)
def test_the_overlay_stays_360_with_its_sound_in_step(tmp_path, command, name, options):
    sound = made.plane_wave(np.r_[np.zeros(12_000), made.voice(1)], 70)
    path = made.write(tmp_path / name, [made.panorama()] * 25, sound=sound, **options)
    assert command("predict", path, "--out", tmp_path, "--overlay")[0] == 0
    overlay = open_clip(tmp_path / "a.overlay.mp4")
    assert (overlay.surface.name, overlay.guesses()) == ("sphere", "")
    assert made.degrees_between(peak(gazecast.sound_map(overlay).at(1.1)), 70) < 4
    with av.open(str(overlay.path)) as container:
        assert [stream.cctx.name for stream in container.streams] == ["h264", "aac"]
        assert container.streams.video[0].cctx.pix_fmt == "yuv420p"

    def lead(clip):
        block = next(block for block in clip.blocks() if np.abs(block.samples).max() > 0.05)
        return block.time + np.argmax(np.abs(block.samples[0]) > 0.05) / 16_000 - next(clip.frames()).time

    assert lead(overlay) == pytest.approx(lead(open_clip(path)), abs=0.03)


def cut_off(name, share=0.6, **options):
    def make(folder):
        path = made.write(folder / name, MOVING, **options)
        path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
        return path

    return make


def holding(name, content):
    def make(folder):
        (folder / name).write_bytes(content)
        return folder / name

    return make


BAD = {
    "missing": lambda folder: folder / "bad.mp4",
    "empty": holding("bad.mp4", b""),
    "noise": holding("bad.mp4", np.random.default_rng(0).bytes(5000)),
    "text": holding("bad.txt", b"Some notes.\n" * 400),
    "playlist": holding("bad.mp4", b"ffconcat version 1.0\nfile good.mp4\n"),
    "text as picture": holding("bad.jpg", b"Some notes.\n" * 400),
    "half a jpeg": holding("bad.jpg", cv2.imencode(".jpg", IMAGE)[1].tobytes()[:4000]),
    "half a png": holding("bad.png", cv2.imencode(".png", IMAGE)[1].tobytes()[:20_000]),
    "sound only": lambda folder: made.write(folder / "bad.m4a", sound=made.voice()),
    "mp4": cut_off("bad.mp4"),
    "mp4 with its index first": cut_off("bad.mp4", 0.9, muxer={"movflags": "faststart"}),
    "mkv": cut_off("bad.mkv", 0.8, options={"g": "5"}),
    "mkv, last frames": cut_off("bad.mkv", 0.99, options={"g": "5"}),
    "ts": cut_off("bad.ts", 0.613),
    "avi": cut_off("bad.avi", codec="mpeg4"),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_input_gets_one_line_leaves_nothing_and_stops_no_other(tmp_path, command, kind):
    good = made.write(tmp_path / "good.mp4", [IMAGE])
    bad = BAD[kind](tmp_path)
    status, _, lines = command("predict", bad, good, "--out", tmp_path / "out", "--overlay")
    assert status == 1
    assert len(lines) == 3 and lines[0].startswith(str(bad))
    assert made.tree(tmp_path / "out") == ["good.h5", "good.overlay.mp4"]


def test_a_folder_keeps_its_subfolders_and_tells_frames_from_photos(tmp_path, command):
    for number in range(3):
        made.write_still(tmp_path / f"in/footage/{number}.png", MOVING[number])
        made.write_still(tmp_path / f"in/photos/{number}.PNG", made.texture(seed=number))
    made.write(tmp_path / "in/0.mp4", [IMAGE])
    (tmp_path / "in/notes.txt").write_text("not an input")
    for _ in range(2):  # the second run must not take the first one's outputs for inputs
        assert command("predict", tmp_path / "in", "--out", tmp_path / "in/out", "--overlay")[0] == 0
        results = [name for name in made.tree(tmp_path / "in/out") if name.endswith(".h5")]
        assert results == ["0.h5", "footage.h5", "photos/0.h5", "photos/1.h5", "photos/2.h5"]
    assert len(gazecast.load(tmp_path / "in/out/footage.h5")) == 3


def test_wrong_usage_is_refused_before_any_work(tmp_path, command):
    first, twin, named = (made.write(tmp_path / name, [IMAGE]) for name in ("a.mp4", "A.mkv", "a.overlay.mp4"))
    before = made.tree(tmp_path)
    for arguments, cause in [
        ([first, twin], "share the output name"),
        ([first, named, "--overlay"], "would replace the input"),
        ([first, "--model", "best"], "Choose from: default"),
        ([first, "--audio", "loud"], "ambix"),
        ([first, "--fps", "0"], "frame rate"),
    ]:
        status, _, [line] = command("predict", *arguments, "--out", tmp_path)
        assert status == 2 and cause in line
    assert made.tree(tmp_path) == before


def test_nothing_of_the_users_is_replaced(tmp_path):
    path = made.write(tmp_path / "a.mp4", [IMAGE])
    result = gazecast.predict(path)
    with pytest.raises(gazecast.UsageError, match="replace the input"):
        result.save(path)
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps/thesis.txt").write_text("years of work")
    with pytest.raises(gazecast.OutputError, match="other files"):
        gazecast.write_frames(result, tmp_path / "maps")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "maps/thesis.txt") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert made.tree(tmp_path) == ["a.mp4", "maps/thesis.txt"]
    assert (tmp_path / "maps/thesis.txt").read_text() == "years of work"


def test_a_guess_takes_one_line_and_info_gives_the_reasons(tmp_path, command):
    path = made.write(tmp_path / "a.mp4", [made.panorama()] * 5, sound=made.plane_wave(made.voice(), 0))
    note, _ = command("predict", path, "--out", tmp_path)[2]
    assert "equirectangular" in note and "ambix" in note
    assert len(command("predict", path, "--out", tmp_path, "--projection", "360", "--audio", "ambix")[2]) == 1
    status, out, _ = command("info", path)
    assert status == 0 and "320×160" in out and "edges join" in out and "ambix" in out
    assert command("info", tmp_path / "missing.mp4")[0] == 1


def test_the_demo_follows_its_sound(tmp_path, command):
    assert command("demo", "--out", tmp_path)[0] == 0
    result = gazecast.load(tmp_path / "gazecast-demo.h5")
    for turn, seat in enumerate(demo.SEATS_DEG):
        assert made.degrees_between(peak(result.at((turn + 0.7) * demo.TURN_S)), seat) < 10


@pytest.mark.parametrize(("arguments", "unwanted"), [(["--help"], "numpy"), (["predict", "a.png"], "torch")])
def test_heavy_libraries_stay_unloaded(tmp_path, arguments, unwanted):
    made.write_still(tmp_path / "a.png", IMAGE)
    run = [sys.executable, "-X", "importtime", "-m", "gazecast", *arguments]
    imports = subprocess.run(run, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports and f" {unwanted}\n" not in imports
