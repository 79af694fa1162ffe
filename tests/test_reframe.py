"""The virtual camera."""

from itertools import product

import made
import numpy as np
import pandas as pd
import pytest

import gazecast
from gazecast.delivery.reframing.cameras import Crop, View
from gazecast.delivery.reframing.paths import SHORTEST_S, _holds, plan
from gazecast.geometry import Direction, Sphere
from gazecast.media import Layout, open_clip
from gazecast.media.audio.track import read_channels

TALL, VIEW = Crop(Layout((720, 1280)), 9 / 16), View(Layout((480, 960), projection="equirectangular"), 16 / 9, 90)
LEFT, RIGHT = (0.2, 0.5), (0.8, 0.5)


def test_it_cuts_to_a_new_speaker_and_never_rests_between():
    path = plan(made.result([[LEFT, LEFT, RIGHT]] * 75 + [[LEFT, RIGHT, RIGHT]] * 75), TALL)
    assert path.aims[:, 0] == pytest.approx([0.2] * 75 + [0.8] * 75, abs=0.03)
    assert path.shots.tolist() == [0] * 75 + [1] * 75


def test_it_holds_still_for_jitter_and_pans_gently_after_a_walker():
    jitter = np.random.default_rng(0).normal(0.5, 0.02, (100, 2))
    assert np.ptp(plan(made.result(jitter), TALL).aims) < 0.03
    walk = np.linspace((0.2, 0.5), (0.8, 0.5), 250)
    path = plan(made.result(walk), TALL)
    assert not path.shots.any() and np.abs(path.aims - walk).max() < 0.12
    assert np.abs(np.diff(path.aims[:, 0])).max() * 25 < 0.2


def test_no_shot_is_short_unless_the_source_cuts():
    flicker = [(LEFT, RIGHT)[number // 20 % 2] for number in range(200)]
    assert np.bincount(plan(made.result(flicker), TALL).shots).min() >= SHORTEST_S * 25
    path = plan(made.result(flicker, cuts=range(20, 200, 20)), TALL)
    assert path.aims == pytest.approx(np.array(flicker), abs=0.03)


def test_the_plan_is_the_best_of_all():
    random, edges = np.random.default_rng(0), np.arange(8) * 0.75
    costs = 0.3 * (1 - np.eye(3)) + 0.01

    def value(aims, held):
        runs = np.diff(np.r_[0, np.flatnonzero(np.diff(aims)) + 1, len(aims)])
        return 0.75 * held[range(7), aims].sum() - 0.31 * (len(runs) - 1) if runs.min() >= 2 else -np.inf

    for held in random.random((8, 7, 3)):
        starts, aims = zip(*_holds(held, edges, costs), strict=True)
        best = max(value(list(each), held) for each in product(range(3), repeat=7))
        assert value(np.repeat(aims, np.diff([*starts, 7])), held) == pytest.approx(best)


def test_a_pan_takes_the_short_way_across_the_seam():
    walk = [Direction(azimuth, 0).point for azimuth in np.linspace(140, 220, 200)]
    path = plan(made.result(walk, Sphere()), VIEW)
    assert not path.shots.any() and 360 * Sphere().distance(path.aims, walk).max() < 25


def test_a_crop_shows_what_its_path_says(tmp_path, command):
    image = made.with_portrait(made.texture(288, 512) // 3 + 85, 0.8, 0.5, 120)
    source = made.write(tmp_path / "a.mp4", [image] * 5, sound=made.voice(0.2))
    assert command("reframe", source, "--out", tmp_path / "tall.mp4")[0] == 0
    row, frame = pd.read_csv(tmp_path / "tall.path.csv").iloc[0], made.decoded(tmp_path / "tall.mp4")[0][1]
    assert frame.shape == (288, 162, 3) and (row.x0 + row.x1) / 2 == pytest.approx(410, abs=20)
    assert made.correlation(frame, image[:, round(row.x0) :][:, :162]) > 0.95
    assert open_clip(tmp_path / "tall.mp4").track.channels.count == 1
    gazecast.reframe(source, tmp_path / "square.mp4", size="100x100")
    assert made.decoded(tmp_path / "square.mp4")[0][1].shape == (100, 100, 3)


@pytest.mark.parametrize(("azimuth", "louder"), [(-120, 0), (60, 1)])
def test_a_view_turns_its_picture_and_its_sound(tmp_path, azimuth, louder):
    source = made.write(tmp_path / "a.mp4", [made.panorama(320)] * 10, sound=made.plane_wave(made.voice(0.4), azimuth))
    table = gazecast.reframe(source, tmp_path / "b.mp4", maps=made.result([Direction(150, 21).point] * 10, Sphere()))
    assert table.loc[0, ["azimuth_deg", "elevation_deg"]].tolist() == pytest.approx([150, 21], abs=4)
    yaw, pitch = table.loc[0, ["azimuth_deg", "elevation_deg"]]
    expected = made.through(
        made.panorama(320), "v360", f"e:flat:yaw={-yaw}:pitch={pitch}:h_fov=90:v_fov=58.7:w=640:h=360"
    )
    assert made.correlation(made.decoded(tmp_path / "b.mp4")[0][1], expected) > 0.98
    energy = np.square(np.hstack([block.samples for block in read_channels(tmp_path / "b.mp4", 1)])).sum(axis=1)
    assert len(energy) == 2 and energy[louder] > 30 * energy[1 - louder]
