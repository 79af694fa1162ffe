"""Learning which lip movements go with which changes of sound, by canonical correlation on people talking."""

import json
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.linalg import fractional_matrix_power

from gazecast.active_speaker.detector import FILTERS
from gazecast.active_speaker.lips import lip_motion
from gazecast.active_speaker.speech import band_changes, fine_energies
from gazecast.active_speaker.synchrony import LAGS_S, Filters, correlations, heard_at, steady
from gazecast.files import atomic
from gazecast.geometry import Array
from gazecast.media import open_clip
from gazecast.perception.appearance import AppearanceNetwork
from gazecast.perception.features import LIP_RATE_HZ
from gazecast.perception.spectra import spectra_of

_COMPONENTS = 2  # roughly opening and rounding
_LONGEST_S = 20  # so that no one person dominates


class Talker(NamedTuple):
    lips: Array  # (samples, features)
    sound: Array  # (lags, samples, bands)


def read_talker(path: Path, weights: Path) -> Talker:
    clip = open_clip(path, projection="flat")
    appearance, times, features = AppearanceNetwork(clip.surface, weights), [], []
    for (then, before), (now, after) in pairwise(clip.pictures(LIP_RATE_HZ)):
        if now > _LONGEST_S:
            break
        for face in appearance.run(before).faces[:1]:
            if moved := lip_motion(before.grey, after.grey, face, clip.surface):
                times.append((then + now) / 2)
                features.append(moved[0].features)
    spectra = spectra_of(clip.blocks())
    heard = heard_at(np.add.outer(LAGS_S, times), spectra.times, band_changes(fine_energies(spectra)))
    return Talker(steady(np.array(features), np.ones(len(times))), heard)


def fit_filters(talkers: Iterable[Talker], out: Path) -> None:
    """Real recordings are out of step by unknown amounts, so filters and offsets are estimated in turn."""
    talkers = list(talkers)
    lags = [len(LAGS_S) // 2] * len(talkers)
    for _ in range(4):
        aligned = [talker.sound[lag] for talker, lag in zip(talkers, lags, strict=True)]
        filters = _canonical(np.vstack([talker.lips for talker in talkers]), np.vstack(aligned))
        lags = [int(correlations(t.lips @ filters.lips, t.sound @ filters.sound, np.ones(1)).argmax()) for t in talkers]
    with atomic(out / FILTERS) as draft:
        draft.write_text(json.dumps({name: part.round(5).tolist() for name, part in filters._asdict().items()}) + "\n")


def _canonical(lips: Array, sound: Array) -> Filters:
    def whitening(values: Array, ridge: float) -> Array:
        spread = values.T @ values / len(values)
        return fractional_matrix_power(spread + ridge * spread.diagonal().mean() * np.eye(len(spread)), -0.5).real

    for_lips, for_sound = whitening(lips, 0.3), whitening(sound, 0.1)
    left, strengths, right = np.linalg.svd(for_lips @ lips.T @ sound @ for_sound, full_matrices=False)
    weights = np.sqrt(strengths[:_COMPONENTS] / strengths[0])
    return Filters(for_lips @ left[:, :_COMPONENTS] * weights, for_sound @ right.T[:, :_COMPONENTS] * weights)
