"""Where the clip of a saved result lies."""

from pathlib import Path
from typing import Any


def possible_sources(file: Path, provenance: dict[str, Any]) -> tuple[Path, ...]:
    """The files that may be the result's clip, the likeliest first."""
    name = Path(str(provenance.get("source", ""))).name
    if name in ("", ".."):
        return ()
    folder = file.resolve().parent
    places = [folder / str(provenance.get("source_path", name)), folder / name, folder.parent / name, Path(name)]
    return tuple(dict.fromkeys(place.resolve() for place in places if place.exists()))
