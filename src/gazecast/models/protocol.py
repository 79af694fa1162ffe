"""What every model offers."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from gazecast.media import Clip
    from gazecast.saliency import Estimate


class Model(Protocol):
    """Anything with the method `estimates` can be passed as a model.

    It may also have a ``name``, which labels its results, and a ``version``: text that changes whenever its maps may
    have. Results that are already on disk are reused only for a model with the same name and version.

    Examples
    --------
    >>> class Brightness:
    ...     name = "brightness"
    ...
    ...     def estimates(self, clip):
    ...         for time, picture in clip.pictures(6):
    ...             yield time, picture.rgb((72, 128)).mean(axis=2)
    >>> result = gazecast.predict("talk.mp4", Brightness())
    """

    def estimates(self, clip: "Clip") -> Iterator["Estimate"]:
        """Give ``(time, map)`` in order of time, for as many of the clip's frames as the model likes.

        A map is a 2-D array of any size that covers the whole picture. A third item, if true, says that a new shot
        starts there. gazecast normalises the maps, and fills in the frames between them.
        """
