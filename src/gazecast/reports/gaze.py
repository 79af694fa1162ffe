"""Real gaze as pictures: ground truth for other tools, and dots over the video."""

from pathlib import Path

import cv2
import numpy as np

from gazecast.datasets.dataset import Stimulus
from gazecast.evaluation.conventions import CONVENTIONS
from gazecast.geometry import Image
from gazecast.progress import Progress
from gazecast.reports.heat import paint
from gazecast.reports.overlay import draw_over, marked
from gazecast.reports.pngs import write_numbered

_COLOURS = ((255, 255, 255), (0, 230, 255), (255, 230, 0), (255, 90, 220), (110, 255, 110))  # by condition


def write_truth(
    stimulus: Stimulus, densities: Path, fixations: Path, progress: Progress | None = None, *, force: bool = False
) -> None:
    """A PNG for each frame in both folders, at the size that the papers use. A frame without gaze is black."""
    shape, times = CONVENTIONS["omniavs"].shape(stimulus), stimulus.frame_times
    frames = [stimulus.gaze.at(time) for time in times]
    # The Gaussian is wide, so it is made small and enlarged.
    small = min(shape, CONVENTIONS["gazecast"].shape(stimulus))
    blurred = (
        stimulus.surface.resize(stimulus.density(each, small), shape) * bool(len(each.points)) for each in frames
    )
    write_numbered(densities, blurred, len(times), [stimulus.path], progress, force=force)
    points = (stimulus.surface.count(each.points, shape).clip(max=1) for each in frames)
    write_numbered(fixations, points, len(times), [stimulus.path], progress, force=force)


def draw_gaze(stimulus: Stimulus, path: Path, progress: Progress | None = None) -> None:
    clip, fixations, surface = stimulus.open(), stimulus.fixations, stimulus.surface
    kinds = np.unique(fixations.conditions, return_inverse=True)[1]

    def draw(time: float, image: Image) -> Image:
        live = fixations.live(time)
        if not len(live):
            return image

        def dots(layer: Image) -> None:
            radius = max(2, layer.shape[1] // 200)
            for (x, y), kind in zip(fixations.points[live] * layer.shape[1::-1], kinds[live], strict=True):
                cv2.circle(layer, (round(x), round(y)), radius + 1, (0, 0, 0, 255), cv2.FILLED)
                cv2.circle(layer, (round(x), round(y)), radius, (*_COLOURS[kind % len(_COLOURS)], 255), cv2.FILLED)

        heat = paint(image, stimulus.density(fixations.at(time), surface.map_shape), clip.layout)
        return marked(heat, clip.layout, dots)

    draw_over(clip, draw, path, progress)
