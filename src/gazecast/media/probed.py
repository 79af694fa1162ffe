"""A property of an input, with the reason why it is read that way."""

from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Probed(Generic[T]):
    """What probing an input gave for one property, such as its projection or frame rate.

    Attributes
    ----------
    value
        The property.
    reason
        Where it comes from, in words, as ``gazecast info`` prints it.
    guessed
        True if neither the file's metadata nor the user said so.
    """

    value: T
    reason: str
    guessed: bool = False
