"""The speaker stage's parts, on made-up scores, detections and traits."""

import made
import numpy as np
import pandas as pd
import pytest

import gazecast
from gazecast.active_speaker import people
from gazecast.active_speaker.lip_sync import HISTORY_FRAMES, LAGS, Scores
from gazecast.active_speaker.mouths import MouthCrops, crop_window
from gazecast.active_speaker.probability import Placement, SpeakingWeights, probabilities
from gazecast.active_speaker.tracks import FaceTracker
from gazecast.active_speaker.traits import Traits
from gazecast.geometry import Plane, Sphere
from gazecast.perception.faces import Face
from gazecast.perception.runtime import WEIGHTS
from gazecast.reports.speakers import as_rttm

TIMES = np.arange(HISTORY_FRAMES) / 25
STILL, UNHEARD = "still", "unheard"


def judged(mouths, *, speech=1.0, overlap=0.0, pan=0.0, at=5.0):
    """Each mouth is STILL, UNHEARD, or in sync at that lag. The faces sit evenly from left to right."""
    moving = np.array([np.full(HISTORY_FRAMES, -3.5 if mouth == STILL else 3.0) for mouth in mouths])
    by_lag = [np.where(LAGS.astype(object) == mouth, 0.3, -0.3) for mouth in mouths]
    sync = np.repeat(np.array(by_lag)[:, None], HISTORY_FRAMES, axis=1) * np.isfinite(speech + 0 * TIMES)[:, None]
    scores = Scores(TIMES, moving, sync, speech + 0 * TIMES, overlap + 0 * TIMES)
    across = (2 * np.arange(len(mouths))[None] + 1) / len(mouths) - 1
    placement = Placement(np.array([at]), across, 0 * across, np.array([pan]))
    found = probabilities(scores, placement, SpeakingWeights.read(WEIGHTS))
    return found.speaking[0], found.mouthing[0]


@pytest.mark.parametrize("lag", [-15, -6, 0, 6, 15])
def test_only_lips_in_sync_speak_but_all_that_move_are_mouthing(lag):
    speaking, mouthing = judged([STILL, UNHEARD, lag])
    assert speaking == pytest.approx([0, 0, 1], abs=0.15)
    assert mouthing == pytest.approx([0, 1, 1], abs=0.15)


def test_mouths_alone_decide_once_the_sound_has_stopped_arriving():
    speech = np.where(TIMES < 5, 1, np.nan)
    assert judged([STILL, UNHEARD], speech=speech, at=3)[0] == pytest.approx([0, 0], abs=0.2)
    assert judged([STILL, UNHEARD], speech=speech, at=8)[0] == pytest.approx([0, 1], abs=0.2)


def test_stereo_chooses_only_between_faces_that_fit_one_voice():
    assert judged([0, 0], pan=1)[0] == pytest.approx([0, 1], abs=0.15)
    assert judged([0, 0], pan=-1)[0] == pytest.approx([1, 0], abs=0.15)
    assert judged([0, 0], pan=1, overlap=0.95)[0] == pytest.approx([1, 1], abs=0.15)
    for other in (STILL, UNHEARD):
        assert judged([0, other], pan=1)[0] == pytest.approx(judged([0, other])[0], abs=0.01)


def test_probabilities_stay_probabilities_whatever_the_scores():
    random = np.random.default_rng(0)
    for faces in random.integers(1, 6, 20):
        scale = 10 ** random.uniform(-2, 2)
        moving = random.normal(0, scale, (faces, HISTORY_FRAMES))
        moving[:, : random.integers(HISTORY_FRAMES)] = np.nan
        sync = random.normal(0, scale, (faces, HISTORY_FRAMES, len(LAGS)))
        scores = Scores(TIMES, moving, sync, *random.random((2, HISTORY_FRAMES)))
        placement = Placement(np.array([0.0, 5, 20]), *random.uniform(-1, 1, (2, 3, faces)), random.uniform(-1, 1, 3))
        found = np.array(probabilities(scores, placement, SpeakingWeights())[:2])
        assert ((found >= 0) & (found <= 1 + 1e-6)).all()


