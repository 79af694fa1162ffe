"""File names and safe writing."""

import os
import re
import shutil
import stat
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from glob import glob
from hashlib import file_digest, sha256
from pathlib import Path

from gazecast.errors import OutputError, UsageError, one_of

StrPath = str | os.PathLike[str]
SYSTEM_FILES = {".DS_Store", "Thumbs.db", "desktop.ini"}  # which file managers leave in any folder that they show
VIDEO_SUFFIXES = {
    ".264", ".265", ".3g2", ".3gp", ".asf", ".avi", ".divx", ".dv", ".f4v", ".flv", ".gif", ".h264", ".h265", ".hevc",
    ".ivf", ".m1v", ".m2t", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts",
    ".mxf", ".nut", ".ogv", ".qt", ".rm", ".rmvb", ".tod", ".ts", ".vob", ".webm", ".wmv", ".wtv", ".y4m",
}  # fmt: skip


def natural_order(path: Path) -> list[tuple[str, int]]:
    """A sort key under which frame2 comes before frame10."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", str(path).casefold())]


def matches(pattern: StrPath, root: Path = Path()) -> list[Path]:
    """The path itself if it exists, whatever its name holds; else what it matches, with ** for any subfolders."""
    if (root / pattern).exists():
        return [root / pattern]
    return sorted((root / found for found in glob(str(pattern), root_dir=root, recursive=True)), key=natural_order)  # noqa: PTH207


def protect(inputs: Iterable[StrPath | None], *outputs: StrPath) -> None:
    """Refuse outputs that are, or hold, one of the inputs, under any name, and outputs that share a name."""
    if twice := [path for path, count in Counter(Path(output).resolve() for output in outputs).items() if count > 1]:
        raise UsageError(f"Two outputs would both be written to {twice[0]}. Give each a name of its own.")
    taken = {_identity(target): target for target in map(Path, outputs) if target.exists()}
    for source in (Path(source) for source in inputs if source and taken):
        for place in (source, *source.resolve().parents) if source.exists() else ():
            if target := taken.get(_identity(place)):
                raise UsageError(f"Writing {target} would replace the input {source}. Choose another output.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def check_writable(path: Path) -> None:
    """Refuse a read-only file, or a folder that holds one. Renaming a draft over it would not be stopped."""
    for each in (path, *path.rglob("*")) if path.exists() else ():
        if not (each.stat().st_mode & stat.S_IWUSR and os.access(each, os.W_OK)):
            raise OutputError(f"{each} is read-only. Choose another output, or replace it with --force.")


@contextmanager
def writing_errors(output: Path) -> Iterator[None]:
    """Raise the system's errors inside the block as an OutputError that names the output."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"{output} cannot be written: {error.strerror or error}.") from error


@contextmanager
def atomic(
    output: StrPath,
    *,
    inputs: Iterable[StrPath] = (),
    force: bool = False,
    placing: Callable[[Path], AbstractContextManager[object]] = nullcontext,
) -> Iterator[Path]:
    """A draft path at which to make a file or folder, which becomes `output` only if the block ends well.

    A read-only output is replaced only with `force`. `placing` is given the draft, and wraps its final renaming.
    What users are given goes through `OutputGuard`, which adds to this.
    """
    target = Path(output)
    with writing_errors(target):
        protect(inputs, target)
        if not force:
            check_writable(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".gazecast-", dir=target.parent))
        draft = scratch / f"draft{target.suffix}"
        try:
            yield draft
            if draft.is_file() and target.is_file():  # a private file stays private
                draft.chmod(stat.S_IMODE(target.stat().st_mode) | stat.S_IWUSR)
            with placing(draft):
                if draft.is_dir() and target.is_dir():
                    target.rename(scratch / "replaced")
                draft.replace(target)
        except OutputError as error:  # of a writer that was handed the draft
            error.args = (str(error).replace(str(draft), str(target)),)
            raise
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def digest(*paths: Path) -> str:
    """Text that depends on the content alone: of the files, and of the folders with the names inside them."""
    total = sha256()
    for path in paths:
        if path.is_dir():
            for inner in sorted(path.iterdir()):
                if inner.name not in SYSTEM_FILES:
                    total.update(os.fsencode(inner.name) + digest(inner).encode())
        else:
            with path.open("rb") as file:
                total.update(file_digest(file, "sha256").digest())
    return total.hexdigest()


def stamp(*paths: Path, strict: bool = False) -> str:
    """Text that changes with the name, size or date of one of the files, or of a file in one of the folders.

    A `strict` stamp also changes when a file is copied or its date is set, so no change of content escapes it.
    """
    files = [inner for path in paths for inner in (sorted(path.iterdir()) if path.is_dir() else [path])]
    states = []
    for file in filter(Path.exists, files):
        status = file.stat()
        state = (file.name, status.st_size, status.st_mtime_ns)
        states.append((*state, status.st_ctime_ns) if strict else state)
    return sha256(repr(states).encode()).hexdigest()


def suffix_of(output: StrPath, choices: Collection[str], what: str) -> str:
    """The one of these endings that an output's name has, in any letter case."""
    if not Path(output).suffix:
        raise UsageError(f"{output} has no ending to say what to write. Name a file that ends in {', '.join(choices)}.")
    return one_of(Path(output).suffix, choices, what)
