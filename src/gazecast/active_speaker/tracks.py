"""Following faces from one look to the next."""

from dataclasses import dataclass

import numpy as np

from gazecast.geometry import Surface
from gazecast.perception.faces import Face, separation

SURE = 0.5  # a track is shown once a detection is this confident, and until its mean falls to _DOUBTFUL
_DOUBTFUL = 0.3
_REACH = 0.9  # in face sizes
_SHOWN_S, _KEPT_S = 0.45, 1.2  # after the last detection


@dataclass(eq=False)
class Track:
    number: int
    face: Face
    seen_s: float


class Tracker:
    def __init__(self, surface: Surface) -> None:
        self.tracks: list[Track] = []
        self._surface, self._count = surface, 0

    def shown(self, time: float) -> list[Track]:
        return [track for track in self.tracks if time - track.seen_s < _SHOWN_S and track.face.confidence > _DOUBTFUL]

    def update(self, time: float, faces: list[Face], *, cut: bool) -> None:
        """Tracks end at a cut, and their numbers are never used again."""
        self.tracks = [track for track in self.tracks if not cut and time - track.seen_s < _KEPT_S]
        unmatched = dict(enumerate(faces))
        if self.tracks and faces:
            known = [track.face for track in self.tracks]
            growth = np.log([face.size[1] for face in faces]) - np.log([[face.size[1]] for face in known])
            costs = separation(self._surface, known, faces) + 0.5 * np.abs(growth)
            while costs.min() < _REACH:
                old, new = map(int, np.unravel_index(costs.argmin(), costs.shape))
                self._follow(self.tracks[old], unmatched.pop(new), time)
                costs[old], costs[:, new] = np.inf, np.inf
        for face in unmatched.values():
            if face.confidence >= SURE:
                self._count += 1
                self.tracks.append(Track(self._count, face, time))

    def _follow(self, track: Track, face: Face, time: float) -> None:
        """Smooth the detector's jitter, but keep up with real movement."""
        old = track.face
        step = self._surface.offset(old.centre, face.centre)
        haste = min(1.0, 0.4 + 3 * float(np.linalg.norm(step / old.size)))
        track.seen_s, track.face = time, Face(
            self._surface.contain(old.centre + haste * step),
            old.size + 0.4 * (face.size - old.size),
            old.mouth + 0.5 * (face.mouth - old.mouth),
            old.confidence + 0.3 * (face.confidence - old.confidence),
        )  # fmt: skip
