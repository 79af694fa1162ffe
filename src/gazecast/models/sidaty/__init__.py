"""The audiovisual model for conversations of Sidaty, Larabi and Saadane (2016)."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from gazecast import models
from gazecast.cues.faces import Face
from gazecast.cues.motion import Motion
from gazecast.geometry import Map
from gazecast.media import Clip, Picture, Sound, Ticker
from gazecast.media.playback import SoundFeed
from gazecast.models.classical.sight import Sight, as_density, fitted, sized
from gazecast.models.default.evidence import Observer, glances
from gazecast.models.default.weights import Fitted
from gazecast.models.sidaty.flow import lucas_kanade
from gazecast.models.sidaty.fusions import fuse
from gazecast.models.sidaty.peaks import RATE_HZ, PeakMatcher
from gazecast.saliency import Estimate

TALKING, SILENT = 0.7, 0.3
_FACE_SIGMA = 0.45  # in face sizes
_MOTION_SIGMA = 0.015  # in picture widths


class View(NamedTuple):
    """What the paper's three maps are made from."""

    cut: bool
    sight: Sight
    dynamic: Map
    faces: list[tuple[Face, bool]]  # with whether each talks


@dataclass(frozen=True)
class Sidaty:
    static: str
    fusion: str
    speaker: str
    maps: str

    def estimates(self, clip: Clip) -> Iterator[Estimate]:
        surface, static = clip.surface, models.saliency_of(self.static)
        peaks = [float(fitted()[f"peak_{self.static}"]), float(fitted()["peak_dynamic"]), TALKING]
        count = self.maps.count("+") + 1
        for time, view in views(clip, self.speaker):
            if view is None:
                yield Estimate(time)
                continue
            auditory = np.zeros(surface.map_shape, np.float32)
            for face, talks in view.faces:
                blob = surface.blob(face.centre, _FACE_SIGMA * face.size, surface.map_shape)
                auditory = np.maximum(auditory, (TALKING if talks else SILENT) * blob)
            maps = [sized(static(view.sight), surface), view.dynamic, auditory]
            yield Estimate(time, as_density(fuse(self.fusion, maps[:count], peaks[:count], surface), surface), view.cut)


def views(clip: Clip, speaker: str = "paper") -> Iterator[tuple[float, View | None]]:
    """Every frame's time, with a view where a map is due. The faces are the default model's tracks."""
    surface, odds, ticker = clip.surface, Fitted.read().odds, Ticker(RATE_HZ)
    observer, matcher = Observer(surface), PeakMatcher(surface)
    motion = Motion(surface, lucas_kanade)

    def hear(sound: Sound) -> None:
        observer.hear(sound)
        matcher.spectrometer.push(sound)

    feed = SoundFeed(partial(next, clip.blocks(), None), hear)
    faces: dict[int, Face] = {}
    before: Picture | None = None
    with closing(glances(clip, RATE_HZ)) as frames:
        for (time, picture), glance in frames:
            feed.advance(time)
            if evidence := observer.see(glance):
                faces = {person.track: person.face for person in evidence.people}
            if picture and (ticker.due(time) or glance.cut):
                matcher.watch(time, picture.grey, faces if speaker == "paper" else {})
            view = None
            if evidence and glance.look and picture:
                chances = zip(faces, evidence.speaking(odds), strict=True)
                talking = (
                    matcher.talking() if speaker == "paper" else {track for track, chance in chances if chance > 0.5}
                )
                speed = motion.measure(time, glance.look.image, cut=glance.cut)
                dynamic = np.zeros(surface.map_shape, "f") if speed is None else surface.blur(speed, _MOTION_SIGMA)
                sight = Sight(picture, surface, None if glance.cut else before)
                view = View(glance.cut, sight, dynamic, [(face, track in talking) for track, face in faces.items()])
            before = glance.picture or before
            yield time, view
