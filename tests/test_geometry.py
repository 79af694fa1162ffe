import made
import numpy as np
import pytest

from gazecast.geometry import Direction, Plane, Sphere, grid, peak

SURFACES = [Plane(16 / 9), Plane(9 / 16), Sphere()]
sphere = Sphere()


def test_left_lies_a_quarter_across_and_along_y():
    assert Direction(90, 0).point == pytest.approx([0.25, 0.5])
    assert Direction(90, 0).vector == pytest.approx([0, 1, 0])
    assert Direction(0, 90).vector == pytest.approx([0, 0, 1])
    assert Direction.of([0.75, 0.25]) == (-90, 45)


def test_points_survive_the_trip_through_vectors():
    points = np.random.default_rng(0).uniform(0.001, 0.999, (500, 2))
    assert Sphere.points(3 * Sphere.vectors(points)) == pytest.approx(points)


@pytest.mark.parametrize("surface", SURFACES)
def test_distance_is_a_metric(surface):
    a, b, c = np.random.default_rng(1).random((3, 300, 2))
    assert surface.distance(a, a) == pytest.approx(0)
    assert surface.distance(a, b) == pytest.approx(surface.distance(b, a))
    assert (surface.distance(a, c) <= surface.distance(a, b) + surface.distance(b, c) + 1e-12).all()


def test_distance_crosses_the_seam_and_the_pole():
    assert 360 * sphere.distance(Direction(179, 0).point, Direction(-179, 0).point) == pytest.approx(2)
    assert 360 * sphere.distance(Direction(0, 89).point, Direction(180, 89).point) == pytest.approx(2)


def test_half_the_sphere_lies_within_30_degrees_of_the_equator():
    assert sphere.mean(np.abs(grid((180, 360))[..., 1] - 0.5) < 1 / 6) == pytest.approx(0.5)


@pytest.mark.parametrize("surface", SURFACES)
def test_blur_keeps_mass_and_constants(surface):
    values = np.random.default_rng(2).random(surface.map_shape, np.float32) ** 8
    assert surface.mean(surface.blur(values, 0.03)) == pytest.approx(surface.mean(values), rel=1e-3)
    assert surface.blur(np.full(surface.map_shape, 3, np.float32), 0.03) == pytest.approx(3)


@pytest.mark.parametrize("direction", [(0, 0), (179.5, 10), (-60, 70), (20, -88)])
def test_blur_on_the_sphere_is_a_gaussian_of_angle_everywhere(direction):
    points = grid((90, 180))
    centre = points[sphere.pixels(Direction(*direction).point, (90, 180))]
    expected = sphere.normalise(np.exp(-0.5 * (sphere.distance(points, centre) / 0.02) ** 2))
    assert np.abs(sphere.density(centre, (90, 180), 0.02) - expected).max() < 0.02 * expected.max()


def test_blur_on_the_plane_is_round_when_pixels_are_not_square():
    plane = Plane(2.0)
    density = plane.density([0.505, 0.505], (100, 100), 0.04)
    assert density[50, 54] == pytest.approx(density[58, 50], rel=0.01)


def test_enlarging_on_the_sphere_commutes_with_turning():
    values = np.random.default_rng(3).random((12, 24), np.float32)
    turned = sphere.resize(np.roll(values, 5, axis=1), (48, 96))
    assert turned == pytest.approx(np.roll(sphere.resize(values, (48, 96)), 20, axis=1), abs=1e-4)


def test_a_view_puts_its_direction_in_the_middle_and_keeps_left_and_right():
    spot = sphere.density(Direction(170, 30).point, (180, 360), 0.005)
    assert peak(sphere.view(spot, Direction(170, 30), width_deg=60, shape=(41, 61))) == pytest.approx(
        [0.5, 0.5], abs=0.03
    )
    assert peak(sphere.view(spot, Direction(-175, 30), width_deg=60, shape=(41, 61)))[0] > 0.6


@pytest.mark.parametrize("surface", SURFACES)
def test_a_canvas_gives_back_what_was_drawn(surface):
    canvas = surface.canvas
    picture = sphere.resize(made.panorama(), canvas.picture_shape) if canvas.margin else made.texture(*canvas.shape)
    drawn = canvas.draw(picture)
    assert drawn.shape[:2] == canvas.shape
    assert not any(side % 32 for side in canvas.shape)
    back = canvas.read(drawn[..., 0].astype(np.float32))
    assert made.correlation(back, surface.resize(picture, surface.map_shape)[..., 0]) > 0.99
    points = np.random.default_rng(4).random((50, 2))
    assert canvas.to_picture(canvas.from_picture(points)) == pytest.approx(points)
