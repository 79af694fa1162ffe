"""What a batch is to make of each input, and what became of it."""

from dataclasses import dataclass
from pathlib import Path

from gazecast.errors import GazecastError
from gazecast.jobs.inputs import FRAMES_MARK, OVERLAY_MARK, Input
from gazecast.models import Model
from gazecast.options import ReadOptions


@dataclass(frozen=True)
class Outcome:
    """What became of one input of `predict_files`.

    Attributes
    ----------
    source
        The input.
    outputs
        Its files and folders that are complete, whether or not this run wrote them.
    error
        Why it failed, if it did. An unexpected exception is this error's ``__cause__``, with its traceback.
    skipped
        Whether all its outputs were there already.
    """

    source: Path
    outputs: tuple[Path, ...] = ()
    error: GazecastError | None = None
    skipped: bool = False


@dataclass(frozen=True)
class Batch:
    """The settings that all inputs of one run share. It is sent to the workers."""

    folder: Path
    model: str | Model
    options: ReadOptions
    settings_digest: str  # of all that the maps depend on, besides the input
    overlay: bool
    frames: bool
    force: bool

    def options_for(self, item: Input) -> ReadOptions:
        return self.options | {"page": item.page} if item.page else self.options

    def result_path(self, item: Input) -> Path:
        return item.output(self.folder, ".h5")

    def overlay_path(self, item: Input, suffix: str) -> Path | None:
        return item.output(self.folder, OVERLAY_MARK + suffix) if self.overlay else None

    def frames_path(self, item: Input) -> Path | None:
        return item.output(self.folder, FRAMES_MARK) if self.frames else None

    def possible_outputs(self, item: Input) -> list[Path]:
        """The result first. Whether the overlay is a video or a picture is known only once the input is open."""
        overlays = (self.overlay_path(item, suffix) for suffix in (".mp4", ".png"))
        return [path for path in (self.result_path(item), *overlays, self.frames_path(item)) if path]

    @property
    def outputs_per_input(self) -> int:
        return 1 + self.overlay + self.frames
