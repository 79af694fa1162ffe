"""Names for the observers who are known only by their logs' file names, such that two people never share one."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import NamedTuple

from gazecast.tables import fold, key, plain_name

# What trackers and scripts call everyone's file.
_GENERIC = re.compile(
    r"(all|raw|eye)?(gaze(positions|data)?|fixations?|samples|data|export|events|eyetracking)(onsurface.*)?"
)
_PARTICIPANT = re.compile(r"(p|pp|s|sub|subj|subject|participant|user|obs|observer|vp|id)?\d+")


class LogSource(NamedTuple):
    """A log, and what its observer saw."""

    path: Path  # absolute
    name: str  # of its observer, as far as the path tells
    showings: frozenset[tuple[str, str]]  # media and condition
    groups: frozenset[str]


def name_observers(logs: Iterable[LogSource], known: Iterable[tuple[str, LogSource]]) -> dict[Path, str]:
    """For each log its observer's name, given the observers of a data set and the logs that they came from.

    A log that is there already keeps its name. Others have their file's name, with as many folders before it as it
    takes to tell them from other people's.
    """
    owners: dict[str, list[LogSource]] = defaultdict(list)
    earlier = {}
    for name, source in known:
        owners[fold(name)].append(source)
        earlier[source.path] = name
    logs = list(logs)
    names = {log.path: earlier[log.path] for log in logs if log.path in earlier}
    new = [log for log in logs if log.path not in names]
    for depth in range(1, max((len(log.path.parts) for log in new), default=0) + 1):
        claims = defaultdict(list)
        for log in new:
            claims[fold(_name(log, depth))].append(log)
        for name, own in claims.items():
            rivals = [*own, *owners[name]]
            if (depth == 1 and _GENERIC.fullmatch(key(name))) or not all(
                _are_one_person(name, each) for each in _namesakes(rivals)
            ):
                continue
            names |= {log.path: _name(log, depth) for log in own}
            owners[name] = rivals
        new = [log for log in new if log.path not in names]
    # What is left differs in its suffix, or in its letter case.
    for log in new:
        candidates = (f"{log.path.name} ({number})" for number in count(1))
        names[log.path] = next(name for name in candidates if not owners[fold(name)])
        owners[fold(names[log.path])].append(log)
    return names


def _name(log: LogSource, depth: int) -> str:
    path = log.path
    return "/".join([*path.parts[1:-1][max(0, len(path.parts) - 1 - depth) :], log.name])


def _namesakes(logs: list[LogSource]) -> Iterable[list[LogSource]]:
    """The logs by their files' names. Files such as p1_run1 and p1_run2 are plainly one person's."""
    by_name = defaultdict(list)
    for log in logs:
        by_name[fold(plain_name(log.path).stem)].append(log)
    return by_name.values()


def _are_one_person(name: str, logs: list[LogSource]) -> bool:
    """Files of one name are one person's only if it is a participant's number, and they hold different showings."""
    if len(logs) == 1:
        return True
    showings = [showing for log in logs for showing in log.showings]
    groups = {group for log in logs for group in log.groups}
    distinct = len(set(showings)) == len(showings) and len(groups) <= 1
    named_after_media = any(key(name) == key(Path(media).stem) for media, _ in showings)
    return distinct and not named_after_media and bool(_PARTICIPANT.fullmatch(key(name)) or _by_showing(logs))


def _by_showing(logs: list[LogSource]) -> bool:
    """Whether each lies in a folder that is named after its media or condition, and so not after a person."""

    def explained(log: LogSource) -> bool:
        names = {key(Path(media).stem) for media, _ in log.showings} | {key(each) for _, each in log.showings}
        return key(log.path.parent.name) in names

    return all(map(explained, logs))
