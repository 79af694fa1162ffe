"""The result and its file."""

import pickle

import h5py
import numpy as np
import pytest

import gazecast
from gazecast.geometry import Plane, Sphere
from gazecast.saliency import Estimate, Saliency, interpolate
from gazecast.saliency.rounding import rounded

A, B, C = (Plane().normalise(values) for values in np.random.default_rng(0).random((3, 9, 16)))
ESTIMATES = [
    Estimate(1.0, A),
    Estimate(1.1),
    Estimate(1.4, B),
    Estimate(1.5),
    Estimate(1.6, C, cut=True),
    Estimate(1.7),
]
EXPECTED = np.array([A, 0.75 * A + 0.25 * B, B, B, C, C])


@pytest.fixture
def result():
    return Saliency.collect(ESTIMATES, Plane(), {"model": "test"})


def test_maps_blend_in_time_but_never_across_a_cut(result):
    assert np.array(list(result)) == pytest.approx(EXPECTED, abs=1e-6)
    assert np.array_equal([density for _, density in interpolate(ESTIMATES)], list(result))


def test_a_time_finds_the_frame_on_screen(result):
    for time, frame in [(-5, 0), (1.05, 0), (1.0999, 1), (1.39, 1), (1.59, 3), (1.6, 4), (99, 5)]:
        assert np.array_equal(result.at(time), result[frame])
    assert np.array_equal(result[-1], C)
    with pytest.raises(IndexError):
        result[6]


def test_changing_a_map_does_not_change_the_result(result):
    result[0][:] = 0
    assert np.array_equal(result[0], A)


def test_saving_and_pickling_lose_nothing(result, tmp_path):
    result.save(tmp_path / "new" / "a.h5")
    gazecast.load(tmp_path / "new" / "a.h5").save(tmp_path / "new" / "a.h5")
    for copy in (gazecast.load(tmp_path / "new" / "a.h5"), pickle.loads(pickle.dumps(result))):
        assert np.array_equal(list(copy), list(result))
        assert (list(copy.times), copy.surface, copy.provenance) == (list(result.times), Plane(), {"model": "test"})
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["a.h5"]


def write_version_1(path, **changes):
    """The documented layout, spelled out, so that a change to the writer cannot hide a break."""
    with h5py.File(path, "w") as file:
        file.attrs.update(format="gazecast saliency", surface="plane", aspect=16 / 9, provenance="{}")
        file.attrs["format_version"] = changes.pop("format_version", 1)
        fields = {
            "times": [1, 1.1, 1.4, 1.5, 1.6, 1.7],
            "map_times": [1, 1.4, 1.6],
            "cuts": [0, 0, 1],
            "maps": [A, B, C],
        }
        file.update(fields | changes)
    return path


def test_format_version_1_opens(tmp_path):
    assert np.array(list(gazecast.load(write_version_1(tmp_path / "a.h5")))) == pytest.approx(EXPECTED, abs=1e-6)


def test_bad_files_get_one_clear_error(tmp_path):
    whole = write_version_1(tmp_path / "whole.h5")
    (tmp_path / "cut.h5").write_bytes(whole.read_bytes()[:-600])
    cases = {
        tmp_path / "missing.h5": "does not exist",
        tmp_path / "cut.h5": "damaged",
        write_version_1(tmp_path / "new.h5", format_version=2): "Upgrade",
        write_version_1(tmp_path / "short.h5", cuts=[0]): "do not match",
        write_version_1(tmp_path / "link.h5", maps=h5py.ExternalLink(whole, "maps")): "no maps",
    }
    for path, cause in cases.items():
        with pytest.raises(gazecast.InputError, match=cause):
            gazecast.load(path)


def wandering(surface, count, seed):
    """Densities as a model gives them: a few moving peaks of any width, over a textured tail of many decades."""
    random, shape = np.random.default_rng(seed), surface.map_shape
    centres, speeds = random.uniform(0.2, 0.8, (3, 2)), random.normal(0, 0.003, (3, 2))
    sigmas, textures = random.uniform(0.02, 0.15, (3, 2)), random.normal(size=(2, *shape)).astype(np.float32)
    first, second = (each / each.std() for each in (surface.blur(each, 0.03) for each in textures))
    for number in range(count):
        peaks = sum(surface.blob(c + number * v, s, shape) for c, v, s in zip(centres, speeds, sigmas, strict=True))
        tail = 1e-3 * np.exp(first * np.cos(number / 9) + second * np.sin(number / 9))
        yield Estimate(number / 6, surface.normalise(peaks + tail))


@pytest.mark.parametrize(("surface", "seed"), [(Plane(), 0), (Plane(9 / 16), 1), (Sphere(), 2)])
def test_an_hour_fits_in_80_mb_and_plain_h5py_reads_the_same_densities(tmp_path, surface, seed):
    result = Saliency.collect(wandering(surface, 100, seed), surface, {})
    result.save(tmp_path / "a.h5")
    assert (tmp_path / "a.h5").stat().st_size * 3600 / result.end_s <= 80e6
    with h5py.File(tmp_path / "a.h5") as file:
        stored = file["maps"][()]
    assert stored.dtype == np.float32 and np.array_equal(stored, list(gazecast.load(tmp_path / "a.h5").maps))
    for exact, kept in zip(result.maps, stored, strict=True):
        assert np.corrcoef(exact.ravel(), kept.ravel())[0, 1] >= 0.999
        assert surface.mean(kept) == pytest.approx(1, abs=1e-4)
        assert np.abs(np.log(kept / exact)).max() < 0.35
    result.save(tmp_path / "a.h5", exact=True)
    assert np.array_equal(list(gazecast.load(tmp_path / "a.h5").maps), list(result.maps))


@pytest.mark.parametrize("kind", ["uniform", "nearly uniform", "one pixel", "half empty", "thirty decades"])
def test_rounding_keeps_odd_maps(kind):
    noise = np.random.default_rng(0).random((36, 64))
    values = {
        "uniform": np.ones_like(noise),
        "nearly uniform": 1 + noise / 1000,
        "one pixel": 1.0 * (noise == noise.max()),
        "half empty": noise * (np.arange(64) < 32),
        "thirty decades": 10 ** (-30 * noise),
    }[kind]
    exact = Sphere().normalise(values)
    kept = rounded(exact, Sphere(), 2)
    assert np.array_equal(kept > 0, exact > 0) and Sphere().mean(kept) == pytest.approx(1, abs=1e-4)
    assert (kept - exact).var() <= 0.002 * exact.var()
