"""The default model's cues. A new one takes a file here and a line in `CUES`."""

from gazecast.models.default.cue import Cue
from gazecast.models.default.cues.appearance import AppearanceCue
from gazecast.models.default.cues.captions import CaptionCue
from gazecast.models.default.cues.direction import DirectionCue
from gazecast.models.default.cues.faces import FaceCue
from gazecast.models.default.cues.motion import MotionCue
from gazecast.models.default.cues.pan import PanCue
from gazecast.models.default.cues.recentring import RecentringCue
from gazecast.models.default.cues.rhythm import RhythmCue
from gazecast.models.default.cues.speaker import SpeakerCue
from gazecast.models.default.cues.start import StartCue
from gazecast.models.default.cues.temporal import TemporalCue

CUES: tuple[type[Cue], ...] = (
    AppearanceCue,
    TemporalCue,
    MotionCue,
    RecentringCue,
    FaceCue,
    CaptionCue,
    DirectionCue,
    SpeakerCue,
    PanCue,
    RhythmCue,
    StartCue,
)
