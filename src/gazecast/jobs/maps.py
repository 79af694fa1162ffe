"""A clip with its maps, which are predicted on the way or read from a saved result."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gazecast.errors import InputError, UsageError
from gazecast.files import StrPath
from gazecast.media import Clip, open_clip
from gazecast.prediction import check_match, predict
from gazecast.progress import Reporter
from gazecast.saliency import Saliency, load

Maps = StrPath | Saliency
REMEMBERED = {"projection": str, "stereo": str, "fps": float}  # the options of `open_clip` that a result keeps


def is_result(source: object) -> bool:
    return isinstance(source, Saliency) or (isinstance(source, str | Path) and Path(source).suffix.lower() == ".h5")


def as_result(maps: Maps) -> Saliency:
    return maps if isinstance(maps, Saliency) else load(maps)


def opened(source: Maps | Clip, maps: Maps | None, **reading: Any) -> tuple[Clip, Maps | None]:
    """The clip, read as it was for its maps unless `reading` says otherwise. `source` may itself be those maps."""
    if isinstance(source, Clip):
        return source, maps
    if is_result(source):
        if maps is not None:
            raise UsageError("The input is already a saved result. With --maps, pass the video as the input.")
        maps = source
    result = None if maps is None else as_result(maps)
    stored = result.provenance.get("reading") if result else None
    for name, kind in REMEMBERED.items():
        if (
            isinstance(stored, dict)
            and isinstance(stored.get(name), kind | int)
            and reading.get(name) in ("auto", None)
        ):
            reading[name] = stored[name]
    return open_clip(_media_of(result, source) if result and is_result(source) else source, **reading), maps  # type: ignore[arg-type]


def _media_of(result: Saliency, saved: Maps) -> Path:
    """Where it lay when the maps were made, or a file of its name beside them, above them or here."""
    name, folder = (
        Path(str(result.provenance.get("source"))).name,
        Path() if isinstance(saved, Saliency) else Path(saved).parent,
    )
    places = (result.provenance.get("source_path", name), name, Path("..", name))
    for path in (*result.sources[:1], *(folder / str(place) for place in places), Path(name)):
        if path.exists():
            return path
    raise InputError(f"{name}, of which these maps were made, cannot be found. Pass it, with the maps as --maps.")


@dataclass(frozen=True)
class Subject:
    clip: Clip
    maps: Maps | None
    model: StrPath

    @classmethod
    def of(cls, source: Maps | Clip, maps: Maps | None, model: StrPath, reporter: Reporter) -> "Subject":
        clip, maps = opened(source, maps)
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
