import numpy as np
import pytest

from gazecast.evaluation import metrics, mit
from gazecast.evaluation.conventions import CONVENTIONS, METRICS
from gazecast.geometry import Direction, Plane, Sphere, grid

P = np.array([[1, 2, 3, 4], [2, 8, 6, 2], [1, 3, 2, 2]], float)
G = np.array([[0, 1, 2, 0], [1, 4, 1, 0], [0, 1, 1, 2]], float)
F = (np.array([[1, 1], [2, 0], [3, 2]]) + 0.5) / [4, 3]
PLANE, SPHERE = Plane(4 / 3), Sphere()


def score(convention, prediction, fixations, truth, surface, negatives=None, seed=0):
    negatives = fixations[::-1, ::-1] if negatives is None else negatives
    random = np.random.default_rng(seed)
    return CONVENTIONS[convention].score(prediction, fixations, truth, negatives, surface=surface, random=random)


def test_worked_values():
    exact = {"nss": 0.666667, "cc": 0.672692, "sim": 0.681624, "kld": 0.360621, "kld_fix": 1.194506}
    exact |= {"auc_judd": 0.722222, "auc_borji": 0.666667, "ig": 0.276692}
    matlab = {"nss": 0.638285, "cc": 0.672692, "sim": 0.695513, "kld": 0.360621, "kld_fix": 1.194506, "ig": 0.269118}
    for name, expected in (("gazecast", exact), ("mit", matlab), ("omniavs", matlab)):
        found = score(name, P, F, G, PLANE)
        assert {metric: found[metric] for metric in expected} == pytest.approx(expected, abs=1e-6)
    assert mit.auc_judd(P, F, None) == pytest.approx(0.759259, abs=1e-6)


@pytest.mark.parametrize("surface", [PLANE, SPHERE])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_areas_under_the_curve_equal_a_count_of_all_pairs(surface, dtype):
    random = np.random.default_rng(0)
    for _ in range(20):
        values, points, others = (
            random.integers(0, 5, (9, 18)).astype(dtype),
            random.random((12, 2)),
            random.random((7, 2)),
        )
        wins = (np.sign(surface.sample(values, points)[:, None, None] - values.astype(float)) + 1).mean(axis=0) / 2
        area = surface.weights(values.shape)
        unfixated = area * (surface.count(points, values.shape) == 0)
        assert metrics.auc_borji(values, points, surface=surface) == pytest.approx(np.average(wins, weights=area))
        assert metrics.auc_judd(values, points, surface=surface) == pytest.approx(np.average(wins, weights=unfixated))
        assert metrics.shuffled_auc(values, points, others, surface=surface) == pytest.approx(
            surface.sample(wins, others).mean()
        )


def test_scores_on_the_sphere_do_not_depend_on_where_the_scene_lies():
    def scores(direction):
        axes = Sphere.axes(direction)
        vectors = Sphere.vectors(grid((180, 360))) @ axes.T
        points = Sphere.points((np.random.default_rng(0).normal([3, 0.5, 0], 0.7, (60, 3))) @ axes)
        found = score("gazecast", np.exp(6 * vectors[..., 0]), points, SPHERE.density(points, (180, 360), 0.02), SPHERE)
        return [found[name] for name in ("nss", "cc", "sim", "kld", "auc_judd", "ig")]

    for direction in (Direction(180, 0), Direction(40, 60), Direction(0, -90)):
        assert scores(direction) == pytest.approx(scores(Direction(0, 0)), rel=0.02)


def test_only_the_papers_convention_rewards_a_constant_map_on_the_sphere():
    random = np.random.default_rng(0)
    points = np.column_stack([random.random(2000), random.normal(0.5, 15 / 180, 2000)])
    flat, truth = np.ones((360, 720)), SPHERE.density(points, (360, 720), 0.01)
    paper = score("omniavs", flat, points, truth, SPHERE)
    assert (paper["nss"], paper["auc_judd"]) == pytest.approx((1.07, 0.87), abs=0.02)
    ours = score("gazecast", flat, points, truth, SPHERE)
    assert [ours[name] for name in ("nss", "cc", "ig", "auc_judd", "sauc")] == pytest.approx(
        [0, 0, 0, 0.5, 0.5], abs=1e-6
    )


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("surface", [PLANE, SPHERE])
def test_odd_maps_have_finite_scores(convention, surface):
    spike = np.eye(1, 12).reshape(3, 4)
    for prediction in (0 * P, 0 * P + 0.1, -P, spike, P.astype(np.float32)):
        for truth in (G, 0 * G, spike):
            scores = score(convention, prediction, F, truth, surface)
            assert list(scores) == list(METRICS) and np.isfinite(list(scores.values())).all()
    assert set(score(convention, P, np.zeros((0, 2)), G, surface)) == {"cc", "sim", "kld"}


@pytest.mark.parametrize("surface", [PLANE, SPHERE])
def test_scale_does_not_matter_and_the_truth_is_best(surface):
    random = np.random.default_rng(1)
    for _ in range(10):
        prediction, points = random.random((20, 40)), random.random((30, 2))
        truth = surface.density(points, (20, 40), 0.03)
        assert score("gazecast", 255 * prediction, points, 7 * truth, surface) == pytest.approx(
            score("gazecast", prediction, points, truth, surface), rel=1e-5, abs=1e-7
        )
        best = score("gazecast", truth, points, truth, surface)
        assert (best["cc"], best["sim"], best["kld"]) == pytest.approx((1, 1, 0), abs=1e-6)


def test_sampled_areas_are_seeded_and_near_the_exact_ones():
    random = np.random.default_rng(2)
    prediction, points = grid((60, 80))[..., 0], random.random((200, 2)) ** 0.5
    negatives = random.random((3000, 2))
    first, again, exact = (
        score(name, prediction, points, prediction, PLANE, negatives) for name in ("mit", "mit", "gazecast")
    )
    assert first == again != score("mit", prediction, points, prediction, PLANE, negatives, seed=1)
    for name in ("auc_judd", "auc_borji", "sauc"):
        assert first[name] == pytest.approx(exact[name], abs=0.015)


@pytest.mark.parametrize("surface", [PLANE, SPHERE])
def test_the_density_of_a_few_points_equals_the_blur_of_their_counts(surface):
    points = np.r_[np.random.default_rng(0).random((8, 2)), [[0, 0], [1, 0.5]]]
    plain = surface.normalise(surface.blur(surface.count(points, (45, 90)) / surface.weights((45, 90)), 0.03))
    assert surface.density(points, (45, 90), 0.03) == pytest.approx(plain, abs=2e-3)


def test_pixels_given_as_shares_are_refused():
    with pytest.raises(ValueError, match="shares"):
        metrics.nss(P, F * [4, 3], surface=PLANE)
