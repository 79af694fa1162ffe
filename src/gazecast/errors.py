"""The errors that gazecast raises on purpose. Each message names the file, the cause and the way out."""

from collections.abc import Collection


class GazecastError(Exception):
    """The root of them all."""


class InputError(GazecastError):
    """An input is missing, damaged, or of a kind that cannot be used."""


class OutputError(GazecastError):
    """An output cannot be written."""


class WorkerError(GazecastError):
    """The process that worked on an input was lost, each time it was tried."""


class UsageError(GazecastError, ValueError):
    """The arguments make no sense, whatever the files hold."""


def one_of(value: str, choices: Collection[str], what: str) -> str:
    """The choice that `value` names, in any letter case."""
    choice = str(value).strip().lower()
    if choice not in choices:
        raise UsageError(f"There is no {what} called {value!r}. Choose from: {', '.join(choices)}.")
    return choice
