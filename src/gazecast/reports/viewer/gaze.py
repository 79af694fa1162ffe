"""The real gaze on a clip, once it is known to be of that clip and not only of its name."""

import logging

import numpy as np

from gazecast.datasets.dataset import Dataset, Stimulus
from gazecast.datasets.ground_truth import Fixations
from gazecast.errors import InputError
from gazecast.matching import picture_at, source_digest
from gazecast.media import Clip

logger = logging.getLogger(__name__)
_ASPECT_TOLERANCE = 0.03
_END_TOLERANCE_S = 0.5
_COMPARED_AT = (0.1, 0.5, 0.9)  # shares of the frames
_THUMBNAIL_SHAPE = (18, 32)
_SAME_PICTURE_LEVELS = 8  # of 255: the mean difference between two renditions' thumbnails stays below it


def fixations_on(clip: Clip, dataset: Dataset) -> Fixations:
    """Raises InputError unless the data set's media of that name is this clip, or another rendition of it."""
    stimulus = dataset[clip.path.name]
    if difference := _difference(clip, stimulus):
        raise InputError(
            f"The gaze in {dataset.path} was recorded on another {stimulus.name} than {clip.path}: {difference}. "
            "Pass the media that the observers saw, or leave out --gaze."
        )
    if not len(stimulus.fixations):
        raise InputError(f"{dataset.path} has no fixations on {stimulus.name}. Leave out --gaze.")
    return stimulus.fixations


def _difference(clip: Clip, stimulus: Stimulus) -> str:
    """What tells the two apart; empty if nothing does."""
    has_media, surface = stimulus.path.exists(), stimulus.surface
    if (has_media or stimulus.projection != "auto") and surface.wraps != clip.surface.wraps:
        return "that one is 360, and this one reads as flat" if surface.wraps else "that one is flat, and this one 360"
    if abs(surface.aspect / clip.surface.aspect - 1) > _ASPECT_TOLERANCE:
        return "that one is {1}×{0}, and this one {3}×{2}".format(*stimulus.shape, *clip.layout.picture_shape)
    if has_media:
        return "" if source_digest(stimulus.path) == source_digest(clip.path) else _media_difference(clip, stimulus)
    if stimulus.span_s is None:
        return ""
    if (stimulus.span_s == (0, 0)) != (clip.fps is None):
        return "one is a still, and the other a video"
    recorded_s, end_s = stimulus.span_s[1], clip.start_s + clip.duration_s
    if clip.duration_s and recorded_s > end_s + _END_TOLERANCE_S:
        return f"gaze runs to {recorded_s:.1f} s, and this one ends at {end_s:.1f} s"
    if recorded_s < end_s - _END_TOLERANCE_S:
        logger.info(
            "Gaze ends at %.1f s, before %s does. Check that it is the video that was shown.", recorded_s, clip.path
        )
    return ""


def _media_difference(clip: Clip, stimulus: Stimulus) -> str:
    seen = stimulus.clip
    if (seen.fps is None) != (clip.fps is None):
        return "one is a still, and the other a video"
    seen_times, end_s = stimulus.frame_times, clip.frame_times()[-1]
    if abs(seen_times[-1] - end_s) > _END_TOLERANCE_S:
        return f"that one ends at {seen_times[-1]:.1f} s, and this one at {end_s:.1f} s"
    differences = []
    for frame in {int(share * len(seen_times)) for share in _COMPARED_AT}:
        ours, theirs = (picture_at(each, float(seen_times[frame]), _THUMBNAIL_SHAPE) for each in (clip, seen))
        if ours is not None and theirs is not None:
            differences.append(np.abs(ours.mean(axis=2) - theirs.mean(axis=2)).mean())
    return "their pictures differ" if differences and np.median(differences) > _SAME_PICTURE_LEVELS else ""
