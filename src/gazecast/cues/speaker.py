"""Who is talking: from mouth activity, from whether there is speech, from their synchrony, and from its direction."""

import json
from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazecast.cues.faces import Face
from gazecast.cues.lips import LipMotion, lip_motion
from gazecast.cues.runtime import WEIGHTS
from gazecast.cues.speech import Speech
from gazecast.cues.synchrony import LAGS_S, MEMORY_S, Filters, heard_at, steady, synchrony
from gazecast.cues.tracks import Track, Tracker
from gazecast.geometry import Array, Image, Map, Surface

FILTERS = "lips.json"
_HISTORY_S = 6.0
_ACTIVE_S = 0.4


class Signs(NamedTuple):
    """What speaks for and against one face talking."""

    activity: float  # the log of recent mouth movement
    noise: float  # the same for the rest of the face
    synchrony: float  # log likelihood ratio
    aim: float  # from -1, a clear sound comes from elsewhere, to 1, it comes from this face


class Person(NamedTuple):
    track: int
    face: Face
    signs: Signs


class Sample(NamedTuple):
    time: float
    duration_s: float
    motion: LipMotion


class People:
    """Tracks faces, and watches each one's mouth."""

    def __init__(self, surface: Surface, weights: Path = WEIGHTS) -> None:
        self._surface, self._tracker = surface, Tracker(surface)
        self._filters = Filters(**{k: np.array(v) for k, v in json.loads((weights / FILTERS).read_text()).items()})
        self._mouths: dict[Track, deque[Sample]] = {}
        self._last: tuple[float, Image] | None = None

    def watch(self, time: float, grey: Image, faces: list[Face] | None, *, cut: bool) -> None:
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

    def present(self, time: float, speech: Speech, direction: Map | None) -> list[Person]:
        tracks = self._tracker.shown(time)
        sound = speech.changes() @ self._filters.sound if tracks and len(speech.times) else None
        people = []
        for track in tracks:
            aim = 0.0
            if direction is not None:
                aim = 2 * float(self._surface.sample(direction, track.face.centre)) - float(direction.max())
            signs = Signs(*self._mouth_signs(time, self._mouths[track], speech.times, sound), aim)
            people.append(Person(track.number, track.face, signs))
        return people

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
