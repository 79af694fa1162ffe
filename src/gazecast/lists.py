"""Options that take several values: with commas on the command line, and as any iterable in the library."""

from collections.abc import Iterable
from typing import Any


def listed(values: object) -> list[Any]:
    """The values as a list. Text is split at its commas, None gives nothing, and any other lone value one item."""
    if values is None:
        return []
    if isinstance(values, str):
        return [part.strip() for part in values.split(",") if part.strip()]
    return list(values) if isinstance(values, Iterable) else [values]
