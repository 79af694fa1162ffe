"""The people of a clip as the timeline shows them: a face, a name, and when each is seen and talks."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import pandas as pd

from gazecast.active_speaker.table import BOX
from gazecast.active_speaker.turns import NOBODY, stretches, turns
from gazecast.geometry import Points
from gazecast.media import Layout, Ticker
from gazecast.perception.features import MAP_RATE_HZ, FrameFeatures
from gazecast.reports.heat import limited_shape

_PORTRAIT_RATE_HZ = 0.5
_PORTRAIT_SHAPE = (64, 64)
_PORTRAIT_SIDE = 1.5  # in face heights
_PICTURE_WIDTH = {"plane": 640, "sphere": 1920}


class _Portrait(NamedTuple):
    time: float
    centre: Points
    size: Points
    jpeg: bytes


class Portraits:
    """Cuts out faces now and then as a pass goes by, since who is who is known only at its end."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._taken: list[_Portrait] = []

    def recorded(self, frames: Iterable[FrameFeatures]) -> Iterator[FrameFeatures]:
        """The same frames, which must still have their pictures."""
        ticker, surface, count = Ticker(_PORTRAIT_RATE_HZ), self._layout.surface, 0
        shape = limited_shape(self._layout.picture_shape, _PICTURE_WIDTH[surface.name])
        for features in frames:
            if features.appearance and features.picture:
                faces = features.appearance.faces
                if (ticker.due(features.time) or features.cut or len(faces) > count) and faces:
                    image = features.picture.rgb(shape)
                    for face in faces:
                        size = _PORTRAIT_SIDE * face.size[1] * np.array([1 / surface.aspect, 1])
                        crop = surface.crop(image, face.centre, size, _PORTRAIT_SHAPE)
                        jpeg = cv2.imencode(".jpg", crop[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
                        self._taken.append(_Portrait(features.time, face.centre, face.size, jpeg))
                count = len(faces)
            yield features

    def by_person(self, faces: pd.DataFrame) -> dict[int, bytes]:
        """For each person of a speaker table, the JPEG picture in which the face is largest."""
        times, boxes = faces["time_s"].to_numpy(), boxes_in_shares(faces, self._layout)
        centres, persons = (boxes[:, :2] + boxes[:, 2:]) / 2, faces["person"].to_numpy()
        best = {}
        for portrait in sorted(self._taken, key=lambda each: float(each.size[1])):
            # A track is listed only once it has lasted a moment.
            first, last = np.searchsorted(times, [portrait.time, portrait.time + 2.5 / MAP_RATE_HZ])
            offsets = np.abs(self._layout.surface.offset(centres[first:last], portrait.centre))
            if len(near := np.flatnonzero((offsets < portrait.size / 2).all(axis=1))):
                best[int(persons[first + near[0]])] = portrait.jpeg
        return best


def boxes_in_shares(faces: pd.DataFrame, layout: Layout) -> np.ndarray:
    return faces[BOX].to_numpy() / np.tile(layout.picture_shape[::-1], 2)


def describe_people(
    faces: pd.DataFrame, portraits: dict[int, bytes], names: Sequence[str], zero_s: float
) -> list[dict[str, Any]]:
    """An entry for each person in the order of their numbers, and a last one for any speech off screen."""
    spoken = {person: each[["start_s", "end_s"]] for person, each in turns(faces, by="person").groupby("person")}
    period_s = 1 / MAP_RATE_HZ
    seen = {person: stretches(np.unique(times), period_s, 0) for person, times in faces.groupby("person")["time_s"]}

    def spans(values: Any) -> list[list[float]]:
        return (np.asarray(values, float).reshape(-1, 2) - zero_s).round(3).tolist()

    def name_of(person: int) -> str:
        if person == NOBODY:
            return "Off screen"
        return names[person - 1] if person <= len(names) and names[person - 1] else f"Person {person}"

    return [
        {
            "number": int(person),
            "name": name_of(person),
            "portrait": b64encode(portraits.get(person, b"")).decode(),
            "seen": spans(seen.get(person, [])),
            "turns": spans(spoken.get(person, [])),
        }
        for person in [*seen, *({NOBODY} & spoken.keys())]
    ]
