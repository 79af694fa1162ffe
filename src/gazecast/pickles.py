"""Reading the plain data in a pickle without running any of its code."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from gazecast.errors import InputError


class Record:
    """Stands in for any object that a pickle asks for. It only keeps what it is given."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("_codecs", "encode"):  # how old protocols spell bytes
            return lambda text, _: text.encode("latin-1")
        if module == "collections" and name in ("OrderedDict", "defaultdict"):
            return lambda *_: {}
        return _scalar if module.startswith("numpy") and name == "scalar" else type(name, (Record,), {})


def read_pickle(path: Path) -> Any:
    """Containers, numbers and text as they are; every other object as a `Record`. A .npy of objects holds one too."""
    try:
        with path.open("rb") as file:
            if path.suffix == ".npy":
                np.lib.format.read_magic(file)
                file.readline()
            return _Unpickler(file, encoding="latin-1").load()
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(f"{path} is not a readable pickle ({error}).") from error


def numbers_of(value: Any) -> Any:
    """A pickled NumPy array of numbers as an array, also within lists."""
    if isinstance(value, list | tuple):
        return [numbers_of(item) for item in value]
    if not isinstance(value, Record):
        return value
    if value.state is None:
        data, kind, shape, order = value.arguments
        return _buffer(kind, data).reshape(shape, order=order)
    _, shape, kind, by_columns, data = value.state
    return _buffer(kind, data).reshape(shape, order="F" if by_columns else "C")


def _scalar(kind: Record, data: bytes | str) -> Any:
    return _buffer(kind, data).item()


def _buffer(kind: Record, data: bytes | str) -> Any:
    """NumPy refuses to make objects from a buffer."""
    dtype = np.dtype(kind.state[1] + kind.arguments[0])
    return np.frombuffer(data.encode("latin-1") if isinstance(data, str) else data, dtype)
