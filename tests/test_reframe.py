"""`reframe` from file to file: its pictures, edited paths, the filter script and the contact sheet."""

import shutil
import subprocess

import av
import cv2
import made
import numpy as np
import pandas as pd
import pytest

import gazecast
from gazecast.geometry import Direction, Sphere
from gazecast.media import Clip, open_clip
from gazecast.media.audio.track import read_channels

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not on the PATH")
GROUND = made.texture(288, 512) // 3 + 85
EVERY_LAYOUT = """time_s,shot,layout,x0,y0,x1,y1,second_x0,second_y0,second_x1,second_y1
0,0,crop,0,0,80,144
0.2,0,crop,100,0,180,144
0.24,1,fit
0.28,2,split,0,0,90,80,150,60,240,140
0.4,3,crop,100,0,180,144
0.56,3,crop,120,30,160,102
"""


@pytest.fixture(scope="module")
def moving(tmp_path_factory):
    frames = [np.roll(made.texture(), 6 * number, axis=0) for number in range(15)]
    return made.write(tmp_path_factory.mktemp("moving") / "a.mp4", frames, sound=made.voice(0.6))


def lettered(image, text, left, bottom, scale, ink):
    """The image with a line of text, and that line's x0, y0, x1 and y1."""
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_DUPLEX, scale, 1)
    image = cv2.putText(image.copy(), text, (left, bottom), cv2.FONT_HERSHEY_DUPLEX, scale, ink, 1, cv2.LINE_AA)
    return image, (left, bottom - height, left + width, bottom)


def holds(table, box, prefix=""):
    x0, y0, x1, y1 = (table[prefix + name] for name in ("x0", "y0", "x1", "y1"))
    return ((x0 <= box[0]) & (y0 <= box[1]) & (x1 >= box[2]) & (y1 >= box[3])).all()


def pictures(path):
    return np.array([image for _, image in made.decoded(path)], float)


def test_a_crop_shows_what_its_path_says(tmp_path, command):
    image = made.with_portrait(GROUND, 0.8, 0.5, 120)
    source = made.write(tmp_path / "a.mp4", [image] * 5, sound=made.voice(0.2))
    assert command("reframe", source, "--out", tmp_path / "tall.mp4")[0] == 0
    table, frame = pd.read_csv(tmp_path / "tall.path.csv"), made.decoded(tmp_path / "tall.mp4")[0][1]
    row = table.iloc[0]
    assert list(table)[:6] == ["time_s", "shot", "x0", "y0", "x1", "y1"]
    assert frame.shape == (288, 162, 3) and (row.x0 + row.x1) / 2 == pytest.approx(410, abs=20)
    assert made.correlation(frame, image[:, round(row.x0) :][:, :162]) > 0.95
    assert open_clip(tmp_path / "tall.mp4").track.channels.count == 1


