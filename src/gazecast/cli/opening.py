"""Opening the input of a command that also takes a saved result in its place."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import gazecast

if TYPE_CHECKING:
    from gazecast.media import Clip


def opened(source: Path, maps: Path | None, **reading: Any) -> tuple["Clip", Path | None]:
    from gazecast.jobs.maps import is_result, source_of

    if is_result(source):
        source, maps = source_of(source), source
    return gazecast.open_clip(source, **reading), maps
