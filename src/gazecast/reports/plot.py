"""A frame with its map, for notebooks."""

from dataclasses import replace
from math import inf

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

from gazecast.files import StrPath
from gazecast.media import Clip, Layout, open_clip
from gazecast.reports.heat import paint
from gazecast.saliency import Saliency


def plot(
    result: Saliency, time: float = 0.0, *, source: StrPath | Clip | None = None, axes: Axes | None = None
) -> Axes:
    """Draw the frame on screen at that time. A loaded result needs its `source`, or its map is drawn over grey."""
    surface, source = result.surface, source or next((path for path in result.sources[:1] if path.exists()), None)
    shape = surface.shape_of(960 * 540)
    image = np.full((*shape, 3), 40, np.uint8)
    if source:
        clip = source if isinstance(source, Clip) else open_clip(source, audio="mute")
        if clip.surface.name != surface.name:
            clip = open_clip(clip.path, audio="mute", projection="360" if surface.wraps else "flat")
        # A folder's frames have no times of their own, and the result's rate may not be the usual one.
        times, shown = (clip.frame_times() if clip.files else result.times), result.frame_at(time)
        frames = replace(clip, span=(float(times[min(shown, len(times) - 1)]) - 1e-4, inf)).frames()
        image = next((picture.rgb(shape) for _, picture in frames if picture), image)
    axes = axes or pyplot.subplots(figsize=(8, 8 / max(surface.aspect, 1)), layout="constrained")[1]
    axes.imshow(paint(image, result.at(time), Layout(shape)))
    axes.set_axis_off()
    return axes
