"""Active speaker detection: the stage that follows faces through a clip and says which of them talk."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazecast.active_speaker.lip_sync import LipSyncScorer, Scores
from gazecast.active_speaker.network_inputs import DELAY_FRAMES, FRAME_RATE_HZ
from gazecast.active_speaker.probability import Placement, Probabilities, SpeakingWeights, probabilities
from gazecast.active_speaker.tracks import FaceTrack, FaceTracker
from gazecast.geometry import Surface
from gazecast.media import Clip, Ticker
from gazecast.media.timing import tick
from gazecast.perception.faces import Face
from gazecast.perception.features import LIP_RATE_HZ, FrameFeatures, perceive
from gazecast.perception.runtime import WEIGHTS

TALKING = 0.5  # the probability above which a face counts as talking
LOOK_AHEAD_S = 3  # a file's frames are judged with at least this much of what follows them
_BLOCK_S = 2  # and this much at a time, on the clip's own clock, so that it does not matter where reading starts
_SOUND_WAIT_S = 0.15  # by this much later, a frame's spectra have arrived


class TrackedFace(NamedTuple):
    """One face at one moment.

    Attributes
    ----------
    track
        The number of its track, from 1. A track is one face within one shot.
    face
        Where it is, without the detector's jitter.
    speaking
        The probability that it makes the speech that is heard. Without sound, this is `mouthing`.
    mouthing
        The probability that its mouth moves as in speech, heard or not: high for a dubbed or muted talker too.
    """

    track: int
    face: Face
    speaking: float
    mouthing: float

    @property
    def is_talking(self) -> bool:
        """Whether it is more likely speaking than not."""
        return self.speaking > TALKING


# A frame's features, with its faces wherever a map is due.
AnalysedFrame = tuple[FrameFeatures, list[TrackedFace] | None]
# The same before it is judged: where each track's face was.
_WatchedFrame = tuple[FrameFeatures, dict[FaceTrack, Face] | None]


class SpeakerDetector:
    """Tracks faces, and says which of them talk. Use one of `process` and `with_look_ahead`, for one clip."""

    def __init__(self, surface: Surface, weights: Path = WEIGHTS) -> None:
        self._surface = surface
        self._tracker = FaceTracker(surface)
        self._folder = weights
        self._start_s: float | None = None
        self._weights = SpeakingWeights.read(weights)
        self._crop_ticker = Ticker(FRAME_RATE_HZ)
        self._track_count = 0

    def process(self, features: FrameFeatures) -> list[TrackedFace] | None:
        """Call once for each frame. Wherever a map is due, gives the faces at once, from the past alone."""
        watched = self._watch(features)
        if features.appearance is None:
            return None
        return self._judge([watched], tick(features.time, FRAME_RATE_HZ))[0][1]

    def with_look_ahead(self, frames: Iterable[FrameFeatures]) -> Iterator[AnalysedFrame]:
        """Every frame, some seconds late and without its picture, which would take too much memory."""
        waiting: deque[_WatchedFrame] = deque()
        for features in frames:
            _, faces = self._watch(features)
            waiting.append((features._replace(picture=None), faces))
            while features.time >= _block_end_s(waiting[0][0].time) + LOOK_AHEAD_S + _SOUND_WAIT_S:
                yield from self._judge_block(waiting, features.time)
        while waiting:
            yield from self._judge_block(waiting, waiting[-1][0].time)

    @cached_property
    def _scorer(self) -> LipSyncScorer:
        return LipSyncScorer(self._surface, self._folder, tick(self._start_s or 0.0, FRAME_RATE_HZ))

    def _watch(self, features: FrameFeatures) -> _WatchedFrame:
        if self._start_s is None:
            self._start_s = features.time
        time, tracker, scorer = features.time, self._tracker, self._scorer
        if features.spectra:
            scorer.speech_detector.hear(features.spectra)
        if features.appearance:
            tracker.update(time, features.appearance.faces, cut=features.cut)
            for track in tracker.tracks:
                scorer.crops_of(track).aim(track.face)
        if features.picture and self._crop_ticker.due(time):
            for track in tracker.tracks:
                scorer.crops_of(track).cut(time, features.picture.grey)
        return features, {track: track.face for track in tracker.tracks} if features.appearance else None

    def _judge_block(self, waiting: deque[_WatchedFrame], latest_s: float) -> list[AnalysedFrame]:
        end_s = _block_end_s(waiting[0][0].time)
        block = []
        while waiting and waiting[0][0].time < end_s:
            block.append(waiting.popleft())
        clip_end = tick(latest_s, FRAME_RATE_HZ) + 1 + DELAY_FRAMES
        return self._judge(block, min((end_s + LOOK_AHEAD_S) * FRAME_RATE_HZ, clip_end))

    def _judge(self, frames: Sequence[_WatchedFrame], end_frame: int) -> list[AnalysedFrame]:
        """The frames with their faces, by what the networks make of all before `end_frame`."""
        self._scorer.advance(end_frame)
        moments = [
            (features, {track: face for track, face in faces.items() if track.is_real(features.time)})
            for features, faces in frames
            if faces is not None
        ]
        judged = iter(self._judge_moments(moments) if moments else ())
        return [(features, None) if faces is None else next(judged) for features, faces in frames]

    def _judge_moments(self, moments: list[tuple[FrameFeatures, dict[FaceTrack, Face]]]) -> Iterator[AnalysedFrame]:
        tracks = list(dict.fromkeys(track for _, faces in moments for track in faces))
        for track in tracks:
            if not track.number:
                self._track_count += 1
                track.number = self._track_count
        chances = self.weigh(self._scorer.scores(tracks), self._placement(moments, tracks))
        for (features, faces), speaking, mouthing, speech in zip(moments, *chances, strict=True):
            tracked = [
                TrackedFace(track.number, faces[track], float(speaking[column]), float(mouthing[column]))
                for column, track in enumerate(tracks)
                if track in faces
            ]
            yield features._replace(speech=None if np.isnan(speech) else float(speech)), tracked

    def weigh(self, scores: Scores, placement: Placement) -> Probabilities:
        """The decision itself. Fitting its weights overrides this to record what it is given."""
        return probabilities(scores, placement, self._weights)

    def _placement(
        self, moments: list[tuple[FrameFeatures, dict[FaceTrack, Face]]], tracks: list[FaceTrack]
    ) -> Placement:
        across, aim = np.full((len(moments), len(tracks)), np.nan), np.zeros((len(moments), len(tracks)))
        for row, (features, faces) in enumerate(moments):
            for column, track in enumerate(tracks):
                if track not in faces:
                    continue
                centre = faces[track].centre
                across[row, column] = 2 * centre[0] - 1
                if features.direction is not None:
                    aim[row, column] = 2 * self._surface.sample(features.direction, centre) - features.direction.max()
        times = np.array([features.time for features, _ in moments])
        pan = np.array([features.pan.heard if features.pan else 0.0 for features, _ in moments])
        return Placement(times, across, aim, pan)


def _block_end_s(time: float) -> int:
    return (int(time // _BLOCK_S) + 1) * _BLOCK_S


def analyse(
    clip: Clip, weights: Path = WEIGHTS, rate_hz: float = LIP_RATE_HZ, *, look_ahead: bool = True
) -> Generator[AnalysedFrame, None, None]:
    """The pass over a clip, with the faces that it tracks.

    Parameters
    ----------
    clip
        What to read.
    weights
        The folder of the networks.
    rate_hz
        The fewest pictures a second to decode.
    look_ahead
        Whether each frame is judged with the seconds that follow it. The frames then lack their pictures.
    """
    detector = SpeakerDetector(clip.surface, weights)
    start_s, end_s = clip.span
    if look_ahead:
        clip = replace(clip, span=(start_s, end_s + _BLOCK_S + LOOK_AHEAD_S + 1))
    with closing(perceive(clip, weights, rate_hz)) as frames:
        if look_ahead:
            yield from takewhile(lambda frame: frame[0].time < end_s, detector.with_look_ahead(frames))
        else:
            yield from ((features, detector.process(features)) for features in frames)
