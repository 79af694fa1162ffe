"""Finding the logs among the files that trackers export."""

from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from gazecast.errors import InputError, UsageError
from gazecast.eyetracking.logs import NATIVE_FORMATS, recognise
from gazecast.eyetracking.options import LogOptions
from gazecast.eyetracking.reader import Reader
from gazecast.files import StrPath, natural_order
from gazecast.tables import key, plain_name

_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".asc", ".xls", ".zip")  # Data Viewer calls its text files .xls


def find_logs(sources: Iterable[StrPath], options: LogOptions, *, ignored: Iterable[Path] = ()) -> list[Path]:
    """The files, and the logs in the folders, without those that only accompany a log or hold its recording again."""
    found: dict[Path, Path] = {}
    left_out = {path.resolve() for path in ignored}
    for source in map(Path, sources):
        inside = [path for path in _files_in(source) if path.resolve() not in left_out]
        if source.is_dir() and not inside:
            for path in source.rglob("*"):
                if advice := NATIVE_FORMATS.get(path.suffix.lower()):
                    raise InputError(f"{source} holds no logs as text, but files such as {path.name}. {advice}.")
            raise InputError(f"{source} holds no logs ({', '.join(_SUFFIXES)}).")
        found |= {path.resolve(): path for path in inside or [source]}
    if not found:
        raise UsageError("No logs were given.")
    if len(found) == 1:
        return list(found.values())
    readers = {path: _reader_of(path, options) for path in found.values()}
    covered = {
        other.resolve()
        for path, reader in readers.items()
        if reader and reader.supersedes
        for other in reader.supersedes(path)
    }
    companions = {pattern for reader in readers.values() if reader for pattern in reader.companions}

    def accompanies(path: Path) -> bool:
        reader = readers[path]
        # Any rows of numbers pass for a log without a header, such as a BIDS run's pulse.
        is_known = reader and reader.name != "plain-rows"
        return not is_known and any(fnmatch(path.name.lower(), each) for each in companions)

    return [path for real, path in found.items() if real not in covered and not accompanies(path)]


def _files_in(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*"), key=natural_order)
        if (plain_name(path).suffix.lower() in _SUFFIXES or path.suffix.lower() == ".zip")
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not key(path.stem).startswith(("readme", "licen"))
    ]


def _reader_of(path: Path, options: LogOptions) -> Reader | None:
    """None for a file that is no log. Unless it accompanies one, reading it will say why."""
    try:
        return recognise(path, options)[0][0]
    except InputError:
        return None
