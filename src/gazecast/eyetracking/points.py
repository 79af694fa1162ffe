"""A log's gaze columns as one place for each row: which eyes were found, and their mean."""

import re
from typing import Literal

import numpy as np

from gazecast.eyetracking.directions import eye_vectors, sphere_points
from gazecast.eyetracking.options import LogOptions
from gazecast.eyetracking.reader import GAZE, HEAD, Log
from gazecast.geometry import Array, Points
from gazecast.lists import listed
from gazecast.tables import fold

# Shares of the sphere, the picture or the screen, or pixels.
Space = Literal["sphere", "picture", "screen", "pixels"]
_YES, _NO = ("1", "true", "valid", "yes", "ok", "y", "t"), ("0", "false", "invalid", "no", "n", "f")
_BLANK = ("", "nan", "na", "n/a", "-", "none")
# Each origin's place in shares from the top left, and the sign that makes its y grow downwards.
_ORIGINS = {"top-left": ((0, 0), 1), "bottom-left": ((0, 1), -1), "centre": ((0.5, 0.5), -1)}
_ORIGINS["center"] = _ORIGINS["centre"]


def gaze_points(log: Log, options: LogOptions) -> tuple[Points, Space, tuple[float, ...]]:
    """The points with NaN where no eye was found, their space, and the shares of the screen that pixels count from."""
    reader, way = log.reader, log.reader.way(GAZE)
    angles = reader.angles if options.angles == "auto" else options.angles
    if way is None:
        ahead = np.where(_eyes_found(log, options, 1).T, (0, 0, 1), np.nan)
        return sphere_points(log, ahead, angles), "sphere", (0, 0)
    eyes = _eyes(log, GAZE[way])
    eyes[~_eyes_found(log, options, len(eyes))] = np.nan
    signs = np.array([log.columns(role)[0].sign for role in GAZE[way]])  # of the first eye, for both
    if way in ("angles", "vector"):
        vectors = eye_vectors(log.path, eyes, signs, angles, in_head=bool(reader.way(HEAD)))
        return sphere_points(log, _mean(vectors), angles), "sphere", (0, 0)
    origin, downwards = _ORIGINS[reader.origin if options.origin == "auto" else options.origin]
    if origin[0] == 0:
        # Trackers write one of these for an eye that they have lost.
        eyes[(eyes[..., 0] == eyes[..., 1]) & ((eyes[..., 0] == -1) | (eyes[..., 0] == 0))] = np.nan
    points = _mean(eyes) * signs * (1, downwards)
    start = np.where(signs < 0, 1 - np.array(origin), origin)  # a reversed axis counts from the far edge
    if way == "shares":
        return (
            points + start,
            "sphere" if reader.head_only else "screen" if reader.shares_of_screen else "picture",
            (0, 0),
        )
    if log.column("width") and not (log.column("left") or log.column("centre_x")):
        sizes = np.column_stack([log.table.numbers(log.column(role)) for role in ("width", "height")])
        if (sizes > 0).any():
            return points / np.where(sizes > 0, sizes, np.nan) + start, "picture", (0, 0)
    return points, "pixels", tuple(start.tolist())


def _eyes(log: Log, roles: tuple[str, ...]) -> Array:
    """(eyes, rows, roles). A role that names one column has it for every eye."""
    columns = [log.columns(role) for role in roles]
    count = max(map(len, columns))
    eyes = np.empty((count, len(log.table), len(roles)))
    for axis, own in enumerate(columns):
        for eye in range(count):
            eyes[eye, :, axis] = log.table.numbers(own[eye % len(own)].name)
    return eyes


def _mean(eyes: Array) -> Array:
    """Over the eyes that were found."""
    found = np.isfinite(eyes).all(axis=2, keepdims=True)
    counts = found.sum(axis=0)
    return np.where(found, eyes, 0).sum(axis=0) / np.where(counts, counts, np.nan)


def _eyes_found(log: Log, options: LogOptions, eyes: int) -> Array:
    """(eyes, rows). Each eye has its own flag if there are as many; otherwise any flag will do for all."""
    columns = log.columns("valid")
    flags = [_is_valid(log, column.name, column.sign, options) if column.name else None for column in columns]
    everywhere = np.ones(len(log.table), bool)
    if len(flags) == eyes:
        found = np.array([everywhere if flag is None else flag for flag in flags])
    else:
        present = [flag for flag in flags if flag is not None]
        found = np.tile(np.any(present, axis=0) if present else everywhere, (eyes, 1))
    return found & (event_labels(log) != "blink")


def event_labels(log: Log) -> Array:
    """What the tracker calls each row, in lower case."""
    codes, labels = log.table.label_codes(log.column("event"))
    return np.array([fold(label) for label in labels], object)[codes]


def _is_valid(log: Log, name: str, sign: int, options: LogOptions) -> Array:
    """By a list of codes, by 0 for a reversed column, by yes or no, or by a confidence."""
    codes, labels = log.table.label_codes(name)
    texts = np.array([_code(label) for label in labels], object)
    if good := listed(options.valid_codes) or log.reader.valid_codes:
        return np.isin(texts, [_code(each) for each in good])[codes]
    if sign < 0:
        return np.isin(texts, _NO)[codes]
    valid, unknown = np.isin(texts, _YES), ~np.isin(texts, _YES + _NO + _BLANK)
    for place in np.flatnonzero(unknown):
        if re.fullmatch(r"0?\.\d+|\d(\.\d+)?e-\d+|1\.0\d+", texts[place]):
            valid[place], unknown[place] = float(texts[place]) >= options.min_confidence, False
    if unknown.any():
        fault = f"has {labels[np.argmax(unknown)]!r} for {name}, which is no yes or no, nor a confidence from 0 to 1"
        raise log.table.error(unknown[codes], f"{fault}. List the codes of a good sample with --valid-codes")
    return valid[codes]


def _code(value: object) -> str:
    return re.sub(r"(?<=\d)\.0+$", "", fold(str(value)).replace(",", "."))
