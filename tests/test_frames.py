"""Frames come upright and on presentation time."""

from fractions import Fraction

import av
import made
import numpy as np
import pytest

import gazecast
from gazecast.media import Layout, Picture, open_clip
from gazecast.media.timing import tick
from gazecast.media.video import decoding

IMAGE = made.texture()


def numbered(count):
    """Frames whose brightness tells their number."""
    return [np.full((64, 96, 3), 10 + 4 * number, np.uint8) for number in range(count)]


def times_of(path, **options):
    return [time for time, _ in open_clip(path, **options).frames()]


def first_picture(path, shape=(144, 256), **options):
    return next(open_clip(path, **options).frames()).picture.rgb(shape)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_variable_rate_and_a_late_picture_keep_their_times(tmp_path, suffix):
    times = 0.8 + np.cumsum(np.random.default_rng(0).choice([0.02, 0.04, 0.3], 20))
    path = made.write(tmp_path / f"a{suffix}", numbered(20), times=times, sound=made.voice(2))
    expected = [time for time, _ in made.decoded(path)]
    assert expected == pytest.approx(times, abs=0.03)
    assert gazecast.predict(path).times == pytest.approx(expected)


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "libx264"), ("a.h264", "libx264"), ("a.avi", "mpeg4")])
def test_files_without_presentation_times_run_at_their_rate(tmp_path, name, codec):
    path = made.write(tmp_path / name, numbered(20), codec=codec, options={"bf": "2"})
    assert times_of(path) == pytest.approx(np.arange(20) / 25)


@pytest.mark.parametrize("large_pixels", [0, 10**9])
def test_reordered_frames_with_stamps_in_decoding_order_keep_time(tmp_path, monkeypatch, large_pixels):
    monkeypatch.setattr(decoding, "_LARGE_PIXELS", large_pixels)
    path = made.write(tmp_path / "a.mp4", numbered(50), options={"x264-params": "bframes=3:b-adapt=0"})
    path.write_bytes(path.read_bytes().replace(b"ctts", b"free").replace(b"edts", b"free"))
    frames = list(open_clip(path).frames(12))
    assert [time for time, _ in frames] == pytest.approx(np.arange(50) / 25)
    assert [picture.rgb((8, 8)).mean() for _, picture in frames] == pytest.approx(10 + 4 * np.arange(50), abs=2.9)


def test_a_clock_that_jumps_back_carries_on(tmp_path):
    part = made.write(tmp_path / "part.ts", numbered(20)).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part + part)
    assert np.diff(times_of(tmp_path / "joined.ts")) == pytest.approx(np.full(39, 0.04))


