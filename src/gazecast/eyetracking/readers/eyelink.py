"""EyeLink recordings, as SR Research's EDF2ASC converts them. Times are milliseconds of the tracker's clock.

A trial is a block from START to END, or a part of one after a TRIALID. Its stimulus, onset and place on the screen
come from the messages that Data Viewer reads: !V VFRAME, !V IMGLOAD, !V TRIAL_VAR and SYNCTIME.
"""

import re
from bisect import bisect_left, bisect_right
from contextlib import suppress
from dataclasses import dataclass, field, replace
from io import StringIO
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from gazecast.errors import InputError
from gazecast.eyetracking.options import Screen
from gazecast.eyetracking.reader import MEDIA_NAME, PLACE_ROLES, Log, Message, Reader, covering
from gazecast.geometry import Array
from gazecast.tables import open_text

_FIELD = r"[\s,;|\"]+"
_MARK = re.compile(
    rf"\"?(\*\* CONVERTED FROM|START{_FIELD}\d+.*(LEFT|RIGHT)|EFIX{_FIELD}[LR]{_FIELD}\d|SAMPLES{_FIELD}GAZE)", re.I
)
_MESSAGE = re.compile(rf"MSG{_FIELD}(\d+(?:\.\d+)?){_FIELD}(?:(-?\d+)\s+(?=\D))?(.*)", re.I)
_VFRAME = re.compile(r"!V\s+VFRAME\s+(\d+)\s+(-?[\d.]+)\s+(-?[\d.]+)\s+(.+?\.\w+)(?:\s|$)", re.I)
_IMGLOAD = re.compile(r"!V\s+IMGLOAD\s+(FILL|CENTER|TOP_LEFT)\s+(.+?\.[a-z]\w*)((?:\s+-?\d+\.?\d*)*)\s*$", re.I)
_VARIABLE = re.compile(r"(?:!V\s+)?TRIAL_VAR\s+(\S+)\s+(.*)", re.I)
_COORDS = re.compile(r"(DISPLAY|GAZE)_COORDS[\s=]+(-?[\d.]+)[\s,]+(-?[\d.]+)[\s,]+([\d.]+)[\s,]+([\d.]+)", re.I)
_SYNC = re.compile(r"(SYNCTIME|DISPLAY[ _]ON(SET)?)\b", re.I)
_SAME_TIME_MS = 50
Showing = dict[str, Any]  # its start and onset, and its labels and place by role


@dataclass
class _Asc:
    """The lines of a file, sorted by their kind."""

    samples: list[Array] = field(default_factory=list)  # for each block: time, left x, left y, right x, right y
    blocks: list[list[float]] = field(default_factory=list)  # start and end
    fixations: list[list[float]] = field(default_factory=list)  # whether of the right eye, start, end, duration, x, y
    messages: list[Message] = field(default_factory=list)
    pixels_per_deg: list[float] = field(default_factory=list)


def _recognises(_: Path, lines: list[str]) -> bool:
    return any(_MARK.match(line) for line in lines)


def _prepare(log: Log) -> Log:
    asc = _parse(log.path)
    fixations = np.array(asc.fixations).reshape(-1, 6)
    fixations = fixations[fixations[:, 0] == (fixations[:, 0].sum() * 2 >= len(fixations))]  # of one eye
    if asc.samples:
        rows = np.concatenate(asc.samples)
        times, index = rows[:, 0], covering(rows[:, 0], fixations[:, 1], fixations[:, 2])
        log = log.with_roles(time=times, x=rows[:, 1::2], y=rows[:, 2::2], fixation=np.where(index >= 0, index, np.nan))
    elif len(fixations):
        times = fixations[:, 1]
        log = log.with_roles(time=times, duration=fixations[:, 3], x=fixations[:, 4], y=fixations[:, 5])
    else:
        raise InputError(f"{log.path} holds neither samples nor fixations. Convert it again, with its samples.")
    log = replace(log, messages=asc.messages).changed(screen=_screen(asc))
    showings = pd.DataFrame(_showings(asc, asc.blocks or [[times[0], times[-1]]], log.reader.screen))
    # A trial that is run again has the same labels, and so has a video that is played again.
    showings["recording"] = (showings["since"].diff().ne(0) | showings["timed"]).cumsum()
    own = showings.iloc[(np.searchsorted(showings["start"], times, "right") - 1).clip(0)]
    roles = ("recording", "trial", "media", "condition", "onset", *PLACE_ROLES)
    variables = {name[1:]: own[name].to_numpy() for name in showings if name.startswith("$")}
    log = replace(log, table=log.table.with_columns(variables)) if variables else log
    return log.with_roles(**{role: own[role].to_numpy() for role in roles if role in own})


