"""Shot boundaries on edits of made pictures, at the lowest rate that is decoded and at a usual one."""

import made
import numpy as np
import pytest

from gazecast.perception.shots import CutDetector

FIRST, SECOND = (made.texture(108, 192, seed)[..., 0].astype(float) for seed in range(2))
pytestmark = pytest.mark.parametrize("fps", [12, 30])


def cuts(picture_at, fps, seconds=3):
    detector, noise = CutDetector(), np.random.default_rng(0).normal(0, 1, (2, *FIRST.shape))
    return [
        n / fps
        for n in range(seconds * fps)
        if detector.is_cut(n / fps, (picture_at(n / fps) + noise[n % 2]).clip(0, 255).astype(np.uint8))
    ]


def ramp(time, start, end):
    return np.interp(time, [start, end], [0, 1])


def letterboxed(picture):
    return np.pad(picture[22:-22], ((22, 22), (0, 0)), constant_values=16)


@pytest.mark.parametrize("look", [np.asarray, letterboxed, lambda picture: picture / 6])
def test_a_cut_is_found_at_its_frame(fps, look):
    assert cuts(lambda time: look(FIRST if time < 1 else SECOND), fps) == [1]


def test_fast_cutting(fps):
    assert cuts(lambda time: (FIRST, SECOND)[int(3 * time + 0.01) % 2], fps, 2) == pytest.approx(np.arange(1, 6) / 3)


def test_a_jump_cut_changes_only_the_subject(fps):
    def picture_at(time):
        picture = FIRST / 8 + 100
        picture[20:, 60:130] = (FIRST if time < 1 else SECOND)[20:, 60:130]
        return picture

    assert cuts(picture_at, fps) == [1]


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("hold_s", [0, 0.6])
def test_a_fade_counts_once_as_the_new_picture_appears(fps, level, hold_s):
    def picture_at(time):
        out, back = 1 - ramp(time, 0.5, 1.2), ramp(time, 1.2 + hold_s, 1.9 + hold_s)
        return level + out * (FIRST - level) + back * (SECOND - level)

    assert cuts(picture_at, fps) == [pytest.approx(1.4 + hold_s, abs=0.2)]


@pytest.mark.parametrize("length_s", [0.4, 1.2])
def test_a_dissolve_counts_once(fps, length_s):
    [found] = cuts(lambda time: FIRST + ramp(time, 1, 1 + length_s) * (SECOND - FIRST), fps)
    assert 1 < found <= 1 + length_s + 0.1


@pytest.mark.parametrize("gain", [1.3, 2, 20])
def test_a_flash_is_no_cut(fps, gain):
    assert cuts(lambda time: FIRST * (gain if 1 <= time < 1.1 else 1), fps) == []


@pytest.mark.parametrize("dark", [0.1, 0.3])
@pytest.mark.parametrize("rate_hz", [1.5, 4])
def test_a_strobe_is_no_cut_and_hides_none(fps, dark, rate_hz):
    def picture_at(time):
        return (FIRST if time < 2 else SECOND) * (1 if (time * rate_hz + 0.01) % 1 < 0.5 else dark)

    assert cuts(picture_at, fps) == [2]


def test_dimming_the_light_is_no_cut_and_hides_none(fps):
    assert cuts(lambda time: (FIRST if time < 2.5 else SECOND) * (1 - 0.8 * ramp(time, 0.3, 1)), fps) == [2.5]


def test_a_quickening_pan_is_no_cut(fps):
    scene = np.hstack([made.texture(108, 192, seed)[..., 0] for seed in range(4)])
    assert cuts(lambda time: scene[:, int(80 * time**2) :][:, :192], fps, 2) == []