def test_a_subtitle_is_whole(tmp_path):
    image = made.with_portrait(GROUND // 2, 0.4, 0.4, 160)
    image, line = lettered(image, "Nobody told me it would rain today", 105, 268, 0.55, (255, 255, 255))
    assert holds(gazecast.reframe(made.write(tmp_path / "a.mp4", [image] * 10)), line)


def test_a_slide_is_whole_and_keeps_its_detail(tmp_path):
    image = np.full((288, 512, 3), 245, np.uint8)
    for row, text in enumerate(["Why rivers meander", "The outer bank erodes faster", "Sand settles inside the bend"]):
        image, _ = lettered(image, text, 30, 50 + 55 * row, 0.8, (20, 20, 60))
    table = gazecast.reframe(made.write(tmp_path / "a.mp4", [image] * 10), tmp_path / "b.mp4", background="#204060")
    frame = pictures(tmp_path / "b.mp4")[0]
    assert set(table["layout"]) == {"fit"} and frame.shape == (910, 512, 3)
    assert made.correlation(frame[310:598], image) > 0.95 and frame[20, 20] == pytest.approx([32, 64, 96], abs=4)


def test_a_wide_two_shot_is_split_with_each_face_whole(tmp_path):
    image = made.with_portrait(made.with_portrait(GROUND, 0.15, 0.45, 110), 0.85, 0.45, 110)
    source = made.write(tmp_path / "a.mp4", [image] * 10)
    table = gazecast.reframe(source, maps=made.result([[(0.15, 0.42), (0.85, 0.42)]] * 10), sheet=tmp_path / "s.png")
    left, right = gazecast.speakers(source).groupby("track")[["x0", "y0", "x1", "y1"]].mean().sort_values("x0").values
    assert set(table["layout"]) == {"split"} and holds(table, left) and holds(table, right, "second_")
    sheet = cv2.imread(tmp_path / "s.png")[..., ::-1]
    assert made.correlation(sheet[22:262, 6:432], cv2.resize(image, (426, 240))) > 0.3


def test_black_bars_go(tmp_path):
    image = made.with_portrait(GROUND, 0.5, 0.5, 120)
    image[:36] = image[-36:] = 0
    gazecast.reframe(made.write(tmp_path / "a.mp4", [image] * 5), tmp_path / "b.mp4")
    frame = pictures(tmp_path / "b.mp4")[0]
    assert 208 <= len(frame) <= 216 and frame[[0, -1]].mean(axis=(1, 2)).min() > 100


def test_the_window_changes_on_the_very_frame_of_a_cut(tmp_path):
    for first in (13, 14):
        frames = [made.texture(seed=number >= first) for number in range(24)]
        source = made.write(tmp_path / f"{first}.mp4", frames, fps=50, options={"x264-params": "scenecut=0:b-adapt=0"})
        assert gazecast.reframe(source, model="prior")["shot"].tolist() == [0] * first + [1] * (24 - first)


def test_several_aspects_share_one_analysis_and_one_decode(tmp_path, moving, monkeypatch):
    passes, frames = [], Clip.frames
    monkeypatch.setattr(Clip, "frames", lambda *arguments: passes.append(1) or frames(*arguments))
    gazecast.reframe(moving, tmp_path / "one.mp4", size="64x64", layout="crop")
    for_one = len(passes)
    table = gazecast.reframe(moving, tmp_path / "b.mp4", size="64x64,32x64", layout="crop")
    assert len(passes) == 2 * for_one and table.groupby("aspect").size().to_dict() == {0.5: 15, 1: 15}
    assert pictures(tmp_path / "b.64x64.mp4") == pytest.approx(pictures(tmp_path / "one.mp4"))
    assert pictures(tmp_path / "b.32x64.mp4").shape == (15, 64, 32, 3) and (tmp_path / "b.32x64.path.csv").exists()


def test_several_aspects_take_two_passes_and_fail_together(tmp_path, moving, monkeypatch):
    options = {"aspect": "1:1,1:2", "from_path": pd.DataFrame({"time_s": [0], "x0": [0]})}
    gazecast.reframe(moving, tmp_path / "b.mkv", bitrate="100k", two_pass=True, **options)
    assert len(pictures(tmp_path / "b.1x1.mkv")) == len(pictures(tmp_path / "b.1x2.mkv")) == 15

    def compose(path, frame, image, shape, background):
        return np.zeros((*shape, 3), np.uint8) if frame < 5 or path.aspect == 1 else 1 / 0

    monkeypatch.setattr("gazecast.delivery.reframing.filming.compose", compose)
    with pytest.raises(ZeroDivisionError):
        gazecast.reframe(moving, tmp_path / "c.mp4", **options)
    assert not list(tmp_path.glob("c.*"))


@pytest.mark.parametrize("layout", ["crop", "split", "fit"])
def test_a_path_that_is_read_back_gives_the_same_video(tmp_path, moving, layout):
    gazecast.reframe(moving, tmp_path / "b.mp4", aspect="4:5", layout=layout, model="prior")
    gazecast.reframe(moving, tmp_path / "c.mp4", from_path=tmp_path / "b.path.csv")
    assert np.array_equal(pictures(tmp_path / "b.mp4"), pictures(tmp_path / "c.mp4"))


def test_key_frames_pan_within_a_shot_and_cut_between_shots(tmp_path, moving):
    (tmp_path / "keys.csv").write_text("My edit\n\nTime_s;Shot;X0\n0,4;b;200\n0,08;a;20\n0,28;;70\n")
    table = gazecast.reframe(moving, from_path=tmp_path / "keys.csv")
    assert table["x0"].tolist() == pytest.approx([20, 20, 20, 30, 40, 50, 60, 70, 70, 70, *[175] * 5])
    assert table["shot"].tolist() == [0] * 10 + [1] * 5 and holds(table.assign(x0=0, x1=1), (0, 0, 1, 144))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time_s,azimuth_deg\n0,10", "needs the columns x0"),
        ("time_s,x0,x1\n0,0,80\n1,90,10", "line 3, has a window"),
        ("time_s,x0,y0,x1,y1\n0,0.1,0,0.4,1", "in pixels"),
        ("time_s,x0,layout\n0,0,zoom", "none of crop"),
        ("time_s,x0,layout\n0,0,split", "second_x0"),
        ("time_s,x0\n0,0\n0,9", "earlier row"),
        ("time_s,x0\n4000,0", "in seconds"),
        ("time_s,x0\n0,0\n200,50\n400,90", "in seconds"),
    ],
)
def test_a_path_that_cannot_be_rendered_names_the_cause(tmp_path, moving, text, cause):
    (tmp_path / "keys.csv").write_text(text)
    with pytest.raises(gazecast.InputError, match=cause):
        gazecast.reframe(moving, from_path=tmp_path / "keys.csv")


