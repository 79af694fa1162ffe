"""Predicting for many inputs and writing the results."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from gazecast import models
from gazecast.errors import GazecastError, InputError, OutputError, UsageError
from gazecast.files import StrPath, protect
from gazecast.geometry import Shape
from gazecast.jobs.inputs import FRAMES_MARK, OVERLAY_MARK, Input, find_inputs
from gazecast.media import Clip, open_clip
from gazecast.prediction import predict
from gazecast.progress import Reporter
from gazecast.reports.heat import LONGEST_SIDE
from gazecast.reports.overlay import overlay_suffix, write_overlay
from gazecast.reports.pngs import write_frames


@dataclass(frozen=True)
class Outcome:
    source: Path
    outputs: tuple[Path, ...] = ()
    error: GazecastError | None = None


def predict_files(
    sources: Iterable[StrPath],
    out: StrPath,
    *,
    model: str = "default",
    overlay: bool = False,
    frames: bool = False,
    audio: str = "auto",
    projection: str = "auto",
    stereo: str = "auto",
    sound: StrPath | None = None,
    fps: float | None = None,
    reporter: Reporter | None = None,
) -> list[Outcome]:
    """Write `out/<stem>.h5` for each file, or each file in a folder. One input's failure does not stop the rest."""
    folder, reporter = Path(out), reporter or Reporter()
    models.create(model)
    if folder.is_file():
        raise UsageError(f"{folder} is a file, but the outputs need a folder.")
    inputs = find_inputs(
        [sources] if isinstance(sources, str | PathLike) else sources, folder, as_frames=fps is not None
    )
    if sound and len(inputs) > 1:
        raise UsageError(f"One sound file was given for {len(inputs)} inputs. Give each input a run of its own.")
    suffixes = [".h5", *[OVERLAY_MARK + kind for kind in (".mp4", ".png") if overlay], *[FRAMES_MARK] * frames]
    protect(
        [*(item.path for item in inputs), sound],
        *(i.output(folder, s) for i in inputs if not i.error for s in suffixes),
    )

    def run(item: Input) -> Iterator[Path]:
        if item.error:
            raise item.error
        clip = open_clip(item.path, audio=audio, projection=projection, stereo=stereo, sound=sound, fps=fps)
        reporter.guessed(clip.guesses())
        result = predict(clip, model, progress=reporter.task(item.path))
        result.save(path := item.output(folder, ".h5"))
        yield path
        if overlay:
            path = item.output(folder, OVERLAY_MARK + overlay_suffix(clip))
            write_overlay(clip, result, path, progress=reporter.task(path))
            yield path
        if frames:
            path = item.output(folder, FRAMES_MARK)
            write_frames(result, path, shape=_picture_shape(clip), progress=reporter.task(path))
            yield path

    outcomes = []
    for item in inputs:
        written, failure = [], None
        try:
            for path in run(item):
                written.append(path)
                reporter.wrote(path)
        except (InputError, OutputError) as error:
            reporter.failed(failure := error)
        outcomes.append(Outcome(item.path, tuple(written), failure))
    return outcomes


def _picture_shape(clip: Clip) -> Shape:
    """Within the limit for rendered output."""
    scale = min(1.0, LONGEST_SIDE / max(clip.layout.picture_shape))
    return tuple(max(1, round(side * scale)) for side in clip.layout.picture_shape)
