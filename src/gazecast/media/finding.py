"""A conclusion about a file, with its grounds."""

from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Finding(Generic[T]):
    value: T
    reason: str
    guessed: bool = False  # neither the file's metadata nor the user said so
