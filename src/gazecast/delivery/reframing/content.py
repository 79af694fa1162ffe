"""What a clip shows, as far as framing needs to know: its shots, bars, faces, text and moving subjects."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np
import pandas as pd

from gazecast.active_speaker.detector import AnalysedFrame, TrackedFace
from gazecast.active_speaker.table import SpeakerTable
from gazecast.delivery.reframing.bars import LitShares, between_bars
from gazecast.delivery.reframing.boxes import NO_BOX, Boxes, from_corners
from gazecast.delivery.reframing.text import TextLines, classify_lines, find_slide
from gazecast.geometry import Array
from gazecast.media import Clip
from gazecast.perception.features import LIP_RATE_HZ, FrameFeatures
from gazecast.perception.motion import Movement
from gazecast.perception.text import find_text_lines

FACE_BOX = ["x", "y", "width", "height"]
FACE_COLUMNS = ["sample", "track", *FACE_BOX, "facing", "speaking", "confidence"]
_MOVING = 0.02  # in picture widths a second
_CHANGING = 12  # in grey levels
_LIMB_GAP_PX = 5  # of the map: moving parts that lie closer belong to one thing
_MOVER_AREA = (0.0004, 0.15)  # in shares of the picture: smaller is noise, and larger is scenery
_MOST_MOVERS = 8  # more are a crowd, water or leaves
_THUMBNAIL = (36, 64)


@dataclass(frozen=True)
class Content:
    """A clip's content at the times at which it was sampled. Boxes are in shares of the picture's width and height."""

    times: Array  # of the samples, in seconds
    cuts: Array  # the time at which each shot starts, the first included
    bounds: Boxes  # for each shot, the picture between its bars
    faces: pd.DataFrame  # FACE_COLUMNS and person; `facing` runs from about -1 (to the left) to 1
    text: list[TextLines]  # for each sample
    slides: Boxes  # for each sample; NaN without a slide
    movers: list[Boxes]  # for each sample, the few things that move against the background
    has_sound: bool  # if not, `speaking` comes from the lips alone


class ContentRecorder:
    """Collects the `Content` of a clip from the pass that also predicts its maps."""

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._speakers = SpeakerTable(clip.layout)
        self._times: list[float] = []
        self._cuts: list[float] = []
        self._lit: list[LitShares] = []  # for each shot
        self._faces: list[Array] = []
        self._lines: list[Boxes] = []
        self._slides: list[Boxes] = []
        self._movers: list[Boxes] = []

    def recorded(self, frames: Iterable[AnalysedFrame]) -> Iterator[AnalysedFrame]:
        """The same frames, each noted as it passes."""
        for features, faces in self._speakers.recorded(frames):
            if features.appearance is not None:
                self._add(features, faces or [])
            yield features, faces

    def content(self) -> Content:
        """Call once all frames have passed."""
        times, slides = np.array(self._times), np.array(self._slides)
        faces = pd.DataFrame(np.vstack(self._faces), columns=FACE_COLUMNS).astype({"sample": int, "track": int})
        people = self._speakers.table().groupby("track")["person"].first()
        faces["person"] = faces["track"].map(people)
        is_flat = not self._clip.surface.wraps
        bounds = from_corners(between_bars(self._lit) if is_flat else [[0, 0, 1, 1]] * len(self._cuts))
        cuts = np.array([self._clip.start_s, *(_exact_cut(self._clip, time) for time in self._cuts[1:])])
        text = classify_lines(times, self._lines, slides, is_flat=is_flat)
        return Content(times, cuts, bounds, faces, text, slides, self._movers, self._clip.track is not None)

    def _add(self, features: FrameFeatures, faces: list[TrackedFace]) -> None:
        assert features.appearance is not None
        rows = np.reshape([_face_row(len(self._times), tracked) for tracked in faces], (-1, len(FACE_COLUMNS)))
        edges = find_text_lines(features.appearance.text)
        grey = cv2.cvtColor(features.appearance.image, cv2.COLOR_RGB2GRAY)
        lit = LitShares.of(grey, edges)
        if features.cut or not self._cuts:
            self._cuts.append(features.time)
            self._lit.append(lit)
        self._lit[-1] = LitShares.most([self._lit[-1], lit])
        self._times.append(features.time)
        self._faces.append(rows)
        self._lines.append(from_corners(edges))
        self._slides.append(NO_BOX if self._clip.surface.wraps else find_slide(grey, self._lines[-1], rows[:, 2:6]))
        self._movers.append(_movers(features.movement) if features.movement else np.zeros((0, 4)))


def _face_row(sample: int, tracked: TrackedFace) -> list[float]:
    face = tracked.face
    facing = 2 * (face.eyes[0] + face.mouth[0]) / face.size[0]  # in profile, both lie a quarter of a face off centre
    return [sample, tracked.track, *face.centre, *face.size, facing, tracked.speaking, face.confidence]


def _movers(movement: Movement) -> Boxes:
    """Optical flow underrates the speed of small things, so a strong change of the picture counts too."""
    shape = movement.speed.shape
    is_moving = (movement.speed > _MOVING) | (cv2.resize(movement.change, shape[::-1]) > _CHANGING)
    joined = cv2.morphologyEx(
        is_moving.view(np.uint8), cv2.MORPH_CLOSE, np.ones((_LIMB_GAP_PX, _LIMB_GAP_PX), np.uint8)
    )
    stats = cv2.connectedComponentsWithStats(joined)[2][1:]
    shares = stats[:, cv2.CC_STAT_AREA] / joined.size
    stats = stats[(_MOVER_AREA[0] <= shares) & (shares <= _MOVER_AREA[1])]
    if len(stats) > _MOST_MOVERS or joined.mean() > _MOVER_AREA[1]:
        return np.zeros((0, 4))
    return np.hstack([stats[:, :2] + stats[:, 2:4] / 2, stats[:, 2:4]]) / np.tile(shape[::-1], 2)


def _exact_cut(clip: Clip, time: float) -> float:
    """The analysis skips frames, so it may find a cut late. The old window would then flash up on the new shot."""
    assert clip.fps
    if clip.fps.value <= LIP_RATE_HZ or not clip.is_divisible:
        return time
    frame_s = 1 / clip.fps.value
    around = replace(clip, span=(time - 1 / LIP_RATE_HZ - 1.5 * frame_s, time + frame_s / 2))
    frames = [(at, picture.rgb(_THUMBNAIL)) for at, picture in around.frames() if picture]
    changes = [cv2.norm(before, after, cv2.NORM_L1) for (_, before), (_, after) in pairwise(frames)]
    return frames[int(np.argmax(changes)) + 1][0] if changes else time
