"""The aspects or sizes that are asked for, and the names of their files."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gazecast.delivery.reframing.key_frames import ASPECT_RANGE
from gazecast.errors import UsageError
from gazecast.files import StrPath
from gazecast.geometry import Shape
from gazecast.lists import listed
from gazecast.sizes import even_shape, pair

_MOST_FORMATS = 8


class OutputFormat(NamedTuple):
    """The proportions of one output."""

    aspect: float  # width over height
    shape: Shape | None = None  # if the user gave a size
    label: str = ""  # what tells its files from those of other formats

    def named(self, file: StrPath) -> Path:
        """Its own name for a file that the user named for all formats."""
        path = Path(file)
        return path.with_name(f"{path.stem}.{self.label}{path.suffix}") if self.label else path


def parse_formats(aspect: str | Sequence[str] | None, size: str | Sequence[str] | None) -> list[OutputFormat]:
    """From texts such as ``9:16,1:1`` or ``1080x1920``. With neither, the list is empty."""
    if aspect and size:
        raise UsageError("Give an aspect or a size, not both.")
    given = size or aspect
    is_one_pair = isinstance(given, str) and re.fullmatch(r"[\d.\s]+,[\d.\s]+", given)
    texts = [str(given)] if is_one_pair else [str(text) for text in listed(given)]
    if len(texts) > _MOST_FORMATS:
        raise UsageError(f"At most {_MOST_FORMATS} aspects or sizes can be made at once.")
    formats = []
    for text in texts:
        width, height = pair(text, "1080x1920", 16, 8192) if size else pair(text, "9:16", 0.1, 1e4)
        if not ASPECT_RANGE[0] <= width / height <= ASPECT_RANGE[1]:
            raise UsageError("The picture may be at most ten times as wide as high, or as high as wide.")
        label = f"{width:g}x{height:g}" if len(texts) > 1 else ""
        formats.append(OutputFormat(width / height, even_shape((height, width)) if size else None, label))
    return formats
