"""The temporal stage and the cues beside it, on made evidence whose answer is known."""

import json
from dataclasses import dataclass, replace

import cv2
import made
import numpy as np
import pytest

from gazecast.active_speaker.detector import TrackedFace
from gazecast.errors import InputError, UsageError
from gazecast.geometry import Plane, Sphere, peak
from gazecast.models.default import DefaultModel
from gazecast.models.default.cue import Cue, Evidence
from gazecast.models.default.fusion import Fusion
from gazecast.models.default.temporal.inputs import SCENE_INPUTS
from gazecast.models.default.temporal.mixture import Coefficients, components
from gazecast.models.default.weights import read_weights, write_weights
from gazecast.perception.appearance import Appearance
from gazecast.perception.captions import TextTracker
from gazecast.perception.faces import Face
from gazecast.perception.motion import Motion
from gazecast.training.cue_weights import Example, GazePixels, fit_weights, scaled

PLANE, RATE_HZ = Plane(), 6
WEIGHTS = read_weights()["plane video"]
SCENE, THING = made.texture(256, 900), made.texture(30, 30, 3)
LEFT, RIGHT = (0.25, 0.5), (0.75, 0.5)
SUBTITLE, LOGO = np.array([0.2, 0.86, 0.8, 0.95]), np.array([0.75, 0.03, 0.97, 0.12])


def network_map(*points, surface=PLANE):
    """As if the network had found equally good objects there."""
    blobs = sum(surface.blob(np.array(point), np.array([0.03, 0.05]), surface.map_shape) for point in points)
    return np.log(blobs + np.full(surface.map_shape, 0.005, np.float32))


def evidence(images, gaze, cuts=(), boxes=lambda step: (), surface=PLANE):
    motion, text, found = Motion(surface), TextTracker(), []
    for step, image in enumerate(images):
        time, cut, image = step / RATE_HZ, step in cuts, np.ascontiguousarray(image)
        movement = motion.measure(time, image, cut=cut)
        appearance = Appearance(image, gaze, [], np.zeros_like(gaze))
        lines = text.update(time, image, np.reshape(boxes(step), (-1, 4)), cut=cut)
        speed = movement.speed if movement else None
        found.append(Evidence(surface, time, cut, appearance, speed, None, [], movement=movement, text_lines=lines))
    return found


def maps(moments, weights=WEIGHTS):
    fusion = Fusion(moments[0].surface, weights)
    return [fusion.step(each) for each in moments]


def share_near(density, point):
    return PLANE.mean(density * (PLANE.blob(np.array(point), np.array([0.07, 0.12]), density.shape) > 0.4))


def share_in(density, box):
    left, top, right, bottom = (np.add(box, [-0.03, -0.05, 0.03, 0.05]).clip(0) * [128, 72, 128, 72]).astype(int)
    return density[top:bottom, left:right].sum() / density.sum()


def with_mover(step, pan=0):
    image = SCENE[:, pan * step :][:, :448].copy()
    image[113:143, 305 + 4 * step :][:, :30] = THING
    return image


