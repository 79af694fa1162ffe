"""jsPsych with its WebGazer extension, as JSON or CSV. Samples are in pixels of the page and ms of the trial."""

import json
import re
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazecast.errors import InputError
from gazecast.eyetracking.reader import MEDIA_NAME, Log, Reader
from gazecast.tables import find_header, key, open_text

_SAMPLES, _TARGETS = "webgazerdata", "webgazertargets"
_OBSERVER = ("subjectid", "subject", "participantid", "participant", "prolificpid", "workerid", "runid")
_STIMULUS_SELECTOR = r"stim|video|movie|clip|image|img|scene|picture|photo"
Trial = dict[str, Any]


def _recognises(_: Path, lines: list[str]) -> bool:
    return any("webgazer_data" in line.lower() or '"webgazer-' in line.lower() for line in lines)


def _prepare(log: Log) -> Log:
    try:
        trials = [trial for trial in _trials(log.path) if trial.get(_SAMPLES)]
        samples = [{key(name): value for name, value in each.items()} for trial in trials for each in trial[_SAMPLES]]
        time, x, y = np.array([[each["t"], each.get("x"), each.get("y")] for each in samples], float).reshape(-1, 3).T
        left, top, width, height = np.array([_window(trial) for trial in trials], float).reshape(-1, 4).T
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{log.path} is not jsPsych data with x, y and t in its webgazer_data ({error!r}).") from error
    if not trials:
        raise InputError(f"{log.path} has no trial with webgazer_data. Add the WebGazer extension to the trials.")
    observer = next((name for name in _OBSERVER if all(trial.get(name) not in (None, "") for trial in trials)), None)
    each_trial = {
        "trial": [str(trial.get("trialindex", number)) for number, trial in enumerate(trials)],
        "media": [_media(trial.get("stimulus")) for trial in trials],
        **({"observer": [str(trial[observer]) for trial in trials]} if observer else {}),
    }
    rows = np.repeat(np.arange(len(trials)), [len(trial[_SAMPLES]) for trial in trials])
    log = log.with_roles(time=time, x=x, y=y, left=left[rows], top=top[rows], width=width[rows], height=height[rows])
    log = log.with_roles(**{role: np.array(values, object)[rows] for role, values in each_trial.items()})
    # The experiment's own fields are there for --columns.
    fields = pd.DataFrame([{k: str(v) for k, v in trial.items() if isinstance(v, str | int)} for trial in trials])
    own = {name: column.to_numpy(object)[rows] for name, column in fields.items() if name}
    return Log(log.table.with_columns(own), log.reader)


def _trials(path: Path) -> Iterator[Trial]:
    with open_text(path) as file:
        text = file.read().rstrip()
    if not text.lstrip().startswith(("[", "{")):
        header = find_header(path, lambda names: _SAMPLES in map(key, names))
        rows = pd.read_csv(
            StringIO(text), sep=header.separator, skiprows=header.skipped - 1, dtype=str, na_filter=False
        )
        yield from _within(rows.to_dict("records"), {})
        return
    # Servers such as JATOS put one participant's JSON after another's.
    at = len(text) - len(text.lstrip())
    while at < len(text):
        node, at = json.JSONDecoder().raw_decode(text, at)
        at += len(text[at : at + 100]) - len(text[at : at + 100].lstrip())
        yield from _within(node, {})


def _within(node: Any, around: Trial) -> Iterator[Trial]:
    """The objects that hold samples, with the plain values of the objects around them."""
    if isinstance(node, list):
        for item in node:
            yield from _within(item, around)
    elif isinstance(node, dict):
        own = around | {key(name): value for name, value in node.items()}
        for name in {_SAMPLES, _TARGETS} & own.keys():
            if isinstance(own[name], str):  # a cell of CSV
                own[name] = json.loads(own[name]) if own[name].startswith(("[", "{")) else None
        if _SAMPLES in own:
            yield own
        else:
            plain = {name: value for name, value in own.items() if not isinstance(value, dict | list)}
            yield from _within(list(node.values()), plain)


def _media(stimulus: Any) -> str:
    """A path, a list of a video's sources, or HTML that may show a file."""
    text = str(stimulus[0] if isinstance(stimulus, list) and stimulus else stimulus or "")
    if re.fullmatch(r"[^<>\[\"]+\.\w{2,4}", text):
        return text
    return found[0] if (found := re.search(MEDIA_NAME, text)) else ""


def _window(trial: Trial) -> list[float]:
    """The stimulus's place on the page, if the trial's targets single it out."""
    targets = trial.get(_TARGETS) or {}
    if isinstance(targets, list):  # as jsPsych 6 has them
        targets = {each.get("selector", str(number)): each for number, each in enumerate(targets)}
    named = [box for name, box in targets.items() if re.search(_STIMULUS_SELECTOR, name, re.IGNORECASE)]
    if len(named) != 1:
        return [np.nan] * 4
    box = {key(name): value for name, value in named[0].items()}
    return [box["left"], box["top"], box["right"] - box["left"], box["bottom"] - box["top"]]


READERS = (Reader("jspsych", time_unit="ms", clock="media", has_pauses=True, recognises=_recognises, prepare=_prepare),)
