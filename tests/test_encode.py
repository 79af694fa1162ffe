"""`gazecast encode` moves bits to the gaze, and keeps everything else."""

from fractions import Fraction

import av
import cv2
import made
import numpy as np
import pytest

import gazecast
from gazecast.delivery.bitrates import bits_per_second
from gazecast.media import open_clip

BUSY = [
    cv2.add(made.texture(144, 256, n), np.random.default_rng(n).integers(0, 30, (144, 256, 3), "u1")) for n in range(6)
]


def errors(path, source):
    """Mean squared error in the upper left and the lower right of the upright picture."""
    shown = (
        [picture.shown((144, 256)).astype(float) for _, picture in open_clip(each).frames()] for each in (path, source)
    )
    squares = np.square(np.subtract(*shown)).mean(axis=(0, 3))
    return squares[20:52, 48:80].mean(), squares[90:, 160:].mean()


def packets(path):
    with av.open(str(path)) as container:
        return [[bytes(p) for p in container.demux(stream) if p.size] for stream in container.streams.audio[:1]]


@pytest.mark.parametrize(
    ("codec", "preset", "rate"),
    [("h264", "medium", {"crf": 30}), ("h264", "ultrafast", {"bitrate": "600k"}), ("hevc", "ultrafast", {"crf": 30})],
)
@pytest.mark.parametrize("kind", ["plain", "turned", "interlaced", "10-bit"])
def test_the_gaze_gets_the_bits(tmp_path, codec, preset, rate, kind):
    how = {
        "turned": {"configure": lambda stream: stream.set_display_rotation(90, hflip=True)},
        "interlaced": {"options": {"flags": "+ildct+ilme", "x264-params": "tff=1"}},
        "10-bit": {"pix_fmt": "yuv420p10le"},
    }
    frames = (
        [np.rot90(each[:, ::-1], -1) for each in BUSY]
        if kind == "turned"
        else BUSY[:1] * 6
        if kind == "interlaced"
        else BUSY
    )
    source = made.write(tmp_path / "a.mp4", frames, **how.get(kind, {}))
    if kind == "interlaced" and "bitrate" in rate:
        rate = {"bitrate": "150k"}  # with more, a resting picture is left with only the error of deinterlacing
    maps, ratios = made.result([(0.25, 0.25)] * 6), []
    for strength in (0, 1):
        gazecast.encode(source, tmp_path / "b.mp4", codec=codec, preset=preset, strength=strength, maps=maps, **rate)
        ratios.append(np.divide(*errors(tmp_path / "b.mp4", source)))
    assert ratios[1] < 0.7 * ratios[0]


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
def test_sound_timing_and_tags_survive(tmp_path, command, suffix):
    def tag(stream):
        stream.cctx.colorspace = stream.cctx.color_primaries = stream.cctx.color_trc = 1

    times = [0.3, 0.34, 0.5, 0.52, 0.9]
    source = made.write(
        tmp_path / "a.mp4", [made.panorama()] * 5, times=times, sound=made.plane_wave(made.voice(), 40), configure=tag
    )
    made.tag_sa3d(made.tag_v2(source, pose=(30, 0, 0)), [0, 1, 2, 3])
    out = tmp_path / f"b{suffix}"
    assert command("encode", source, "--out", out, "--crf", 30)[0] == 0
    before, after = open_clip(source), open_clip(out)
    assert (after.picture, after.track.channels) == (before.picture, before.track.channels)
    assert after.sound.guessed == (suffix == ".mkv")  # Matroska has no tag for it
    assert packets(out) == packets(source)
    assert after.frame_times() == pytest.approx(before.frame_times(), abs=0.001)
    frame = next(after.frames()).picture.frame
    assert (frame.colorspace, frame.color_primaries, frame.color_trc) == (1, 1, 1)


def test_odd_sizes_wide_pixels_and_frame_folders(tmp_path):
    def widen(stream):
        stream.cctx.sample_aspect_ratio = Fraction(2)

    odd = made.write(tmp_path / "a.mkv", [made.texture(71, 63)] * 2, pix_fmt="yuv444p", configure=widen)
    gazecast.encode(odd, tmp_path / "a.mp4")
    assert open_clip(tmp_path / "a.mp4").layout.shape == (72, 128)
    for number in range(3):
        made.write_still(tmp_path / f"frames/{number}.png", BUSY[0])
    gazecast.encode(open_clip(tmp_path / "frames", fps=10), tmp_path / "b.mp4", crf=10)
    assert (
        np.abs(made.decoded(tmp_path / "b.mp4")[2][1].astype(int).mean(axis=(0, 1)) - BUSY[0].mean(axis=(0, 1))).max()
        < 2
    )


def test_a_saved_result_finds_its_video(tmp_path, command):
    source = made.write(tmp_path / "a.mp4", BUSY)
    command("predict", source, "--out", tmp_path / "results")
    assert command("encode", tmp_path / "results/a.h5", "--out", tmp_path / "b.mp4")[0] == 0
    gazecast.encode(source, tmp_path / "c.mp4")
    assert (tmp_path / "b.mp4").stat().st_size == pytest.approx((tmp_path / "c.mp4").stat().st_size, rel=0.01)
    other = made.write(tmp_path / "long.mp4", BUSY * 5)
    status, _, [line] = command("encode", other, "--maps", tmp_path / "results/a.h5", "--out", tmp_path / "d.mp4")
    assert status == 1 and "end at" in line and not (tmp_path / "d.mp4").exists()


def test_a_saved_result_remembers_how_its_input_was_read(tmp_path, command):
    for number in range(6):
        made.write_still(tmp_path / f"in/deep/frames/{number}.png", BUSY[0])
    command("predict", tmp_path / "in", "--out", tmp_path / "out", "--fps", 5, "--projection", 360, "--model", "prior")
    assert command("encode", tmp_path / "out/deep/frames.h5", "--out", tmp_path / "a.mp4")[0] == 0
    clip = open_clip(tmp_path / "a.mp4")
    assert (clip.surface.name, clip.fps.value) == ("sphere", 5)


def test_what_cannot_work_is_refused(tmp_path, command):
    source = made.write(tmp_path / "a.mp4", BUSY)
    before, out = source.read_bytes(), ["--out", tmp_path / "b.mp4"]
    for options in (
        ["--out", source],
        ["--out", "b.avi"],
        [*out, "--crf", 0],
        [*out, "--crf", 20, "--bitrate", "1M"],
        [*out, "--bitrate", "fast"],
    ):
        status, _, [_] = command("encode", source, *options)
        assert status == 2
    assert (source.read_bytes(), len(list(tmp_path.iterdir()))) == (before, 1)
    assert [bits_per_second(text) for text in ("600k", "2.5 Mb/s", 8000)] == [600_000, 2_500_000, 8000]


@pytest.mark.parametrize("name", ["encode", "reframe", "view"])
def test_a_folder_as_the_output_is_named_as_the_cause(tmp_path, name):
    source = made.write(tmp_path / "a.mp4", [made.texture()] * 2)
    with pytest.raises(gazecast.UsageError, match="has no ending to say what to write"):
        getattr(gazecast, name)(source, tmp_path)