@pytest.mark.parametrize(
    "arguments",
    [
        *(["--fix", text] for text in ("fit", "3-1=fit", "0-1=zoom", "0-1=90,0,10,144", "50-60=fit")),
        ["--fix", "0-2=fit", "--fix", "1-3=crop"],
        ["--layout", "grid"],
        ["--background", "blurry"],
        ["--person", "3"],
        ["--aspect", "1:1,1:1"],
    ],
)
def test_wrong_wishes_get_one_line(tmp_path, moving, command, arguments):
    status, _, lines = command("reframe", moving, "--out", tmp_path / "b.mp4", *arguments)
    assert status in (1, 2) and len(lines) == 1 and not made.tree(tmp_path)


def rendered_by_ffmpeg(source, script):
    out = script.with_suffix(".mkv")
    graph = (
        "-filter_script:v"
        if b"filter_script" in subprocess.check_output(["ffmpeg", "-v", "0", "-h", "long"])
        else "-/filter:v"
    )
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, graph, script, "-an", "-c:v", "ffv1", out], check=True)
    return out


@needs_ffmpeg
@pytest.mark.parametrize("background", ["blur", "navy"])
def test_ffmpeg_renders_the_script_to_the_same_picture(tmp_path, moving, background):
    (tmp_path / "keys.csv").write_text(EVERY_LAYOUT)
    options = {"from_path": tmp_path / "keys.csv", "size": "160x288", "background": background, "crf": 8}
    gazecast.reframe(moving, tmp_path / "b.mp4", script=tmp_path / "graph.txt", **options)
    theirs = rendered_by_ffmpeg(moving, tmp_path / "graph.txt")
    assert np.abs(pictures(theirs) - pictures(tmp_path / "b.mp4")).mean(axis=(1, 2, 3)).max() < 3.5
    assert np.diff([time for time, _ in made.decoded(theirs)]) == pytest.approx(0.04, abs=0.001)


@needs_ffmpeg
def test_the_script_keeps_a_late_and_uneven_picture_in_step_with_its_sound(tmp_path):
    times = [0.4, 0.44, 0.48, 0.8, 0.84, 1.0]
    source = made.write(tmp_path / "a.mp4", [made.texture()] * 6, times=times, sound=made.voice(1.1))
    keys = pd.DataFrame({"time_s": [0, 0.48, 0.8], "x0": [0, 50, 100], "shot": [0, 1, 2]})
    gazecast.reframe(source, from_path=keys, script=tmp_path / "graph.txt")
    theirs = rendered_by_ffmpeg(source, tmp_path / "graph.txt")
    assert [time for time, _ in made.decoded(theirs)] == pytest.approx(times, abs=0.025)


