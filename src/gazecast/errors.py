"""The errors that gazecast raises on purpose. Each message names the file, the cause and the way out."""

from collections.abc import Collection


class GazecastError(Exception):
    """The base class of every error that gazecast raises on purpose."""


class InputError(GazecastError):
    """An input is missing, damaged, or of a kind that cannot be used."""


class OutputError(GazecastError):
    """An output cannot be written, or would replace a file that only ``force`` may."""


class WorkerError(GazecastError):
    """The process that worked on an input was lost each time it was tried, or met an unexpected exception."""


class UsageError(GazecastError, ValueError):
    """The arguments make no sense, whatever the files hold."""


def one_of(value: str, choices: Collection[str], what: str) -> str:
    """The choice that `value` names, in any letter case."""
    choice = str(value).strip().lower()
    if choice not in choices:
        raise UsageError(f"There is no {what} called {value!r}. Choose from: {', '.join(choices)}.")
    return choice
