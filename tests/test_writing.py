"""What every writer keeps: the length, the colours and the sound; and what `encode` carries over or leaves behind."""

import shutil
import struct
from fractions import Fraction

import av
import made
import numpy as np
import pytest

import gazecast
from gazecast.media import open_clip
from gazecast.media.containers.mp4_boxes import read_tracks

needs_av1 = pytest.mark.skipif(not shutil.which("SvtAv1EncApp"), reason="SvtAv1EncApp is not on the PATH")
FRAMES = [np.roll(made.texture(64, 112), n, axis=1) for n in range(12)]
RED = np.array([200, 60, 40])
WRITERS = {
    "encode": lambda source, out: plain(source, out),
    "reframe": lambda source, out: gazecast.reframe(source, out, model="prior"),
    "overlay": lambda source, out: gazecast.write_overlay(source, gazecast.predict(source, "prior"), out),
}


def plain(source, out, **options):
    gazecast.encode(source, out, strength=0, **{"preset": "veryfast"} | options)
    return out


def timed(path, starts, end, codec="libx264"):
    """Frames that start at these thirtieths of a second."""
    with av.open(path, "w") as output:
        stream = output.add_stream(codec, 30, options={"tune": "zerolatency"})
        stream.cctx.width, stream.cctx.height, stream.cctx.time_base = 112, 64, Fraction(1, 30)
        for image, start, stop in zip(FRAMES, starts, [*starts[1:], end], strict=False):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts = start
            for packet in stream.encode(frame):
                packet.duration = stop - start
                output.mux(packet)
    return path


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize(
    ("starts", "end"),
    [([*range(9), 30], 330), ([*range(8), 300, 600, 900], 901), ([0, 1, 5, 6, 7, 12, 13, 19], 22), ([0, 3, 4, 6], 30)],
)
def test_the_last_frame_keeps_its_duration(tmp_path, writer, suffix, starts, end):
    WRITERS[writer](timed(tmp_path / f"a{suffix}", starts, end), out := tmp_path / "b.mp4")
    assert open_clip(out).duration_s == pytest.approx(end / 30, abs=0.003)
    with av.open(out) as container:
        assert float(container.streams[0].duration * container.streams[0].time_base) == pytest.approx(
            end / 30, abs=0.003
        )
    assert [time for time, _ in made.decoded(out)] == pytest.approx(np.divide(starts, 30), abs=0.002)


def coloured(path, shape, matrix, full_range=False, **tags):
    frame = av.VideoFrame.from_ndarray(np.full((*shape, 3), RED, np.uint8), "rgb24")
    frame = frame.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range="JPEG" if full_range else "MPEG")
    with av.open(path, "w") as output:
        stream = output.add_stream("libx264", 10, options={"preset": "ultrafast", "crf": "5"})
        stream.cctx.height, stream.cctx.width = shape
        for name, value in ({"colorspace": 2, "color_range": 2 * full_range} | tags).items():
            setattr(stream.cctx, name, value)
            setattr(frame, name, value)
        output.mux(stream.encode(frame) + stream.encode())
    return path


def as_a_player_shows(path):
    with av.open(path) as container:
        frame = next(container.decode(video=0))
    assumed = "ITU709" if frame.colorspace == 2 and frame.height >= 720 else None
    return frame.to_ndarray(format="rgb24", src_colorspace=assumed, src_color_range=frame.color_range)[2, 2].astype(int)


@pytest.mark.parametrize(
    "how",
    [
        {"shape": (720, 1280), "matrix": "ITU709"},
        {"shape": (144, 256), "matrix": "ITU601"},
        {"shape": (144, 256), "matrix": "ITU709", "colorspace": 1, "full_range": True},
    ],
)
def test_colours_stay_as_a_player_shows_them(tmp_path, how):
    source = coloured(tmp_path / "a.mp4", **how)
    gazecast.reframe(source, tmp_path / "b.mp4", model="prior")
    resized = plain(source, tmp_path / "d.mp4", size="720p" if how["shape"][0] < 720 else "144p", preset="ultrafast")
    for path in (source, tmp_path / "b.mp4", plain(source, tmp_path / "c.mp4", preset="ultrafast"), resized):
        assert as_a_player_shows(path) == pytest.approx(RED, abs=4), path


