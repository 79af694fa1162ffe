"""SMI: samples and events as the IDF Converter and BeGaze export them. Times are microseconds, or as named."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gazecast.errors import InputError
from gazecast.eyetracking.options import Screen
from gazecast.eyetracking.reader import MEDIA_NAME, Log, Message, Reader, axes
from gazecast.tables import first_lines, key, open_text

_FIXATIONS_TITLE = "tableheaderforfixations"


def _with_title(log: Log) -> Log:
    """The lines above the table name the subject and measure the screen."""
    title = {}
    for line in first_lines(log.path, "replace")[:100]:
        name, colon, value = line.partition(":")
        title[key(name)] = value.strip(' \t\n,;|"') if colon else ""

    def lengths(name: str) -> list[float]:
        return [number for text in re.findall(r"\d+(?:\.\d+)?", title.get(key(name), "")) if (number := float(text))]

    area, size_mm, distance_mm = map(lengths, ("Calibration Area", "Stimulus Dimension [mm]", "Head Distance [mm]"))
    geometry = (size_mm[0] / 10, distance_mm[0] / 10) if size_mm and distance_mm else (None, None)
    if len(area) == 2:
        log = log.changed(screen=Screen(tuple(area), *geometry))
    return log.with_roles(observer=title["subject"]) if title.get("subject") else log


def _is_events(_: Path, lines: list[str]) -> bool:
    return any(key(line[:100]) == _FIXATIONS_TITLE for line in lines[:100])


def _events(log: Log) -> Log:
    """Each kind of row has a header of its own. All begin with the kind, the trial, a number and the start."""
    with open_text(log.path, "replace") as file:
        lines = [line.strip() for line in file if line.strip(' \t\n,;|"')]
    at = next(number for number, line in enumerate(lines) if key(line[:100]) == _FIXATIONS_TITLE)
    separator = max("\t;,|", key="".join(lines[at + 1 : at + 2]).count)
    rows = [
        [cell.strip() for cell in next(csv.reader([line[:10_000]], delimiter=separator))] for line in lines[at + 1 :]
    ]
    names = [key(name) for name in rows[0]] if rows else []
    events = [row for row in rows if len(row) > 4 and row[3].isdigit()]
    fixations = [row for row in events if key(row[0]).startswith("fixation") and len(row) > 7]
    if not fixations or not {"end", "locationx", "locationy"} <= set(names[:8]):
        raise InputError(f"{log.path} lists no fixations with their start, end and location. Export them too.")
    table = pd.DataFrame([row[:8] for row in fixations], columns=names[:8])

    def numbers(name: str) -> np.ndarray:
        return pd.to_numeric(table[name].str.replace(",", "."), "coerce").to_numpy(float)

    trials = table.iloc[:, 1]
    starts = pd.Series([float(row[3]) for row in events]).groupby([row[1] for row in events]).min()
    log = log.with_roles(
        time=numbers(names[3]),
        end=numbers("end"),
        x=numbers("locationx"),
        y=numbers("locationy"),
        eye=table.iloc[:, 0],
        trial=trials,
        onset=starts[trials].to_numpy(),
    )
    messages = [Message(float(row[3]), " ".join(row[4:])) for row in events if key(row[0]).startswith("userevent")]
    return _with_title(replace(log, messages=messages))


_BEGAZE_LABELS = {"observer": "Participant?", "trial": "Trial?", "media": "Stimulus?"}
READERS = (
    Reader(
        "smi",
        {
            "time": "Time",
            "kind": "Type",
            "message": "#4?",
            "trial": "Trial?",
            "event": "L Event Info|R Event Info|B Event Info?",
            **axes("", "L POR {} [px]", "R POR {} [px]", "B POR {} [px]", axes="xy"),
        },
        time_unit="us",
        clock="session",
        sample_kind="SMP",
        onset_message=MEDIA_NAME,
        named_by_path=r"(?P<observer>[^/]+?)_tr(?:ai|ia)l(?P<media>\d+)\.\w+$",
        prepare=_with_title,
    ),
    Reader("smi-events", time_unit="us", onset_message=MEDIA_NAME, recognises=_is_events, prepare=_events),
    Reader(
        "smi-begaze",
        {
            "time": "RecordingTime[*]",
            "kind": "Category Group?",
            "event": "Category Right|Category Left|Category Binocular?",
            "fixation": "Index Right|Index Left|Index Binocular?",
            **axes("", *(f"Point of Regard {eye} {{}} [px]" for eye in ("Left", "Right", "Binocular")), axes="xy"),
            **_BEGAZE_LABELS,
        },
        clock="session",
        sample_kind="Eye",
        has_pauses=True,
    ),
    Reader(
        "smi-begaze",
        {
            "time": "Event Start Trial Time[*]",
            "end": "Event End Trial Time[*]",
            "kind": "Category?",
            "eye": "Eye L/R?",
            **axes("", "Fixation Position {} [px]", axes="xy"),
            **_BEGAZE_LABELS,
        },
        clock="media",
        sample_kind="Fixation",
        has_pauses=True,
    ),
)
