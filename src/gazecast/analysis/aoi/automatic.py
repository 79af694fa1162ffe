"""Areas of interest that are found in the media: faces, eyes, mouths, speaker and listeners, text and sound."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazecast.active_speaker.detector import analyse
from gazecast.active_speaker.table import BOX, SpeakerTable
from gazecast.active_speaker.turns import turns
from gazecast.analysis.aoi.regions import Area, Boxes, Masks, merged, span_at
from gazecast.datasets.dataset import Stimulus
from gazecast.geometry import Array, Map, Shape, Sphere
from gazecast.perception.text import find_text_lines
from gazecast.progress import Progress, tracked

SPEAKER, LISTENERS = "speaker", "listeners"
_EYES_WIDTH, _MOUTH_WIDTH = 0.9, 0.6  # as shares of the face's
_LEAST_EYES_TO_MOUTH = 0.2  # of the face's height, for a head that is turned or bowed
_CLEAR_SOUND = 0.1  # the strength, from 0 to 1, at which sound has a direction
_SOUND_EDGE = 0.25  # of the peak, which lies about 17° from a lone source
_SHORTEST_TURN_S = 0.5  # a briefer remark is no change of speaker
_SEEN_BEFORE_S = 0.3  # a speaker who only appears with a cut draws gaze for that reason


class SpeakerChange(NamedTuple):
    person: int  # who starts to talk
    start_s: float
    end_s: float  # of their turn
    face: Boxes


class FoundAreas(NamedTuple):
    areas: list[Area]
    speaker_changes: list[SpeakerChange]


class _Measurements(NamedTuple):
    """What one pass over a clip gives."""

    frame_times: Array
    faces: pd.DataFrame  # as `gazecast.speakers` gives it, but with boxes in shares
    landmarks: pd.DataFrame  # time_s, track, and the offsets of the eyes and the mouth from the face's centre
    map_times: Array
    text: list[Array]  # the boxes at each of the map times
    sound: list[Array | None]  # packed masks


def find_areas(
    stimulus: Stimulus, kinds: Collection[str], margin_deg: float, progress: Progress | None = None
) -> FoundAreas:
    """The areas of those kinds that the media has. Faces and text reach `margin_deg` past their boxes."""
    measured = _measure(stimulus, progress)
    finder = _FaceAreas(stimulus, measured, margin_deg)
    areas = [area for kind in ("faces", "eyes", "mouths") if kind in kinds for area in finder.parts(kind)]
    changes: list[SpeakerChange] = []
    if "speaker" in kinds and len(measured.frame_times) > 1:
        areas += finder.roles()
        changes = list(finder.speaker_changes())
    map_spans = _spans_from(measured.map_times)
    if "text" in kinds:
        frames = np.repeat(np.arange(len(measured.text)), [len(lines) for lines in measured.text])
        lines = widened(np.vstack(measured.text), stimulus, margin_deg)
        areas.append(Area("text", "text", Boxes.by_frame(stimulus.surface, map_spans, frames, lines), layer="faces"))
    if "sound" in kinds:
        heard = [packed is not None for packed in measured.sound]
        readers = [partial(_unpacked, packed, Sphere().map_shape) for packed in measured.sound if packed is not None]
        areas.append(Area("sound", "sound", Masks(stimulus.surface, map_spans[heard], readers)))
    return FoundAreas([area for area in areas if len(area.region.spans)], changes)


def _measure(stimulus: Stimulus, progress: Progress | None) -> _Measurements:
    """The model hears all the sound, whatever the observers did: who talks is a fact about the clip."""
    clip = stimulus.open()
    table = SpeakerTable(clip.layout)
    frame_times, map_times, landmarks, text, sound = [], [], [], [], []
    timed = ((features.time, features, faces) for features, faces in table.recorded(analyse(clip)))
    for time, features, faces in tracked(timed, clip, progress):
        frame_times.append(time)
        if features.appearance is None:
            continue
        map_times.append(time)
        landmarks += [(time, each.track, *each.face.eyes, *each.face.mouth) for each in faces or ()]
        text.append(find_text_lines(features.appearance.text))
        sound.append(_sound_mask(features.direction))
    faces = table.table()
    faces[BOX] /= np.tile(clip.layout.picture_shape[::-1], 2)
    offsets = pd.DataFrame(
        landmarks, columns=["time_s", "track", "eyes_x", "eyes_y", "mouth_x", "mouth_y"], dtype=float
    )
    return _Measurements(np.array(frame_times), faces, offsets.astype({"track": int}), np.array(map_times), text, sound)


class _FaceAreas:
    """Makes areas of a table with a row for each face in each frame."""

    def __init__(self, stimulus: Stimulus, measured: _Measurements, margin_deg: float) -> None:
        self._surface = stimulus.surface
        table = pd.merge_asof(measured.faces, measured.landmarks, on="time_s", by="track", direction="nearest")
        self._table = table
        self._spans = _spans_from(measured.frame_times)
        self._frames = np.searchsorted(measured.frame_times, table["time_s"])
        self._people = table["person"].to_numpy()
        self._boxes = _part_boxes(table, partial(widened, stimulus=stimulus, margin_deg=margin_deg))
        self._turns = turns(table)
        self._turns["person"] = self._turns["track"].map(table.groupby("track")["person"].first())

    def parts(self, kind: str) -> Iterator[Area]:
        """Everyone's together, and each person's."""
        part = {"faces": "face", "eyes": "eyes", "mouths": "mouth"}[kind]
        yield Area(kind, kind, self._region(kind, np.ones(len(self._table), bool)))
        for person in np.unique(self._people).tolist():
            region = self._region(kind, self._people == person)
            yield Area(f"person {person} {part}", part, region, person, layer="faces" if part == "face" else "features")

    def roles(self) -> list[Area]:
        """The faces that are in a turn, and the others for as long as any is."""
        talks = np.zeros(len(self._table), bool)
        times = self._table["time_s"].to_numpy()
        for track, own in self._turns.groupby("track"):
            rows = np.flatnonzero(self._table["track"] == track)
            talks[rows] = span_at(merged(own[["start_s", "end_s"]].to_numpy() - 1e-6), times[rows]) >= 0
        listens = ~talks & np.isin(self._frames, self._frames[talks])
        return [
            Area(name, name, self._region("faces", rows)) for name, rows in ((SPEAKER, talks), (LISTENERS, listens))
        ]

    def speaker_changes(self) -> Iterator[SpeakerChange]:
        """Each turn of another person than the last to talk, if their face was already in the shot."""
        first_seen = self._table.groupby("track")["time_s"].min()
        previous = None
        for turn in self._turns[self._turns["end_s"] - self._turns["start_s"] >= _SHORTEST_TURN_S].itertuples():
            if previous not in (None, turn.person) and turn.start_s - first_seen[turn.track] >= _SEEN_BEFORE_S:
                face = self._region("faces", self._people == turn.person)
                yield SpeakerChange(turn.person, turn.start_s, turn.end_s, face)
            previous = turn.person

    def _region(self, kind: str, rows: Array) -> Boxes:
        return Boxes.by_frame(self._surface, self._spans, self._frames[rows], self._boxes[kind][rows])


def _part_boxes(table: pd.DataFrame, widen: Callable[[Array], Array]) -> dict[str, Array]:
    """The eyes and the mouth meet halfway between them, and each reaches as far the other way."""
    faces = table[BOX].to_numpy(float)
    centres = (faces[:, :2] + faces[:, 2:]) / 2
    width, height = (faces[:, 2:] - faces[:, :2]).T
    eyes = centres + table[["eyes_x", "eyes_y"]].to_numpy(float)
    mouths = centres + table[["mouth_x", "mouth_y"]].to_numpy(float)
    apart = np.maximum(mouths[:, 1] - eyes[:, 1], _LEAST_EYES_TO_MOUTH * height)
    nose = (eyes[:, 1] + mouths[:, 1]) / 2

    def band(x: Array, share: float, top: Array) -> Array:
        """In profile it would reach past the face."""
        left = np.maximum(x - share * width / 2, faces[:, 0])
        right = np.minimum(x + share * width / 2, faces[:, 2])
        return widen(np.column_stack([left, top, right, top + apart]))

    eye_boxes, mouth_boxes = band(eyes[:, 0], _EYES_WIDTH, nose - apart), band(mouths[:, 0], _MOUTH_WIDTH, nose)
    eye_boxes[:, 3] = mouth_boxes[:, 1] = nose
    return {"faces": widen(faces), "eyes": eye_boxes, "mouths": mouth_boxes}


def widened(boxes: Array, stimulus: Stimulus, margin_deg: float) -> Array:
    """The boxes, with a margin of visual angle on each side."""
    across = np.full(len(boxes), margin_deg / stimulus.degrees_across)
    down = across * stimulus.surface.aspect
    if isinstance(stimulus.surface, Sphere):  # a degree takes more of a row that lies nearer to a pole
        across /= np.maximum(np.sin(np.pi * (boxes[:, 1] + boxes[:, 3]) / 2), 0.1)
    return boxes + np.column_stack([-across, -down, across, down])


def _spans_from(times: Array) -> Array:
    """Each lasts until the next. A still's only one is endless."""
    starts = times if len(times) > 1 else np.full(len(times), -np.inf)
    return np.column_stack([starts, np.r_[times[1:], np.inf]])


def _sound_mask(direction: Map | None) -> Array | None:
    if direction is None or direction.max() < _CLEAR_SOUND:
        return None
    return np.packbits(direction >= _SOUND_EDGE * direction.max())


def _unpacked(packed: Array, shape: Shape) -> Array:
    return np.unpackbits(packed).reshape(shape).astype(bool)
