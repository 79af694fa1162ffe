"""Which of the default model's weights for video are fitted on which clips, and in which order."""

import pickle
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from gazecast.datasets.dataset import Stimulus
from gazecast.datasets.layouts import open_dataset
from gazecast.files import atomic, stamp
from gazecast.media import open_clip
from gazecast.models.default.cues.appearance import AppearanceCue
from gazecast.models.default.cues.captions import CaptionCue
from gazecast.models.default.cues.faces import FaceCue
from gazecast.models.default.cues.motion import MotionCue
from gazecast.models.default.cues.recentring import RecentringCue
from gazecast.models.default.cues.speaker import SpeakerCue
from gazecast.models.default.cues.temporal import FUSION_PRIOR, TemporalCue
from gazecast.models.default.temporal.mixture import NamedCoefficients
from gazecast.models.default.weights import FILE, FusionWeights, Weights, read_weights, write_weights
from gazecast.training.cue_weights import Example, example_of, fit_weights
from recipes.cues.augmentation import augmented
from recipes.cues.start import fit_start, read_logs
from recipes.cues.temporal import Samples, fit_stage, samples_of

TRAINING_SETS = ("footage", "sequences")  # their train splits teach the temporal stage
PLANE_WEIGHTS = [
    ("appearance", "exponent"),
    ("faces", "lower"),
    *(("speaker", name) for name in SpeakerCue.fitted),
    *(("fusion", name) for name in ("prior", "inertia_s", "spread", "stray")),
]
# The 360 gaze was read from overlays that hide its low values, so a fitted exponent would be too sharp.
SPHERE_WEIGHTS = [("fusion", "prior"), ("fusion", "inertia_s"), ("fusion", "blur")]
_AUGMENTED_WEIGHT = 0.5  # beside the clip itself
_HEARD_FACE = 3.2  # the log gain of a face known by lip sync: about that of one known by the sound's direction
# The 360 clips carry a faint, moving trace of another model's map, which a fit of this exponent would learn to follow.
_SPHERE_MOTION = 0.5
# Clips of one scene share its weight, and are left out together.
_SAME_SCENE = {
    "RaceHorsesD": "RaceHorsesC",
    "BasketballDrillText": "BasketballDrill",
    "Male": "Female",
    "video18": "video16",
    "video20": "video16",
}

Clips = dict[str, Example]  # by name


def scene_of(name: str) -> str:
    return _SAME_SCENE.get(Path(name).stem, Path(name).stem)


@dataclass(frozen=True)
class CueData:
    sets: dict[str, Clips]  # the training sets, conversations and odv
    augmented: Clips

    @classmethod
    def gather(cls, data: Path, weights: Path, work: Path) -> "CueData":
        """Each clip is analysed by the networks in `weights` once, and kept in `work`."""
        networks = "-".join(stamp(path)[:4] for path in sorted(weights.glob("*.onnx")))

        def kept(name: str, analyse: Callable[[], Example]) -> Example:
            path = work / networks / f"{name}.pickle"
            if not path.exists():
                with atomic(path) as draft:
                    draft.write_bytes(pickle.dumps(analyse()))
            return pickle.loads(path.read_bytes())

        def example(stimulus: Stimulus) -> Example:
            """The start of a 360 video is fitted on other data, and must not be made up for here."""
            clip = open_clip(stimulus.path, projection=stimulus.projection, start="anywhere")
            return kept(stimulus.name, partial(example_of, stimulus, clip, weights))

        stimuli = {name: open_dataset(data / name).split("train") for name in TRAINING_SETS}
        harder = {
            each.name: kept(f"augmented {each.name}", partial(augmented, each, weights, seed))
            for seed, each in enumerate(each for own in stimuli.values() for each in own)
        }
        stimuli |= {name: open_dataset(data / name) for name in ("conversations", "odv")}
        sets = {name: {each.name: example(each) for each in own} for name, own in stimuli.items()}
        return cls(sets, {name: each for name, each in harder.items() if each.gaze})

    def stage(self, left_out: Collection[str] = ()) -> NamedCoefficients:
        """The temporal stage, fitted without the clips of those names."""
        scenes = [scene_of(name) for own in TRAINING_SETS for name in self.sets[own]]
        return fit_stage(
            [
                (samples, weight * scenes.count(scene_of(name)) ** -0.5)
                for name, samples, weight in self._samples
                if name not in left_out
            ]
        )

    def groups(self, *names: str) -> list[list[Example]]:
        return [list(self.sets[name].values()) for name in names]

    @cached_property
    def _samples(self) -> list[tuple[str, Samples, float]]:
        real = [(name, samples_of(each), 1.0) for own in TRAINING_SETS for name, each in self.sets[own].items()]
        return real + [(name, samples_of(each), _AUGMENTED_WEIGHT) for name, each in self.augmented.items()]


def plane_start(weights: Weights, stage: NamedCoefficients) -> Weights:
    """Where the fit for flat video starts. The other sound cues keep their weights."""
    parts = [
        AppearanceCue(),
        TemporalCue(coefficients=stage),
        MotionCue(exponent=0),
        RecentringCue(),
        FaceCue(),
        CaptionCue(),
        SpeakerCue(),
        FusionWeights(prior=FUSION_PRIOR, spread=0.05),
    ]
    return weights | {part.name: part for part in parts}


def sphere_start(weights: Weights, plane: Weights) -> Weights:
    """In a headset no cut recentres the viewer, text may appear unseen, and a face is a few pixels of the map."""
    parts = [
        AppearanceCue(),
        plane["temporal"],
        plane["speaker"],
        MotionCue(exponent=_SPHERE_MOTION),
        RecentringCue(pull=0),
        FaceCue(core=0),
        CaptionCue(share=0, stale=0),
        replace(plane["fusion"], prior=FUSION_PRIOR, blur=FusionWeights().blur),
    ]
    return weights | {part.name: part for part in parts}


def fit_video_weights(data: Path, work: Path, weights: Path) -> None:
    """Rewrite the settings for video in the cues.json of the folder `weights`."""
    path, clips = weights / FILE, CueData.gather(data, weights, work)
    settings = read_weights(path) if path.exists() else read_weights()
    start = plane_start(settings["plane video"], clips.stage())
    plane = fit_weights(clips.groups(*TRAINING_SETS, "conversations"), start, PLANE_WEIGHTS)
    plane["speaker"] = replace(plane["speaker"], lip_sync=max(0, _HEARD_FACE - plane["speaker"].talking))
    sphere = fit_weights(clips.groups("odv"), sphere_start(settings["sphere video"], plane), SPHERE_WEIGHTS)
    sphere["start"] = fit_start(list(read_logs(data / "logs").values()))
    write_weights(settings | {"plane video": plane, "sphere video": sphere}, path)
