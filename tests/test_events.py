"""Events in made gaze, at every rate and level of noise."""

import numpy as np
import pandas as pd
import pytest

import gazecast
from gazecast.eyetracking.detection import detect
from gazecast.eyetracking.screen import sphere_degrees
from gazecast.geometry import Direction, Sphere

SCREEN = gazecast.Screen((1920, 1080), 53, 65)
PX_PER_DEG = 41


def scene(rate, noise_deg, seed=0):
    """Two fixations, a pursuit of 10°/s from 1.2 to 2.4 s, and a fixation with a blink at 3 s. In degrees."""
    times = np.arange(0, 3.8, 1 / rate)
    knots = [0, 0.55, 0.6, 1.15, 1.2, 2.4, 2.45, 3.8]
    x, y = np.interp(times, knots, [-9, -9, 3, 3, -8, 4, -6, -6]), np.interp(times, knots, [0, 0, 4, 4, -3, -3, 5, 5])
    gaze = np.c_[x, y] + np.random.default_rng(seed).normal(0, noise_deg, (len(times), 2))
    gaze[(times > 3) & (times < 3.2)] = np.nan
    return times, gaze


@pytest.mark.parametrize(("rate", "noise_deg"), [(15, 0.5), (30, 0.8), (60, 0.4), (120, 0.2), (500, 0.1), (2000, 0.02)])
@pytest.mark.parametrize("where", ["screen", "seam"])
def test_each_kind_of_event_is_found(rate, noise_deg, where):
    times, gaze = scene(rate, noise_deg)
    if where == "screen":
        labels = gazecast.label_events(times + 1e5, np.nan_to_num(PX_PER_DEG * gaze + (960, 540)), SCREEN)
    else:
        labels = gazecast.label_events(times, np.c_[gaze[:, 0] % 360 - 180, gaze[:, 1]], "sphere")
    stretches = [(0.1, 0.45, "fixation"), (0.7, 1.05, "fixation"), (1.35, 2.3, "pursuit"), (3.02, 3.18, "blink")]
    for start, end, kind in [*stretches, (3.35, 3.8, "fixation")]:
        assert np.mean(labels[(times > start) & (times < end)] == kind) > 0.85, kind
    assert all("saccade" in labels[np.abs(times - jump) < 0.08] for jump in (0.575, 1.175, 2.425))


@pytest.mark.parametrize(("rate", "wild"), [(30, 1), (60, 2), (250, 1), (1000, 4)])
def test_wild_samples_neither_split_nor_move_a_fixation(rate, wild):
    times = np.arange(0, 1, 1 / rate)
    positions = np.random.default_rng(0).normal(0, 0.02, (2, rate))
    positions[0, rate // 2 : rate // 2 + wild] = 60
    gaze = detect(times, positions, "adaptive").gaze
    assert gaze.end_s - gaze.start_s == pytest.approx([1]) and np.abs(gaze.positions).max() < 0.02


@pytest.mark.parametrize("method", ["adaptive", "velocity", "cluster"])
@pytest.mark.parametrize("rate", [60, 120, 1000])
def test_fixations_are_found_anywhere_on_the_sphere(method, rate):
    times, knots = np.arange(0, 2, 1 / rate), np.add.outer(np.arange(4) / 2, [0, 0.45]).ravel()
    places = np.array([Direction(*place).vector for place in [(180, 0), (0, 90), (20, 10), (-179.9, -89.9)]])
    way = np.column_stack([np.interp(times, knots, axis.repeat(2)) for axis in places.T])
    way += np.random.default_rng(rate).normal(0, np.radians(0.08), way.shape)
    gaze = detect(times, sphere_degrees(Sphere.points(way)), method).gaze
    assert np.c_[gaze.start_s, gaze.end_s].ravel() == pytest.approx([*knots[:-1], 2], abs=0.06)
    assert 360 * Sphere().distance(Sphere.points(gaze.positions.T), Sphere.points(places)).max() < 0.1


def test_a_pursuit_is_one_event_and_stays_on_its_target_in_maps(tmp_path):
    times = np.arange(200) / 100
    pd.DataFrame({"time": times, "lon": 175 + 10 * times, "lat": 20}).to_csv(tmp_path / "p1.csv", index=False)
    [stimulus] = gazecast.prepare_gaze(tmp_path / "p1.csv", tmp_path / "set")
    assert pd.read_csv(tmp_path / "set/events.csv")[["event", "duration_ms"]].values.tolist() == [["pursuit", 2000]]
    assert set(stimulus.fixations.events) == {"pursuit"}
    for time in times[::7]:
        [point] = stimulus.gaze.at(time).points
        assert 360 * Sphere().distance(point, Direction(-175 - 10 * time, 20).point) < 1


def test_any_short_or_broken_recording_gets_labels_and_ordered_events():
    random = np.random.default_rng(0)
    for length in [*range(12), *random.integers(12, 300, 40)]:
        steps = random.choice([0.001, 0.008, 0.04]) * random.choice([0, 1, 1, 1, 1, 1, 9], length)
        gaze = np.cumsum(random.standard_cauchy((length, 2)), axis=0)
        gaze[random.random(length) < random.choice([0, 0.2, 0.9])] = np.nan
        labels = gazecast.label_events(np.cumsum(steps), gaze + 500, SCREEN)
        assert set(labels[np.isnan(gaze[:, 0])]) <= {"lost", "blink"} and len(labels) == length
        for method in ("adaptive", "velocity") if length else ():
            found = detect(np.cumsum(steps), gaze.T / 10, method).gaze
            assert (found.start_s[1:] >= found.end_s[:-1] - 1e-9).all() and np.isfinite(found.positions).all()


@pytest.mark.parametrize(
    ("times", "screen", "cause"),
    [([0, 2, 4], SCREEN, "milliseconds"), ([0, 0.2, 0.1], SCREEN, "order"), ([0, 0.1], SCREEN, "samples, 2")],
)
def test_wrong_arguments_name_their_cause(times, screen, cause):
    with pytest.raises(gazecast.UsageError, match=cause):
        gazecast.label_events(times, np.ones((3, 2)), screen)
