"""Fitting how far the networks' scores are believed, on annotated conversations and on staged calls."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import approx_fprime, least_squares

from gazecast.active_speaker.detector import SpeakerDetector
from gazecast.active_speaker.lip_sync import Scores
from gazecast.active_speaker.probability import Placement, Probabilities, SpeakingWeights, probabilities
from gazecast.geometry import Array
from gazecast.media import open_clip
from gazecast.perception.faces import Face
from gazecast.perception.features import perceive

Truth = Callable[[float, Face], float]  # whether that face talks at that time; NaN if unknown
FITTED = ("moving", "moving_bias", "unheard_bias", "sync", "sync_bias", "silence", "overlap", "phrase_s", "tied")
_SHARES = (1, 0.5, 1.5)  # of the annotated clips, the same muted, and the staged ones
_PULL = 0.05  # towards the starting values, which keeps weights that the data say little about sensible


class Block(NamedTuple):
    """What the decision was given for a stretch of a clip, and the right answer."""

    scores: Scores
    placement: Placement
    talking: Array  # (moments, faces); NaN where unknown


class _Recorder(SpeakerDetector):
    blocks: list[tuple[Scores, Placement]]

    def weigh(self, scores: Scores, placement: Placement) -> Probabilities:
        self.blocks.append((scores, placement))
        return super().weigh(scores, placement)


def record(path: Path, truth: Truth, weights: Path) -> list[Block]:
    """One pass over the clip, after which any weights can be tried at almost no cost."""
    clip = open_clip(path, projection="flat")
    recorder = _Recorder(clip.surface, weights)
    recorder.blocks = []
    faces = {features.time: tracked for features, tracked in recorder.with_look_ahead(perceive(clip, weights))}
    blocks = []
    for scores, placement in recorder.blocks:
        talking = np.full(placement.across.shape, np.nan)
        shown = [truth(time, tracked.face) for time in placement.times for tracked in faces[time]]
        talking[np.isfinite(placement.across)] = shown
        blocks.append(Block(scores, placement, talking))
    return blocks


def muted(blocks: Sequence[Block]) -> list[Block]:
    def unheard(scores: Scores) -> Scores:
        return scores._replace(sync=0 * scores.sync, speech=np.nan * scores.speech, overlap=0 * scores.overlap)

    return [Block(unheard(scores), place._replace(pan=0 * place.pan), talking) for scores, place, talking in blocks]


def _without_still_faces(blocks: Sequence[Block]) -> list[Block]:
    """Staged listeners are frozen pictures, and so too easy to count."""
    return [
        block._replace(
            talking=np.where(
                (block.scores.moving[: block.talking.shape[1]] > 0).mean(axis=1) > 0.05, block.talking, np.nan
            )
        )
        for block in blocks
    ]


def annotated_truths(folder: Path) -> Iterator[tuple[Path, Truth]]:
    """Each clip with its truth. The folder's faces.csv has boxes with a mouth_moving flag."""
    for media, faces in pd.read_csv(folder / "faces.csv").groupby("media"):
        path = folder / "media" / media
        yield path, _annotated_truth(faces, open_clip(path).layout.shape[::-1])


def _annotated_truth(faces: pd.DataFrame, size: tuple[int, ...]) -> Truth:
    times, flags = faces["time_s"].to_numpy(), faces["mouth_moving"].to_numpy()
    centres = faces[["x0", "y0", "x1", "y1"]].to_numpy().reshape(-1, 2, 2).mean(axis=1) / size

    def talks(time: float, face: Face) -> float:
        near = (np.abs(times - time) < 0.05) & (np.abs(centres - face.centre) < face.size / 2).all(axis=1)
        return flags[near][0] if near.any() else np.nan

    return talks


def chances_of_truth(blocks: Sequence[Block], weights: SpeakingWeights) -> Array:
    """The probability that the weights give to each known label."""
    chances = []
    for scores, placement, talking in blocks:
        speaking = probabilities(scores, placement, weights).speaking
        chances.append(np.where(talking == 1, speaking, 1 - speaking)[np.isfinite(talking)])
    return np.concatenate(chances)


def left_out_accuracies(annotated: Sequence[Sequence[Block]], staged: Sequence[Sequence[Block]]) -> list[float]:
    """For each annotated clip, under the weights that are fitted without it."""
    accuracies = []
    for index, blocks in enumerate(annotated):
        weights = fit_speaking([*annotated[:index], *annotated[index + 1 :]], staged)
        accuracies.append(float(np.mean(chances_of_truth(blocks, weights) > 0.5)))
    return accuracies


def fit_speaking(
    annotated: Sequence[Sequence[Block]], staged: Sequence[Sequence[Block]], iterations: int = 4
) -> SpeakingWeights:
    """By the least Brier score, which wrong labels sway little: on the annotated clips, muted too, and the staged."""
    groups = annotated, [muted(blocks) for blocks in annotated], [_without_still_faces(blocks) for blocks in staged]
    start = np.array([getattr(SpeakingWeights(), name) for name in FITTED])

    def errors(values: Array) -> Array:
        weights, parts = SpeakingWeights(**dict(zip(FITTED, values.tolist(), strict=True))), []
        for share, group in zip(_SHARES, groups, strict=True):
            for blocks in group:
                wrong = 1 - chances_of_truth(blocks, weights)
                parts.append(wrong * np.sqrt(share / len(group) / max(1, len(wrong))))
        return np.concatenate([*parts, _PULL * (values - start)])

    def slopes(values: Array) -> Array:
        return approx_fprime(values, errors, 0.01)

    best = least_squares(errors, start, slopes, max_nfev=iterations).x
    return SpeakingWeights(**dict(zip(FITTED, best.round(3).tolist(), strict=True)))