def _parse(path: Path) -> _Asc:
    asc, lines, eyes = _Asc(), [], ""
    recording: bool | None = None  # until a block starts, it is not known whether the file has any
    with open_text(path, "replace") as file:
        for line in file:
            if line[0].isdigit():
                if recording is not False:
                    lines.append(line)
                continue
            if line[0] == '"':
                line = line.replace('"', "")
                if line[:1].isdigit() and recording is not False:
                    lines.append(line)
            if message := _MESSAGE.match(line):
                # A number before the text says how long before the message its event took place.
                asc.messages.append(Message(float(message[1]) - float(message[2] or 0), message[3].strip(" \t,;|")))
                continue
            kind, *words = _with_spaces(line).upper().split() or [""]
            if kind in ("START", "END") and words and not np.isnan(time := _number(words[0])):
                if recording:
                    asc.samples += _samples(path, lines, eyes)
                lines, recording = [], kind == "START"
                if recording:
                    asc.blocks.append([time, np.inf])
                    eyes = " ".join(words)
                elif asc.blocks:
                    asc.blocks[-1][1] = time
                    asc.pixels_per_deg += [_number(word) for word in words[-2:-1] if "RES" in words]
            elif kind in ("SAMPLES", "EVENTS") and {"HREF", "PUPIL"} & set(words[:1]):
                raise InputError(f"{path} holds {words[0]} positions. Convert it again, with gaze on the screen (-sg).")
            elif kind == "SAMPLES":
                eyes = " ".join(words)
            elif kind == "EFIX" and len(words) > 5:
                asc.fixations.append([words[0] == "R", *map(_number, words[1:6])])
    asc.samples += _samples(path, lines, eyes)
    return asc


def _with_spaces(text: str) -> str:
    """Fields between spaces, with decimal points. Commas are the separator only where there is no other."""
    commas_are_decimal = any(mark in text[:40] for mark in "\t;|")
    return text.translate(str.maketrans(",;|", ".  " if commas_are_decimal else "   "))


def _number(text: str) -> float:
    with suppress(ValueError):
        return float(text)
    return np.nan


def _samples(path: Path, lines: list[str], eyes: str) -> list[Array]:
    """A line has the time, then x, y and pupil size for each eye, and then other things."""
    if not lines:
        return []
    places = [0, 1, 2, 4, 5] if "LEFT" in eyes and "RIGHT" in eyes else [0, 1, 2]
    text = StringIO("0 1 2 3 4 5\n" + _with_spaces("".join(lines)))
    try:
        table = pd.read_csv(
            text, sep=r"\s+", usecols=places, index_col=False, na_values=["."], quoting=3, low_memory=False
        )
    except (pd.errors.ParserError, ValueError) as error:
        raise InputError(f"{path} has damaged samples ({str(error).strip()}). Convert it again.") from error
    rows = np.full((len(table), 5), np.nan)
    for place, (_, column) in enumerate(table.items()):
        rows[:, place] = pd.to_numeric(column, "coerce")
    rows[:, 1:][np.abs(rows[:, 1:]) >= 1e8] = np.nan  # EyeLink's own mark for a missing value
    if not lines[-1].endswith("\n") and len(_with_spaces(lines[-1]).split()) <= places[-1] + 1:
        rows = rows[:-1]  # cut off in the middle of a number
    return [rows[~np.isnan(rows[:, 0])]]


def _screen(asc: _Asc) -> Screen:
    """GAZE_COORDS is what the samples count in, and DISPLAY_COORDS normally says the same."""
    stated = {found[1].upper(): found.groups()[1:] for each in asc.messages if (found := _COORDS.match(each.text))}
    left, top, right, bottom = map(_number, stated.get("GAZE") or stated.get("DISPLAY") or ("0", "0", "0", "0"))
    if not (right > 0 and bottom > 0) or left or top:
        return Screen()
    # The right and bottom are the last pixel's, though many scripts send the size itself.
    pixels = (right + right % 2, bottom + bottom % 2)
    if not (resolutions := [value for value in asc.pixels_per_deg if value > 0]):
        return Screen(pixels)
    return Screen(pixels, np.radians(pixels[0] / np.median(resolutions)), 1.0)


