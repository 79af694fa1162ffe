"""Which of the default model's numbers are fitted on which clips."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from gazecast.active_speaker.probability import Odds
from gazecast.datasets.dataset import Stimulus
from gazecast.datasets.layouts import open_dataset
from gazecast.models.default.weights import Fitted, Weights
from gazecast.synthetic.calls import Call
from gazecast.training.cue_weights import Example, example_of, fit_weights
from recipes.appearance.pictures import training_photos
from recipes.speaker.speaking import Turns, annotated_turns, fit_odds, staged_turns

T = TypeVar("T")
_STILL = ("appearance", "prior", "spread", "stray")
_VIDEO = (*_STILL, "motion", "slow", "inertia_s", "speaker", "turn_s")
# The 360 clips carry a faint, moving trace of another model's map. Fitting the motion cue on them would learn to follow
# it, so there the density is simply taken to grow in step with speed.
_SPHERE, _SPHERE_MOTION = ("appearance", "prior", "inertia_s", "blur"), 1.0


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
        def examples(stimuli: Iterable[Stimulus]) -> dict[str, Example]:
            return {stimulus.name: example_of(stimulus, weights) for stimulus in stimuli}

        return cls(
            list(examples(training_photos(data)[1]).values()),
            list(examples(open_dataset(data / "sequences").split("train")).values()),
            examples(open_dataset(data / "conversations")),
            dict(annotated_turns(data / "conversations", weights)),
            examples(open_dataset(data / "odv")),
            [staged_turns(call, weights) for call in calls],
        )

    def fit(self, left_out: Collection[str] = ()) -> Fitted:
        """Without the clips of those names."""

        def kept(clips: dict[str, T]) -> list[T]:
            return [clip for name, clip in clips.items() if name not in left_out]

        odds = fit_odds(kept(self.turns), self.calls)
        still = fit_weights([self.photos], Weights(), Odds(), _STILL)
        video = fit_weights([self.sequences, kept(self.conversations)], Weights(prior=4), odds, _VIDEO)
        sphere = fit_weights([kept(self.spheres)], replace(video, prior=7, motion=_SPHERE_MOTION), odds, _SPHERE)
        # Nobody talks in a still, and no 360 stills with gaze are at hand.
        stills = {"plane still": replace(still, speaker=0), "sphere still": replace(sphere, speaker=0)}
        return Fitted(odds, {"plane video": video, "sphere video": sphere, **stills})
