"""Predicting one input, and writing those of its outputs that are not there yet."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from os.path import relpath
from pathlib import Path
from typing import Any

from gazecast.errors import GazecastError, InputError, OutputError
from gazecast.files import stamp
from gazecast.geometry import Shape
from gazecast.jobs.chunks import joined
from gazecast.jobs.inputs import FRAMES_MARK, OVERLAY_MARK, Input
from gazecast.media import Clip, open_clip
from gazecast.media.timing import TimeRange
from gazecast.prediction import predict, provenance
from gazecast.progress import Reporter
from gazecast.reports.heat import LONGEST_SIDE
from gazecast.reports.overlay import draw_heat, overlay_suffix
from gazecast.reports.pngs import write_frames
from gazecast.saliency import Saliency, load
from gazecast.saliency.file import provenance_of


@dataclass(frozen=True)
class Outcome:
    source: Path
    outputs: tuple[Path, ...] = ()
    error: GazecastError | None = None
    skipped: bool = False  # its outputs were there already


@dataclass(frozen=True)
class Order:
    """What to make of each input."""

    folder: Path
    model: str
    version: str  # of the model
    overlay: bool
    frames: bool
    force: bool
    reading: dict[str, Any]  # for `open_clip`

    def open(self, item: Input) -> Clip:
        if item.error:
            raise item.error
        return open_clip(item.path, **self.reading)

    def marks(self, item: Input) -> dict[str, str]:
        """By which a result is known to be of this input, as it is now, with these settings."""
        sound, state = self.reading["sound"], stamp(item.path)
        settings = self.version, self.reading | {"sound": sound and stamp(Path(sound))}
        described = {"source_place": item.path.resolve(), "source_state": state, "settings": settings}
        return {name: sha256(ascii(value).encode()).hexdigest()[:16] for name, value in described.items()}

    def standing(self, item: Input) -> list[Path]:
        """The outputs that need not be made again. Another input's result is never replaced unasked."""
        if (
            item.error
            or self.force
            or not item.path.exists()
            or (found := provenance_of(h5 := item.output(self.folder, ".h5"))) is None
        ):
            return []
        same = {name for name, mark in self.marks(item).items() if found.get(name) == mark}
        if not (
            same & {"source_place", "source_state"}
            if "source_place" in found
            else found.get("source") == item.path.name
        ):
            raise OutputError(f"{h5} was not made from {item.path}. Choose another --out, or replace it with --force.")
        if not same >= {"source_state", "settings"}:
            return []
        others = (item.output(self.folder, suffix) for suffix in self.suffixes[1:])
        return [h5, *(path for path in others if path.exists() and path.stat().st_mtime_ns >= h5.stat().st_mtime_ns)]

    @property
    def suffixes(self) -> list[str]:
        return [
            ".h5",
            *[OVERLAY_MARK + kind for kind in (".mp4", ".png") if self.overlay],
            *[FRAMES_MARK] * self.frames,
        ]

    def is_complete(self, standing: list[Path]) -> bool:
        return len(standing) >= 1 + self.overlay + self.frames

    def pieces_folder(self, item: Input) -> Path:
        marks = sha256(str((self.marks(item), item.name)).encode(errors="replace")).hexdigest()[:16]
        return self.folder / f".gazecast-pieces-{marks}"

    def fulfil(
        self, item: Input, standing: list[Path], pieces: list[tuple[TimeRange, Path]], reporter: Reporter
    ) -> Outcome:
        outcome = Outcome(item.path, tuple(standing))
        try:
            for path in self._write(item, standing, pieces, reporter):
                outcome = replace(outcome, outputs=(*outcome.outputs, path))
                reporter.wrote(path)
        except (InputError, OutputError) as error:
            return replace(outcome, error=error)
        return outcome

    def _write(
        self, item: Input, standing: list[Path], pieces: list[tuple[TimeRange, Path]], reporter: Reporter
    ) -> Iterator[Path]:
        clip, path = self.open(item), item.output(self.folder, ".h5")
        reporter.guessed(clip.guesses())
        if standing:
            result = replace(load(path), sources=tuple(clip.sources))
        else:
            marks = self.marks(item)  # before the work, during which the input may change
            if pieces:
                result = Saliency.collect(joined(pieces), clip.surface, provenance(clip, self.model), clip.sources)
            else:
                result = predict(clip, self.model, progress=reporter.task(item.path))
            with suppress(ValueError):  # on another drive
                marks["source_path"] = Path(relpath(item.path.resolve(), path.parent.resolve())).as_posix()
            result.provenance.update(marks)
            result.save(path)
            if pieces:
                shutil.rmtree(pieces[0][1].parent)
            yield path
        if self.overlay and (path := item.output(self.folder, OVERLAY_MARK + overlay_suffix(clip))) not in standing:
            draw_heat(clip, result, path, reporter.task(path))
            yield path
        if self.frames and (path := item.output(self.folder, FRAMES_MARK)) not in standing:
            write_frames(result, path, shape=_picture_shape(clip), progress=reporter.task(path))
            yield path


def _picture_shape(clip: Clip) -> Shape:
    """Within the limit for rendered output."""
    scale = min(1.0, LONGEST_SIDE / max(clip.layout.picture_shape))
    return tuple(max(1, round(side * scale)) for side in clip.layout.picture_shape)
