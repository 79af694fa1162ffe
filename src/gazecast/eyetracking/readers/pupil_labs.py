"""Pupil Labs: Pupil Player's exports of Core, and the Cloud's and Neon Player's of Neon and Invisible.

Core counts from the bottom left, in seconds. Neon counts from the top left, in nanoseconds. Gaze lies on the scene
camera's picture, or on a surface or reference image onto which it was mapped.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from gazecast.eyetracking.options import Screen
from gazecast.eyetracking.reader import Log, Message, Reader, axes, covering
from gazecast.tables import NoHeader, Table, key, read_table

# The angles are those of a pinhole camera with the same pixels per degree in the middle.
_CORE_CAMERA = Screen.spanning(None, 75.0)
_NEON_CAMERA, _INVISIBLE_CAMERA = Screen.spanning((1600, 1200), 84.0), Screen.spanning((1088, 1080), 71.0)
_COMPANIONS = (
    "3d_eye_states*", "annotations*", "aoi_*", "blink*", "enrichment_info*", "events*", "export_info*", "head_pose*",
    "imu*", "info*", "labels*", "marker_detections*", "pupil_*", "saccades*", "scene_camera*", "sections*",
    "surf_positions*", "surface_*", "template*", "*_timestamps*", "fixation_report*",
)  # fmt: skip


def _beside(path: Path, name: str, *columns: str, texts: tuple[str, ...] = ()) -> Table | None:
    """Another table of the same export, if it is there and has these columns."""
    if not (path := path.with_name(name)).is_file():
        return None
    try:
        return read_table(path, lambda keys: set(map(key, columns)) <= set(keys), texts=texts, numbers=columns)
    except NoHeader:
        return None


def _core(log: Log) -> Log:
    if frames := _beside(log.path, "world_timestamps.csv", "timestamps [seconds]"):
        log = log.with_roles(onset=frames.numbers("timestamps [seconds]")[0])
    export = log.path.absolute().parent if log.path.absolute().parent.name == "surfaces" else log.path
    if labels := _beside(export, "annotations.csv", "timestamp", texts=("label",)):
        log = replace(log, messages=list(map(Message, labels.numbers("timestamp"), labels.texts("label"))))
    if log.column("duration"):
        return _one_row_each(log.with_roles(duration=log.table.numbers("duration") / 1000))
    if fixations := _beside(log.path, "fixations.csv", "start_timestamp", "duration"):
        starts = fixations.numbers("start_timestamp")
        index = covering(log.table.numbers(log.column("time")), starts, starts + fixations.numbers("duration") / 1000)
        log = log.with_roles(fixation=np.where(index >= 0, index, np.nan))
    return log


def _one_row_each(log: Log) -> Log:
    """On a surface, a fixation is listed again for each frame of the scene camera."""
    starts = log.table.numbers("start_timestamp")
    return replace(log, table=log.table.where(np.r_[True, starts[1:] != starts[:-1]]))


def _neon(log: Log) -> Log:
    if not np.isnan(blinks := log.numbers("blink id")).all():
        # Gaze is estimated with the eyes shut too.
        log = log.with_roles(valid=np.where(np.isnan(blinks), np.nan_to_num(log.numbers("worn"), nan=1), 0))
    if events := _beside(log.path, "events.csv", "timestamp [ns]", texts=("name", "recording id")):
        labels = ({"recording": each} for each in events.texts("recording id"))
        log = replace(log, messages=list(map(Message, events.numbers("timestamp [ns]"), events.texts("name"), labels)))
    if sections := _beside(log.path, "sections.csv", "section start time [ns]", texts=("section id", "wearer name")):
        ids = sections.texts("section id").tolist()
        codes, own = log.table.label_codes("section id")
        if set(own) <= set(ids):
            rows = np.array([ids.index(each) for each in own])[codes]
            log = log.with_roles(onset=sections.numbers("section start time [ns]")[rows])
            if all(sections.texts("wearer name")):
                return log.with_roles(observer=sections.texts("wearer name")[rows])
    # An enrichment holds everyone's recordings in one file.
    several = len(log.table.label_codes("recording id")[1]) > 1
    return log.with_roles(observer=log.table.texts("recording id")) if several else log


def _neon_scene(log: Log) -> Log:
    log = _neon(log)
    if frames := _beside(log.path, "world_timestamps.csv", "timestamp [ns]"):
        log = log.with_roles(onset=frames.numbers("timestamp [ns]")[0])
    info = log.path.with_name("info.json")
    invisible = info.is_file() and b"invisible" in info.read_bytes().lower()
    return log.changed(screen=_INVISIBLE_CAMERA) if invisible else log


def _same_recording(path: Path) -> list[Path]:
    """Samples stand for the fixations made of them, and gaze on a surface for that on the scene camera."""
    name, found = re.subn(r"^gaze(_positions)?", "fixations", path.name)
    on_surface = "_on_surface" in name
    scene = [path.parent.parent / each for each in ("gaze_positions.csv", "fixations.csv") if on_surface]
    return [path.with_name(name), *scene] if found else []


_CORE = Reader(
    "pupil-core",
    time_unit="s",
    origin="bottom-left",
    clock="session",
    head_worn=True,
    named_by_path=r"(?P<observer>[^/]*[a-z][^/]*)/exports/\d+/(surfaces/)?[^/]+$",  # unless Capture numbered it
    prepare=_core,
    companions=_COMPANIONS,
    supersedes=_same_recording,
)
_CORE_SAMPLES = {"time": "gaze_timestamp|timestamp|world_timestamp", "valid": "confidence?"}
_CORE_FIXATIONS = {"time": "start_timestamp", "duration": "duration", "valid": "confidence?"}
_NORM_POS = {"u": "norm_pos_x", "v": "norm_pos_y"}

_NEON = Reader(
    "neon",
    time_unit="ns",
    clock="session",
    head_worn=True,
    extra=("blink id",),
    prepare=_neon,
    companions=_COMPANIONS,
    supersedes=_same_recording,
)
_NEON_SCENE = replace(_NEON, screen=_NEON_CAMERA, prepare=_neon_scene)
_SECTION = {"recording": "recording id?", "trial": "section id?"}
_NEON_SAMPLES = {"time": "timestamp [ns]", "fixation": "fixation id?", "valid": "worn?", **_SECTION}
_NEON_FIXATIONS = {"time": "start timestamp [ns]", "end": "end timestamp [ns]", **_SECTION}
_FIXATION_PX = axes("", "fixation {} [px]", axes="xy")

READERS = (
    replace(_CORE, roles={**_CORE_FIXATIONS, **_NORM_POS}, needs=("on_surf|on_srf",)),
    replace(_CORE, roles={**_CORE_FIXATIONS, **_NORM_POS}, screen=_CORE_CAMERA),
    replace(_CORE, roles={**_CORE_SAMPLES, "u": "x_norm", "v": "y_norm"}, needs=("on_surf|on_srf",)),
    # The pupils' own table has norm_pos too, on the eye cameras' pictures, but no base_data or gaze_timestamp.
    replace(_CORE, roles={**_CORE_SAMPLES, **_NORM_POS}, needs=("base_data",), screen=_CORE_CAMERA),
    replace(_CORE, roles={**_CORE_SAMPLES, **_NORM_POS, "time": "gaze_timestamp"}, screen=_CORE_CAMERA),
    replace(
        _NEON,
        roles={
            **_NEON_SAMPLES,
            "u": "gaze position on surface x [normalized]",
            "v": "gaze position on surface y [normalized]",
        },
    ),
    replace(_NEON, roles={**_NEON_SAMPLES, **axes("", "gaze position in reference image {} [px]", axes="xy")}),
    replace(_NEON_SCENE, roles={**_NEON_SAMPLES, **axes("", "gaze {} [px]", axes="xy")}),
    replace(_NEON, roles={**_NEON_FIXATIONS, "u": "fixation x [normalized]", "v": "fixation y [normalized]"}),
    replace(_NEON, roles={**_NEON_FIXATIONS, **_FIXATION_PX}, needs=("fixation detected in reference image",)),
    replace(_NEON_SCENE, roles={**_NEON_FIXATIONS, **_FIXATION_PX}),
)
