"""Bitrates as people write them."""

import re

from gazecast.errors import UsageError

_LIMITS = (1e3, 2e9)


def bits_per_second(rate: str | float) -> int:
    """From a number, or text such as 600k, 2.5M or 800 kb/s."""
    match = re.fullmatch(r"(\d{1,12}(?:\.\d*)?) ?([kmg]?)(?:bps|b/s|bit/s|b|bit)?", str(rate).strip().lower())
    value = float(match[1]) * 1000 ** " kmg".index(match[2] or " ") if match else 0
    if not _LIMITS[0] <= value <= _LIMITS[1]:
        raise UsageError(f"{rate!r} is not a bitrate from 1k to 2000M. Write it as in 600k or 2.5M.")
    return round(value)
