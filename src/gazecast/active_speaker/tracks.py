"""Following faces from one detection to the next, and telling real ones from the detector's slips."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from gazecast.geometry import Surface
from gazecast.perception.faces import Face, separation

SURE = 0.5  # the confidence at which a single detection counts as a face
# A video gives a hand many tries, so a track needs more, as the mean of its best and its average confidence. This lies
# between the hands and the faces of `conversations`.
_SURE_IN_VIDEO, _FEW_DETECTIONS = 0.6, 3
_PLAUSIBLE = 0.3  # the confidence at which a detection may start a track
_REACH = 0.9  # how far a face may move between detections, in face sizes
_GROWTH_COST = 0.5  # in face sizes, for a change of size by a factor of e
_COAST_S = 0.45  # a face is taken to be there this long after a detection, unless hindsight says otherwise
KEPT_S = 1.2  # a track that is missed for longer ends
_JUDGED_S = 2.5  # the detections this long before and after a moment say whether a track is real
_HISTORY_S = 10.0
# The share of each new detection in the smoothed face.
_POSITION_SHARE, _SIZE_SHARE, _LANDMARK_SHARE = 0.4, 0.4, 0.5
_HASTE = 3.0  # how much more of a step is taken for each face size of its length


@dataclass(eq=False)
class FaceTrack:
    """One face within one shot."""

    face: Face  # smoothed, as last detected
    seen_s: float
    confidences: deque[tuple[float, float]] = field(default_factory=deque)  # by time; 0 where it was missed
    number: int = 0  # from 1, given when it is first reported

    def is_real(self, time: float) -> bool:
        """Whether a face is there at that time, by all that has been seen so far."""
        latest_s = self.confidences[-1][0]
        if time > self.seen_s and latest_s - self.seen_s > _COAST_S:
            return False
        # The first misses after the last detection count, so that a face has to last to be believed.
        first_s, last_s = time - _JUDGED_S, min(time + _JUDGED_S, self.seen_s + _COAST_S)
        nearby = [confidence for then, confidence in self.confidences if first_s < then < last_s]
        if not nearby:
            return False
        needed = SURE + (_SURE_IN_VIDEO - SURE) * min(1, (len(nearby) - 1) / _FEW_DETECTIONS)
        return (max(nearby) + sum(nearby) / len(nearby)) / 2 >= needed


class FaceTracker:
    """Matches each picture's detections to the tracks, nearest first."""

    def __init__(self, surface: Surface) -> None:
        self.tracks: list[FaceTrack] = []
        self._surface = surface

    def update(self, time: float, faces: list[Face], *, cut: bool) -> None:
        """Take the faces detected at that time. All tracks end at a cut."""
        self.tracks = [track for track in self.tracks if not cut and time - track.seen_s < KEPT_S]
        unmatched = dict(enumerate(faces))
        confidences: dict[FaceTrack, float] = {}
        for track, index in self._matches(faces):
            face = unmatched.pop(index)
            track.face, track.seen_s, confidences[track] = self._smoothed(track.face, face), time, face.confidence
        for face in unmatched.values():
            if face.confidence >= _PLAUSIBLE:
                self.tracks.append(FaceTrack(face, time))
                confidences[self.tracks[-1]] = face.confidence
        for track in self.tracks:
            track.confidences.append((time, confidences.get(track, 0.0)))
            while track.confidences[0][0] < time - _HISTORY_S:
                track.confidences.popleft()

    def _matches(self, faces: list[Face]) -> list[tuple[FaceTrack, int]]:
        if not (self.tracks and faces):
            return []
        known = [track.face for track in self.tracks]
        growth = np.log([[face.size[1] / old.size[1] for face in faces] for old in known])
        costs = separation(self._surface, known, faces) + _GROWTH_COST * np.abs(growth)
        matches = []
        for _ in range(min(costs.shape)):
            old, new = divmod(int(costs.argmin()), len(faces))
            if costs[old, new] >= _REACH:
                break
            matches.append((self.tracks[old], new))
            costs[old], costs[:, new] = np.inf, np.inf
        return matches

    def _smoothed(self, old: Face, new: Face) -> Face:
        """Without the detector's jitter, but keeping up with real movement."""
        step = self._surface.offset(old.centre, new.centre)
        share = min(1.0, _POSITION_SHARE + _HASTE * float(np.hypot(*step / old.size)))
        return new._replace(
            centre=self._surface.contain(old.centre + share * step),
            size=old.size + _SIZE_SHARE * (new.size - old.size),
            mouth=old.mouth + _LANDMARK_SHARE * (new.mouth - old.mouth),
            eyes=old.eyes + _LANDMARK_SHARE * (new.eyes - old.eyes),
        )
