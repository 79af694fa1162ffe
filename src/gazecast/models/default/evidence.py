"""The default model's cues, gathered frame by frame. Nothing here looks ahead, so files and live calls share it."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from math import prod
from pathlib import Path
from typing import NamedTuple

from gazecast.cues.appearance import Appearance, Look
from gazecast.cues.cuts import CutDetector
from gazecast.cues.direction import SoundDirection
from gazecast.cues.motion import Motion
from gazecast.cues.runtime import WEIGHTS
from gazecast.cues.speaker import People, Person
from gazecast.cues.speaking import Odds, speaking
from gazecast.cues.spectra import Spectrometer
from gazecast.cues.speech import Speech
from gazecast.geometry import Map, Surface
from gazecast.media import Clip, Frame, Picture, Sound, Ticker
from gazecast.media.playback import SoundFeed, ahead

LOOK_HZ = 6  # appearance and motion
LISTEN_HZ = 12  # sound and mouths
_AFRESH_HZ = 1  # the network runs at least this often, however still the picture
_QUEUED_PIXELS = 12 * 3840 * 1920


class Glance(NamedTuple):
    time: float
    picture: Picture | None = None  # at LISTEN_HZ and at cuts
    look: Look | None = None  # at LOOK_HZ and at cuts
    cut: bool = False


class Evidence(NamedTuple):
    time: float
    cut: bool
    appearance: Map
    motion: Map | None
    direction: Map | None
    people: list[Person]
    speech: float | None  # its probability; None where there is no sound to go by

    def speaking(self, odds: Odds) -> list[float]:
        """For each of the people, the probability that they are talking."""
        return speaking([person.signs for person in self.people], self.speech, odds).tolist() if self.people else []


class Watcher:
    """The part that needs the picture alone. For files it runs on a thread of its own."""

    def __init__(self, surface: Surface, weights: Path = WEIGHTS, device: str = "cpu") -> None:
        self._appearance, self._cuts = Appearance(surface, weights, device), CutDetector()
        self._looks, self._listens, self._afresh = Ticker(LOOK_HZ), Ticker(LISTEN_HZ), Ticker(_AFRESH_HZ)

    def glance(self, frame: Frame) -> Glance:
        time, picture = frame
        if picture is None:
            return Glance(time)
        cut = self._cuts.is_cut(time, picture.grey)
        due = self._looks.due(time) or cut
        look = self._appearance.look(picture, afresh=self._afresh.due(time) or cut) if due else None
        return Glance(time, picture if self._listens.due(time) or look else None, look, cut)


class Observer:
    """The part that joins picture and sound."""

    def __init__(self, surface: Surface, weights: Path = WEIGHTS) -> None:
        self._surface, self._motion, self._people = surface, Motion(surface), People(surface, weights)
        self._spectrometer, self._speech = Spectrometer(), Speech(weights)
        self._direction: SoundDirection | None = None

    def hear(self, sound: Sound) -> None:
        if len(sound.samples) == 4 and self._direction is None:
            self._direction = SoundDirection()
        self._spectrometer.push(sound)

    def see(self, glance: Glance) -> Evidence | None:
        time, picture, look, cut = glance
        if picture is None:
            return None
        if spectra := self._spectrometer.take(time):
            self._speech.hear(spectra)
        if self._direction:
            self._direction.hear(time, spectra)
        self._people.watch(time, picture.grey, look.faces if look else None, cut=cut)
        if look is None:
            return None
        direction = self._direction.map() if self._direction else None
        people = self._people.present(time, self._speech, direction)
        motion = self._motion.measure(time, look.image, cut=cut)
        return Evidence(
            time, cut, look.gaze, motion, direction, people, self._speech.presence(time) if people else None
        )


def glances(clip: Clip, rate_hz: float, weights: Path = WEIGHTS) -> Generator[tuple[Frame, Glance], None, None]:
    """Decoding and the network each have a thread, so that neither waits for the other or for the caller."""

    def watched() -> Generator[tuple[Frame, Glance], None, None]:
        with closing(ahead(clip.frames(rate_hz), depth)) as frames:
            yield from ((frame, watcher.glance(frame)) for frame in frames)

    watcher = Watcher(clip.surface, weights, clip.device)
    depth = max(4, min(32, _QUEUED_PIXELS // prod(clip.layout.shape)))
    return ahead(watched(), depth)


def observe(clip: Clip, weights: Path = WEIGHTS) -> Iterator[tuple[float, Evidence | None]]:
    """Every frame's time, with evidence where a map is due."""
    observer = Observer(clip.surface, weights)
    feed = SoundFeed(partial(next, clip.blocks(), None), observer.hear)
    with closing(glances(clip, LISTEN_HZ, weights)) as watched:
        for _, glance in watched:
            feed.advance(glance.time)
            yield glance.time, observer.see(glance)


def gather(clip: Clip, weights: Path = WEIGHTS) -> list[Evidence]:
    """All the evidence of a short clip."""
    return [evidence for _, evidence in observe(clip, weights) if evidence]
