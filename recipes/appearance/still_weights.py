"""The cue weights for stills, fitted for a new appearance network."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gazecast.datasets.layouts import open_dataset
from gazecast.media import open_clip
from gazecast.models.default.cue import Evidence
from gazecast.models.default.cues.appearance import AppearanceCue
from gazecast.models.default.fusion import evidence_of
from gazecast.models.default.weights import FILE, FusionWeights, read_weights, write_weights
from gazecast.perception.appearance import AppearanceNetwork
from gazecast.perception.features import FrameFeatures
from gazecast.training.cue_weights import Example, GazePixels, evidence_in, example_of, fit_weights
from recipes.appearance.pictures import GAZE_SETS, HOLD_OUT_EVERY, TEST_PANORAMAS

_FITTED = [("appearance", "exponent"), *(("fusion", name) for name in ("prior", "blur", "spread", "stray"))]
_STILLS_PER_CLIP = 3
_EXPLORING_FROM_S = 8


def fit_still_weights(data: Path, weights: Path) -> None:
    """Rewrite the two settings for stills in the cues.json of the folder `weights`."""
    path = weights / FILE
    settings = read_weights(path) if path.exists() else read_weights()
    held_out = [list(open_dataset(data / name).split("train"))[:: HOLD_OUT_EVERY[name]] for name in GAZE_SETS]
    pictures = [[example_of(each, each.clip, weights) for each in stimuli] for stimuli in held_out]
    plane = {"appearance": AppearanceCue(), "fusion": FusionWeights(prior=3, blur=0.005, spread=0.03)}
    settings["plane still"] |= fit_weights(pictures, plane, _FITTED)
    # No 360 still with gaze may be trained on, so two kinds of data stand in. Both are too coarse to fit a blur.
    panoramas = [list(_with_clip_gaze(data, weights)), list(_with_head_directions(data, weights))]
    sphere = {"appearance": AppearanceCue(), "fusion": FusionWeights(prior=8, blur=0.02)}
    settings["sphere still"] |= fit_weights(panoramas, sphere, _FITTED[:2])
    write_weights(settings, path)


def _with_clip_gaze(data: Path, weights: Path) -> Iterator[Example]:
    """Frames of 360 clips, each with the gaze of its whole clip."""
    for stimulus in open_dataset(data / "odv"):
        surface, clip = stimulus.surface, stimulus.clip
        densities = [stimulus.density(stimulus.gaze.at(time), surface.map_shape) for time in stimulus.times()]
        gaze = GazePixels.of(np.mean(densities, axis=0) * surface.weights(surface.map_shape))
        network = AppearanceNetwork(surface, weights)
        for _, picture in clip.pictures(_STILLS_PER_CLIP / clip.duration_s):
            evidence = evidence_of(surface, FrameFeatures(0.0, appearance=network.run_on_still(picture)), [])
            assert isinstance(evidence, Evidence)
            yield Example([evidence], {0: gaze})


def _with_head_directions(data: Path, weights: Path) -> Iterator[Example]:
    """A still of each AVTrack360 video, with where heads pointed once they had left the start."""
    points = defaultdict(list)
    for path in sorted((data / "logs" / "avtrack360").glob("*.json")):
        for viewing in json.loads(path.read_bytes())["data"]:
            samples = [each for each in viewing["pitch_yaw_roll_data_hmd"] if each["sec"] > _EXPLORING_FROM_S]
            places = [(0.5 + each["yaw"] / 360, 0.5 + each["pitch"] / 180) for each in samples]
            points[Path(viewing["filename"]).stem.zfill(2)] += places
    for path in sorted((data / "panoramas").glob("*.jpg")):
        if path.stem not in TEST_PANORAMAS and points[path.stem]:
            clip = open_clip(path, projection="360")
            counts = clip.surface.count(points[path.stem], clip.surface.map_shape)
            yield Example(evidence_in(clip, weights), {0: GazePixels.of(counts)})
