"""The registry of log formats. Each file in this folder lists its own in `READERS`, and is found by being there."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pkgutil import iter_modules

from gazecast.errors import UsageError
from gazecast.eyetracking.reader import Reader

ENTRY_POINTS = "gazecast.readers"
_registered: dict[str, Reader] = {}


def register_reader(reader: Reader) -> Reader:
    """Make a log format known to `read_log` and `prepare_gaze`. It is tried before gazecast's own.

    A package does the same for the command by naming a reader, or a list of them, as an entry point of the group
    ``gazecast.readers``.

    Parameters
    ----------
    reader
        It replaces any reader of the same name.

    Returns
    -------
    Reader
        The same reader.

    Raises
    ------
    UsageError
        If it names no columns and has no `recognises`, so that it would claim every file.

    Examples
    --------
    >>> gazecast.register_reader(gazecast.Reader("acme", {"time": "Clock", "x": "PosX", "y": "PosY"}, time_unit="us"))
    """
    if not reader.required() and not (reader.recognises and reader.prepare):
        raise UsageError(f"The reader {reader.name} needs roles, or both recognises and prepare.")
    _registered[reader.name] = reader
    return reader


def all_readers() -> list[Reader]:
    """In the order in which they are tried. Several may share a name, for the forms that one format takes."""
    return [*_registered.values(), *(reader for reader in _installed() if reader.name not in _registered)]


@cache
def _installed() -> list[Reader]:
    readers: list[Reader] = []
    for point in entry_points(group=ENTRY_POINTS):
        try:
            found = point.load()
        except Exception as error:
            raise UsageError(f"The reader {point.value} cannot be loaded ({error}). Mend or uninstall it.") from error
        readers += found if isinstance(found, Iterable) else [found]
    # Plain column names say the least, so they come last.
    for name in sorted((module.name for module in iter_modules(__path__)), key=lambda name: name == "plain"):
        readers += import_module(f"{__name__}.{name}").READERS
    return readers
