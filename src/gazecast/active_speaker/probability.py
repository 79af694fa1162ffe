"""From the networks' scores to the probability that each face is talking.

Each face has a hidden Markov model whose state has two parts. Its mouth rests or moves, which changes within a
second. And it is tied to the sound at one of several lags, or not at all (muted or dubbed), which lasts through
pauses. The forward-backward algorithm (Rabiner 1989) weighs all that came before and after a moment.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import exp
from pathlib import Path
from typing import NamedTuple

import cv2
import msgspec
import numpy as np

from gazecast.active_speaker.lip_sync import LAGS, Scores
from gazecast.active_speaker.network_inputs import FRAME_RATE_HZ, resampled
from gazecast.geometry import Array

FILE = "speaking.json"
STEP_FRAMES = 5  # in one step of the model
_STEP_S = STEP_FRAMES / FRAME_RATE_HZ
_LAG_STEPS = np.round(LAGS / STEP_FRAMES).astype(int)
# Most files are within two frames of sync, calls are often a quarter of a second out, and a few files far more.
_LAG_PRIOR = np.exp(-0.5 * (LAGS / 2.5) ** 2) + 0.15 * (np.abs(LAGS) <= 7) + 0.03
_UNSEEN = -0.03  # a step's log odds for a mouth that is too small to see: more likely listening
_PAUSE_STEPS = 4  # a silence of up to this long lies within a phrase
_NO_SOUND_STEPS = 5  # after this long without sound, mouths alone decide
_SHARED_DOUBT = 5.0  # a face vouches for a lag once its evidence for it is this many times that against
_SURE = 4.0  # log odds; lips are never so sure that direction could not overrule them
# No labelled data is at hand to fit these two.
_AIM = 3.0  # log odds for a face from which a clear ambisonic sound comes
_SIDE = 9.0  # log odds against a face that is half a picture farther from a clear stereo source than a rival


@dataclass(frozen=True)
class SpeakingWeights:
    """How far the networks' scores are believed, and how people behave."""

    moving: float = 0.6  # the gain on a step's mean log odds that the mouth moves
    moving_bias: float = 0.0  # taken off those log odds first
    unheard_bias: float = 0.0  # and this too where there is no sound
    sync: float = 0.6  # the gain on the log likelihood ratio of lip sync
    sync_bias: float = 0.0  # added to that ratio in each step of speech
    silence: float = 0.5  # log odds against a mouth that is tied to the sound moving in a step without speech
    overlap: float = 0.3  # log odds for that tie in a step in which voices overlap
    phrase_s: float = 3.0  # how long a mouth rests or moves
    tie_s: float = 15.0  # how long its tie to the sound lasts
    tied: float = 1.0  # the log odds of that tie, to start with
    shared: float = 1.0  # what is added to the prior of a lag at which another face is surely in sync

    @classmethod
    def read(cls, folder: Path) -> "SpeakingWeights":
        return msgspec.json.decode((folder / FILE).read_bytes(), type=cls)


class Placement(NamedTuple):
    """Where faces are and sound comes from, at some moments."""

    times: Array  # (moments,)
    across: Array  # (moments, faces): from -1 at the picture's left edge to 1 at its right; NaN where not shown
    aim: Array  # (moments, faces): from -1, a clear ambisonic sound comes from elsewhere, to 1, from this face
    pan: Array  # (moments,): from -1, stereo sound is clearly on the left, to 1


class Probabilities(NamedTuple):
    speaking: Array  # (moments, faces): the face makes the speech that is heard
    mouthing: Array  # (moments, faces): its mouth moves as in speech, heard or not
    speech: Array  # (moments,): anyone talks; NaN without sound


class _Sound(NamedTuple):
    """For each step."""

    present: Array  # whether there is any sound
    speech: Array  # the probability of speech
    phrase: Array  # the same with short pauses filled in
    overlap: Array  # the probability that voices overlap


def probabilities(scores: Scores, placement: Placement, weights: SpeakingWeights) -> Probabilities:
    """At the placement's times. Past the scores' end, their last step holds."""
    step_times, sound = _by_step(scores.times).mean(axis=-1), _sound_by_step(scores)
    first_step = max(0, int(np.searchsorted(step_times, placement.times[0])) - 1)

    def at_moments(values: Array) -> Array:
        return resampled(values, step_times[-len(values) :], placement.times)

    present, phrase, overlap = at_moments(np.column_stack([sound.present, sound.phrase, sound.overlap])).T
    heard = present > 0.5
    speech = np.where(heard, phrase, np.nan)
    faces = placement.across.shape[1]
    if not faces:
        return Probabilities(placement.across, placement.across, speech)

    likelihoods = _log_likelihoods(scores, sound, weights)
    _share_lags(likelihoods, np.asarray(_by_step(np.isfinite(scores.moving)).any(axis=-1)), weights)
    moves = _posteriors(likelihoods[:, :faces], first_step, weights)[:, :, 1]
    with_speech = moves[..., :-1] * _at_each_lag(sound.phrase)[first_step:, None]
    shown = np.isfinite(placement.across)
    mouthing, tied = at_moments(moves.sum(axis=-1)) * shown, at_moments(with_speech.sum(axis=-1)) * shown
    own = np.where(heard[:, None], tied, mouthing)
    return Probabilities(_with_direction(own, overlap, placement) * shown, mouthing, speech)


def _by_step(values: Array) -> Array:
    return values.reshape(*values.shape[:-1], -1, STEP_FRAMES)