@pytest.mark.parametrize(("suffix", "codec"), [(".mp4", "libx264"), (".mkv", "libx264"), (".mp4", "libx265")])
@pytest.mark.parametrize("fps", [24, 60])
def test_skipping_loses_no_time_and_no_wanted_frame(tmp_path, monkeypatch, suffix, codec, fps):
    monkeypatch.setattr(decoding, "_LARGE_PIXELS", 0)
    options = (
        {"x264-params": "bframes=3:b-adapt=0"} if codec == "libx264" else {"x265-params": "log-level=none:b-adapt=0"}
    )
    path = made.write(tmp_path / f"a{suffix}", numbered(55), fps=fps, codec=codec, options=options)
    frames = list(open_clip(path).frames(12))
    assert [time for time, _ in frames] == pytest.approx([time for time, _ in made.decoded(path)])
    assert any(picture is None for _, picture in frames)
    assert {tick(time, 12) for time, picture in frames if picture} == {tick(time, 12) for time, _ in frames}
    for number, (_, picture) in enumerate(frames):
        assert not picture or picture.rgb((8, 8)).mean() == pytest.approx(10 + 4 * number, abs=2.9)


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotation_and_mirror_flags_are_honoured(tmp_path, degrees, mirrored):
    stored = np.rot90(IMAGE[:, ::-1] if mirrored else IMAGE, -degrees // 90)
    path = made.write(tmp_path / "a.mp4", [stored], configure=lambda s: s.set_display_rotation(degrees, hflip=mirrored))
    clip = open_clip(path)
    assert clip.layout.shape == (144, 256)
    assert made.correlation(first_picture(path), IMAGE) > 0.97
    assert made.correlation(next(clip.frames()).picture.grey, IMAGE @ [0.3, 0.59, 0.11]) > 0.97


def test_exif_rotation_is_honoured(tmp_path):
    plain = made.write_still(tmp_path / "a.jpg", np.rot90(IMAGE)).read_bytes()
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"
    (tmp_path / "a.jpg").write_bytes(plain[:2] + b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif + plain[2:])
    assert made.correlation(first_picture(tmp_path / "a.jpg"), IMAGE) > 0.97


def test_non_square_pixels_set_the_shape(tmp_path):
    def widen(stream):
        stream.cctx.sample_aspect_ratio = Fraction(16, 9)

    result = gazecast.predict(made.write(tmp_path / "a.mp4", [made.texture(144, 144)], configure=widen))
    assert result[0].shape == (72, 128)


@pytest.mark.parametrize("pix_fmt", ["yuv420p10le", "gray", "yuv444p"])
def test_pixel_formats_give_the_same_brightness(tmp_path, pix_fmt):
    picture = next(open_clip(made.write(tmp_path / "a.mkv", [IMAGE], pix_fmt=pix_fmt)).frames()).picture
    assert made.correlation(picture.grey, IMAGE @ [0.3, 0.59, 0.11]) > 0.98


@pytest.mark.parametrize("name", ["100%d.png", "a:b c'é漢.jpg", "UPPER.JPG", "-x.bmp"])
def test_a_still_has_one_map_at_time_zero_whatever_its_name(tmp_path, name):
    result = gazecast.predict(made.write_still(tmp_path / name, IMAGE))
    assert list(result.times) == [0]


@pytest.mark.parametrize("seconds", [None, 0.2, 3])
@pytest.mark.parametrize("count", [1, 2, 13])
def test_every_frame_gets_a_map_however_long_the_sound(tmp_path, count, seconds):
    path = made.write(tmp_path / "a.mp4", [IMAGE] * count, sound=seconds and made.voice(seconds))
    assert [density.mean() for density in gazecast.predict(path)] == pytest.approx([1] * count, abs=1e-4)


def test_a_folder_runs_in_number_order_and_keeps_gaps(tmp_path):
    for number in (9, 10, 12):
        made.write_still(tmp_path / f"frame_{number}.png", numbered(13)[number])
    frames = list(open_clip(tmp_path, fps=10).frames())
    assert [time for time, _ in frames] == pytest.approx([0, 0.1, 0.3])
    assert [picture.rgb((8, 8)).mean() for _, picture in frames] == pytest.approx([46, 50, 58], abs=1)


def test_a_folder_takes_its_rate_from_its_sound(tmp_path):
    for number in range(12):
        made.write_still(tmp_path / f"{number:04}.jpg", IMAGE)
    made.write_wave(tmp_path / "sound.wav", made.voice(0.5)[None])
    clip = open_clip(tmp_path)
    assert clip.fps.value == pytest.approx(24)
    assert "24 frames/s" in clip.guesses()
    assert clip.track.channels.count == 1


def test_cover_art_is_not_the_picture(tmp_path):
    def as_cover(stream):
        stream.disposition = av.stream.Disposition.attached_pic

    path = made.write(tmp_path / "a.mp4", [IMAGE], codec="png", pix_fmt="rgb24", configure=as_cover, sound=made.voice())
    with pytest.raises(gazecast.InputError, match="no picture"):
        gazecast.predict(path)


@pytest.mark.parametrize(("size", "matrix"), [((720, 1280), "ITU709"), ((1280, 720), "ITU709"), ((480, 640), "ITU601")])
def test_untagged_video_has_the_colours_that_a_player_shows(size, matrix):
    colour = av.VideoFrame.from_ndarray(np.full((*size, 3), (200, 60, 40), np.uint8))
    untagged = av.VideoFrame.from_ndarray(
        colour.reformat(format="yuv420p", dst_colorspace=matrix).to_ndarray(), "yuv420p"
    )
    assert Picture(untagged, Layout(size)).rgb((8, 8))[4, 4] == pytest.approx([200, 60, 40], abs=3)


def test_full_range_and_wide_primaries_are_honoured():
    frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), (234, 51, 35), np.uint8))  # sRGB's red in Display P3
    frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="JPEG")
    assert Picture(frame, Layout((32, 32))).rgb((8, 8))[4, 4] == pytest.approx([234, 51, 35], abs=3)
    frame.color_primaries = 12
    assert Picture(frame, Layout((32, 32))).rgb((8, 8))[4, 4] == pytest.approx([255, 0, 0], abs=20)
