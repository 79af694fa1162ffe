"""What moves in time with the sound."""

from dataclasses import dataclass

from gazecast.geometry import Map
from gazecast.models.default.cue import Cue, Evidence, Gain
from gazecast.models.default.cues.pan import unexplained


@dataclass
class RhythmCue(Cue):
    """Raises a thing that keeps time with the sound, unless the sound is a visible speaker's."""

    name = "rhythm"
    group = "sound source"
    in_stills = False

    # The log gain on such a thing. No real gaze at hand can fit it; it is about half of what a speaker gets.
    gain: Gain = 1.2

    def log_gain(self, evidence: Evidence, elapsed_s: float) -> Map | None:
        return None if evidence.rhythm is None else self.gain * unexplained(evidence) * evidence.rhythm
