"""Viewers begin a 360 video facing forward."""

from dataclasses import replace

import made
import numpy as np
import pytest

import gazecast
from gazecast.models.default import DefaultModel
from gazecast.models.default.cues.start import StartCue
from recipes.cues.start import Headings, fit_start

ROOM = made.panorama(64)


def front_share(density):
    """Within 45 degrees of longitude of the middle."""
    width = density.shape[1]
    return density[:, 3 * width // 8 : 5 * width // 8].sum() / density.sum()


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Its clock starts late, as a broadcast's does."""
    path = tmp_path_factory.mktemp("start") / "a.mkv"
    return made.write(path, [ROOM] * 5, times=[100, 100.5, 106, 139, 140])


def test_the_pull_of_the_front_fades_and_an_excerpt_has_none(video):
    forward, anywhere = (gazecast.predict(video, projection="360", start=start) for start in ("forward", "anywhere"))
    assert front_share(forward[0]) > 0.85 > front_share(forward[2]) > front_share(anywhere[2])
    assert front_share(anywhere[0]) < 0.5
    assert forward[-1] == pytest.approx(anywhere[-1], rel=0.01)


def test_a_later_chunk_does_not_start_again(video):
    chunk = replace(gazecast.open_clip(video, projection="360"), span=(130, 150))
    assert front_share(next(DefaultModel().estimates(chunk)).density) < 0.5


def test_flat_video_and_stills_have_no_front(video, tmp_path):
    for path, projection in ((video, "flat"), (made.write_still(tmp_path / "a.png", ROOM), "360")):
        maps = [gazecast.predict(path, projection=projection, start=start)[0] for start in ("forward", "anywhere")]
        assert np.array_equal(*maps)


def test_the_first_segment_of_tiles_leaves_out_the_back(video):
    first = gazecast.tiles(gazecast.predict(video, projection="360"), segment_s=0.5)["segments"][0]
    seen = np.array(first["probability"])[1]
    assert seen[3:5].min() > 0.8 and seen[[0, 7]].max() < 0.15


@pytest.mark.parametrize(("start", "least", "most"), [("forward", 0.85, 1), ("anywhere", 0, 0.5)])
def test_a_call_starts_at_its_first_frame(start, least, most):
    [(_, density)] = gazecast.Live(projection="360", start=start).push_frame(5000.0, ROOM)
    assert least < front_share(density) < most


def test_the_fit_recovers_how_fast_viewers_turn_away():
    random, times = np.random.default_rng(0), np.arange(0, 30, 0.25)

    def viewing():
        facing = random.normal(0, np.hypot(15, 5 * times))
        return times, np.where(times < random.exponential(3), facing, random.uniform(-180, 180, len(times)))

    cue = fit_start([Headings.of(viewing() for _ in range(400))])
    assert (cue.fade_s, cue.turning_deg_s) == pytest.approx((3, 5), rel=0.25)
    assert StartCue().density(np.linspace(-np.pi, np.pi, 360, endpoint=False), 2.0).mean() == pytest.approx(1)
