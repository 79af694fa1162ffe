"""Data set layouts on disk. Each is known by a file or folder that only it has."""

from collections.abc import Callable
from pathlib import Path

from gazecast.datasets.dataset import Dataset
from gazecast.datasets.layouts import frames, head_directions, own
from gazecast.errors import InputError, one_of
from gazecast.files import StrPath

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


def open_dataset(path: StrPath | Dataset, layout: str = "auto") -> Dataset:
    """The data set in that folder. Nothing heavy is read until it is needed."""
    if isinstance(path, Dataset):
        return path
    folder, layout = Path(path), one_of(layout, ("auto", *_LAYOUTS), "data set layout")
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. A data set is a folder with index.csv and fixations.csv.")
    for name, (marks, read) in _LAYOUTS.items():
        if layout == name or (layout == "auto" and any(any(folder.glob(mark)) for mark in marks)):
            if len(dataset := read(folder)):
                return dataset
            raise InputError(f"{folder} looks like the {name} layout, but holds no gaze.")
    raise InputError(
        f"{folder} has no index.csv, nor any other known layout ({', '.join(list(_LAYOUTS)[1:])}). "
        "`gazecast gaze` makes a data set from logs."
    )