@needs_ffmpeg
def test_ffmpeg_renders_views_of_a_sphere_too(tmp_path):
    source = made.write(tmp_path / "a.mp4", [made.panorama()] * 8)
    keys = pd.DataFrame({"time_s": [0, 0.16, 0.2], "azimuth_deg": [160, -160, 30], "elevation_deg": [0, 20, -10]})
    keys = keys.assign(layout=["crop", "crop", "split"], second_azimuth_deg=-90)
    table = gazecast.reframe(
        source, tmp_path / "b.mp4", from_path=keys, size="128x72", script=tmp_path / "g.txt", crf=8
    )
    assert np.abs(table["azimuth_deg"][:5]).tolist() == pytest.approx([160, 170, 180, 170, 160])
    theirs = pictures(rendered_by_ffmpeg(source, tmp_path / "g.txt"))
    assert np.abs(theirs - pictures(tmp_path / "b.mp4")).mean(axis=(1, 2, 3)).max() < 5


@needs_ffmpeg
def test_titles_languages_chapters_and_subtitle_tracks_are_kept(tmp_path, moving):
    (tmp_path / "a.srt").write_text("1\n00:00:00,100 --> 00:00:00,500\nHallo\n")
    (tmp_path / "a.txt").write_text(";FFMETADATA1\ntitle=Rivers\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=5\ntitle=One\n")
    inputs = ["-i", moving, "-i", tmp_path / "a.srt", "-i", tmp_path / "a.txt"]
    streams = "-map 0:v -map 0:a -map 0:a -map 1 -map_metadata 2 -c copy -metadata:s:1 language=eng"
    labels = "-metadata:s:2 language=fra -metadata:s:3 language=deu"
    subprocess.run(["ffmpeg", "-v", "error", *inputs, *f"{streams} {labels}".split(), tmp_path / "a.mkv"], check=True)
    gazecast.reframe(tmp_path / "a.mkv", tmp_path / "b.mp4", model="prior", codec="hevc", preset="ultrafast")
    with av.open(tmp_path / "b.mp4") as output:
        assert [each.language for each in (*output.streams.audio, *output.streams.subtitles)] == ["eng", "fra", "deu"]
        assert (output.metadata["title"], output.chapters()[0]["metadata"]["title"]) == ("Rivers", "One")
        assert output.streams.video[0].name == "hevc"


@pytest.mark.parametrize(("azimuth", "louder"), [(-120, 0), (60, 1)])
def test_a_view_turns_its_picture_and_its_sound(tmp_path, azimuth, louder):
    source = made.write(tmp_path / "a.mp4", [made.panorama(320)] * 10, sound=made.plane_wave(made.voice(0.4), azimuth))
    table = gazecast.reframe(source, tmp_path / "b.mp4", maps=made.result([Direction(150, 21).point] * 10, Sphere()))
    yaw, pitch = table.loc[0, ["azimuth_deg", "elevation_deg"]]
    assert [yaw, pitch] == pytest.approx([150, 21], abs=4)
    expected = made.through(
        made.panorama(320), "v360", f"e:flat:yaw={-yaw}:pitch={pitch}:h_fov=90:v_fov=58.7:w=640:h=360"
    )
    assert made.correlation(made.decoded(tmp_path / "b.mp4")[0][1], expected) > 0.98
    energy = np.square(np.hstack([block.samples for block in read_channels(tmp_path / "b.mp4", 1)])).sum(axis=1)
    assert len(energy) == 2 and energy[louder] > 30 * energy[1 - louder]


def test_surround_sound_keeps_its_channels(tmp_path):
    sound = np.outer(np.ones(6), made.voice(0.2))
    source = made.write(tmp_path / "a.mp4", [made.texture()] * 5, sound=sound, layout="5.1", sound_codec="ac3")
    gazecast.reframe(source, tmp_path / "b.mp4", from_path=pd.DataFrame({"time_s": [0], "x0": [0]}))
    with av.open(tmp_path / "b.mp4") as output:
        assert [each.cctx.channels for each in output.streams.audio] == [6]


def test_key_frames_that_miss_a_broadcasts_clock_are_refused(tmp_path):
    source = made.write(tmp_path / "a.mkv", [made.texture()] * 3, times=[500, 500.04, 500.08])
    with pytest.raises(gazecast.InputError, match=r"runs from 500\.00"):
        gazecast.reframe(source, from_path=pd.DataFrame({"time_s": [0, 0.08], "x0": [0, 90]}))
    assert set(gazecast.reframe(source, from_path=pd.DataFrame({"time_s": [0], "x0": [90]}))["x0"]) == {90}
