"""Who is talking."""

from dataclasses import dataclass
from math import exp, prod

import numpy as np

from gazecast.active_speaker.detector import TrackedFace
from gazecast.geometry import Map
from gazecast.models.default.cue import Cue, Evidence, Gain, Positive


@dataclass
class SpeakerCue(Cue):
    """Raises the face that talks or, where no face makes the sound (as in a dubbed film), the mouth that moves."""

    name = "speaker"
    fitted = ("talking", "turn_s", "reach")
    group = "sound source"
    in_stills = False

    talking: Gain = 1.0  # the log gain on a face that is surely talking
    # What a face in sync gains on top while other lips move unheard. In real conversations the face that moves is the
    # face that is heard, so gaze cannot fit this. With it, a face known by its lips gains about as much as one known
    # by the sound's direction.
    lip_sync: Gain = 1.5
    reach: Positive = 0.8  # the gain's deviation around the middle of eyes and mouth, in face sizes
    turn_s: Positive = 0.3  # how fast gaze follows a change of speaker
    pause_s: Positive = 3.0  # how long it stays with one who has stopped

    def __post_init__(self) -> None:
        self._gains: dict[int, float] = {}  # logarithmic, by track

    def log_gain(self, evidence: Evidence, elapsed_s: float) -> Map:
        # Gaze leaves a speaker quickly for the next one, and slowly for a pause.
        anyone_talks = max((tracked.mouthing for tracked in evidence.faces), default=0.0)
        kept = exp(-elapsed_s * (anyone_talks / self.turn_s + 1 / self.pause_s))
        before, self._gains = self._gains, {}
        surface = evidence.surface
        gain = np.zeros(surface.map_shape, np.float32)
        for tracked, target in zip(evidence.faces, self._targets(evidence.faces), strict=True):
            self._gains[tracked.track] = target + kept * (before.get(tracked.track, target) - target)
            face = tracked.face
            blob = surface.blob(face.centre + (face.eyes + face.mouth) / 2, self.reach * face.size, surface.map_shape)
            np.maximum(gain, self._gains[tracked.track] * blob, out=gain)
        return gain

    def _targets(self, faces: list[TrackedFace]) -> list[float]:
        """The log gain towards which each face's own is moving."""
        unheard = [max(0.0, tracked.mouthing - tracked.speaking) for tracked in faces]
        nobody_heard = 1 - max((tracked.speaking for tracked in faces), default=0.0)
        targets = []
        for index, tracked in enumerate(faces):
            contested = 1 - prod(1 - chance for other, chance in enumerate(unheard) if other != index)
            talks = tracked.speaking + nobody_heard * unheard[index]
            targets.append(self.talking * talks + self.lip_sync * tracked.speaking * contested)
        return targets
