"""Where a stream goes: into a pipe, or into a manifest with its folder of segments."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from gazecast.errors import UsageError
from gazecast.files import StrPath, writing_errors
from gazecast.media.encoding.carrying import Carried
from gazecast.media.encoding.packaging import AdaptationSet, write_segments
from gazecast.outputs import OutputGuard

DASH, HLS = ".mpd", ".m3u8"


def is_pipe(out: StrPath | BinaryIO) -> bool:
    """Whether it is ``-`` for the standard output, an open file, a named pipe or a device."""
    if not isinstance(out, str | PathLike):
        return True
    return str(out) == "-" or Path(out).is_fifo() or Path(out).is_char_device() or str(out) == "/dev/stdout"


@contextmanager
def piped(out: StrPath | BinaryIO) -> Iterator[Path]:
    """A draft path, whose content goes into the pipe if the block ends well. So a reader gets all or nothing."""
    is_named = isinstance(out, str | PathLike)
    if str(out) == "-" and sys.stdout.isatty():
        raise UsageError("The standard output is a terminal. Pipe it into a program, or name a file with --out.")
    name = Path(str(out) if is_named and str(out) != "-" else "The pipe")
    with writing_errors(name), tempfile.TemporaryDirectory(prefix="gazecast-") as scratch:
        yield (draft := Path(scratch, "draft"))
        with _opened(out) as pipe, draft.open("rb") as file:
            shutil.copyfileobj(file, pipe)
            pipe.flush()


def _opened(out: StrPath | BinaryIO) -> AbstractContextManager[BinaryIO]:
    if not isinstance(out, str | PathLike):
        return nullcontext(out)
    return nullcontext(sys.stdout.buffer) if str(out) == "-" else Path(out).open("wb")


def segment_folder(manifest: Path) -> Path:
    """Beside the manifest: ``talk.mpd`` has ``talk-dash``, and ``talk.m3u8`` has ``talk-hls``."""
    return manifest.with_name(manifest.stem + ("-dash" if manifest.suffix.lower() == DASH else "-hls"))


def write_package(
    manifest: Path, guard: OutputGuard, encode: Callable[[Path], Sequence[AdaptationSet]], carried: Carried,
    segment_s: float,
) -> None:  # fmt: skip
    """Package what `encode` makes in the scratch folder that it is given. The manifest is put in place last."""
    folder = segment_folder(manifest)
    with guard.writing(manifest) as manifest_draft, guard.writing(folder) as folder_draft:
        with tempfile.TemporaryDirectory(dir=folder_draft.parent) as scratch:
            package = write_segments(folder_draft, encode(Path(scratch)), carried, segment_s)
        describe = package.dash if manifest.suffix.lower() == DASH else package.hls
        manifest_draft.write_bytes(describe(folder.name))
