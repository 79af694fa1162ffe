import made
import numpy as np
import pytest

import gazecast
from gazecast.geometry import Plane, peak
from gazecast.models.sidaty.flow import lucas_kanade
from gazecast.models.sidaty.fusions import fuse
from gazecast.models.sidaty.peaks import block_motion

VOICE = made.voice(3, 1)


def bump(x, height=1.0):
    return height * Plane().blob([x, 0.5], [0.03, 0.05], (45, 75))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("mean", (1, 1 / 3)), ("ns", (3, 1)), ("nm", (1, 1)), ("cns", (1.75, 1)), ("cnsp", (4.5, 2)), ("gnlns", (2, 0))],
)
def test_fusions_follow_their_formulas(name, expected):
    """With two people talking, GNLNS erases the auditory map."""
    fused = fuse(name, [bump(0.3, 2), bump(0.3, 1), bump(0.3, 0.7) + bump(0.7, 0.7)], [4, 4, 0.7], Plane())
    assert (fused[22, 22], fused[22, 52]) == pytest.approx(expected, abs=1e-3)


def test_flow_and_block_matching_measure_a_known_shift():
    scene = made.texture(128, 224)[..., 0]
    assert np.median(lucas_kanade(scene, np.roll(scene, (3, -5), (0, 1))), axis=(0, 1)) == pytest.approx(
        [-5, 3], abs=0.5
    )
    before = np.random.default_rng(0).integers(0, 255, (38, 70), np.uint8)
    after = before.copy()
    after[19:] = before[17:-2]
    assert block_motion(before, after).tolist() == [0] * 16 + [2] * 16


@pytest.mark.parametrize("speaker", ["paper", "default"])
def test_the_talking_face_gets_the_gaze(tmp_path, speaker):
    frames = made.side_by_side(made.mouthing(0 * VOICE), made.mouthing(VOICE))
    path = made.write(tmp_path / "a.mkv", frames, sound=VOICE, sound_codec="flac")
    heard = gazecast.predict(path, f"sidaty:speaker={speaker}:static=prior")[-1]
    assert peak(heard) == pytest.approx([0.75, 0.5], abs=0.1)
    without = gazecast.predict(path, "sidaty:static=prior:maps=static")[-1]
    assert without == pytest.approx(gazecast.predict(path, "prior")[0], abs=1e-3)


def test_it_runs_on_the_sphere(tmp_path):
    path = made.write(tmp_path / "a.mp4", [made.panorama(480, seats=[180]) // 2 + 64] * 8)
    assert made.degrees_between(peak(gazecast.predict(path, "sidaty")[-1]), 180) < 12
