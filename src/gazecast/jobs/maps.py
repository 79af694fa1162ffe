"""A clip with its maps, which are predicted on the way or read from a saved result."""

from dataclasses import dataclass
from pathlib import Path

from gazecast.errors import InputError
from gazecast.files import StrPath
from gazecast.media import Clip, open_clip
from gazecast.prediction import check_match, predict
from gazecast.progress import Reporter
from gazecast.saliency import Saliency, load

Maps = StrPath | Saliency


def is_result(source: object) -> bool:
    return isinstance(source, Saliency) or (isinstance(source, str | Path) and Path(source).suffix.lower() == ".h5")


def as_result(maps: Maps) -> Saliency:
    return maps if isinstance(maps, Saliency) else load(maps)


def source_of(maps: Maps) -> Path:
    """The media of a result: where it was predicted from, or a file of that name beside it, above it or here."""
    result = as_result(maps)
    name, folders = Path(str(result.provenance.get("source"))).name, [Path()]
    if not isinstance(maps, Saliency):
        folders = [Path(maps).parent, Path(maps).absolute().parent.parent, *folders]
    for path in (*result.sources[:1], *(folder / name for folder in folders)):
        if path.exists():
            return path
    raise InputError(f"{name}, of which these maps were made, is not beside them. Pass it, with the maps as --maps.")


@dataclass(frozen=True)
class Subject:
    clip: Clip
    maps: Maps | None
    model: StrPath

    @classmethod
    def of(cls, source: Maps | Clip, maps: Maps | None, model: StrPath, reporter: Reporter) -> "Subject":
        if isinstance(source, Saliency) or (not isinstance(source, Clip) and is_result(source)):
            source, maps = source_of(source), source
        clip = source if isinstance(source, Clip) else open_clip(source)
        reporter.guessed(clip.guesses())
        return cls(clip, maps, model)

    @property
    def inputs(self) -> list[StrPath]:
        return [*self.clip.sources, *([] if self.maps is None or isinstance(self.maps, Saliency) else [self.maps])]

    def result(self, reporter: Reporter) -> Saliency:
        if self.maps is None:
            return predict(self.clip, self.model, progress=reporter.task(self.clip.path))
        check_match(self.clip, result := as_result(self.maps))
        return result

    def check_moving(self, work: str) -> None:
        if self.clip.fps is None:
            raise InputError(f"{self.clip.path} is not a video, so there is nothing to {work}.")
