"""The choices that analyses offer. This module imports no numerical library, so that the command line can use it."""

from typing import Literal

Grouping = Literal["auto", "condition", "group"]
AutomaticArea = Literal["faces", "eyes", "mouths", "speaker", "text", "sound"]
ExportFormat = Literal["pysaliency", "pymovements"]
