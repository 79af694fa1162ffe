"""The sound that a player would play is the sound that is heard."""

import made
import numpy as np
import pytest

from gazecast.media import open_clip
from gazecast.media.audio.feed import RecentSound

VOICE = made.voice(1.0)
SILENT = 0 * VOICE
FLAT = [made.texture(36, 64)] * 25


def heard(path, **options):
    return np.hstack([block.samples for block in open_clip(path, **options).blocks()])


def write(path, sound, layout=None):
    return made.write(path, FLAT, sound=sound, layout=layout, sound_codec="flac")


@pytest.mark.parametrize(
    ("sound", "layout", "side"),
    [
        ([VOICE, SILENT], "stereo", 1),
        ([SILENT, VOICE], "stereo", -1),
        ([VOICE, VOICE], "stereo", 0),
        ([SILENT, SILENT, VOICE, SILENT, SILENT, SILENT], "5.1", 0),
        ([SILENT, SILENT, SILENT, SILENT, VOICE, SILENT], "5.1", 1),
        ([SILENT, SILENT, SILENT, VOICE], "quad", -1),
    ],
)
def test_loudspeakers_on_flat_video_give_mid_and_side(tmp_path, sound, layout, side):
    path = write(tmp_path / "a.mkv", sound, layout)
    mid_and_side = heard(path)
    assert len(mid_and_side) == 2 and mid_and_side[0].std() > 0.1 * VOICE.std()
    assert mid_and_side[1] == pytest.approx(side * mid_and_side[0], abs=1e-4)
    assert np.array_equal(heard(path, audio="mono"), mid_and_side[:1])
    assert np.array_equal(heard(path, projection="360", audio="speakers"), mid_and_side[:1])
    assert len(RecentSound(open_clip(path).blocks(), 0.5).until(0.8)) == 1


@pytest.mark.parametrize("audio", ["auto", "mono"])
@pytest.mark.parametrize("gain", [1, 0.7])
def test_opposite_phase_does_not_cancel(tmp_path, audio, gain):
    plain = heard(write(tmp_path / "a.mkv", [VOICE, gain * VOICE]), audio=audio)
    assert heard(write(tmp_path / "b.mkv", [VOICE, -gain * VOICE]), audio=audio) == pytest.approx(plain, abs=1e-4)


def test_unrelated_sides_are_simply_averaged(tmp_path):
    left, right = VOICE, made.voice(1.0, seed=4)
    mono = heard(write(tmp_path / "mono.mkv", [(left + right) / 2]))
    assert heard(write(tmp_path / "a.mkv", [left, right]))[:1] == pytest.approx(mono, abs=1e-4)
