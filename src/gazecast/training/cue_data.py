"""Which of the default model's numbers are fitted on which clips."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from gazecast.cues.speaking import Odds
from gazecast.gaze.dataset import read_dataset
from gazecast.models.default.weights import Fitted, Weights
from gazecast.staging.calls import Call
from gazecast.training.cue_weights import Example, fit_weights, from_densities, from_fixations
from gazecast.training.pictures import training_photos
from gazecast.training.speaking import Turns, annotated_turns, fit_odds, staged_turns

T = TypeVar("T")
_STILL = ("appearance", "prior", "spread", "stray")
_VIDEO = (*_STILL, "motion", "slow", "inertia_s", "speaker", "turn_s")
# The 360 clips carry a faint, moving trace of another model's map. Fitting `slow` on them would learn to follow it.
_SPHERE = ("appearance", "prior", "motion", "inertia_s", "blur")


@dataclass(frozen=True)
class CueData:
    photos: list[Example]  # which the network did not learn from
    sequences: list[Example]
    conversations: dict[str, Example]  # by file name, as are the next two
    turns: dict[str, Turns]
    spheres: dict[str, Example]
    calls: list[Turns]

    @classmethod
    def gather(cls, data: Path, calls: Iterable[Call], weights: Path) -> "CueData":
        spheres = {path: np.load(path.with_suffix(".npz")) for path in sorted((data / "odv").glob("*.mp4"))}
        return cls(
            [from_fixations(photo, weights) for photo in training_photos(data)[1]],
            [from_fixations(clip, weights) for clip in read_dataset(data / "sequences", "train")],
            {clip.path.name: from_fixations(clip, weights) for clip in read_dataset(data / "conversations", "val")},
            dict(annotated_turns(data / "conversations", weights)),
            {path.name: from_densities(path, maps["times"], maps["gaze"], weights) for path, maps in spheres.items()},
            [staged_turns(call, weights) for call in calls],
        )

    def fit(self, left_out: Collection[str] = ()) -> Fitted:
        """Without the clips of those names."""

        def kept(clips: dict[str, T]) -> list[T]:
            return [clip for name, clip in clips.items() if name not in left_out]

        odds = fit_odds(kept(self.turns), self.calls)
        still = fit_weights([self.photos], Weights(), Odds(), _STILL)
        video = fit_weights([self.sequences, kept(self.conversations)], Weights(prior=4), odds, _VIDEO)
        sphere = fit_weights([kept(self.spheres)], replace(video, prior=7), odds, _SPHERE)
        # Nobody talks in a still, and no 360 stills with gaze are at hand.
        stills = {"plane still": replace(still, speaker=0), "sphere still": replace(sphere, speaker=0)}
        return Fitted(odds, {"plane video": video, "sphere video": sphere, **stills})
