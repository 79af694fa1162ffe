"""What a cue of the default model is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import exp
from typing import Annotated, ClassVar, NamedTuple

from msgspec import Meta

from gazecast.active_speaker.detector import TrackedFace
from gazecast.geometry import Map, Surface
from gazecast.perception.appearance import Appearance
from gazecast.perception.captions import TextLine
from gazecast.perception.motion import Movement
from gazecast.perception.stereo import Pan

# The kinds of weight, with the range that a file may give each.
Gain = Annotated[float, Meta(ge=0, le=1000)]
Positive = Annotated[float, Meta(ge=1e-6, le=1000)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Evidence(NamedTuple):
    """What is known at a moment for which a map is made, about six times a second.

    Maps have the shape ``surface.map_shape``. Points are (x, y) in shares of the picture, from its top left corner.

    Attributes
    ----------
    surface
        The plane or sphere that the maps lie on.
    time
        Seconds on the container's clock.
    cut
        Whether a new shot starts here.
    appearance
        The picture at the network's size (``image``), and what the network found in it.
    motion
        A map of speed against the background, in picture widths a second. None at the start of a shot.
    direction
        A map from 0 to 1 of where sound comes from. None if the sound has no direction.
    faces
        The faces that are being tracked, each with its probability of talking.
    since_forward_s
        Seconds since the viewers of a 360 video all faced forward. None for flat video, stills and excerpts.
    movement
        More about `motion`: the velocities of things and of the camera, and what has changed.
    text_lines
        The lines of text that stand still on a flat picture, each with its ``box`` and its ``age_s``.
    pan
        The side from which a flat video's stereo or surround sound comes. None without such sound.
    rhythm
        A map from 0 to 1 of things that move in time with the sound. None if nothing does.
    """

    surface: Surface
    time: float
    cut: bool
    appearance: Appearance
    motion: Map | None
    direction: Map | None
    faces: list[TrackedFace]
    since_forward_s: float | None = None
    movement: Movement | None = None
    text_lines: Sequence[TextLine] = ()
    pan: Pan | None = None
    rhythm: Map | None = None


class Cue(ABC):
    """One reason to look somewhere. The default model adds up the log gains of its cues.

    A subclass is a dataclass whose fields are its weights. The model makes a fresh copy for each clip, so the cue
    may keep what it remembers in other attributes.

    Attributes
    ----------
    name
        The cue's key in ``cues.json``.
    fitted
        The weights that ``gazecast train cues`` fits to a study's gaze. The others are assumptions.
    group
        Cues of one group point at the same thing for the same reason, so only the largest of their gains counts.
    in_stills
        Whether the cue can say anything about a still picture.

    Examples
    --------
    >>> @dataclass
    ... class Redness(gazecast.Cue):
    ...     name = "redness"
    ...     gain: float = 2.0
    ...
    ...     def log_gain(self, evidence, elapsed_s):
    ...         red, green, _ = evidence.appearance.image.transpose(2, 0, 1) / 255
    ...         return self.gain * evidence.surface.canvas.read((red - green).clip(0))
    >>> result = gazecast.predict("talk.mp4", gazecast.DefaultModel(cues=[Redness()]))
    """

    name: ClassVar[str]
    fitted: ClassVar[tuple[str, ...]] = ()
    group: ClassVar[str | None] = None
    in_stills: ClassVar[bool] = True

    @abstractmethod
    def log_gain(self, evidence: Evidence, elapsed_s: float) -> Map | None:
        """The natural logarithm of how much more likely gaze is at each place; None to change nothing.

        It is called for each moment in order. `elapsed_s` is the time since the call before.
        """

    def claim(self, evidence: Evidence) -> Map | None:
        """Gaze that the cue takes for itself, whatever the others say; None for none, which is the usual case.

        The map's area-weighted mean is the share that is taken. It is called after `log_gain`.
        """
        return None


def smoothed(state: Map | None, value: Map, elapsed_s: float, memory_s: float) -> Map:
    """One step of exponential smoothing in seconds, so that the frame rate does not matter."""
    return value if state is None else value + exp(-elapsed_s / memory_s) * (state - value)
