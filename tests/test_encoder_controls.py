"""Rate control, key frames, scaling, pipes, ladders and AV1."""

import re
import xml.etree.ElementTree as ET
from io import BytesIO

import av
import cv2
import made
import numpy as np
import pytest
from test_writing import needs_av1, plain, programme

import gazecast
from gazecast.media import open_clip


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """Three seconds of moving detail, with a cut."""
    noise = np.random.default_rng(0).integers(0, 24, (75, 96, 160, 3), np.uint8)
    scenes = made.texture(96, 160, 1), made.texture(96, 160, 2)
    frames = [cv2.add(np.roll(scenes[n >= 37], n, axis=1), noise[n]) for n in range(75)]
    return made.write(tmp_path_factory.mktemp("busy") / "a.mp4", frames, sound=made.voice(3))


@pytest.fixture(scope="module")
def gaze():
    return {"maps": made.result([(0.25, 0.3)] * 75, gazecast.geometry.Plane(160 / 96)), "protect": False}


def error_ratio(path, source):
    """The squared error at the gaze over that far from it."""
    before, after = (np.array([image for _, image in made.decoded(each)], np.float32) for each in (source, path))
    squares = np.square(after - before)
    return squares[:, 16:48, 24:56].mean() / squares[:, 64:, 64:].mean()


def coded(file):
    """The decoding time, bits and key-frame flag of each packet of the picture."""
    with av.open(file) as container:
        packets = [each for each in container.demux(video=0) if each.size]
        return np.array([(float((p.dts or 0) * p.time_base), 8 * p.size, p.is_keyframe) for p in packets]).T


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_two_passes_meet_the_bitrate(tmp_path, busy, gaze, codec):
    gazecast.encode(
        busy, out := tmp_path / "b.mp4", bitrate="300k", two_pass=True, codec=codec, preset="superfast", **gaze
    )
    assert coded(out)[1].sum() / 3 == pytest.approx(300_000, rel=0.1)
    assert made.tree(tmp_path) == ["b.mp4"] and error_ratio(out, busy) < 0.9


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_a_capped_encode_obeys_its_buffer(tmp_path, busy, gaze, codec):
    cap = {"maxrate": "200k", "bufsize": "100k"}
    gazecast.encode(busy, out := tmp_path / "b.mp4", crf=12, codec=codec, preset="superfast", **cap, **gaze)
    level, sizes = 100_000, coded(out)[1]
    for bits in sizes:
        assert bits <= level
        level = min(100_000, level - bits + 200_000 / 25)
    assert sizes.sum() > 0.3 * 3 * 200_000


def test_a_cap_that_cannot_be_kept_is_reported(tmp_path, busy, command):
    status, _, lines = command("encode", busy, "--out", tmp_path / "b.mp4", "--strength", 0, "--maxrate", "1k")
    assert status == 0 and "overran the cap" in lines[0]


@pytest.mark.parametrize("codec", ["h264", "hevc", pytest.param("av1", marks=needs_av1)])
def test_key_frames_keep_their_interval_across_a_cut(tmp_path, busy, codec):
    out = plain(busy, tmp_path / "b.mkv", codec=codec, keyframe_interval_s=1, size="64p", preset="ultrafast")
    assert np.flatnonzero(coded(out)[2]).tolist() == [0, 25, 50]
    assert (open_clip(out).layout.shape, len(made.decoded(out))) == ((64, 106), 75)


def test_every_frame_can_be_a_key_frame_in_another_pixel_format(tmp_path, busy):
    out = plain(busy, tmp_path / "b.mp4", keyframe_interval_s=0.04, pixel_format="yuv422p10le", size="32p")
    assert coded(out)[2].sum() == 75 and next(open_clip(out).frames()).picture.frame.format.name == "yuv422p10le"


def test_options_reach_the_encoder_and_wrong_ones_are_refused(tmp_path, busy, gaze):
    assert b"bframes=5" in plain(busy, tmp_path / "b.mp4", encoder_options="bframes=5:tune=film").read_bytes()
    for codec, options in (("h264", "bframs=5"), ("hevc", {"bframs": 5}), ("h264", "tune=loud")):
        with pytest.raises(gazecast.UsageError, match=r"bframs|loud"):
            plain(busy, tmp_path / "c.mp4", codec=codec, encoder_options=options)
    with pytest.raises(gazecast.UsageError, match="ignore the gaze"):
        gazecast.encode(busy, tmp_path / "c.mp4", encoder_options="qp=20", **gaze)
    assert made.tree(tmp_path) == ["b.mp4"]


@pytest.mark.parametrize(("container", "name"), [(None, "mpegts"), ("mp4", "mov"), ("mkv", "matroska")])
def test_a_pipe_gets_a_stream_that_needs_no_seeking(busy, container, name):
    class Unseekable:
        read = BytesIO(plain(busy, BytesIO(), container=container, preset="ultrafast").getvalue()).read

    with av.open(Unseekable(), "r") as stream:
        assert stream.format.name.startswith(name) and len(stream.streams.audio) == 1
        assert sum(1 for _ in stream.decode(video=0)) == 75