def _sound_by_step(scores: Scores) -> _Sound:
    arrived = np.asarray(_by_step(np.isfinite(scores.speech)).any(axis=-1), np.uint8)
    present = cv2.dilate(arrived, np.ones((2 * _NO_SOUND_STEPS + 1, 1), np.uint8)).ravel()
    speech = _by_step(np.nan_to_num(scores.speech))
    phrase = cv2.morphologyEx(speech.max(axis=-1), cv2.MORPH_CLOSE, np.ones((_PAUSE_STEPS + 1, 1), np.uint8)).ravel()
    return _Sound(present, speech.mean(axis=-1), phrase, _by_step(scores.overlap).mean(axis=-1))


def _at_each_lag(values: Array) -> Array:
    """(steps, lags): what the sound does that long after each step."""
    return values.take(np.arange(len(values))[:, None] + _LAG_STEPS, mode="clip")


def _log_likelihoods(scores: Scores, sound: _Sound, weights: SpeakingWeights) -> Array:
    """(steps, faces, 2, lags + 1): resting or moving, and tied at each lag or untied."""
    faces, steps = len(scores.moving), len(sound.speech)
    bias = weights.moving_bias + weights.unheard_bias * (1 - sound.present)
    moving = weights.moving * (_by_step(scores.moving) - bias[:, None])
    seen = np.isfinite(moving)
    sync = scores.sync.reshape(faces, steps, STEP_FRAMES, -1).sum(axis=2).transpose(1, 0, 2)
    suits = weights.sync_bias * sound.speech + weights.overlap * sound.overlap - weights.silence * (1 - sound.phrase)
    suits = _at_each_lag(suits * sound.present)[:, None] * seen.mean(axis=-1).T[..., None]
    likelihoods = np.zeros((steps, faces, 2, len(LAGS) + 1))
    likelihoods[:, :, 1] = np.where(seen, moving, _UNSEEN).mean(axis=-1).T[..., None]
    likelihoods[:, :, 1, :-1] += weights.sync * sync + suits
    return likelihoods


def _share_lags(log_likelihoods: Array, seen: Array, weights: SpeakingWeights) -> None:
    """Favour, as each face appears, the lag at which others are in sync: a short shot says little on its own."""
    tie_prior = _tie_prior(weights)
    tied, untied = log_likelihoods[:, :, 1, :-1], log_likelihoods[:, :, 1, -1:]
    evidence = ((tied - untied) * (untied > 0)).sum(axis=0).clip(-50, 50)  # (faces, lags), while the mouth moves
    beliefs = np.exp(evidence) * tie_prior[:-1]
    beliefs /= beliefs.sum(axis=1, keepdims=True) + _SHARED_DOUBT
    others = (beliefs.sum(axis=0) - beliefs).clip(0)
    others /= np.maximum(others.sum(axis=1, keepdims=True), 1)
    bonus = np.log1p(abs(weights.shared) * others / tie_prior[:-1])
    log_likelihoods[seen.argmax(axis=1), np.arange(len(seen)), :, :-1] += bonus[:, None]


def _tie_prior(weights: SpeakingWeights) -> Array:
    """For each lag, and last for no tie."""
    return np.r_[exp(weights.tied) * _LAG_PRIOR / _LAG_PRIOR.sum(), 1] / (1 + exp(weights.tied))


@lru_cache(maxsize=1)
def _chain(weights: SpeakingWeights) -> tuple[Array, Array]:
    """The states' prior, and the matrix of transitions from row to column."""

    def transitions(prior: Array, lasts_s: float) -> Array:
        kept = exp(-_STEP_S / lasts_s)
        return kept * np.eye(len(prior)) + (1 - kept) * prior

    mouth, tie = np.array([0.5, 0.5]), _tie_prior(weights)
    return np.kron(mouth, tie), np.kron(transitions(mouth, weights.phrase_s), transitions(tie, weights.tie_s))


def _posteriors(log_likelihoods: Array, first_step: int, weights: SpeakingWeights) -> Array:
    """Each state's probability from `first_step` on, by the forward-backward algorithm.

    The history is short enough that doubles hold the products without scaling at each step.
    """
    prior, transitions = _chain(weights)
    flat = log_likelihoods.reshape(*log_likelihoods.shape[:2], -1)
    likelihoods = np.exp((flat - flat.max(axis=-1, keepdims=True)).clip(min=-10))
    forward = np.empty_like(likelihoods)
    expected = prior
    for step, likelihood in enumerate(likelihoods):
        forward[step] = expected * likelihood
        expected = forward[step] @ transitions
    backward = np.ones_like(likelihoods)
    for step in range(len(likelihoods) - 1, first_step, -1):
        backward[step - 1] = (backward[step] * likelihoods[step]) @ transitions.T
    joint = forward[first_step:] * backward[first_step:]
    return (joint / joint.sum(axis=-1, keepdims=True)).reshape(-1, *log_likelihoods.shape[1:])


def _with_direction(own: Array, overlap: Array, placement: Placement) -> Array:
    """What the lips say of each face, joined with where the sound comes from."""
    odds = np.log((own + 1e-9) / (1 - own.clip(max=1) + 1e-9)).clip(max=_SURE) + _AIM * placement.aim
    # Stereo only chooses between faces whose lips both fit. So an unbalanced recording of one talker changes nothing.
    towards = placement.pan[:, None] * np.nan_to_num(placement.across)
    nearer = (towards[:, None] - towards[..., None]).clip(0, 1)  # (moments, face, rival)
    misplaced = (nearer * own[:, None] ** 2).max(axis=-1)
    odds -= _SIDE * (1 - overlap[:, None]) * misplaced
    return (1 + np.tanh(odds / 2)) / 2
