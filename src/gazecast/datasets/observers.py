"""Names for the observers who are known only by their logs' file names, such that two people never share one."""

import hashlib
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


class Fingerprint(NamedTuple):
    """What a data set keeps of a log's path. It may be passed on, and paths often hold people's names."""

    place: str  # a digest of the path from the data set
    file: str  # a digest of the file's name
    by_showing: bool  # whether its folder is named after its media or condition, and so not after a person

    @classmethod
    def of(cls, path: Path, from_dataset: str, showings: Iterable[tuple[str, str]]) -> "Fingerprint":
        names = {key(name) for media, condition in showings for name in (Path(media).stem, condition)}
        return cls(_digest(from_dataset), _digest(fold(plain_name(path).stem)), key(path.parent.name) in names)

    @classmethod
    def parse(cls, text: str) -> "Fingerprint":
        place, _, rest = text.partition("-")
        file, _, folder = rest.partition("-")
        return cls(place, file, folder == "s")

    def __str__(self) -> str:
        return f"{self.place}-{self.file}" + "-s" * self.by_showing


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]


class LogSource(NamedTuple):
    """A log, and what its observer saw."""

    path: Path  # absolute; empty for a log of an earlier run
    fingerprint: Fingerprint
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
        earlier[source.fingerprint.place] = name
    logs = list(logs)
    names = {log.path: earlier[log.fingerprint.place] for log in logs if log.fingerprint.place in earlier}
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
        by_name[log.fingerprint.file].append(log)
    return by_name.values()


def _are_one_person(name: str, logs: list[LogSource]) -> bool:
    """Files of one name are one person's only if it is a participant's number, and they hold different showings."""
    if len(logs) == 1:
        return True
    showings = [showing for log in logs for showing in log.showings]
    groups = {group for log in logs for group in log.groups}
    distinct = len(set(showings)) == len(showings) and len(groups) <= 1
    named_after_media = any(key(name) == key(Path(media).stem) for media, _ in showings)
    by_showing = all(log.fingerprint.by_showing for log in logs)
    return distinct and not named_after_media and bool(_PARTICIPANT.fullmatch(key(name)) or by_showing)
