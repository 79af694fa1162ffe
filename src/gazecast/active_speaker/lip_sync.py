"""What the networks say of each mouth and of the sound, frame by frame, over the last seconds."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gazecast.active_speaker.mouths import MouthCrops
from gazecast.active_speaker.network_inputs import DELAY_FRAMES, FRAME_RATE_HZ
from gazecast.active_speaker.speech import EMBEDDING, SpeechDetector
from gazecast.active_speaker.tracks import FaceTrack
from gazecast.geometry import Array, Surface
from gazecast.perception.runtime import session

NETWORK = "lips.onnx"
MEMORY_SHAPE = (16, 96)  # of what the mouths' network carries from one call to the next
MOST_LAG = 20  # frames by which the sound may be early or late: 0.8 s
LAGS = np.arange(-MOST_LAG, MOST_LAG + 1)  # of the sound behind the lips
HISTORY_FRAMES = 11 * FRAME_RATE_HZ


class Scores(NamedTuple):
    """The networks' outputs for HISTORY_FRAMES frames."""

    times: Array  # (frames,)
    moving: Array  # (faces, frames): log odds that the mouth moves as in speech; NaN where it was not seen
    sync: Array  # (faces, frames, lags): log likelihood ratio of lips in sync against unrelated ones
    speech: Array  # (frames,): the probability that anyone talks; NaN without sound
    overlap: Array  # (frames,): the probability that several do


class _Mouth:
    def __init__(self, surface: Surface) -> None:
        self.crops = MouthCrops(surface)
        self.memory = np.zeros(MEMORY_SHAPE, np.float32)
        self.seen = np.zeros(DELAY_FRAMES, bool)  # of the frames that the network has had but not yet described
        self.embeddings = np.zeros((HISTORY_FRAMES, EMBEDDING), np.float32)
        self.moving = np.full(HISTORY_FRAMES, np.nan, np.float32)


class LipSyncScorer:
    """Collects crops and sound, and scores them a stretch at a time, with all faces in one batch."""

    def __init__(self, surface: Surface, weights: Path, first_frame: int) -> None:
        self.speech_detector = SpeechDetector(weights)
        self._surface, self._network = surface, weights / NETWORK
        self._mouths: dict[FaceTrack, _Mouth] = {}
        self._end_frame = first_frame
        self._sound = np.zeros((HISTORY_FRAMES, EMBEDDING), np.float32)
        self._speech = np.full(HISTORY_FRAMES, np.nan, np.float32)
        self._overlap = np.zeros(HISTORY_FRAMES, np.float32)

    def crops_of(self, track: FaceTrack) -> MouthCrops:
        """Where that track's crops go."""
        if track not in self._mouths:
            self._mouths[track] = _Mouth(self._surface)
        return self._mouths[track].crops

    def advance(self, end_frame: int) -> None:
        """Run the networks on the frames before that one."""
        count = min(end_frame - self._end_frame, HISTORY_FRAMES)
        if count <= 0:
            return
        self._end_frame = end_frame
        heard = self.speech_detector.listen(end_frame - count, end_frame)
        self._speech, self._overlap = _shifted(self._speech, heard.speech), _shifted(self._overlap, heard.overlap)
        self._sound = _shifted(self._sound, heard.embeddings)
        oldest_s = (end_frame - HISTORY_FRAMES) / FRAME_RATE_HZ
        self._mouths = {track: mouth for track, mouth in self._mouths.items() if track.seen_s > oldest_s}
        self._watch(end_frame - count, end_frame)

    def scores(self, tracks: Sequence[FaceTrack]) -> Scores:
        """Up to the last `advance`: for those tracks, and after them for the other faces of the last seconds."""
        mouths = [self._mouths.get(track) or _Mouth(self._surface) for track in tracks]
        mouths += [mouth for track, mouth in self._mouths.items() if track.number and track not in tracks]
        frames = self._end_frame - DELAY_FRAMES + np.arange(-HISTORY_FRAMES, 0)
        moving = np.reshape([mouth.moving for mouth in mouths], (-1, HISTORY_FRAMES))
        lips = np.reshape([mouth.embeddings for mouth in mouths], (-1, HISTORY_FRAMES, EMBEDDING))
        sound = sliding_window_view(np.pad(self._sound, ((MOST_LAG, MOST_LAG), (0, 0))), len(LAGS), axis=0)
        sync = (lips.transpose(1, 0, 2) @ sound).transpose(1, 0, 2)
        return Scores(frames / FRAME_RATE_HZ, moving, sync, self._speech, self._overlap)

    def _watch(self, first_frame: int, end_frame: int) -> None:
        count = end_frame - first_frame
        shown = {}
        for mouth in self._mouths.values():
            if (taken := mouth.crops.take(first_frame, end_frame)) is not None:
                shown[mouth] = taken
            else:
                mouth.moving = _shifted(mouth.moving, np.full(count, np.nan, np.float32))
                mouth.embeddings = _shifted(mouth.embeddings, np.zeros((count, EMBEDDING), np.float32))
        if not shown:
            return
        inputs = {"crops": [crops for crops, _ in shown.values()], "memory": [mouth.memory for mouth in shown]}
        outputs = session(self._network).run(None, {name: np.array(each, np.float32) for name, each in inputs.items()})
        for (mouth, (_, in_view)), embeddings, odds, memory in zip(shown.items(), *outputs, strict=True):
            seen, mouth.seen = np.split(np.concatenate([mouth.seen, in_view[1:]]), [count])
            mouth.embeddings, mouth.memory = _shifted(mouth.embeddings, embeddings * seen[:, None]), memory
            mouth.moving = _shifted(mouth.moving, np.where(seen, odds[:, 0], np.nan))


def _shifted(history: Array, latest: Array) -> Array:
    return np.concatenate([history[len(latest) :], latest])