def _showings(asc: _Asc, blocks: list[list[float]], screen: Screen) -> list[Showing]:
    messages = sorted(asc.messages, key=lambda each: each.time)
    times = [each.time for each in messages]
    named = [each for each in messages if each.text.upper().startswith("TRIALID")]
    named_times = [each.time for each in named]
    spans: list[tuple[float, float]] = []
    for start, end in blocks:
        inside = named_times[bisect_right(named_times, start + _SAME_TIME_MS) : bisect_left(named_times, end)]
        spans += zip([start, *inside], [*inside, end], strict=True)
    showings = []
    for number, (start, end) in enumerate(spans):
        # A trial's messages run from its TRIALID to the next, or else from its start to the next start.
        at = bisect_right(named_times, start + _SAME_TIME_MS) - 1
        if at >= 0:
            label, since, until = named[at].text[7:].strip(" :="), named_times[at], [*named_times, np.inf][at + 1]
        else:
            following = spans[number + 1][0] if number + 1 < len(spans) else np.inf
            label, since, until = "", start, min([following, *named_times[:1]])
        own = messages[bisect_left(times, since) : bisect_left(times, until)]
        variables = {f"${found[1].lower()}": found[2] for each in own if (found := _VARIABLE.match(each.text))}
        files = {value for value in variables.values() if re.search(MEDIA_NAME + "$", value)}
        synced = [each.time for each in own if start <= each.time < end and _SYNC.match(each.text)]
        trial = {"trial": label or str(number + 1), "onset": [*synced, start][0], **variables}
        trial |= {"media": files.pop() if len(files) == 1 else "", "condition": variables.get("$condition", "")}
        stimuli = _videos(own, start, end) or _pictures(own, start, end, screen) or [{}]
        trial |= {"since": since, "variable": trial["media"], "timed": bool(synced) or "onset" in stimuli[0]}
        for place, stimulus in enumerate(stimuli):
            showings.append({**trial, **stimulus, "start": stimulus["onset"] if place else start})
    return _without_bystanders(showings)


def _without_bystanders(showings: list[Showing]) -> list[Showing]:
    """Of a trial's several blocks, those that did not see its stimulus appear are fixation checks or questions."""
    seen = {(each["since"], _stem(each["media"])) for each in showings if each["timed"]}
    for each in (each for each in showings if not each["timed"]):
        unseen = (name for name in (each["media"], each["variable"]) if (each["since"], _stem(name)) not in seen)
        if (media := next(unseen, "")) != each["media"]:
            each |= {"media": media, **dict.fromkeys(PLACE_ROLES, np.nan)}
    return showings


def _stem(media: str) -> str:
    return PureWindowsPath(media).stem


def _videos(messages: list[Message], start: float, end: float) -> list[Showing]:
    frames = [
        (each.time, found) for each in messages if start <= each.time < end and (found := _VFRAME.match(each.text))
    ]
    runs: list[list[tuple[float, re.Match[str]]]] = []
    for time, found in frames:
        if not runs or found[4] != runs[-1][-1][1][4] or int(found[1]) < int(runs[-1][-1][1][1]):
            runs.append([])
        runs[-1].append((time, found))
    videos = []
    for (first_time, first), (last_time, last) in ((run[0], run[-1]) for run in runs):
        period = (last_time - first_time) / max(int(last[1]) - int(first[1]), 1)
        onset = first_time - period * max(int(first[1]) - 1, 0)  # frames count from 1
        videos.append({"media": first[4], "onset": onset, "left": _number(first[2]), "top": _number(first[3])})
    return videos


def _pictures(messages: list[Message], start: float, end: float, screen: Screen) -> list[Showing]:
    """Pictures that were drawn together are one display, which is named after the last of them."""
    pictures: list[Showing] = []
    for each in messages:
        if not (found := _IMGLOAD.match(each.text)):
            continue
        mode, numbers = found[1].upper(), [float(word) for word in found[3].split()]
        picture: Showing = {"media": found[2], **dict(zip(("width", "height"), numbers[2:], strict=False))}
        if mode == "FILL" and screen.pixels:
            picture |= {"left": 0, "top": 0, "width": screen.pixels[0], "height": screen.pixels[1]}
        elif mode == "CENTER" and (centre := numbers[:2] or [side / 2 for side in screen.pixels or ()]):
            picture |= dict(zip(("centre_x", "centre_y"), centre, strict=False))
        elif mode == "TOP_LEFT":
            picture |= dict(zip(("left", "top"), numbers[:2] or (0, 0), strict=False))
        # Scripts also send this message before the recording, or after it with the trial's variables.
        timed = start <= each.time < end - _SAME_TIME_MS
        if timed:
            picture["onset"] = each.time
        earlier = [p for p in pictures if timed and p.get("onset", np.inf) < each.time - _SAME_TIME_MS]
        if timed or not any("onset" in p for p in pictures):
            pictures = [*earlier, picture]
    return pictures


READERS = (
    Reader("eyelink", time_unit="ms", clock="session", has_pauses=True, recognises=_recognises, prepare=_prepare),
)
