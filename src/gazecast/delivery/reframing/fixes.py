"""What the editor fixes for a range of time, as in ``12-20=fit``."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf, nan
from typing import get_args

from gazecast.errors import UsageError
from gazecast.reframe_options import LayoutChoice

_TIME = r"(?:\d+:){0,2}\d+(?:\.\d+)?"
_NUMBER = r"[-+]?\d+(?:\.\d+)?"
_FIX = re.compile(rf"(?P<start>{_TIME})?s?\s*[-\u2013]\s*(?P<end>{_TIME})?s?\s*=\s*(?P<what>.+)")
_PERSON = re.compile(r"person\s*[:=]?\s*(\d+)")
_WINDOW = re.compile(rf"{_NUMBER}(\s*,\s*{_NUMBER}){{1,3}}")


@dataclass(frozen=True)
class Fix:
    """The editor's wishes from `start_s` up to `end_s`, on the container's clock."""

    start_s: float = -inf
    end_s: float = inf
    layout: str = "auto"
    person: int | None = None  # to follow
    is_still: bool = False  # one window throughout each of the source's shots
    window: tuple[float, ...] = ()  # as in the path file, with NaN for what was not given


def parse_fixes(texts: str | Sequence[str] | None, otherwise: Fix) -> list[Fix]:
    """The fixes in order of time. Each takes from `otherwise` whatever it does not say."""
    texts = [texts] if isinstance(texts, str) else texts or []
    fixes = sorted((_parse(text, otherwise) for text in texts), key=lambda fix: fix.start_s)
    for earlier, later in pairwise(fixes):
        if later.start_s < earlier.end_s:
            raise UsageError("Two fixed ranges overlap. Join their wishes with +, as in 12-20=crop+person2.")
    return fixes


def _parse(text: str, otherwise: Fix) -> Fix:
    match = _FIX.fullmatch(text.strip().lower())
    if not match:
        raise UsageError(f"{text!r} should be written as in 12-20=fit or 1:05-1:30=person2.")
    fix = replace(otherwise, start_s=_seconds(match["start"], -inf), end_s=_seconds(match["end"], inf))
    if fix.end_s <= fix.start_s:
        raise UsageError(f"The range of {text!r} must end after it starts.")
    for wish in (part.strip() for part in re.split(r"\+(?!\s*\d)|(?<=[a-z])\s*\+", match["what"])):
        if wish in get_args(LayoutChoice):
            fix = replace(fix, layout=wish)
        elif wish == "still":
            fix = replace(fix, is_still=True)
        elif person := _PERSON.fullmatch(wish):
            fix = replace(fix, person=int(person[1]))
        elif _WINDOW.fullmatch(wish) and wish.count(",") != 2:
            values = [float(value) for value in wish.split(",")]
            fix = replace(fix, window=(*values, nan, nan)[:4])
        else:
            raise UsageError(
                f"{text!r} asks for {wish!r}. Choose from: {', '.join(get_args(LayoutChoice))}, still, a person as in "
                "person2, or a window as in 100,0,505,720."
            )
    return fix


def _seconds(text: str | None, default: float) -> float:
    if text is None:
        return default
    return sum(float(part) * 60.0**power for power, part in enumerate(reversed(text.split(":"))))
