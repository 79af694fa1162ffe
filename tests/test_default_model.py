"""What the default model must do on scenes whose answer is known."""

import threading
import tracemalloc

import cv2
import made
import numpy as np
import pytest

import gazecast
from gazecast.geometry import Plane, Sphere, peak
from gazecast.perception import features
from gazecast.perception.motion import Motion

SEATS = (175, 55, -70)
ROOM = made.panorama(480, seats=SEATS) // 2 + 64
BACKDROP = made.texture(288, 512) // 3 + 85


def room(folder, sound, name="a.mkv", frame=ROOM):
    return made.write(folder / name, [frame] * 15, fps=10, sound=sound, sound_codec="flac")


def test_a_face_draws_the_gaze(tmp_path):
    density = gazecast.predict(made.write_still(tmp_path / "a.png", made.with_portrait(BACKDROP, 0.75, 0.5, 140)))[0]
    assert peak(density) == pytest.approx([0.75, 0.43], abs=0.07)
    assert (density.dtype, density.min() > 0) == (np.float32, True)


@pytest.mark.parametrize("heard", SEATS)
def test_the_heard_person_gets_most_of_the_gaze(tmp_path, heard):
    path = room(tmp_path, made.plane_wave(made.voice(1.5), heard) + made.diffuse(72_000, level=0.01))
    share = {}
    for audio in ("auto", "mono", "mute"):
        density = gazecast.predict(path, audio=audio, start="anywhere")[-1]
        share[audio] = made.mass_near(density, heard) / sum(made.mass_near(density, seat) for seat in SEATS)
    assert 0.6 < share["auto"] < 0.93
    assert max(share["mono"], share["mute"]) < 0.5


def test_a_loud_sound_from_nowhere_does_not_take_over(tmp_path):
    density = gazecast.predict(room(tmp_path, made.plane_wave(2.4 * made.voice(1.5), -10)), start="anywhere")[-1]
    assert made.mass_near(density, -10) < 0.25
    assert min(made.degrees_between(peak(density), seat) for seat in SEATS) < 12


@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_diffuse_sound_change_nothing(tmp_path, level):
    path = room(tmp_path, made.diffuse(72_000, level=level))
    assert made.correlation(gazecast.predict(path)[-1], gazecast.predict(path, audio="mute")[-1]) > 0.999


@pytest.mark.parametrize("columns", [5, 65, 333, 480])
def test_turning_the_scene_turns_the_map(tmp_path, columns):
    def mapped(turn):
        sound = made.plane_wave(made.voice(1.5), 175 - 360 * turn / 960)
        path = room(tmp_path, sound, f"{turn}.mkv", np.roll(ROOM, turn, axis=1))
        density = gazecast.predict(path, start="anywhere")[-1]
        return np.roll(Sphere().resize(density, (480, 960)), -turn, axis=1)

    assert made.correlation(mapped(0), mapped(columns)) > 0.95


def test_the_seam_leaves_no_mark(tmp_path):
    logs = np.log(gazecast.predict(made.write_still(tmp_path / "a.png", made.panorama(480)))[0])
    steps = np.abs(logs - np.roll(logs, 1, axis=1)).mean(axis=0)
    assert steps[0] < np.quantile(steps, 0.98)


def test_the_frame_rate_does_not_matter(tmp_path):
    def mapped(fps):
        frames = [made.with_portrait(BACKDROP, 0.2 + 0.3 * n / fps, 0.5, 120) for n in range(2 * fps)]
        return gazecast.predict(made.write(tmp_path / f"{fps}.mp4", frames, fps=fps))

    slow, fast = mapped(24), mapped(60)
    assert min(made.correlation(slow.at(time), fast.at(time)) for time in np.arange(0, 2, 0.1)) > 0.97


def test_a_cut_starts_afresh_and_the_stream_is_the_same(tmp_path):
    left, right = (
        made.with_portrait(BACKDROP, 0.25, 0.5, 140),
        made.with_portrait(made.texture(288, 512, 1), 0.75, 0.5, 140),
    )
    path = made.write(tmp_path / "a.mp4", [left] * 11 + [right] * 9)
    result = gazecast.predict(path)
    assert result.map_times[result.cuts] == pytest.approx([0.44])
    assert result[10][:, :64].mean() > 1.4 and result[11][:, 64:].mean() > 1.4
    times, maps = zip(*gazecast.stream(path), strict=True)
    assert np.array_equal(times, result.times) and np.array_equal(maps, list(result))


@pytest.mark.parametrize("pan", [0, 9])
def test_motion_finds_what_moves_against_the_background(pan):
    motion, scene = Motion(Plane()), made.texture(256, 600)
    for step in range(2):
        frame = scene[:, pan * step :][:, :448].copy()
        frame[60:100, 300 + 6 * step :][:, :40] = made.texture(40, 40, 3)
        movement = motion.measure(step / 6, frame)
    speed = movement.speed
    assert peak(speed) == pytest.approx([325 / 448, 80 / 256], abs=0.09)
    assert speed[40:].mean() < 0.02 * speed.max()


def test_a_turning_360_camera_is_not_motion():
    motion, canvas = Motion(Sphere()), Sphere().canvas
    scene = cv2.resize(ROOM, canvas.picture_shape[::-1])
    speeds = [motion.measure(step / 6, canvas.draw(np.roll(scene, 7 * step, axis=1))) for step in range(2)]
    assert speeds[1].speed.mean() < 0.02 * (7 * 6 / 896)


def test_memory_does_not_grow_with_length(tmp_path, monkeypatch):
    monkeypatch.setattr(features, "_QUEUED_PIXELS", 0)  # how full the queues get is a matter of chance
    peaks = []
    for count in (140, 420):
        path = made.write(tmp_path / f"{count}.mp4", [made.texture(36, 64)] * count, fps=6)
        tracemalloc.start()
        gazecast.predict(path).save(tmp_path / "a.h5")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 3e6  # the further maps take 10 MB


def test_an_abandoned_stream_stops_its_thread(tmp_path):
    maps = gazecast.stream(made.write(tmp_path / "a.mp4", [BACKDROP] * 100))
    next(maps)
    del maps
    assert "gazecast" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize(("name", "azimuth"), [("meeting.mp4", -81), ("sitar.webm", -7)])
def test_real_clips_show_who_makes_the_sound(data, name, azimuth):
    mean = np.mean(list(gazecast.predict(data / "spatial" / name, start="anywhere")), axis=0)
    assert made.degrees_between(peak(mean), azimuth) < 20
