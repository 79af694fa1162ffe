"""Maps that other tools wrote, as grey pictures or arrays."""

import re
from pathlib import Path

import cv2
import numpy as np

from gazecast.errors import InputError
from gazecast.geometry import Map
from gazecast.media.video.folders import STILL_SUFFIXES, files_in

MAP_SUFFIXES = STILL_SUFFIXES | {".npy", ".mat"}


def read_map(path: Path) -> Map:
    try:
        values = np.asarray(_read(path), np.float32).squeeze()
    except (OSError, ValueError, TypeError, EOFError, NotImplementedError, cv2.error) as error:
        raise InputError(f"{path} cannot be read as a map ({error}).") from error
    if values.ndim == 3 and values.shape[2] in (3, 4):
        if np.abs(values[..., :3] - values[..., :1]).mean() > 0.02 * values.max():
            raise InputError(f"{path} is in colour. A map must be grey, not a heat picture or an overlay.")
        values = values[..., 0]
    if values.ndim != 2 or not np.isfinite(values).all():
        raise InputError(f"{path} is not a map: that is one picture, or a 2-D array of finite numbers.")
    return np.ascontiguousarray(values)


def _read(path: Path) -> Map:
    if path.suffix.lower() == ".npy":
        return np.load(path)
    if path.suffix.lower() == ".mat":
        [values] = read_matlab(path).values()
        return values
    picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if picture is None:
        raise ValueError("it is no picture")
    return picture


def read_matlab(path: Path) -> dict[str, Map]:
    from scipy.io import loadmat
    from scipy.sparse import issparse

    try:
        found = loadmat(path)
    except Exception as error:  # a damaged file can raise nearly anything
        raise InputError(f"{path} cannot be read as a MATLAB file up to version 7.2 ({error}).") from error
    return {name: value.toarray() if issparse(value) else value for name, value in found.items() if name[0] != "_"}


def numbered_maps(folder: Path, suffixes: set[str] = MAP_SUFFIXES) -> dict[int, Path]:
    """The files of a folder by the last number in their names, in order."""
    found: dict[int, Path] = {}
    for path in files_in(folder, suffixes):
        digits = re.findall(r"\d+", path.stem)
        if digits and (twin := found.setdefault(int(digits[-1]), path)) != path:
            raise InputError(f"{folder} holds frame {int(digits[-1])} twice: {twin.name} and {path.name}.")
    return dict(sorted(found.items()))
