"""What turns a clip into maps: one small protocol, one open registry.

A model is named with its options, the same way everywhere: "sidaty:static=gbvs:fusion=ns".
"""

from gazecast.models.protocol import Model
from gazecast.models.registry import (
    catalogue,
    create,
    file_of,
    from_frames,
    function_of,
    is_named,
    name_of,
    portable,
    register,
    version_of,
)

__all__ = [
    "Model",
    "catalogue",
    "create",
    "file_of",
    "from_frames",
    "function_of",
    "is_named",
    "name_of",
    "portable",
    "register",
    "version_of",
]
