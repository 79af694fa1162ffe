"""Sizes and shapes: as people type them, and as encoders need them."""

import re
from collections.abc import Iterable

from gazecast.errors import UsageError


def numbers(text: str, count: int, example: str) -> tuple[float, ...]:
    """From text such as 1920x1080, 9:16 or 0,45,1440,810."""
    parts = re.split(r"\s*[xX×,*:/]\s*", str(text).strip())
    if len(parts) != count or not all(re.fullmatch(r"-?\d{1,9}(\.\d*)?", part) for part in parts):
        raise UsageError(f"{text!r} should be written as in {example}.")
    return tuple(map(float, parts))


def pair(text: str, example: str, least: float, most: float) -> tuple[float, ...]:
    """Two numbers from such text, each within the bounds."""
    values = numbers(text, 2, example)
    if not all(least <= each <= most for each in values):
        raise UsageError(f"Both numbers of {text!r} must lie between {least:g} and {most:g}.")
    return values


def even_shape(shape: Iterable[float]) -> tuple[int, ...]:
    """The nearest shape with the even sides that H.264 needs."""
    return tuple(max(2, 2 * round(side / 2)) for side in shape)
