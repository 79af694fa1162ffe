"""Numbers as a paper would print them."""

from collections.abc import Iterable
from math import isnan

_SMALLEST_P = 0.001


def number(value: float, digits: int = 2, *, signed: bool = False) -> str:
    """With a true minus sign, never as −0.00, and as a dash if it is missing."""
    if isnan(value):
        return "\N{EN DASH}"
    return f"{value:{'+' if signed else ''}z.{digits}f}".replace("-", "−")


def p_value(p: float) -> str:
    """Never 0.000 or 1.000."""
    if p > 1 - _SMALLEST_P:
        return f"> {1 - _SMALLEST_P}"
    return f"< {_SMALLEST_P}" if p < _SMALLEST_P else number(p, 3)


def p_clause(p: float) -> str:
    """As "p = 0.012" or "p < 0.001"."""
    text = p_value(p)
    return f"p {text}" if text[0] in "<>" else f"p = {text}"


def interval(low: float, high: float, digits: int = 2, unit: str = "") -> str:
    return f"95% CI {number(low, digits)}{unit} to {number(high, digits)}{unit}"


def counted(count: int, noun: str) -> str:
    """As "1 clip" or "1,200 clips"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def enumerated(names: Iterable[object]) -> str:
    """As "a, b and c"."""
    *others, last = map(str, names)
    return f"{', '.join(others)} and {last}" if others else last
