"""Who is talking: from mouth activity, from whether there is speech, from their synchrony, and from its direction."""

import json
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazecast.active_speaker.lips import LipMotion, lip_motion
from gazecast.active_speaker.probability import Odds, in_step, speaking
from gazecast.active_speaker.speech import Speech
from gazecast.active_speaker.synchrony import LAGS_S, MEMORY_S, Filters, heard_at, steady, synchrony
from gazecast.active_speaker.tracks import Track, Tracker
from gazecast.geometry import Array, Image, Map, Surface
from gazecast.media import Clip
from gazecast.perception.faces import Face
from gazecast.perception.features import LIP_RATE_HZ, FrameFeatures, perceive
from gazecast.perception.runtime import WEIGHTS

FILTERS, ODDS = "lips.json", "speaking.json"
TALKING = 0.5  # the probability above which a face counts as talking
_HISTORY_S = 6.0
_ACTIVE_S = 0.4


class Signs(NamedTuple):
    """What speaks for and against one face talking."""

    activity: float  # the log of recent mouth movement
    noise: float  # the same for the rest of the face
    synchrony: float  # log likelihood ratio
    aim: float  # from -1, a clear sound comes from elsewhere, to 1, it comes from this face


class TrackedFace(NamedTuple):
    """One face at one moment."""

    track: int
    face: Face
    speaking: float  # the probability that it is talking
    lip_sync: float  # its share of the belief that its lips make the sound; 0 without sound

    @property
    def is_talking(self) -> bool:
        return self.speaking > TALKING


class Sample(NamedTuple):
    time: float
    duration_s: float
    motion: LipMotion


class SpeakerDetector:
    """Tracks faces, and says which of them talk."""

    def __init__(self, surface: Surface, weights: Path = WEIGHTS) -> None:
        self._surface, self._tracker = surface, Tracker(surface)
        self._filters = Filters(**{k: np.array(v) for k, v in json.loads((weights / FILTERS).read_text()).items()})
        self._mouths: dict[Track, deque[Sample]] = {}
        self._last: tuple[float, Image] | None = None
        self._speech = Speech(weights)
        self._odds = Odds(**json.loads((weights / ODDS).read_text()))

    def process(self, features: FrameFeatures) -> list[TrackedFace] | None:
        """Call once for each frame. Gives the faces wherever a map is due."""
        if not features.lips_due or features.picture is None:
            return None
        if features.spectra:
            self._speech.hear(features.spectra)
        detected = features.appearance.faces if features.appearance else None
        self._watch(features.time, features.picture.grey, detected, cut=features.cut)
        return self._faces(features.time, features.direction) if features.appearance else None

    def _watch(self, time: float, grey: Image, faces: list[Face] | None, *, cut: bool) -> None:
        """Take a picture, with the faces found in it if any were looked for."""
        if self._last and not cut:
            then, before = self._last
            for track in self._tracker.shown(then):
                if moved := lip_motion(before, grey, track.face, self._surface):
                    self._mouths[track].append(Sample((then + time) / 2, time - then, moved[0]))
                    track.face = track.face._replace(centre=self._surface.contain(track.face.centre + moved[1]))
        if faces is not None:
            self._tracker.update(time, faces, cut=cut)
            self._mouths = {track: self._mouths.get(track, deque()) for track in self._tracker.tracks}
        for samples in self._mouths.values():
            while samples and samples[0].time < time - _HISTORY_S:
                samples.popleft()
        self._last = time, grey

    def _faces(self, time: float, direction: Map | None) -> list[TrackedFace]:
        tracks, speech = self._tracker.shown(time), self._speech
        if not tracks:
            return []
        sound = speech.changes() @ self._filters.sound if len(speech.times) else None
        signs = []
        for track in tracks:
            aim = 0.0
            if direction is not None:
                aim = 2 * float(self._surface.sample(direction, track.face.centre)) - float(direction.max())
            signs.append(Signs(*self._mouth_signs(time, self._mouths[track], speech.times, sound), aim))
        presence = speech.presence(time)
        chances = speaking(signs, presence, self._odds)
        shares = in_step([each.synchrony for each in signs]) * (presence is not None)
        return [
            TrackedFace(track.number, track.face, float(chance), float(share))
            for track, chance, share in zip(tracks, chances, shares, strict=True)
        ]

    def _mouth_signs(
        self, time: float, samples: deque[Sample], sound_times: Array, sound: Array | None
    ) -> tuple[float, float, float]:
        if not samples:
            return np.nan, np.nan, 0.0
        times, durations = np.array([sample[:2] for sample in samples]).T
        features = np.array([sample.motion.features for sample in samples])
        amounts = np.array([sample.motion[1:] for sample in samples]) / np.sqrt(12 * durations[:, None])
        recent = np.exp((times - times[-1]) / _ACTIVE_S) * durations
        activity, noise = np.average(np.log(amounts + 0.02), axis=0, weights=recent)
        if sound is None:
            return activity, noise, 0.0
        weights = np.exp((times - time) / MEMORY_S) * np.minimum(12 * durations, 1)
        lips = steady(features, weights) @ self._filters.lips
        return activity, noise, synchrony(lips, heard_at(times + LAGS_S[:, None], sound_times, sound), 1.5 * weights)


# Every frame's features, with its faces wherever a map is due.
AnalysedFrame = tuple[FrameFeatures, list[TrackedFace] | None]


def analyse(clip: Clip, weights: Path = WEIGHTS, rate_hz: float = LIP_RATE_HZ) -> Iterator[AnalysedFrame]:
    """The pass over a clip, with the faces that it tracks."""
    detector = SpeakerDetector(clip.surface, weights)
    with closing(perceive(clip, weights, rate_hz)) as frames:
        for features in frames:
            yield features, detector.process(features)