def test_a_crop_is_the_same_wherever_the_seam_lies():
    random, panorama = np.random.default_rng(0), made.texture(200, 400)[..., 0]
    for _ in range(20):
        x, y, side, turn = random.random(), random.uniform(0.2, 0.8), random.uniform(0.03, 0.2), random.integers(400)
        turned = crop_window(np.roll(panorama, turn, axis=1), (x + turn / 400) % 1, y, side, Sphere())
        assert np.abs(turned.astype(int) - crop_window(panorama, x, y, side, Sphere())).max() <= 1


@pytest.mark.parametrize("corner", [(0, 0), (1, 1), (-0.3, 0.5), (0.5, 1.4)])
def test_a_crop_past_the_edge_repeats_it(corner):
    assert (crop_window(np.full((90, 160), 7, np.uint8), *corner, 0.2, Plane()) == 7).all()


def face(confidence=0.9, x=0.5):
    return Face(np.array([x, 0.5]), np.array([0.25, 0.45]), np.array([0, 0.1]), confidence, np.array([0, -0.05]))


def test_hindsight_drops_a_slip_and_keeps_a_face_that_starts_faint():
    tracker = FaceTracker(Plane())
    for step in range(7):
        slip = [face(0.55, 0.2)] if step == 1 else []
        tracker.update(step / 6, [face(0.35 if step < 2 else 0.9, 0.8), *slip], cut=False)
    real, slipped = tracker.tracks
    assert real.is_real(0)
    assert not any(slipped.is_real(step / 6) for step in range(7))


def traits_of(seed):
    traits, surface = Traits(), Plane()
    traits.see(made.texture(*surface.canvas.shape, seed), face(), surface)
    return traits


@pytest.mark.parametrize("most_clustered", [1500, 12])
def test_tracks_that_look_alike_are_one_person_unless_seen_together(monkeypatch, most_clustered):
    monkeypatch.setattr(people, "_MOST_CLUSTERED", most_clustered)
    looks, weights = [traits_of(seed) for seed in range(3)], people.PeopleWeights.read(WEIGHTS)
    starts = np.arange(30.0)
    in_turn = people.group_tracks(looks * 10, np.column_stack([starts, starts + 0.5]), weights)
    assert in_turn.tolist() == [1, 2, 3] * 10
    starts = np.random.default_rng(0).uniform(0, 10, 30)
    twins = people.group_tracks(looks[:1] * 30, np.column_stack([starts, starts + 1]), weights)
    for person in set(twins):
        assert (np.diff(np.sort(starts[twins == person])) > 1).all()


def test_a_persons_turn_runs_across_a_cut_and_unseen_speech_has_its_own_label():
    times = np.arange(50) / 25
    table = pd.DataFrame({"time_s": times, "track": 1 + (times >= 1), "speaking": 0.9, "person": 1})
    table.attrs["offscreen"] = [(2.5, 4.0)]
    assert gazecast.turns(table).to_numpy() == pytest.approx(np.array([[1, 0, 1], [2, 1, 2]]))
    assert as_rttm(table, "a b").splitlines() == [
        "SPEAKER a_b 1 0.000 2.000 <NA> <NA> person1 <NA> <NA>",
        "SPEAKER a_b 1 2.500 1.500 <NA> <NA> offscreen <NA> <NA>",
    ]
    with pytest.raises(gazecast.UsageError, match="no column person"):
        gazecast.turns(table.drop(columns="person"), by="person")


@pytest.mark.parametrize(("fps", "judged_share"), [(1, 0), (2, 0), (5, 1), (25, 1)])
def test_lips_are_not_judged_between_frames_that_lie_far_apart(fps, judged_share):
    crops = MouthCrops(Plane())
    crops.aim(Face(np.full(2, 0.5), np.full(2, 0.5), np.zeros(2), 0.9))
    for number in range(3 * fps + 1):
        crops.cut(number / fps, np.zeros((64, 64), np.uint8))
    _, seen = crops.take(1, 50)
    assert seen.mean() == judged_share
