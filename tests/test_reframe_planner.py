"""What the virtual camera chooses to show, on made faces, text and gaze."""

from itertools import pairwise, product

import numpy as np
import pytest
from framed import FPS, SPHERE, centres, person, planned, shown

from gazecast.delivery.reframing.bars import LitShares, between_bars
from gazecast.delivery.reframing.cameras import camera_for
from gazecast.delivery.reframing.compositing import fills, panes
from gazecast.delivery.reframing.planner import SHORTEST_SHOT_S
from gazecast.delivery.reframing.search import Transitions, best_states
from gazecast.geometry import Direction, Sphere
from gazecast.media import Layout

LEFT, MIDDLE, RIGHT = (0.2, 0.35), (0.5, 0.35), (0.8, 0.35)


def during(seconds, *points):
    return [points] * round(seconds * FPS)


def cut_times(path):
    return [path.times[shot[0]] for shot in path.shot_frames()[1:]]


def test_without_faces_it_cuts_to_where_the_gaze_goes_and_never_rests_between():
    path = planned(during(3, LEFT, LEFT, RIGHT) + during(3, LEFT, RIGHT, RIGHT), layout="crop")
    assert centres(path)[:, 0] == pytest.approx([0.2] * 36 + [0.8] * 36, abs=0.03)
    assert cut_times(path) == [3]


def test_it_holds_still_for_jitter():
    jitter = np.random.default_rng(0).normal(0.5, 0.02, (60, 2))
    assert np.ptp(planned(jitter).windows[:, 0], axis=0).max() == 0