def test_wide_gamut_keeps_its_tags_or_is_converted(tmp_path):
    source = coloured(tmp_path / "a.mp4", (144, 256), "ITU709", colorspace=1, color_primaries=12, color_trc=1)
    assert next(open_clip(plain(source, tmp_path / "b.mp4")).frames()).picture.frame.color_primaries == 12
    gazecast.reframe(source, tmp_path / "c.mp4", model="prior")
    red, green, blue = as_a_player_shows(tmp_path / "c.mp4")
    assert red > RED[0] + 8 and green < RED[1] - 8 and blue < RED[2]  # Display P3's red lies beyond that of BT.709


def test_full_range_jpeg_video_keeps_its_levels(tmp_path):
    source = made.write(
        tmp_path / "a.avi", [np.full((64, 64, 3), RED, np.uint8)] * 2, codec="mjpeg", pix_fmt="yuvj422p"
    )
    assert as_a_player_shows(plain(source, tmp_path / "b.mp4")) == pytest.approx(RED, abs=4)


def tones(count):
    return 0.3 * np.sin(2 * np.pi * np.outer(400 * np.arange(1, count + 1), np.arange(24_000) / made.RATE))


def pitches(path):
    samples = np.hstack([block.samples for block in open_clip(path, projection="flat").track.stored(made.RATE)])
    return (np.abs(np.fft.rfft(samples[:, 4800:16800])).argmax(axis=1) * 4).tolist()


@pytest.mark.parametrize(
    ("name", "codec", "layout", "suffix"),
    [
        ("a.avi", "pcm_s16le", "stereo", ".mp4"),
        ("a.avi", "pcm_s16le", "stereo", ".mov"),
        ("a.mkv", "libopus", "stereo", ".mov"),
        ("a.mkv", "flac", "quad", ".ts"),
        ("a.mkv", "pcm_s24le", "6 channels", ".mp4"),
        ("a.mkv", "pcm_s24le", "9 channels", ".mp4"),
    ],
)
def test_sound_that_the_container_cannot_hold_is_converted(tmp_path, name, codec, layout, suffix):
    count = av.AudioLayout(layout).nb_channels
    source = made.write(tmp_path / name, FRAMES, sound=tones(count), layout=layout, sound_codec=codec)
    assert pitches(plain(source, tmp_path / f"b{suffix}")) == [400 * n for n in range(1, count + 1)]


def test_split_mono_tracks_become_one(tmp_path):
    sides = [made.write(tmp_path / f"{n}.mov", sound=tones(2)[n], sound_codec="pcm_s16le") for n in range(2)]
    source = made.remux([made.write(tmp_path / "v.mov", FRAMES, codec="mpeg2video"), *sides], tmp_path / "a.mxf")
    for name, write in WRITERS.items():
        write(source, tmp_path / f"{name}.mp4")
        assert pitches(tmp_path / f"{name}.mp4") == [400, 800]


@pytest.mark.parametrize("suffix", [".mov", ".mkv", ".ts"])
def test_the_frame_rate_is_stated_and_quicktime_keeps_the_timecode(tmp_path, suffix):
    source = made.write(tmp_path / "a.mov", FRAMES, configure=lambda s: s.metadata.update(timecode="10:00:00:00"))
    with av.open(plain(source, tmp_path / f"b{suffix}")) as container:
        picture = container.streams.video[0]
        assert picture.average_rate == picture.cctx.framerate == 25
        assert picture.metadata.get("timecode") == ("10:00:00:00" if suffix == ".mov" else None)


