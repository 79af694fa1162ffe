"""One suite for every model of single pictures, and each shortcut against its plain method."""

import cv2
import made
import numpy as np
import pytest
from scipy.ndimage import correlate

import gazecast
from gazecast.geometry import Plane, Sphere, grid, peak
from gazecast.media import Layout, Picture
from gazecast.models.classical import blocks, gbvs, information
from gazecast.models.classical.frame_input import FrameInput, stretched_density
from gazecast.models.entries import CLASSICAL

NAMES = [entry.name for entry in CLASSICAL]


def mapped(name, image, projection="flat"):
    layout = Layout(image.shape[:2], projection=projection)
    values = gazecast.models.function_of(name)(FrameInput(Picture.from_rgb(image, layout), layout.surface))
    assert np.isfinite(values).all()
    return stretched_density(values, layout.surface)


def pop_out(x, y, width=640):
    """A red disc among faint grey ones."""
    image = np.full((360, width, 3), 110, np.uint8)
    for centre in grid((6, width // 60)).reshape(-1, 2) * [width, 360]:
        cv2.circle(image, np.round(centre).astype(int), 14, (122, 122, 122), cv2.FILLED, cv2.LINE_AA)
    cv2.circle(image, (round(x * width), round(y * 360)), 17, (255, 40, 30), cv2.FILLED, cv2.LINE_AA)
    cv2.rectangle(image, (round(x * width) - 5, round(y * 360) - 5, 10, 10), (255, 255, 0), cv2.FILLED)
    return image


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("target", [(0.35, 0.42), (0.65, 0.58)])
def test_a_target_pops_out(name, target):
    assert Plane().distance(peak(mapped(name, pop_out(*target))), target) < 0.06


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("projection", ["flat", "equirectangular"])
def test_plain_frames_give_a_density(name, projection):
    for level in (0, 128, 255):
        density = mapped(name, np.full((90, 180, 3), level, np.uint8), projection)
        assert density.min() > 0 and density.max() < 50  # the prior of FES, to the power of 30, comes close


@pytest.mark.parametrize("name", NAMES)
def test_any_shape_gives_the_same_map_twice(name):
    for shape in ((2, 2), (640, 24), (30, 900)):
        image = made.texture(*shape)
        assert np.array_equal(mapped(name, image), mapped(name, image))


@pytest.mark.parametrize("name", NAMES)
def test_the_sphere_has_no_seam(name):
    scene = cv2.addWeighted(pop_out(0.5, 0.5, 720), 0.8, made.panorama(360), 0.2, 0)
    ahead, behind = (mapped(name, np.roll(scene, turn, axis=1), "equirectangular") for turn in (0, 360))
    assert made.correlation(ahead, np.roll(behind, 96, axis=1)) > 0.9
    steps = np.abs(ahead - np.roll(ahead, 1, axis=1)).mean(axis=0)
    assert steps[0] <= 1.5 * steps[np.r_[1:40, -40:0]].max()


@pytest.mark.parametrize("surface", [Plane(), Sphere()])
def test_the_closed_form_of_gbvs_is_the_walks_equilibrium(surface):
    values = blocks.stretch(made.texture(9, 16)[..., 0].astype("f")) ** 2
    area = surface.weights(values.shape).ravel()
    steps = np.abs(values.ravel()[:, None] - values.ravel()) * gbvs.nearness(values.shape, surface)
    walk = np.linalg.matrix_power(steps / steps.sum(axis=1, keepdims=True).astype(float), 512)[0] / area
    assert steps.sum(axis=1) / steps.sum(axis=1).mean() == pytest.approx(walk / walk.mean(), abs=1e-4)
    interpolated = gbvs.equilibria(values[None], surface).ravel()
    assert interpolated == pytest.approx(walk / walk.mean(), abs=0.1) and made.correlation(interpolated, walk) > 0.999


def test_filtering_by_transform_is_plain_correlation():
    rgb, filters = np.random.default_rng(0).random((20, 40, 3), "f"), np.random.default_rng(1).normal(size=(2, 5, 5, 3))
    filters -= filters.mean(axis=(1, 2, 3), keepdims=True)
    plain = [correlate(rgb, each, mode="wrap")[..., 1] for each in filters]
    assert information.responses(rgb, filters, Sphere())[:, 2:-2] == pytest.approx(np.array(plain)[:, 2:-2], abs=1e-4)


def test_ittis_operator_keeps_a_lone_peak_and_weakens_many():
    one, two = (
        sum(h * Plane().blob([x, 0.5], [0.03, 0.05], (45, 75)) for x, h in each)
        for each in ([(0.5, 7)], [(0.3, 7), (0.7, 3)])
    )
    assert [blocks.promote(values, Plane()).max() for values in (one, two)] == pytest.approx(
        [1, (4 / 7) ** 2], abs=1e-3
    )


def test_pqft_sees_what_moves(tmp_path):
    frames = [made.texture(360, 640) for _ in range(6)]
    for number, frame in enumerate(frames):
        frame[80:120, 400 + 9 * number :][:, :40] = made.texture(40, 40, 2)
    assert peak(gazecast.predict(made.write(tmp_path / "a.mp4", frames), "pqft")[-1]) == pytest.approx(
        [0.71, 0.28], abs=0.06
    )


def test_sound_energy_points_at_the_sound(tmp_path):
    path = made.write(
        tmp_path / "a.mkv", [made.panorama()] * 25, sound=made.plane_wave(made.voice(), 120, 30), sound_codec="flac"
    )
    assert made.degrees_between(peak(gazecast.predict(path, "sound-energy").at(0.5)), 120, 30) < 3
    assert np.ptp(gazecast.predict(path, "sound-energy", audio="mono").at(0.5)) == 0


def test_options_are_the_same_for_the_command_and_the_library(tmp_path, command):
    path = made.write_still(tmp_path / "a.png", pop_out(0.3, 0.3))
    assert command("predict", path, "--out", tmp_path, "--model", "SR:blur=1:square=yes")[0] == 0
    saved = gazecast.load(tmp_path / "a.h5")[0]
    assert np.array_equal(saved, gazecast.predict(path, "sr:square=true:blur=1.0")[0])
    assert saved.max() > 2 * gazecast.predict(path, "sr")[0].max()
    for wrong in ("sr:size=3", "sr:blur=x", "itti:blur=1", "sidaty:fusion=sum", "nope"):
        assert command("predict", path, "--out", tmp_path, "--model", wrong)[0] == 2
    listing = command("models")[1]
    assert all(name in listing and entry.citation in listing for name, entry in gazecast.models.catalogue().items())
