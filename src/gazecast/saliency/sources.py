"""Where the clip of a saved result lies.

A result is passed on, so it names no folder. The way to its clip is kept beside it, in its record.
"""

from os.path import relpath
from pathlib import Path
from typing import Any

from gazecast.outputs import read_record, recorded_outputs


def source_note(source: Path, result_path: Path) -> dict[str, str]:
    """What the result's record needs to find the source again, also after both have been moved together."""
    try:
        path = Path(relpath(source.resolve(), result_path.parent.resolve()))
    except ValueError:  # on another drive
        path = source.resolve()
    return {"source_path": path.as_posix()}


def recorded_source(result_path: Path) -> Path | None:
    path = read_record(result_path).get("source_path")
    return (result_path.parent.resolve() / str(path)).resolve() if path else None


def possible_sources(result_path: Path, provenance: dict[str, Any]) -> tuple[Path, ...]:
    """The files that may be the result's clip, the likeliest first."""
    name = Path(str(provenance.get("source", ""))).name
    if name in ("", ".."):
        return ()
    result_path = result_path.resolve()
    folder = result_path.parent
    if "source_path" in provenance:  # as results without a digest have it
        recorded = [folder / str(provenance["source_path"])]
    elif source := recorded_source(result_path):
        recorded = [source]
    else:  # the result may have been renamed
        recorded = [path for path in map(recorded_source, recorded_outputs(folder)) if path and path.name == name]
    places = [*recorded, folder / name, folder.parent / name, Path(name)]
    return tuple(dict.fromkeys(place.resolve() for place in places if place.exists()))