def test_a_muted_model_does_not_mute_the_file(tmp_path):
    source = made.write(tmp_path / "a.mp4", FRAMES, sound=tones(1))
    wave = made.write_wave(tmp_path / "s.wav", tones(2))
    assert pitches(plain(source, tmp_path / "b.mp4", sound=wave, audio="mute")) == [400, 800]
    assert pitches(plain(source, tmp_path / "c.mp4", audio="mute")) == [400]


PRIVATE = {"location": "+48.8584+002.2945/", "artist": "Somebody", "comment": "Somebody's phone"}


def programme(path, subtitles="srt", attachment=False, first_end="200"):
    """With tags, two languages of sound, subtitles and chapters."""
    text = path.with_name(f"text.{subtitles}")
    text.write_text(
        {
            "srt": f"1\n00:00:00,100 --> 00:00:00,{first_end}\n<i>Hé</i> there\n\n"
            "2\n00:00:00,300 --> 00:00:00,400\nAgain\n",
            "ass": "[Script Info]\n\n[Events]\nFormat: Layer, Start, End, Style, Text\n"
            "Dialogue: 0,0:00:00.10,0:00:00.20,Default,Styled\n",
        }[subtitles],
        encoding="utf-8",
    )
    parts = [
        made.write(path.with_name("v.mp4"), FRAMES, sound=tones(1)),
        made.write(path.with_name("s.m4a"), sound=tones(2)),
    ]
    with av.open(path, "w") as output, av.open(parts[0]) as one, av.open(parts[1]) as two, av.open(text) as three:
        output.metadata.update(PRIVATE | {"title": "A talk"})
        chapter = {"time_base": Fraction(1, 1000), "metadata": {"title": "Ending"}}
        output.set_chapters(
            [{"id": 1, "start": 0, "end": 200} | chapter, {"id": 2, "start": 200, "end": 480} | chapter]
        )
        copies = {old: output.add_stream_from_template(old) for each in (one, two, three) for old in each.streams}
        for stream, language in zip(list(copies.values())[1:], ("eng", "fra", "deu"), strict=True):
            stream.metadata.update(language=language, title=f"In {language}")
        if attachment:
            output.add_attachment("font.ttf", "font/ttf", b"not a real font")
        for packet in (packet for each in (one, two, three) for packet in each.demux() if packet.size):
            packet.stream = copies[packet.stream]
            output.mux(packet)
    return path


def contents(path):
    with av.open(path) as container:
        cues = [
            (round(packet.pts * float(packet.time_base), 2), round(packet.duration * float(packet.time_base), 2), text)
            for packet in container.demux()
            if packet.stream.type == "subtitle" and packet.size
            for part in packet.decode()
            if (text := part.dialogue.decode())
        ]
        return {
            "title": container.metadata.get("title"),
            "languages": [each.language for each in (*container.streams.audio, *container.streams.subtitles)],
            "chapters": [(float(each["start"] * each["time_base"]), each["metadata"]) for each in container.chapters()],
            "cues": cues,
            "attachments": [(each.name, each.data) for each in container.streams.attachments],
        }


def test_subtitles_chapters_and_languages_survive_there_and_back(tmp_path):
    source = programme(tmp_path / "a.mkv")
    there = plain(source, tmp_path / "b.mp4")
    assert contents(source) == contents(there) == contents(plain(there, tmp_path / "c.mkv"))
    assert contents(there)["cues"] == [(0.1, 0.1, "Hé there"), (0.3, 0.1, "Again")]


def test_quicktime_keeps_languages_that_have_no_macintosh_number(tmp_path):
    assert contents(plain(programme(tmp_path / "a.mkv"), tmp_path / "b.mov"))["languages"] == ["eng", "fra", "deu"]


def test_overlapping_subtitles_are_all_shown_in_mp4(tmp_path):
    cues = contents(plain(programme(tmp_path / "a.mkv", first_end="450"), tmp_path / "b.mp4"))["cues"]
    assert cues == [(0.1, 0.2, "Hé there"), (0.3, 0.1, "Hé there\nAgain"), (0.4, 0.05, "Hé there")]


