"""Left and right on flat video, and things that keep time with the sound."""

import made
import numpy as np
import pytest

import gazecast
from gazecast.media import RATE_HZ, Sound
from gazecast.perception.spectra import Spectrometer
from gazecast.perception.stereo import StereoPan
from gazecast.synthetic.beats import stage_pair
from gazecast.synthetic.sounds import babble, music

SECONDS = 4
VOICE = babble(SECONDS, RATE_HZ)
ROOM = np.random.default_rng(0).normal(0, 0.002, (2, len(VOICE)))
WIDE_BED = np.stack([music(SECONDS, RATE_HZ, 1), music(SECONDS, RATE_HZ, 2)])


def pans(stereo):
    """Placed and heard, six times a second after the first."""
    left, right = stereo
    spectrometer, follower, found = Spectrometer(), StereoPan(), []
    spectrometer.push(Sound(0.0, np.stack([left + right, left - right]).astype("f") / 2))
    for time in np.arange(1, 6 * SECONDS) / 6:
        follower.hear(spectrometer.take(time))
        found.append(follower.measure(time))
    return np.array(found[6:]).T


@pytest.mark.parametrize("behind", [ROOM, 0.05 * WIDE_BED + ROOM, 0 * ROOM], ids=["room", "music", "silence"])
@pytest.mark.parametrize("gains", [(1, 0.25), (1, 0)])
def test_a_panned_source_is_placed_and_swapping_sides_mirrors_it(gains, behind):
    mix = np.outer(gains, VOICE * (np.arange(len(VOICE)) > RATE_HZ / 3)) + behind
    assert pans(mix)[0].mean() < -0.6
    assert pans(mix[::-1]) == pytest.approx(-pans(mix), abs=1e-3)


@pytest.mark.parametrize(
    "mix",
    [
        VOICE + ROOM,
        WIDE_BED,
        VOICE + 0.3 * WIDE_BED,
        *((VOICE + ROOM) * [[1], [gain]] for gain in (0.7, 0.5, 0.25, 0)),
        np.outer([1, 0.5], VOICE),
        0 * ROOM,
    ],
    ids=["centre", "wide bed", "over a bed", "-3 dB", "-6 dB", "-12 dB", "dead channel", "gated", "silence"],
)
def test_a_wide_bed_or_an_unbalanced_recording_places_nothing(mix):
    assert np.abs(pans(mix)[0]).mean() < 0.05


def left_share(result, times):
    return np.mean([result.at(time)[:, : result.shape[1] // 2].mean() / 2 for time in times])


def test_hard_left_and_hard_right_give_different_maps(tmp_path):
    half = made.texture(90, 80)
    frames, voice = [np.hstack([half, half[:, ::-1]])] * 20, made.voice(2)
    shares = []
    for name, gains in (("left", (1, 0)), ("right", (0, 1))):
        sound = np.outer(gains, voice) + np.random.default_rng(0).normal(0, 0.002, (2, len(voice)))
        path = made.write(tmp_path / f"{name}.mkv", frames, fps=10, sound=sound, sound_codec="flac")
        shares.append(left_share(gazecast.predict(path), [1.2, 1.8]))
    assert shares[0] - shares[1] > 0.2


@pytest.mark.parametrize(("thing", "heard"), [("ball", 0), ("drum", 1), ("dog", 0)])
def test_the_thing_that_keeps_time_is_found(tmp_path, thing, heard):
    stage_pair(path := tmp_path / "pair.mp4", thing, heard)
    share = left_share(gazecast.predict(path), np.arange(2, 6, 0.25))
    assert (share, 1 - share)[heard] > 0.6
