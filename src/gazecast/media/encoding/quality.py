"""How far encoded pictures lie from their source."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing

import av
import cv2
import numpy as np

from gazecast.geometry import Array
from gazecast.media.encoding.coded import CodedVideo
from gazecast.media.encoding.frames import VideoSource, samples


def luma_errors(
    source: VideoSource, videos: Sequence[CodedVideo], rectangles: Sequence[tuple[int, ...]], frames: Collection[int]
) -> Array:
    """(frames, videos): at those frame numbers, the mean squared error of each video against its part of the source."""
    wanted, errors = set(frames), []
    with ExitStack() as stack:
        decoders = [stack.enter_context(av.open(video.path.resolve())).decode(video=0) for video in videos]
        originals = stack.enter_context(closing(source.frames()))
        for number, ((_, original), *decoded) in enumerate(zip(originals, *decoders, strict=True)):
            if number in wanted:
                luma = samples(original, 0)
                parts = (luma[y : y + height, x : x + width] for x, y, width, height in rectangles)
                pairs = zip(parts, decoded, strict=True)
                errors.append([cv2.norm(part, samples(frame, 0), cv2.NORM_L2SQR) / part.size for part, frame in pairs])
    return np.array(errors)
