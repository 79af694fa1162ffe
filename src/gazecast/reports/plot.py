"""A frame with its map, for notebooks."""

from typing import Unpack

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

from gazecast.files import StrPath
from gazecast.matching import open_matching, picture_at, unchanged_source
from gazecast.media import Clip, Layout
from gazecast.options import ReadOptions
from gazecast.reports.heat import paint
from gazecast.saliency import Saliency

_PIXELS = 960 * 540
_GREY = 40


def plot(
    result: Saliency,
    time: float = 0.0,
    *,
    source: StrPath | Clip | None = None,
    axes: Axes | None = None,
    **options: Unpack[ReadOptions],
) -> Axes:
    """Draw a frame with its heat map, using matplotlib.

    Parameters
    ----------
    result
        The maps.
    time
        In seconds. The frame that is on screen then is drawn.
    source
        The clip that the maps were made from. By default it is looked for, and without it the map lies over grey.
    axes
        Where to draw. By default, in a new figure.
    **options
        How to read the source; see `ReadOptions`. By default, as it was read for the maps.

    Returns
    -------
    matplotlib.axes.Axes
        Those that were drawn in.

    Raises
    ------
    InputError
        If `source` cannot be read, or is not the clip that the maps were made from.

    Examples
    --------
    >>> axes = gazecast.plot(gazecast.predict("talk.mp4"), 0.5)
    """
    surface, image = result.surface, None
    shape = surface.shape_of(_PIXELS)
    if source := source or unchanged_source(result):
        clip = open_matching(source, result, **(options | {"audio": "mute"}))
        image = picture_at(clip, float(result.times[result.frame_at(time)]), shape)
    if image is None:
        image = np.full((*shape, 3), _GREY, np.uint8)
    axes = axes or pyplot.subplots(figsize=(8, 8 / max(surface.aspect, 1)), layout="constrained")[1]
    axes.imshow(paint(image, result.at(time), Layout(shape)))
    axes.set_axis_off()
    return axes
