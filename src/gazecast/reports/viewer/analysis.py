"""One pass over a clip that gives the default model's maps with and without sound, and the people in it."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import tee
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazecast.active_speaker.detector import AnalysedFrame, SpeakerDetector
from gazecast.active_speaker.lip_sync import Scores
from gazecast.active_speaker.probability import Placement, Probabilities
from gazecast.active_speaker.table import SpeakerTable
from gazecast.datasets.ground_truth import Fixations
from gazecast.geometry import Array
from gazecast.media import Clip
from gazecast.models.default import DefaultModel
from gazecast.perception.features import perceive
from gazecast.progress import Progress, tracked
from gazecast.reports.viewer.layers import MapLayer
from gazecast.reports.viewer.people import Portraits


class Analysis(NamedTuple):
    heard: MapLayer
    muted: MapLayer | None  # None where there is no sound to leave out
    faces: pd.DataFrame  # as `gazecast.speakers` gives it
    portraits: dict[int, bytes]  # JPEG, by person


class _TwofoldDetector(SpeakerDetector):
    """Also judges each face as it would without sound, from the same run of the networks."""

    def __init__(self, clip: Clip, model: DefaultModel) -> None:
        super().__init__(clip.surface, model.weights)
        self._unheard: deque[tuple[Array, Array]] = deque()  # speaking and mouthing, for each moment's faces

    def weigh(self, scores: Scores, placement: Placement) -> Probabilities:
        silent = scores._replace(
            sync=np.zeros_like(scores.sync),
            speech=np.full_like(scores.speech, np.nan),
            overlap=np.zeros_like(scores.overlap),
        )
        unplaced = placement._replace(aim=np.zeros_like(placement.aim), pan=np.zeros_like(placement.pan))
        unheard = super().weigh(silent, unplaced)
        for speaking, mouthing, shown in zip(*unheard[:2], np.isfinite(placement.across), strict=True):
            self._unheard.append((speaking[shown], mouthing[shown]))
        return super().weigh(scores, placement)

    def without_sound(self, frames: Iterable[AnalysedFrame]) -> Iterator[AnalysedFrame]:
        """This detector's frames as those of a muted clip would be."""
        for features, faces in frames:
            if faces is not None:
                faces = [
                    tracked_face._replace(speaking=float(speaking), mouthing=float(mouthing))
                    for tracked_face, speaking, mouthing in zip(faces, *self._unheard.popleft(), strict=True)
                ]
            yield features._replace(sound=(), spectra=None, direction=None, pan=None, rhythm=None, speech=None), faces


def analyse_for_page(clip: Clip, model: DefaultModel, fixations: Fixations | None, progress: Progress) -> Analysis:
    """The picture is decoded once, and each network runs once. Only the cues are added up twice."""
    heard = MapLayer(clip.surface, fixations)
    muted = MapLayer(clip.surface, fixations) if clip.track else None
    table, portraits = SpeakerTable(clip.layout), Portraits(clip.layout)
    detector = _TwofoldDetector(clip, model) if muted else SpeakerDetector(clip.surface, model.weights)
    with closing(perceive(clip, model.weights)) as perceived:
        frames = table.recorded(detector.with_look_ahead(portraits.recorded(perceived)))
        if muted and isinstance(detector, _TwofoldDetector):
            frames, same_frames = tee(frames)
            unheard = model.fuse(clip, detector.without_sound(same_frames))
        for estimate in tracked(model.fuse(clip, frames), clip, progress):
            heard.add(estimate)
            if muted:
                muted.add(next(unheard))
    faces = table.table()
    return Analysis(heard, muted, faces, portraits.by_person(faces))
