"""A list of maps that moves to a temporary file as it grows, so that memory does not."""

import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from gazecast.errors import OutputError
from gazecast.geometry import Map, Shape

_IN_MEMORY_BYTES = 4 << 20


class MapStore:
    def __init__(self, maps: Iterable[Map] = ()) -> None:
        self.shape: Shape = (0, 0)
        self._count = 0
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)
        for values in maps:
            try:
                self._file.write(np.asarray(values, np.float32).tobytes())
            except OSError as error:
                raise OutputError(f"Maps cannot be kept in {tempfile.gettempdir()}: {error.strerror}.") from error
            self.shape, self._count = values.shape, self._count + 1

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Map:
        values = np.empty(self.shape, np.float32)
        with self._lock:
            self._file.seek(range(self._count)[index] * values.nbytes)
            self._file.readinto(values.data)
        return values

    def __iter__(self) -> Iterator[Map]:
        return (self[index] for index in range(self._count))

    def __reduce__(self) -> tuple[Any, ...]:
        return MapStore, (list(self),)