def test_cover_art_survives_there_and_back(tmp_path):
    cover, source = made.write_still(tmp_path / "c.jpg", FRAMES[0]).read_bytes(), tmp_path / "a.mkv"
    made.write(source, FRAMES, configure=lambda stream: stream.container.add_attachment("c.jpg", "image/jpeg", cover))
    there = plain(source, tmp_path / "b.mp4")
    assert cover in there.read_bytes() and cover in plain(there, tmp_path / "c.mkv").read_bytes()


def test_closed_captions_survive(tmp_path):
    captions = b"GA94\x03\x41\xff\xfc\xc8\xe9\xff"  # one pair of CEA-608 characters, as ATSC A/53 wraps it
    message = b"\0\0\1\x06\x04" + bytes([3 + len(captions)]) + b"\xb5\x00\x31" + captions + b"\x80"
    stream = made.write(tmp_path / "a.h264", FRAMES[:1]).read_bytes()
    (tmp_path / "a.h264").write_bytes(stream.replace(b"\0\0\1\x65", message + b"\0\0\1\x65", 1))
    for codec in ("h264", "hevc"):
        frame = next(open_clip(plain(tmp_path / "a.h264", tmp_path / "b.mp4", codec=codec, size="48p")).frames())
        assert bytes(frame.picture.frame.side_data["A53_CC"]) == b"\xfc\xc8\xe9"


def test_what_a_container_cannot_hold_stops_the_encode(tmp_path):
    source = programme(tmp_path / "a.mkv", "ass", attachment=True)
    assert contents(plain(source, tmp_path / "b.mkv")) == contents(source)
    dropped = []
    for kind in ("subtitles", "attachments", "chapters"):
        with pytest.raises(gazecast.InputError, match=rf"{kind}, which MPEG-TS cannot hold.*\.mkv.*--drop {kind}"):
            plain(source, tmp_path / "b.ts", drop=dropped)
        dropped.append(kind)
    assert contents(plain(source, tmp_path / "b.ts", drop=dropped))["languages"] == ["eng", "fra"]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_place_and_author_are_copied_only_when_asked_for(tmp_path, suffix):
    source = programme(tmp_path / "a.mkv")
    for writer, write in WRITERS.items():
        write(source, out := tmp_path / f"{writer}{suffix if writer == 'encode' else '.mp4'}")
        with av.open(out) as container:
            assert not any(value in str(container.metadata) for value in ("Somebody", "48.858"))
    with av.open(plain(source, tmp_path / f"kept{suffix}", keep_tags=True)) as container:
        assert all(value in str(container.metadata) for value in ("Somebody", "48.858"))


@pytest.mark.parametrize(
    ("codec", "suffix"),
    [("hevc", ".mp4"), ("hevc", ".ts"), ("h264", ".mkv"), pytest.param("av1", ".mkv", marks=needs_av1)],
)
def test_hdr10_metadata_survives(tmp_path, codec, suffix):
    def tag(stream):
        stream.cctx.colorspace, stream.cctx.color_primaries, stream.cctx.color_trc = 9, 9, 16

    def hdr(path):
        frame = next(open_clip(path).frames()).picture.frame
        terms = struct.unpack_from("20i", bytes(frame.side_data["MASTERING_DISPLAY_METADATA"]))
        levels = struct.unpack_from("2I", bytes(frame.side_data["CONTENT_LIGHT_LEVEL"]))
        return [*np.divide(terms[::2], terms[1::2]), *levels, frame.color_trc, frame.format.components[0].bits]

    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    options = {"x264-params": f"mastering-display={display}:cll=1000,400"}
    source = made.write(tmp_path / "a.mp4", FRAMES[:2], pix_fmt="yuv420p10le", options=options, configure=tag)
    out = plain(source, tmp_path / f"b{suffix}", codec=codec, size="48p")
    assert hdr(out) == pytest.approx(hdr(source), abs=1e-4)
    assert suffix != ".mp4" or {b"mdcv", b"clli"} <= read_tracks(out)[1].extras.keys()
