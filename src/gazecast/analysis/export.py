"""A data set in the forms that pysaliency and pymovements load. Neither library is needed to write them."""

import json
from collections.abc import Iterator
from pathlib import Path

import cv2
import h5py
import numpy as np
import pandas as pd

from gazecast.analysis.design import TRIAL, onsets_s, scanpaths, trial_labels
from gazecast.datasets.dataset import Stimulus
from gazecast.errors import InputError
from gazecast.geometry import Array, Image
from gazecast.progress import Progress
from gazecast.tables import write_csv


def write_pymovements(folder: Path, name: str, stimuli: list[Stimulus]) -> None:
    """A definition, and one table of events with times in milliseconds and places in pixels."""
    tables = []
    for stimulus in stimuli:
        trials, fixations, trial_of = scanpaths(stimulus)
        onsets_ms, durations_ms = 1000 * onsets_s(fixations), 1000 * fixations.duration_s
        events = {
            "name": np.where(fixations.events == "pursuit", "smooth_pursuit", fixations.events),
            "onset": onsets_ms,
            "offset": onsets_ms + durations_ms,
            "duration": durations_ms,
            "location": (fixations.points * stimulus.shape[::-1]).tolist(),
        }
        tables.append(trials.iloc[trial_of].assign(**events))
    (folder / "precomputed_events").mkdir(parents=True)
    events_path = folder / "precomputed_events" / "events.jsonl"
    pd.concat(tables).to_json(events_path, orient="records", lines=True, double_precision=3)
    resource = {
        "content": "precomputed_events",
        "filename_pattern": events_path.name,
        "load_kwargs": {"read_ndjson_kwargs": {"infer_schema_length": None}},
    }
    (folder / "dataset.yaml").write_text(json.dumps({"name": name, "resources": [resource]}, indent=2))  # JSON is YAML


def write_pysaliency(folder: Path, stimuli: list[Stimulus], rate_hz: float, progress: Progress) -> None:
    """Pictures, and scanpaths on them. pysaliency has no video, so frames at that rate become pictures."""
    (folder / "stimuli").mkdir(parents=True)
    pictures: list[dict[str, object]] = []
    parts = []
    for number, stimulus in enumerate(stimuli):
        progress(number / len(stimuli))
        _, fixations, _ = scanpaths(stimulus)
        size = np.array(stimulus.shape[::-1])
        x, y = np.minimum(fixations.points * size, size - 1e-3).T  # pysaliency rounds down to a pixel
        columns = {"x": x, "y": y, "t": onsets_s(fixations), "duration": fixations.duration_s}
        table = trial_labels(stimulus.name, fixations).assign(**columns)
        for time, image in _frames(stimulus, rate_hz):
            if len(live := fixations.live(time)):
                file = f"stimuli/{len(pictures):06}.png"
                cv2.imencode(".png", image[..., ::-1])[1].tofile(folder / file)
                parts.append(table.iloc[live].assign(n=len(pictures)))
                pictures.append(
                    {"n": len(pictures), "file": file, "media": stimulus.name, "time_s": time, "shape": image.shape}
                )
    if not pictures:
        raise InputError("No frame has any gaze. Check that the fixations' times lie within their media.")
    index = pd.DataFrame(pictures)
    _write_stimuli(folder / "stimuli.hdf5", index)
    trains = _write_scanpaths(folder / "fixations.hdf5", pd.concat(parts, ignore_index=True))
    write_csv(index.drop(columns="shape"), folder / "stimuli.csv")
    write_csv(trains, folder / "scanpaths.csv")


def _frames(stimulus: Stimulus, rate_hz: float) -> Iterator[tuple[float, Image]]:
    start_s, end_s = stimulus.span_s or (-np.inf, np.inf)
    for time, picture in stimulus.clip.pictures(rate_hz):
        if stimulus.clip.kind == "still" or start_s - 1e-3 <= time < end_s:
            yield time, picture.rgb(stimulus.shape)


def _write_stimuli(path: Path, index: pd.DataFrame) -> None:
    """As version 2.0 of pysaliency's FileStimuli."""
    with h5py.File(path, "w") as file:
        file.attrs.update(type="FileStimuli", version="2.0", size=len(index))
        file.create_dataset("filenames", data=index["file"].tolist(), dtype=h5py.string_dtype())
        file["shapes"] = np.array(index["shape"].tolist())


def _write_scanpaths(path: Path, fixations: pd.DataFrame) -> pd.DataFrame:
    """As version 1.2 of pysaliency's FixationTrains, which takes only numbers. Gives the labels of each scanpath."""
    codes = {name: pd.factorize(fixations[name])[0] for name in ("observer", "condition", "group")}
    fixations = fixations.assign(
        subject=codes["observer"], condition_code=codes["condition"], group_code=codes["group"]
    )
    by_train = fixations.groupby(["n", *TRIAL], sort=False)
    rows, columns = by_train.ngroup().to_numpy(), by_train.cumcount().to_numpy()
    trains = fixations[columns == 0][["n", "subject", "condition_code", "group_code", *TRIAL]]

    def padded(values: Array) -> Array:
        table = np.full((len(trains), columns.max() + 1), np.nan)
        table[rows, columns] = values
        return table

    with h5py.File(path, "w") as file:
        file.attrs.update(type="FixationTrains", version="1.2", __attributes__="[]")
        file.attrs["scanpath_attribute_mapping"] = json.dumps({"durations": "duration"})
        file["train_xs"], file["train_ys"] = padded(fixations["x"]), padded(fixations["y"])
        file["train_ts"] = padded(np.where(fixations["t"].isna(), columns, fixations["t"]))
        file["train_ns"], file["train_subjects"] = trains["n"].to_numpy(), trains["subject"].to_numpy()
        groups = {
            "scanpath_attributes": {name: trains[name].to_numpy() for name in ("condition_code", "group_code")},
            "scanpath_fixation_attributes": {"durations": padded(fixations["duration"])},
        }
        for name, attributes in groups.items():
            group = file.create_group(name)
            group.update(attributes)
            group.attrs["__attributes__"] = json.dumps(sorted(attributes))
    return trains
