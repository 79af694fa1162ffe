"""File names and safe writing."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from glob import glob
from hashlib import sha256
from os import PathLike
from pathlib import Path

from gazecast.errors import OutputError, UsageError

StrPath = str | PathLike[str]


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


@contextmanager
def atomic(output: StrPath, *, inputs: Iterable[StrPath] = ()) -> Iterator[Path]:
    """A path at which to make a file or folder, which becomes `output` only if the block ends well."""
    target = Path(output)
    protect(inputs, target)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".gazecast-", dir=target.parent))
        try:
            draft = scratch / f"draft{target.suffix}"
            yield draft
            if draft.is_dir() and target.is_dir():
                target.rename(scratch / "replaced")
            draft.replace(target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise OutputError(f"{target} cannot be written: {error.strerror or error}.") from error


def stamp(*paths: Path) -> str:
    """Text that changes when one of the files does, or a file in one of the folders."""
    files = [inner for path in paths for inner in (sorted(path.iterdir()) if path.is_dir() else [path])]
    states = [
        (path.name, status.st_size, status.st_mtime_ns) for path in files if path.exists() and (status := path.stat())
    ]
    return sha256(repr(states).encode()).hexdigest()