@pytest.mark.parametrize("seconds", [4, 10])
def test_it_follows_a_walker_smoothly_and_slightly_ahead(seconds):
    walk = np.linspace((0.15, 0.5), (0.85, 0.5), seconds * FPS)
    path = planned(walk)
    x, middle = centres(path)[:, 0], slice(len(walk) // 3, 2 * len(walk) // 3)
    assert not path.shots.any() and np.abs(x - walk[:, 0]).max() < 0.1
    assert 0 < np.mean(x[middle] - walk[middle, 0]) < 0.06
    assert np.diff(x)[middle] == pytest.approx(0.7 / len(walk), rel=0.4)


def test_no_shot_is_short_unless_the_source_cuts():
    flicker = [(LEFT, RIGHT)[number // 10 % 2] for number in range(100)]
    assert np.bincount(planned(flicker, layout="crop").shots).min() >= SHORTEST_SHOT_S * FPS
    path = planned(flicker, cuts=range(10, 100, 10))
    assert centres(path)[:, 0] == pytest.approx(np.array(flicker)[:, 0], abs=0.03)


@pytest.mark.parametrize("shortest", [1, 2, 3])
def test_the_search_finds_the_best_of_all_runs(shortest):
    random, steps = np.random.default_rng(shortest), 6
    transitions = Transitions(np.array([[0, 1], [1, 0], [2, 2]]), np.array([[0, 0.2]] * 3), np.full((3, 3), 0.1))
    step_costs = np.array([[0, 0.2, np.inf], [0.2, 0, np.inf], [np.inf, np.inf, 0]])
    runs = np.array(list(product(range(3), repeat=steps)))

    def worth(values, states, cuts):
        costs = np.where(cuts[1:], 0.1, step_costs[states[..., :-1], states[..., 1:]]).sum(axis=-1)
        is_allowed = np.diff([0, *np.flatnonzero(cuts), steps]).min() >= shortest
        return values[range(steps), states].sum(axis=-1) - costs if is_allowed else -np.inf

    for values in random.random((10, steps, 3)):
        best = max(np.max(worth(values, runs, np.array([0, *cuts]))) for cuts in product((0, 1), repeat=steps - 1))
        assert worth(values, *best_states(values, transitions, shortest)) == pytest.approx(best, abs=1e-5)


def test_it_cuts_as_a_turn_starts_and_ignores_an_interjection():
    people = [person(0.2, talks=[(0, 2.2), (3, 5)]), person(0.8, talks=[(2.2, 2.9), (5, 9)])]
    path = planned(during(5.5, LEFT) + during(3.5, RIGHT), people)  # the gaze follows late
    assert set(path.layouts) == {"crop"} and cut_times(path) == pytest.approx([4.9], abs=0.15)


def test_a_wide_shot_zooms_in_on_the_speaker_as_far_as_the_resolution_allows():
    speaker, gaze = person(0.85, 0.3, 0.05, talks=[(0, 9)]), during(3, (0.5, 0.7), (0.5, 0.7), (0.85, 0.3))
    path = planned(gaze, [speaker])
    assert (path.windows[:, 0, 3] == 360).all() and shown(path, speaker(0)).min() == 1
    assert (0.3 * 720 - path.table()["y0"].mean()) / 360 == pytest.approx(0.3, abs=0.05)  # headroom
    for options in ({"max_zoom": 1}, {"shape": (1920, 1080)}):
        assert (planned(gaze, [speaker], **options).windows[:, 0, 3] == 720).all()


@pytest.mark.parametrize("facing", [-1, 1])
def test_a_face_in_profile_gets_room_to_look_into(facing):
    path = planned(during(2, MIDDLE), [person(0.5, talks=[(0, 9)], facing=facing)])
    assert 0.01 < facing * (centres(path)[0, 0] - 0.5) < 0.05


@pytest.mark.parametrize("seed", range(6))
def test_the_speaker_is_whole_and_no_neighbour_is_halved(seed):
    random = np.random.default_rng(seed)
    places = 0.15 + np.cumsum(random.uniform(0.15, 0.25, 3))
    people = [person(x, talks=[(0, 9)] * (number == seed % 3)) for number, x in enumerate(places)]
    path = planned(during(2, *((x, 0.35) for x in places)), people, layout="crop")
    assert shown(path, people[seed % 3](0)).min() == 1
    assert all(set(shown(path, each(0))) <= {0, 1} for each in people)


def test_a_quick_exchange_is_split_unless_one_crop_holds_both():
    turns = list(pairwise(np.arange(0, 7.3, 1.2)))

    def exchange(left, right, **options):
        people = [person(right, height=0.15, talks=turns[::2]), person(left, height=0.15, talks=turns[1::2])]
        return planned(during(7, (left, 0.35), (right, 0.35)), people, **options)

    path = exchange(0.2, 0.8)
    assert set(path.layouts) == {"split"} and path.windows[0, :, 0] / 1280 == pytest.approx([0.2, 0.8], abs=0.03)
    assert fills(panes(path.shown(0), (1920, 1080)), (1920, 1080))
    assert set(exchange(0.43, 0.57).layouts) == {"crop"}


def test_a_slide_goes_above_its_presenter():
    slide, presenter = (0.35, 0.45, 0.6, 0.6), person(0.85, talks=[(0, 9)])
    path = planned(during(2, (0.85, 0.35)), [presenter], lines=lambda time: [(0.35, 0.3, 0.59, 0.05)], slide=slide)
    assert set(path.layouts) == {"split"} and path.windows[0, 0] == pytest.approx(
        np.multiply(slide, [1280, 720] * 2), rel=0.07
    )
    assert shown(path, presenter(0)).min() == 1 and fills(panes(path.shown(0), (1920, 1080)), (1920, 1080))


def test_subtitles_stay_whole_and_the_layout_does_not_change_with_each():
    subtitle, speaker = (0.5, 0.9, 0.6, 0.05), person(0.45, talks=[(0, 9)])
    scene = {
        "gaze": during(8, (0.45, 0.35)),
        "people": [speaker],
        "lines": lambda time: [subtitle] * int(time % 3 < 1.5),
    }
    path = planned(**scene)
    assert set(path.layouts) == {"fit"} and not path.shots.any() and shown(path, subtitle).min() == 1
    assert shown(planned(**scene, layout="crop"), subtitle).max() == 0


def test_a_forced_crop_does_not_flee_from_a_slide_into_its_margin():
    lines = [(0.35, y, 0.6, 0.06) for y in (0.2, 0.4)]
    path = planned(during(2, (0.3, 0.2)), lines=lambda time: lines, slide=(0.5, 0.5, 1, 1), layout="crop")
    assert centres(path)[:, 0] == pytest.approx(0.3, abs=0.05)


def test_a_forced_crop_stays_on_a_face_that_is_wider_than_it():
    path = planned(during(2, (0.3, 0.5)), [person(0.3, 0.5, 0.8)], layout="crop")
    assert centres(path)[:, 0] == pytest.approx(0.3, abs=0.03)


def test_a_logo_is_left_out_and_does_not_widen_the_shot():
    logo = (0.9, 0.1, 0.12, 0.06)
    path = planned(during(2, (0.7, 0.35)), [person(0.7, talks=[(0, 9)])], lines=lambda time: [logo])
    assert set(path.layouts) == {"crop"} and shown(path, logo).max() == 0


def test_two_players_far_apart_both_stay_in_view():
    players = [(0.3, 0.3, 0.03, 0.1), (0.7, 0.7, 0.05, 0.2)]
    path = planned(during(3, (0.3, 0.3), (0.7, 0.7), (0.7, 0.7)), movers=players)
    assert all(shown(path, player).min() == 1 for player in players)


@pytest.mark.parametrize("layout", ["crop", "split", "fit"])
@pytest.mark.parametrize("aspect", [9 / 16, 1, 21 / 9])
@pytest.mark.parametrize("source", [Layout((720, 1280)), Layout((641, 361))])
def test_each_layout_can_be_forced_and_stays_between_the_bars(layout, aspect, source):
    path = planned(during(0.5, (0.1, 0.2)), layout=layout, aspect=aspect, source=source, bounds=(0.5, 0.5, 1, 0.75))
    height, table = source.shape[0], path.table()
    assert set(path.layouts) == {layout} and table["second_x0"].notna().all() == (layout == "split")
    assert table.filter(like="y0").min().min() >= height / 8 and table.filter(like="y1").max().max() <= height * 7 / 8


def test_the_editor_names_a_person_and_fixes_ranges():
    scene = during(8, LEFT), [person(0.2, talks=[(0, 9)]), person(0.8)]
    assert centres(planned(*scene, follow=2))[:, 0] == pytest.approx(0.8, abs=0.03)
    path = planned(*scene, fix=["0:06- = 100,0,505,720", "2-4=person 2", "4-6=FIT"])
    assert cut_times(path) == [2, 4, 6] and path.layouts[::24].tolist() == ["crop", "crop", "fit", "crop"]
    assert centres(path)[::24, 0] == pytest.approx([0.2, 0.8, 0.5, 302.5 / 1280], abs=0.03)
    walk = np.linspace((0.3, 0.5), (0.7, 0.5), 48)
    assert np.ptp(planned(walk, fix="0-=crop+still").windows[:, 0], axis=0).max() == 0


def test_a_pan_takes_the_short_way_across_the_seam():
    walk = [Direction(azimuth, 0).point for azimuth in np.linspace(140, 220, 72)]
    path = planned(walk, source=SPHERE, aspect=16 / 9)
    assert not path.shots.any() and 360 * Sphere().distance(centres(path), walk).max() < 25


def test_two_people_on_opposite_sides_of_a_sphere_are_split():
    people = [person(x, 0.5, 0.06, talks=[(0, 9)], aspect=2) for x in (0.999, 0.45)]
    path = planned(during(2, (0.999, 0.5), (0.45, 0.5)), people, source=SPHERE)
    assert set(path.layouts) == {"split"} and all(shown(path, each(0)).min() == 1 for each in people)


@pytest.mark.parametrize("source", [Layout((720, 1280)), SPHERE])
def test_a_window_survives_the_path_file_and_its_outline_is_its_edge(source):
    camera, random = camera_for(source), np.random.default_rng(0)
    windows = random.uniform(0.2, 0.4, (20, 4)) * np.tile(camera.picture_size, 2)
    assert camera.from_columns(camera.to_columns(windows), np.ones(20)) == pytest.approx(windows)
    for window in windows:
        assert np.abs(camera.project(window[None], camera.outline(window))[0]).max(axis=1) == pytest.approx(1)


def test_bars_are_told_from_dark_pictures():
    def bounds(*images, text=None):
        return between_bars([LitShares.of(image, text) for image in images]).round(2).tolist()

    boxed, night, title = np.zeros((3, 200, 400), np.uint8)
    boxed[24:176], night[60:200, 50:], title[90:110, 160:240] = 90, 90, 200
    assert bounds(boxed, title) == [[0, 0.12, 1, 0.88]] * 2
    assert bounds(boxed.T) == [[0.12, 0, 0.88, 1]]
    assert bounds(night) == bounds(title) == [[0, 0, 1, 1]]
    boxed[184:192, 100:300] = 255
    assert bounds(boxed, text=np.array([[0.25, 0.92, 0.75, 0.96]])) == [[0, 0.12, 1, 0.88]]
