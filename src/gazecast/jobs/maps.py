"""What a job is given, resolved once: the clip, and the maps that were saved for it."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TypeGuard, Unpack

import numpy as np

from gazecast.errors import InputError, UsageError
from gazecast.files import StrPath
from gazecast.matching import find_source, open_matching
from gazecast.media import Clip, open_clip
from gazecast.models import Model
from gazecast.options import ReadOptions
from gazecast.prediction import predict
from gazecast.progress import Reporter
from gazecast.saliency import Saliency, load

SavedResult = StrPath | Saliency  # a result, or its .h5 file
_SAME_TIME_S = 0.001


@dataclass(frozen=True)
class ResolvedInput:
    """A clip, with the saved results that are known to be of it."""

    clip: Clip
    saved: tuple[Saliency, ...]

    @property
    def files(self) -> list[Path]:
        """Everything that no output may replace."""
        frames = (path for _, path in self.clip.files)
        return [*self.clip.sources, *frames, *(path for result in self.saved for path in result.files)]

    def result(self, model: StrPath | Model, reporter: Reporter) -> Saliency:
        """The saved maps or, if there are none, the model's. Either has an entry for each frame of this clip."""
        if not self.saved:
            return predict(self.clip, model, progress=reporter.task(self.clip.path))
        saved, times = self.saved[0], self.clip.frame_times()
        if len(saved) == len(times) and np.abs(saved.times - times).max() < _SAME_TIME_S:
            return saved
        return replace(saved, times=times)  # the maps are of another rendition, such as a proxy at half the frame rate

    def require_video(self, verb: str) -> None:
        if self.clip.fps is None:
            raise InputError(f"{self.clip.path} is not a video, so there is nothing to {verb}.")


def resolve_input(
    source: SavedResult | Clip,
    *maps: SavedResult | None,
    reporter: Reporter,
    most: int = 1,
    **options: Unpack[ReadOptions],
) -> ResolvedInput:
    """Open the clip as it was read for its maps, unless `options` say otherwise, and check that they are of it.

    `source` may itself be a saved result, whose video is then looked for. The job can use `most` results in all.
    """
    given = [each for each in maps if each is not None]
    if is_result(source) and len(given) == most == 1:
        raise UsageError("The input is already a saved result. With --maps, pass the video as the input.")
    saved = [as_result(each) for each in given]
    if is_result(source):
        saved.insert(0, as_result(source))
        source = find_source(saved[0])
    assert not isinstance(source, Saliency)
    clip = open_matching(source, *saved, **options) if saved else open_clip(source, **options)
    reporter.guessed(clip.guesses())
    return ResolvedInput(clip, tuple(saved))


def is_result(source: object) -> TypeGuard[SavedResult]:
    if isinstance(source, str | PathLike):
        return Path(source).suffix.lower() == ".h5"
    return isinstance(source, Saliency)


def as_result(maps: SavedResult) -> Saliency:
    return maps if isinstance(maps, Saliency) else load(maps)
