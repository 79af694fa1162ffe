"""Faces, tracks and who talks, on puppets whose mouths follow a known sound."""

from dataclasses import replace
from pathlib import Path

import cv2
import made
import numpy as np
import pandas as pd
import pytest

import gazecast
from gazecast.active_speaker.detector import analyse
from gazecast.prediction import predict_with_speakers
from gazecast.reports.speakers import as_rttm
from gazecast.synthetic.calls import stage_calls
from gazecast.synthetic.sounds import music

TALKERS = Path(__file__).parents[2] / "shared/data/talkers"
SECONDS = 5
A, B, C = (made.voice(SECONDS, seed) for seed in (1, 2, 3))
QUIET = np.zeros_like(A)
FIRST_HALF = np.arange(len(A)) < len(A) // 2


def call(folder, mouths, sound, fps=25, lead_s=0.0):
    frames = made.side_by_side(*(made.mouthing(mouth, fps, lead_s) for mouth in mouths))
    return made.write(folder / "call.mkv", frames, fps=fps, sound=sound, sound_codec="flac")


def talk_shares(table, start_s=1.5, end_s=SECONDS):
    """For each seat from the left, the share of frames in which it is marked."""
    rows = table[table["time_s"].between(start_s, end_s)]
    return (rows["speaking"] > 0.5).groupby((rows["x0"] + rows["x1"]) // 540).mean().to_numpy()


@pytest.mark.parametrize(
    ("mouths", "sound", "expected"),
    [
        ((QUIET, QUIET, QUIET), A, (0, 0, 0)),
        ((QUIET, A, QUIET), A, (0, 1, 0)),
        ((B, C, A), A, (0, 0, 1)),
        ((A, QUIET, QUIET), A + 0.3 * music(SECONDS, made.RATE, 5), (1, 0, 0)),
        ((A, QUIET, QUIET), music(SECONDS, made.RATE, 5), (0, 0, 0)),
        ((QUIET, A, QUIET), None, (0, 1, 0)),
    ],
    ids=["narrator", "one", "others muted", "over music", "music alone", "no sound"],
)
def test_situations(tmp_path, mouths, sound, expected):
    assert talk_shares(gazecast.speakers(call(tmp_path, mouths, sound))) == pytest.approx(expected, abs=0.3)


@pytest.mark.skipif(not TALKERS.exists(), reason="the network knows overlap only in real voices")
def test_several_people_can_talk_at_once(tmp_path):
    [staged] = stage_calls(sorted(TALKERS.glob("talk*")), tmp_path, 1, ["two at once"])
    table = gazecast.speakers(staged.path)
    assert ((table["speaking"] > 0.5).groupby(table["track"]).mean() > 0.5).sum() == 2


@pytest.mark.parametrize(("fps", "lead_s"), [(15, 0), (60, 0), (25, 0.25), (25, -0.25)])
def test_synchrony_survives_frame_rates_and_offsets(tmp_path, fps, lead_s):
    heard, other = talk_shares(gazecast.speakers(call(tmp_path, (A, B), A, fps, lead_s)))
    assert heard > 0.8 and other < 0.4


def test_gaze_and_rttm_follow_a_change_of_turn(tmp_path, command):
    path = call(tmp_path, (A * FIRST_HALF, B * ~FIRST_HALF), np.where(FIRST_HALF, A, B))
    result = gazecast.predict(path)
    left = [result.at(time)[:, : result.shape[1] // 2].mean() / 2 for time in (2.2, 4.5)]
    assert left[0] > 0.7 and left[1] < 0.35
    outputs = [tmp_path / f"my call.{suffix}" for suffix in ("csv", "rttm", "mp4")]
    assert command("speakers", path, "--out", outputs[0], "--rttm", outputs[1], "--overlay", outputs[2])[0] == 0
    table = pd.read_csv(outputs[0])
    assert list(table) == ["time_s", "track", "x0", "y0", "x1", "y1", "speaking", "person"]
    assert table["time_s"].to_numpy() == pytest.approx(np.repeat(result.times, 2))
    spans = [(float(f[3]), float(f[3]) + float(f[4])) for f in map(str.split, outputs[1].read_text().splitlines())]
    assert np.ravel(spans) == pytest.approx([0, 2.5, 2.5, 5], abs=0.7)
    frame = made.decoded(outputs[2])[40][1].astype(int)
    green = np.nonzero(frame[..., 1] - frame[..., 0] > 100)[1]
    assert len(green) > 100 and green.max() < 270


def test_the_speaker_keeps_the_gaze_through_a_pause(tmp_path):
    said = A * (np.arange(len(A)) < 3.5 * made.RATE)
    density = gazecast.predict(call(tmp_path, (said, QUIET), said)).at(4.5)
    assert density[:, : density.shape[1] // 2].mean() / 2 > 0.6


def test_a_five_by_five_grid(tmp_path):
    tile = cv2.copyMakeBorder(made.puppet(0, 144), 0, 0, 56, 56, cv2.BORDER_CONSTANT, value=(30, 30, 30))
    table = gazecast.speakers(made.write_still(tmp_path / "a.png", np.tile(tile, (5, 5, 1))))
    cells = (table["x0"] + table["x1"]) // 512 + 5 * ((table["y0"] + table["y1"]) // 288)
    assert sorted(cells) == list(range(25))


def test_a_face_keeps_its_track_across_the_seam(tmp_path):
    room = made.panorama(480, seats=[172]) // 2 + 64
    path = made.write(tmp_path / "a.mp4", [np.roll(room, -2 * n, axis=1) for n in range(24)], fps=24)
    table = gazecast.speakers(path, projection="360")
    assert (len(table), table["track"].nunique()) == (24, 1)
    centres = (table["x0"] + table["x1"]) / 2
    assert np.abs((centres - (21.3 - 2 * np.arange(24)) + 480) % 960 - 480).max() < 12


def test_tracks_outlast_a_miss_and_end_at_a_cut(tmp_path):
    backdrop = made.texture(288, 512) // 3 + 85
    shown, other = (made.with_portrait(image, 0.5, 0.5, 130) for image in (backdrop, made.texture(288, 512, 1) // 2))
    hidden = shown.copy()
    hidden[100:160, 235:280] = 110
    table = gazecast.speakers(made.write(tmp_path / "a.mp4", [shown] * 10 + [hidden] * 6 + [shown] * 9 + [other] * 10))
    assert table["track"].tolist() == [1] * 25 + [2] * 10
    assert set(table["person"]) == {1}


def test_no_faces_give_an_empty_table(tmp_path):
    table = gazecast.speakers(made.write(tmp_path / "a.mp4", [made.texture()] * 5))
    assert (len(table), len(table.columns), as_rttm(table, "a")) == (0, 8, "")


def test_outputs_never_replace_the_input_or_each_other(tmp_path, command):
    path = made.write(tmp_path / "a.mp4", [made.texture()] * 5)
    before, csv = path.read_bytes(), tmp_path / "a.csv"
    for options in (["--overlay", path], ["--rttm", csv], ["--overlay", tmp_path / "b.gif"]):
        status, _, [_] = command("speakers", path, "--out", csv, *options)
        assert (status, csv.exists(), path.read_bytes()) == (2, False, before)


def test_a_dubbed_mouth_is_not_speaking_but_draws_the_gaze(tmp_path):
    result, table = predict_with_speakers(gazecast.open_clip(call(tmp_path, (QUIET, B), A)))
    assert talk_shares(table) == pytest.approx([0, 0], abs=0.2)
    assert {line.split()[7] for line in as_rttm(table, "a").splitlines()} == {"offscreen"}
    assert result.at(3)[:, result.shape[1] // 2 :].mean() / 2 > 0.6


def test_digital_silence_before_the_first_sound_does_not_make_a_talker_seem_muted(tmp_path):
    table = gazecast.speakers(call(tmp_path, (B,), B * ~FIRST_HALF))
    assert talk_shares(table, 0, 1.2) == [1]
    assert talk_shares(table, 3) > 0.8


def test_a_part_of_a_clip_is_judged_as_the_whole_is(tmp_path):
    clip = gazecast.open_clip(call(tmp_path, (A * ~FIRST_HALF, B), A * ~FIRST_HALF, fps=10))

    def speaking(span):
        return [[each.speaking for each in faces] for _, faces in analyse(replace(clip, span=span)) if faces]

    part = speaking((-np.inf, 2.9))
    assert 15 < len(part) < 20
    assert part == speaking((-np.inf, np.inf))[: len(part)]