def with_text(image, words, box):
    origin = round(box[0] * 448) + 2, round(box[3] * 256) - 5
    return cv2.putText(image // 2, words, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 2)


@pytest.mark.parametrize(("pan", "exposure"), [(0, 1), (12, 1), (0, 0.3)])
def test_what_moves_beats_an_equal_thing_that_does_not(pan, exposure):
    images = [(exposure * with_mover(step, pan)).astype(np.uint8) for step in range(8)]
    density = maps(evidence(images, network_map(LEFT, RIGHT)))[-1]
    assert share_near(density, RIGHT) > 2 * share_near(density, LEFT)


def test_a_small_mover_is_found_where_the_network_sees_nothing():
    density = maps(evidence([with_mover(step) for step in range(8)], network_map()))[-1]
    assert share_near(density, RIGHT) > 4 * share_near(density, LEFT)


def test_with_nothing_to_go_on_the_map_is_broad_and_central():
    density = maps(evidence([SCENE[:, 12 * step :][:, :448] for step in range(6)], network_map()))[-1]
    assert density.max() < 7 and density[30:42, 54:74].mean() > 1.8


def test_no_movement_can_take_all_gaze_from_what_the_network_is_sure_of():
    images = [np.hstack([SCENE[:, :224], made.texture(256, 224, seed)]) for seed in range(6)]
    assert share_near(maps(evidence(images, network_map(LEFT)))[-1], LEFT) > 0.15


@pytest.mark.parametrize("axis", [0, 1])
def test_mirroring_the_video_mirrors_the_map(axis):
    images, gaze = [with_mover(step, 5) for step in range(6)], network_map((0.3, 0.3), RIGHT)
    mirrored = maps(evidence([np.flip(image, axis) for image in images], np.flip(gaze, axis).copy()))[-1]
    assert made.correlation(maps(evidence(images, gaze))[-1], np.flip(mirrored, axis)) > 0.98


def test_a_cut_forgets_the_shot_before_and_pulls_to_the_centre_for_a_while():
    gaze, still = network_map((0.5, 0.5), (0.12, 0.3)), [SCENE[:, :448]] * 72
    after_cut = maps(evidence([with_mover(step) for step in range(4)] + still, gaze, cuts=[4]))[4:]
    unedited = maps(evidence(still, gaze))
    assert share_near(after_cut[0], RIGHT) < 0.03
    assert share_near(after_cut[3], (0.12, 0.3)) < 0.6 * share_near(unedited[3], (0.12, 0.3))
    assert made.correlation(after_cut[-1], unedited[-1]) > 0.999


@pytest.mark.parametrize("seed", range(5))
def test_any_inputs_give_a_density_that_leaves_objects_their_share(seed):
    random, coefficients = np.random.default_rng(seed), Coefficients.from_named(WEIGHTS["temporal"].coefficients)
    inputs, scene = (
        random.normal(0, 8, (coefficients.maps.shape[1], 50)).astype("f"),
        random.random(len(SCENE_INPUTS)).round().astype("f"),
    )
    parts = components(coefficients, inputs, scene, np.full((1, 50), 1 / 50, "f"))
    assert parts.sum(axis=0).mean() == pytest.approx(1, abs=1e-4) and parts[0].mean() >= 0.2


@pytest.mark.parametrize("surface", [Plane(9 / 16), Plane(40), Sphere()])
def test_black_pictures_of_any_shape_give_densities(surface):
    moments = evidence([np.zeros((*surface.canvas.shape, 3), "u1")] * 3, network_map(surface=surface), surface=surface)
    density = maps(moments, read_weights()[f"{surface.name} video"])[-1]
    assert density.min() > 0 and surface.mean(density) == pytest.approx(1)


def test_each_subtitle_is_read_as_it_appears_even_over_a_pan():
    words = [""] * 3 + ["We had never been there before"] * 36 + ["And then it all began to rain."] * 4
    images = [with_text(SCENE[:, 6 * step :][:, :448], line, SUBTITLE) for step, line in enumerate(words)]
    moments = evidence(images, network_map((0.5, 0.4)), boxes=lambda step: [SUBTITLE] * (step >= 3))
    shares = [share_in(density, SUBTITLE) for density in maps(moments)]
    assert max(shares[2], shares[38]) < 0.05
    assert min(shares[7], shares[-1]) > 0.2 and max(shares) < 0.45


def test_a_logo_is_not_read_and_loses_interest_across_cuts():
    images = [with_text(SCENE[:, 450 * (step >= 36) :][:, :448], "SPORT 24", LOGO) for step in range(40)]
    gaze = network_map((0.5, 0.5), (0.86, 0.08))
    known, unknown = (maps(evidence(images, gaze, [36], lambda _, own=own: own)) for own in ([LOGO], []))
    assert share_in(known[3], LOGO) <= share_in(unknown[3], LOGO)
    assert share_in(known[-1], LOGO) < 0.8 * share_in(unknown[-1], LOGO)


def test_text_that_moves_or_is_found_late_is_no_new_caption():
    sign = with_text(SCENE, "We had never been there before", SUBTITLE)
    moving = evidence([sign[:, 5 * n :][:, :448] for n in range(8)], network_map(), boxes=lambda step: [SUBTITLE])
    late = evidence([sign[:, :448]] * 12, network_map(), boxes=lambda step: [SUBTITLE] * (step > 8))
    assert not any(each.text_lines for each in moving)
    assert [line.age_s for line in late[-1].text_lines] == [np.inf]


def test_a_study_recovers_its_weights_and_leaves_those_it_says_nothing_about():
    images = [with_text(SCENE[:, :448], "We had never been there before" * (n > 0), SUBTITLE) for n in range(6)]
    moments = evidence(images, network_map(LEFT, (0.5, 0.3)), boxes=lambda step: [SUBTITLE] * (step > 0))
    names = [("captions", "share"), ("fusion", "prior"), ("recentring", "pull")]
    truth = scaled(WEIGHTS, names, np.log([1.7, 2, 1]))
    example = Example(moments, {index: GazePixels.of(density) for index, density in enumerate(maps(moments, truth))})
    fitted = fit_weights([[example]], WEIGHTS, names)
    assert fitted["captions"].share == pytest.approx(truth["captions"].share, rel=0.1)
    assert fitted["fusion"].prior == pytest.approx(truth["fusion"].prior, rel=0.2)
    assert fitted["recentring"] == WEIGHTS["recentring"]


def test_a_version_1_file_keeps_its_meaning(tmp_path):
    flat = {"appearance": 1.2, "prior": 4.8, "motion": 0.4, "slow": 0.003, "motion_memory_s": 0.5, "inertia_s": 0.01}
    flat |= {"blur": 0.0, "spread": 0.0, "reach": 0.04, "stray": 0.0, "speaker": 0.5, "sound": 11.0, "turn_s": 0.25}
    settings = {f"{surface} {kind}": flat for surface in ("plane", "sphere") for kind in ("video", "still")}
    (tmp_path / "old.json").write_text(json.dumps({"odds": {"heard": 1.26}, "settings": settings}))
    old = read_weights(tmp_path / "old.json")
    weights = old["plane video"]
    assert (weights["motion"].exponent, weights["motion"].slow, weights["motion"].memory_s) == (0.4, 0.003, 0.5)
    assert weights["direction"].gain == 11

    moments = evidence([with_mover(0), with_mover(1)], gaze := network_map(LEFT, RIGHT), cuts=[0])
    speed = PLANE.blur(moments[1].motion, 0.012)
    x, y = np.meshgrid((np.arange(128) + 0.5) / 128 - 0.5, (np.arange(72) + 0.5) / 72 - 0.5)
    expected = np.exp(1.2 * gaze - 4.8 * 2 * (x**2 + y**2)) * (1 + speed / (0.003 + speed.mean())) ** 0.4
    assert maps(moments, weights)[1] == pytest.approx(PLANE.normalise(expected), rel=1e-3)

    write_weights(old, tmp_path / "new.json")
    assert read_weights(tmp_path / "new.json")["plane video"] == weights


@pytest.mark.parametrize("coefficients", [{"objects": {"redness": 1}}, {"centre": {"bias": 1e9}}])
def test_wrong_coefficients_are_refused(tmp_path, coefficients):
    stage = replace(WEIGHTS["temporal"])
    stage.coefficients = coefficients
    write_weights(read_weights() | {"plane video": WEIGHTS | {"temporal": stage}}, tmp_path / "cues.json")
    with pytest.raises(InputError, match="coefficient"):
        read_weights(tmp_path / "cues.json")


@dataclass
class Fixed(Cue):
    name = "fixed"
    values: object = None

    def log_gain(self, evidence, elapsed_s):
        return self.values


@pytest.mark.parametrize(("values", "cause"), [(SCENE[..., 0], "canvas.read"), (np.full((72, 128), np.nan), "NaN")])
def test_a_wrong_map_names_its_cue(values, cause):
    with pytest.raises(UsageError, match=f"fixed.*{cause}"):
        maps(evidence([with_mover(0)], network_map()), WEIGHTS | {"fixed": Fixed(values)})


def test_added_cues_are_checked_and_named():
    assert DefaultModel(cues=[Fixed()]).name == "default+fixed"
    for wrong, cause in ((Fixed, r"Fixed\(\)"), (object(), "extends gazecast.Cue")):
        with pytest.raises(UsageError, match=cause):
            DefaultModel(cues=[wrong])


@pytest.mark.parametrize(("height", "pan", "tightens"), [(0.15, 0, True), (0.15, 20, False), (0.7, 0, False)])
def test_gaze_tightens_only_on_a_small_calm_face(height, pan, tightens):
    size = np.array([0.45, 1]) * height
    face = Face(np.array(LEFT), size, mouth=size * [0, 0.25], confidence=0.9, eyes=size * [0, -0.1])
    moments = evidence([SCENE[:, pan * step :][:, :448] for step in range(10)], network_map(LEFT))
    plain, with_face = (
        maps([each._replace(faces=own) for each in moments])[-1] for own in ([], [TrackedFace(1, face, 0, 0)])
    )
    assert (with_face.max() > 1.2 * plain.max()) == tightens
    assert (peak(with_face)[1] > peak(plain)[1] + 0.02) == tightens
