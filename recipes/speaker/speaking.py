"""Fitting the odds of talking, on annotated conversations and on staged calls."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from gazecast.models.default.evidence import Evidence, gather
from scipy.optimize import minimize

from gazecast.active_speaker.probability import DELAY_S, Odds, speaking
from gazecast.geometry import Array
from gazecast.media import open_clip
from gazecast.perception.faces import Face
from gazecast.synthetic.calls import Call

_WRONG_LABELS = 0.05
_ABSENT = (-9.0, -9.0, -9.0, 0.0)  # the signs that fill the rows of moments with fewer people


@dataclass(frozen=True)
class Turns:
    """One clip's moments, with who really talks."""

    signs: Array  # (moments, people, 4)
    speech: Array  # (moments,)
    talking: Array  # (moments, people); NaN where unknown

    @classmethod
    def of(cls, evidence: Sequence[Evidence], talks: Callable[[float, Face], float]) -> "Turns":
        most = max(1, *(len(moment.people) for moment in evidence))
        signs, talking = np.full((len(evidence), most, 4), _ABSENT), np.full((len(evidence), most), np.nan)
        for row, moment in enumerate(evidence):
            for column, person in enumerate(moment.people):
                signs[row, column], talking[row, column] = person.signs, talks(moment.time - DELAY_S, person.face)
        return cls(signs, np.array([moment.speech for moment in evidence], float), talking)

    def muted(self) -> "Turns":
        return Turns(self.signs * [1, 1, 0, 0], self.speech * np.nan, self.talking)

    def truth_given(self, odds: Odds) -> Array:
        """The probability that the odds give to each known label."""
        chances, known = speaking(self.signs, self.speech, odds), ~np.isnan(self.talking)
        return np.where(self.talking == 1, chances, 1 - chances)[known]


def annotated_labels(folder: Path) -> Iterator[tuple[Path, Callable[[float, Face], float]]]:
    """Each clip, and whether a face in it talks at a time. faces.csv has boxes with a mouth_moving flag."""
    for media, faces in pd.read_csv(folder / "faces.csv").groupby("media"):
        size = open_clip(path := folder / "media" / media).layout.shape[::-1]
        times, flags = faces["time_s"].to_numpy(), faces["mouth_moving"].to_numpy()
        centres = faces[["x0", "y0", "x1", "y1"]].to_numpy().reshape(-1, 2, 2).mean(axis=1) / size

        def talks(time: float, face: Face, known: tuple[Array, ...] = (times, centres, flags)) -> float:
            near = (np.abs(known[0] - time) < 0.05) & (np.abs(known[1] - face.centre) < face.size / 2).all(axis=1)
            return known[2][near][0] if near.any() else np.nan

        yield path, talks


def annotated_turns(folder: Path, weights: Path) -> Iterator[tuple[str, Turns]]:
    return ((path.name, Turns.of(gather(open_clip(path), weights), talks)) for path, talks in annotated_labels(folder))


def staged_turns(call: Call, weights: Path) -> Turns:
    return Turns.of(gather(open_clip(call.path), weights), lambda time, face: call.talks(time, face.centre))


def fit_odds(annotated: Sequence[Turns], staged: Sequence[Turns]) -> Odds:
    """The annotated clips count with and without their sound, and together twice as much as the staged ones."""
    groups = [annotated, [turns.muted() for turns in annotated], staged]

    def loss(values: Array) -> float:
        def surprise(turns: Turns) -> float:
            return -np.log(_WRONG_LABELS + (1 - 2 * _WRONG_LABELS) * turns.truth_given(Odds(*values))).mean()

        return sum(float(np.mean([surprise(turns) for turns in group])) for group in groups)

    return Odds(*minimize(loss, astuple(Odds()), method="L-BFGS-B").x.tolist())
