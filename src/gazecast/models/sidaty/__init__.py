"""The audiovisual model for conversations of Sidaty, Larabi and Saadane (2016)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazecast import models
from gazecast.active_speaker.detector import analyse
from gazecast.geometry import Map
from gazecast.media import Clip, Picture, Ticker
from gazecast.models.classical.frame_input import FrameInput, fitted, sized, stretched_density
from gazecast.models.sidaty.flow import lucas_kanade
from gazecast.models.sidaty.fusions import fuse
from gazecast.models.sidaty.peaks import RATE_HZ, PeakMatcher
from gazecast.perception.faces import Face
from gazecast.perception.motion import Motion
from gazecast.saliency import Estimate

TALKING, SILENT = 0.7, 0.3  # the paper's heights for a face in the auditory map
_FACE_SIGMA = 0.45  # in face sizes
_MOTION_SIGMA = 0.015  # in picture widths


class MapInputs(NamedTuple):
    """What the paper's three maps are made from."""

    cut: bool
    frame: FrameInput
    dynamic: Map
    faces: list[tuple[Face, bool]]  # with whether each talks


@dataclass(frozen=True)
class Sidaty:
    static: str
    fusion: str
    speaker: str
    maps: str

    def estimates(self, clip: Clip) -> Iterator[Estimate]:
        surface, static = clip.surface, models.function_of(self.static)
        peaks = [float(fitted()[f"peak_{self.static}"]), float(fitted()["peak_dynamic"]), TALKING]
        count = self.maps.count("+") + 1
        for time, inputs in map_inputs(clip, self.speaker):
            if inputs is None:
                yield Estimate(time)
                continue
            auditory = np.zeros(surface.map_shape, np.float32)
            for face, talks in inputs.faces:
                blob = surface.blob(face.centre, _FACE_SIGMA * face.size, surface.map_shape)
                auditory = np.maximum(auditory, (TALKING if talks else SILENT) * blob)
            maps = [sized(static(inputs.frame), surface), inputs.dynamic, auditory]
            fused = fuse(self.fusion, maps[:count], peaks[:count], surface)
            yield Estimate(time, stretched_density(fused, surface), inputs.cut)


def map_inputs(clip: Clip, speaker: str = "paper") -> Iterator[tuple[float, MapInputs | None]]:
    """Every frame's time, with the inputs where a map is due. The faces are the default model's tracks."""
    surface, ticker = clip.surface, Ticker(RATE_HZ)
    matcher, motion = PeakMatcher(surface), Motion(surface, lucas_kanade)
    faces: dict[int, Face] = {}
    before: Picture | None = None
    for features, tracked in analyse(clip, rate_hz=RATE_HZ, look_ahead=False):
        time, picture, cut = features.time, features.picture, features.cut
        for sound in features.sound:
            matcher.spectrometer.push(sound)
        if tracked is not None:
            faces = {each.track: each.face for each in tracked}
        if picture and (ticker.due(time) or cut):
            matcher.push(time, picture.grey, faces if speaker == "paper" else {})
        inputs = None
        if tracked is not None and features.appearance and picture:
            talking = matcher.talking() if speaker == "paper" else {each.track for each in tracked if each.is_talking}
            movement = motion.measure(time, features.appearance.image, cut=cut)
            dynamic = (
                np.zeros(surface.map_shape, "f") if movement is None else surface.blur(movement.speed, _MOTION_SIGMA)
            )
            frame = FrameInput(picture, surface, None if cut else before)
            inputs = MapInputs(cut, frame, dynamic, [(face, track in talking) for track, face in faces.items()])
        if features.lips_due:
            before = picture
        yield time, inputs