def test_a_dash_names_the_standard_output(busy, capfdbinary, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    plain(busy, "-", preset="ultrafast")
    assert coded(BytesIO(capfdbinary.readouterr().out)).shape == (3, 75) and not made.tree(tmp_path)


@pytest.mark.parametrize(("degrees", "mirror"), [(90, False), (180, False), (-90, True)])
def test_a_container_without_rotation_gets_upright_pixels(tmp_path, degrees, mirror):
    frames = [made.texture(64, 112)] * 2
    source = made.write(tmp_path / "a.mp4", frames, configure=lambda s: s.set_display_rotation(degrees, hflip=mirror))
    shape = open_clip(source).layout.shape
    for out in (plain(source, tmp_path / "b.ts"), plain(source, tmp_path / "b.mp4", size="64p")):
        before, after = (next(open_clip(each).frames()).picture.shown(shape) for each in (source, out))
        assert open_clip(out).layout.shape == shape and made.correlation(before, after) > 0.95


def test_a_ladder_has_aligned_segments_that_each_decode_alone(tmp_path, busy, gaze):
    options = {"ladder": "96p:400k,48p:100k", "keyframe_interval_s": 1, "preset": "superfast", **gaze}
    gazecast.encode(busy, tmp_path / "my talk.mpd", **options)
    manifest = ET.parse(tmp_path / "my talk.mpd")
    assert manifest.findtext(".//{*}BaseURL") == "my%20talk-dash/"
    rungs = manifest.findall(".//{*}AdaptationSet[@contentType='video']/{*}Representation")
    assert [each.get("height") for each in rungs] == ["48", "96"]
    for rung, bitrate in zip(rungs, (100_000, 400_000), strict=True):
        segments = sorted(tmp_path.glob(f"my talk-dash/{rung.get('id')}-*.m4s"))
        start = (tmp_path / f"my talk-dash/{rung.get('id')}-init.mp4").read_bytes()
        assert sum(8 * each.stat().st_size for each in segments) / 3 == pytest.approx(bitrate, rel=0.3)
        for second, segment in enumerate(segments):
            with av.open(BytesIO(start + segment.read_bytes())) as container:
                assert [frame.time for frame in container.decode(video=0)] == pytest.approx(second + np.arange(25) / 25)


def test_hls_lists_every_rung_language_and_subtitle(tmp_path):
    source = programme(tmp_path / "a.mkv")
    plain(source, tmp_path / "a.m3u8", ladder=["64p", "32p"], drop="chapters", codec="hevc")
    playlist = (tmp_path / "a.m3u8").read_text()
    assert re.findall(r'LANGUAGE="(\w+)"', playlist) == ["eng", "fra", "deu"]
    assert set(re.findall(r'CODECS="(.*?)"', playlist)) == {"hvc1.1.6.L30.90,mp4a.40.2"}
    assert re.findall(r"RESOLUTION=(\w+)", playlist) == ["56x32", "112x64"]
    assert "00:00.100 --> 00:00.200\n<i>Hé</i> there" in (tmp_path / "a-hls/subtitles0.vtt").read_text("utf-8")
    with av.open(tmp_path / "a.m3u8") as container:
        assert (len(container.streams.audio), sum(1 for _ in container.decode(video=1))) == (2, 12)


@needs_av1
@pytest.mark.parametrize("rate", [{"crf": 30}, {"bitrate": "60k", "two_pass": True}])
def test_av1_follows_the_gaze(tmp_path, busy, gaze, rate):
    ratios = []
    for strength in (0, 2):
        gazecast.encode(busy, out := tmp_path / "b.mp4", codec="av1", preset=10, strength=strength, **rate, **gaze)
        ratios.append(error_ratio(out, busy))
    assert ratios[1] < 0.95 * ratios[0] and open_clip(out).duration_s == pytest.approx(3, abs=0.03)
    assert "crf" in rate or coded(out)[1].sum() / 3 == pytest.approx(60_000, rel=0.1)


def test_a_missing_av1_program_gets_one_line(tmp_path, busy, command, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    status, _, [line] = command("encode", busy, "--out", tmp_path / "b.mp4", "--codec", "av1")
    assert status == 1 and "SvtAv1EncApp" in line and "Install" in line


@pytest.mark.parametrize(
    "options",
    [
        {"two_pass": True},
        {"bufsize": "1M"},
        {"bitrate": "2M", "maxrate": "1M"},
        {"keyframe_interval_s": 0},
        {"size": "2p"},
        {"ladder": "96p"},
        {"drop": "sound"},
        {"encoder_options": "a b=1"},
    ],
)
def test_options_that_make_no_sense_are_refused(tmp_path, busy, options):
    with pytest.raises(gazecast.UsageError):
        plain(busy, tmp_path / "b.mp4", **options)
