"""Fitting how far each trait says that two tracks show one person."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from gazecast.active_speaker.people import Matrix, PeopleWeights, log_distances
from gazecast.active_speaker.traits import TRAITS, Traits
from gazecast.geometry import Array
from gazecast.media import Layout, Picture, open_clip
from gazecast.perception.appearance import AppearanceNetwork
from gazecast.perception.spectra import Spectra, spectra_of
from gazecast.synthetic.edits import SHAPE, Camera

_WHITENED = ("colours", "features")
_SHRINKAGE, _AXES = 0.1, 20
_LOOKS = 2  # pictures of each shot
_OTHER_RECORDINGS = 0.25  # the share of the right pairs' weight that goes to a person in another place or outfit
_ONE_STUDIO = 0.3  # the share of the wrong pairs' weight that goes to two people in the same place
_SILENT_SHARE = 0.4  # of pairs in which one of the two never talks


class Shot(NamedTuple):
    person: str
    studio: str  # people who share a backdrop, lamps and a microphone share this
    clip: Path
    traits: Traits


def film_shots(clips: Sequence[tuple[str, str, Path]], weights: Path) -> Iterator[Shot]:
    """For each (person, studio, clip), its two halves through two random cameras."""
    layout = Layout(SHAPE)
    network = AppearanceNetwork(layout.surface, weights)
    for number, (person, studio, path) in enumerate(clips):
        random, clip = np.random.default_rng(number), open_clip(path, projection="flat", audio="mono")
        spectra, length_s = spectra_of(clip.blocks()), min(clip.duration_s, 8)
        pictures = list(islice(clip.pictures(2 * _LOOKS / length_s), 2 * _LOOKS))
        for half in range(2):
            camera, traits = Camera.random(random), Traits()
            for _, picture in pictures[half * _LOOKS :][:_LOOKS]:
                appearance = network.run(Picture.from_rgb(camera.film(_square(picture)), layout))
                for face in appearance.faces[:1]:
                    traits.see(appearance.image, face, layout.surface)
            start_s, heard_s = half * length_s / 2, random.uniform(0.3, 1) * length_s / 2
            for first_s in np.arange(start_s, start_s + heard_s, 1 / 6):
                if (within := (first_s <= spectra.times) & (spectra.times < first_s + 1 / 6)).any():
                    traits.hear([Spectra(spectra.times[within], spectra.values[:, within])])
            if traits.reliability("colours"):
                yield Shot(person, studio, path, traits)


def _square(picture: Picture) -> Array:
    image = picture.rgb(picture.layout.shape)
    left = (image.shape[1] - len(image)) // 2
    return cv2.resize(image[:, left : left + len(image)], (160, 160), interpolation=cv2.INTER_AREA)


def _whitening(shots: Sequence[Shot], name: str) -> Matrix:
    """By the covariance within a clip (Hatch, Kajarekar and Stolcke 2006), keeping the axes that vary the most."""
    measured = [shot for shot in shots if shot.traits.reliability(name)]
    vectors = np.array([shot.traits.mean(name) for shot in measured])
    clips = np.array([str(shot.clip) for shot in measured])
    within = np.cov(vectors - [vectors[clips == clip].mean(axis=0) for clip in clips], rowvar=False)
    variances, axes = np.linalg.eigh(within + _SHRINKAGE * within.diagonal().mean() * np.eye(len(within)))
    matrix = axes / np.sqrt(variances)
    widest = np.linalg.eigh(np.cov(vectors @ matrix, rowvar=False))[1][:, -_AXES:]
    return (matrix @ widest).round(4).tolist()


def fit_people(shots: Sequence[Shot]) -> PeopleWeights:
    pairs = np.triu_indices(len(shots), 1)

    def share(field: str) -> Array:
        values = np.array([str(getattr(shot, field)) for shot in shots])
        return values[pairs[0]] == values[pairs[1]]

    person, clip, studio = share("person"), share("clip"), share("studio")
    kinds = [
        (clip, 1 - _OTHER_RECORDINGS),
        (person & ~clip, _OTHER_RECORDINGS),
        (~person & studio, _ONE_STUDIO),
        (~person & ~studio, 1 - _ONE_STUDIO),
    ]
    importance = sum(kind * weight / max(1, kind.sum()) for kind, weight in kinds)
    traits = [shot.traits for shot in shots]
    both_talk = np.random.default_rng(0).random(len(person)) > _SILENT_SHARE
    whitening = {name: _whitening(shots, name) for name in _WHITENED}
    even, columns = {}, []
    for name in TRAITS:
        distances, reliability = (values[pairs] for values in log_distances(traits, traits, name, whitening.get(name)))
        even[name] = round(float(np.average(distances, weights=importance * reliability + 1e-12)), 3)
        columns.append((even[name] - distances) * reliability * (both_talk if name == "pitch" else 1))
    fitted = LogisticRegression(C=200).fit(np.column_stack(columns), person, sample_weight=importance)
    slopes = dict(zip(TRAITS, fitted.coef_[0].clip(0).round(3).tolist(), strict=True))
    return PeopleWeights(even, slopes, round(float(fitted.intercept_[0]), 3), whitening)
