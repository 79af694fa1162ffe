"""One decoded frame, converted only as far as someone asks."""

import threading
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from gazecast.geometry import Image, Shape
from gazecast.media.spherical.layout import Layout
from gazecast.media.video.colour import in_bt709, on_grey, source_matrix

_LUMA_FIRST = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "nv12", "gray"}
_MOST_SCALERS = 16
_WARPED_GREY = (960, 1920)


class _Scalers(threading.local):
    """A scaler is slow to set up and cannot be shared, so each thread keeps one per kind of output."""

    def __init__(self) -> None:
        self.by_output: dict[tuple[str, int, int], VideoReformatter] = defaultdict(VideoReformatter)


_scalers = _Scalers()


@dataclass(frozen=True)
class Picture:
    """A decoded frame and its layout. `rgb` and `grey` give the surface that it shows."""

    frame: av.VideoFrame
    layout: Layout

    @classmethod
    def from_rgb(cls, image: Image, layout: Layout) -> "Picture":
        """Of a copy, since cameras use their buffers again."""
        return cls(av.VideoFrame.from_ndarray(image.copy(), format="rgb24"), layout)

    def rgb(self, shape: Shape) -> Image:
        """The surface at this size: upright, one eye, equirectangular for 360."""
        return self._surface("rgb24", shape)

    @cached_property
    def grey(self) -> Image:
        """The surface's brightness at full detail. Its pixels need not be square; usually nothing is copied."""
        if self.layout.is_warped:
            return self._surface("gray", _WARPED_GREY)
        frame = self.frame
        if frame.format.name not in _LUMA_FIRST:
            frame = self._convert("gray", frame.height, frame.width)
        plane = frame.planes[0]
        luma = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)  # type: ignore[call-overload]
        return self.layout.eye(self.layout.orientation.apply(luma[:, : plane.width]))

    def shown(self, shape: Shape, pixel_format: str = "rgb24") -> Image:
        """The whole frame at this size, upright."""
        height, width = shape[::-1] if self.layout.orientation.transposed else shape
        frame = self.frame
        if frame.format.has_palette or any(part.is_alpha for part in frame.format.components):
            image = on_grey(self._convert("rgba", height, width).to_ndarray(), pixel_format)
        elif frame.interlaced_frame and 2 * height > frame.height > 1:  # at half the height, the two fields blend
            image = cv2.resize(self._convert(pixel_format, frame.height // 2, width).to_ndarray(), (width, height))
        else:
            image = self._convert(pixel_format, height, width).to_ndarray()
        if pixel_format == "rgb24":
            image = in_bt709(image, frame.color_trc, frame.color_primaries)
        return self.layout.orientation.apply(image)

    def _surface(self, pixel_format: str, shape: Shape) -> Image:
        eye = self.layout.eye(self.shown(self.layout.frame_shape(shape), pixel_format))
        return self.layout.unwarp(np.ascontiguousarray(eye), shape)

    def _convert(self, pixel_format: str, height: int, width: int) -> av.VideoFrame:
        if len(_scalers.by_output) > _MOST_SCALERS:
            _scalers.by_output.clear()
        scaler = _scalers.by_output[pixel_format, height, width]
        method = "AREA" if width < self.frame.width else "BICUBIC"
        matrix = source_matrix(self.frame)
        return scaler.reformat(
            self.frame, width, height, pixel_format, src_colorspace=matrix, interpolation=method, threads=1
        )


class Frame(NamedTuple):
    """One frame of a clip."""

    time: float  # of presentation, in seconds on the container's clock
    picture: Picture | None  # None where decoding was skipped
