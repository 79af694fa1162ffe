"""Data set layouts on disk. Each is known by a file or folder that only it has."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from gazecast.datasets.dataset import Dataset
from gazecast.datasets.layouts import frames, head_directions, own
from gazecast.errors import InputError, one_of
from gazecast.files import StrPath

LayoutName = Literal[
    "auto", "gazecast", "avs-odv", "yq-odv", "stavis", "dhf1k", "zhang-odv", "pvs-hm", "360av-hm", "densities"
]
_LAYOUTS: dict[str, tuple[tuple[str, ...], Callable[[Path], Dataset]]] = {
    "gazecast": (("index.csv",), own.read),
    "avs-odv": (("*_list_[123].txt",), frames.avs_odv),
    "yq-odv": (("frame/L*",), frames.yq_odv),
    "stavis": (("fold_lists",), frames.stavis),
    "dhf1k": (("annotation/[0-9]*/maps",), frames.dhf1k),
    "zhang-odv": (("vinfo.pkl",), frames.zhang_odv),
    "pvs-hm": ((head_directions.PVS_FILE,), head_directions.pvs_hm),
    "360av-hm": (
        tuple(f"{condition}/*/*.csv" for condition in head_directions.AV_HM_CONDITIONS),
        head_directions.av_hm,
    ),
    "densities": (("*.npz",), frames.densities),
}


def open_dataset(path: StrPath | Dataset, layout: LayoutName = "auto") -> Dataset:
    """Open a data set of media with gaze. Nothing heavy is read until it is needed.

    Parameters
    ----------
    path
        Its folder. A `Dataset` is returned as it is.
    layout
        How the folder is laid out. By default that is known from a file or folder that only one layout has.

    Returns
    -------
    Dataset
        Its stimuli, its splits and the quality of its trials.

    Raises
    ------
    InputError
        If the folder has no known layout, or its tables are damaged or cannot be right.
    UsageError
        If there is no such layout.

    Examples
    --------
    >>> for stimulus in gazecast.open_dataset("study").split("all"):
    ...     print(stimulus.name, len(stimulus.gaze.at(0.5).points))
    """
    if isinstance(path, Dataset):
        return path
    folder, chosen = Path(path), one_of(layout, ("auto", *_LAYOUTS), "data set layout")
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. A data set is a folder with index.csv and fixations.csv.")
    for name, (marks, read) in _LAYOUTS.items():
        if chosen == name or (chosen == "auto" and any(any(folder.glob(mark)) for mark in marks)):
            if len(dataset := read(folder)):
                return dataset
            raise InputError(f"{folder} looks like the {name} layout, but holds no gaze.")
    raise InputError(
        f"{folder} has no index.csv, nor any other known layout ({', '.join(list(_LAYOUTS)[1:])}). "
        "`gazecast gaze` makes a data set from logs."
    )
