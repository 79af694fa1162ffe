"""The HDF5 form of a `Saliency`'s fields, as docs/formats.md describes it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np

from gazecast.errors import InputError
from gazecast.geometry import Map, Plane, Sphere
from gazecast.saliency.compression import write_maps
from gazecast.saliency.store import MapStore

if TYPE_CHECKING:
    from gazecast.saliency.result import Saliency

FORMAT, VERSION = "gazecast saliency", 1
_MAX_FRAMES, _MAX_MAP_PIXELS = 10**8, 8192 * 4096
_MAX_DEFLATION = 1100  # the most that gzip can pack


def write_result(path: Path, result: "Saliency", *, exact: bool = False) -> None:
    surface = result.surface
    # Through a Python file, a full disk is an OSError like any other.
    with path.open("w+b") as raw, h5py.File(raw, "w") as file:
        file.attrs.update(format=FORMAT, format_version=VERSION, surface=surface.name, aspect=surface.aspect)
        file.attrs["provenance"] = json.dumps(result.provenance)
        file.update(times=result.times, map_times=result.map_times, cuts=result.cuts.astype(np.uint8))
        write_maps(file, result.maps, surface, exact=exact)


def read_fields(path: Path) -> dict[str, Any]:
    """The arguments of `Saliency` that the file holds."""
    if not path.is_file():
        raise InputError(f"{path} does not exist.")
    try:
        with h5py.File(path, "r") as file:
            if file.attrs.get("format") != FORMAT:
                raise ValueError("it is some other HDF5 file")
            if (version := file.attrs["format_version"]) > VERSION:
                raise InputError(
                    f"{path} has format version {version}; this gazecast reads up to {VERSION}. Upgrade it."
                )
            return _fields(file)
    except (OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is not a gazecast result, or is damaged ({error}).") from error


def provenance_of(path: Path) -> dict[str, Any] | None:
    """Without reading the maps. None if there is no readable HDF5 file, and empty for another tool's."""
    try:
        with h5py.File(path, "r") as file:
            return dict(json.loads(file.attrs["provenance"])) if file.attrs.get("format") == FORMAT else {}
    except (OSError, KeyError, TypeError, ValueError, RuntimeError):
        return None


def _fields(file: h5py.File) -> dict[str, Any]:
    times, map_times, cuts = (_dataset(file, name, 1)[()] for name in ("times", "map_times", "cuts"))
    maps = _dataset(file, "maps", 3)
    if not len(map_times) == len(cuts) == len(maps) or not all((np.diff(t) > 0).all() for t in (times, map_times)):
        raise ValueError("its times do not match its maps")
    return {
        "times": times,
        "map_times": map_times,
        "cuts": cuts.astype(bool),
        "maps": MapStore(_each_map(maps)),
        "surface": {"sphere": Sphere(), "plane": Plane(float(file.attrs["aspect"]))}[file.attrs["surface"]],
        "provenance": dict(json.loads(file.attrs["provenance"])),
    }


def _each_map(maps: h5py.Dataset) -> Iterator[Map]:
    """Read by whole chunks, so that none is inflated twice."""
    count = maps.chunks[0] if maps.chunks else 1
    for first in range(0, len(maps), count):
        yield from maps[first : first + count]


def _dataset(file: h5py.File, name: str, dimensions: int) -> h5py.Dataset:
    """A data set that lies wholly in this file: HDF5 can also point at other files."""
    found = file[name] if isinstance(file.get(name, getlink=True), h5py.HardLink) else None
    if not isinstance(found, h5py.Dataset) or found.external or found.is_virtual or found.ndim != dimensions:
        raise ValueError(f"it has no {name}")
    too_large = len(found) > _MAX_FRAMES or np.prod(found.shape[1:]) > _MAX_MAP_PIXELS
    if too_large or not 0 < found.nbytes <= _MAX_DEFLATION * found.id.get_storage_size():
        raise ValueError(f"its {name} have an impossible size")
    return found
