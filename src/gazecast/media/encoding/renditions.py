"""Encoding one source into one or many renditions, from one decode for each pass."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, pairwise
from pathlib import Path

import av
import numpy as np
from av.filter import Graph
from av.video.frame import PictureType
from av.video.reformatter import ColorTrc, VideoReformatter

from gazecast.geometry import Array, Shape
from gazecast.media.containers.mp4_boxes import append_to_entry
from gazecast.media.encoding.coded import CodedVideo, clock, frame_rate
from gazecast.media.encoding.filters import filter_chain, filtered
from gazecast.media.encoding.frames import VideoSource, bit_depth, scaled
from gazecast.media.encoding.hdr import Hdr10
from gazecast.media.encoding.muxing import output_errors
from gazecast.media.encoding.roi import BlockGrid, Offsets, RegionMarker
from gazecast.media.encoding.settings import BLOCK_PX, Encoding
from gazecast.media.encoding.svt_av1 import CrfSearch, SvtAv1Encoder, roi_map_lines
from gazecast.media.encoding.x26x import X26xEncoder
from gazecast.media.spherical.layout import Layout
from gazecast.prefetch import prefetch

_HELD_S = 0.25  # a frame shown for longer is never a B-frame, whose length would delay the decoding of all others
_HDR_CURVES: dict[int, str] = {ColorTrc.SMPTE2084: "PQ", ColorTrc.ARIB_STD_B67: "HLG"}
_FEW_ENCODERS = 8  # with more at once, each keeps to one thread, since every thread holds frames


@dataclass(frozen=True)
class Rendition:
    """One encode of a source: the whole of it, a smaller copy, or a tile."""

    encoding: Encoding
    offsets: Offsets | None = None
    shape: Shape | None = None  # upright, with square pixels; None keeps the stored size
    crop: tuple[int, ...] | None = None  # x, y, width and height in the source's frames
    chroma_420: bool = False  # as browsers and hardware decoders need it


def encode_renditions(source: VideoSource, renditions: Sequence[Rendition], scratch: Path) -> list[CodedVideo]:
    """Encode them all into files in the scratch folder."""
    threads = 0 if len(renditions) <= _FEW_ENCODERS else 1  # 0 leaves it to the encoder
    branches = [_Branch(source, each, scratch / f"coded{n}.mp4", threads) for n, each in enumerate(renditions)]
    unfinished, pass_number = branches, 1
    while unfinished:
        ticks = _run_pass(source, unfinished, pass_number)
        edges = np.array([*ticks, ticks[-1] + max(1, round(source.last_frame_s / clock(source.fps)))])
        unfinished = [branch for branch in unfinished if not branch.finish(edges, pass_number)]
        pass_number += 1
    return [branch.coded for branch in branches]


def _run_pass(source: VideoSource, branches: list["_Branch"], pass_number: int) -> list[int]:
    """Returns the frames' times in ticks of the output's clock."""
    ticks: list[int] = []
    tick_s = float(clock(source.fps))
    with ExitStack() as stack:
        frames = stack.enter_context(closing(prefetch(source.frames(), depth=4)))
        for (time, frame), following in pairwise(chain(frames, [None])):  # type: ignore[misc]
            tick = round((time - source.zero_s) / tick_s)
            # The first frame is a key frame in any case.
            is_held = bool(ticks) and following is not None and following[0] - time > _HELD_S
            if not ticks:
                for branch in branches:
                    stack.enter_context(closing(branch.start(frame, pass_number)))
            ticks.append(max(tick, ticks[-1] + 1) if ticks else tick)
            slot = round((ticks[-1] - ticks[0]) * tick_s * frame_rate(source.fps))  # in nominal frames
            for branch in branches:
                branch.push(time, frame, slot, is_held)
        for branch in branches:
            branch.encoder.finish()
    return ticks


class _Branch:
    """The way from the source's frames to one rendition's file: crop, scale, mark the regions, encode."""

    encoder: X26xEncoder | SvtAv1Encoder  # of the pass under way
    coded: CodedVideo  # once it is finished

    def __init__(self, source: VideoSource, rendition: Rendition, path: Path, threads: int) -> None:
        self._source, self._rendition, self._path, self._threads = source, rendition, path, threads
        self._pixel_aspect = Fraction(1) if rendition.shape else source.pixel_aspect
        self._converter = VideoReformatter()
        self._cropper: Graph | None = None
        self._marker: RegionMarker | None = None
        self._hdr, self._dynamic_range = Hdr10(), "SDR"
        self._segment = -1  # the latest that has its key frame
        encoding = rendition.encoding
        is_searched = encoding.codec == "av1" and rendition.offsets is not None
        self._search = CrfSearch(encoding.bitrate) if encoding.bitrate and is_searched else None

    def start(self, first: av.VideoFrame, pass_number: int) -> X26xEncoder | SvtAv1Encoder:
        source, encoding, offsets = self._source, self._rendition.encoding, self._rendition.offsets
        if crop := self._rendition.crop:
            self._cropper = filter_chain(first, [("crop", "x={}:y={}:w={}:h={}".format(*crop)), ("copy", None)])
        first = self._prepared(first)
        shape, orientation = (first.height, first.width), source.layout.orientation
        self._hdr, self._dynamic_range = Hdr10.of(first), _HDR_CURVES.get(first.color_trc, "SDR")
        self._segment = -1
        if self._search:
            encoding = replace(encoding, crf=self._search.crf, bitrate=None, two_pass=False)
        if encoding.codec == "av1":
            roi_map = self._write_roi_map(offsets, BlockGrid(shape, BLOCK_PX["av1"], orientation)) if offsets else None
            self.encoder = SvtAv1Encoder(
                self._path, first, encoding, source.fps, pass_number=pass_number, roi_map=roi_map
            )
        else:
            self._marker = RegionMarker(offsets, shape, orientation) if offsets else None
            self.encoder = X26xEncoder(
                self._path, first, encoding, source.fps, self._pixel_aspect,
                pass_number=pass_number, has_regions=bool(offsets), threads=self._threads,
            )  # fmt: skip
        return self.encoder

    def push(self, time: float, frame: av.VideoFrame, slot: int, is_held: bool) -> None:
        frame = self._prepared(frame)
        if self._marker:
            frame = self._marker.marked(time, frame)
        unforced = PictureType.P if is_held else PictureType.NONE
        self.encoder.push(frame, slot, PictureType.I if self._is_keyframe(slot) else unforced)

    def finish(self, edges: Array, pass_number: int) -> bool:
        """Take stock of a pass. Returns whether it was the last."""
        if self._rendition.encoding.two_pass and pass_number == 1 and not self._search:
            return False
        self.coded = self._read_back(edges)
        return not (self._search and self._search.goes_on(self.coded.bitrate))

    def _read_back(self, edges: Array) -> CodedVideo:
        append_to_entry(self._path, b"vide", self._hdr.boxes())
        stamps, sizes = np.array(list(_stamps_and_sizes(self._path))).T
        if len(stamps) != len(edges) - 1:
            raise OSError(f"the encoder returned {len(stamps)} of {len(edges) - 1} frames")
        order = stamps.argsort().argsort()
        codec, fps = self._rendition.encoding.codec, self._source.fps
        return CodedVideo(
            self._path, codec, self._layout(), self._pixel_aspect, fps, self._dynamic_range, edges, order, sizes
        )

    def _layout(self) -> Layout:
        if crop := self._rendition.crop:
            return Layout((crop[3], crop[2]))
        shape = self._rendition.shape
        return self._source.layout.resized(shape) if shape else self._source.layout

    def _prepared(self, frame: av.VideoFrame) -> av.VideoFrame:
        rendition, pixel_format = self._rendition, frame.format.name
        if rendition.chroma_420 or rendition.encoding.codec == "av1":
            pixel_format = "yuv420p10le" if bit_depth(frame) > 8 else "yuv420p"
        pixel_format = rendition.encoding.pixel_format or pixel_format
        if self._cropper:
            frame = filtered(self._cropper, frame)
        shape: Shape = frame.height, frame.width
        if rendition.shape:
            shape = rendition.shape[::-1] if self._source.layout.orientation.transposed else rendition.shape
        return scaled(self._converter, frame, shape, pixel_format)

    def _is_keyframe(self, slot: int) -> bool:
        """Call once for each frame. Key frames go by the clock, so they stay regular where the frame rate varies."""
        interval = self._rendition.encoding.keyframe_interval(self._source.fps)
        if interval is None:
            return False
        before, self._segment = self._segment, slot // interval
        return self._segment > before

    def _write_roi_map(self, offsets: Offsets, grid: BlockGrid) -> Path:
        assert self._source.frame_times
        path = self._path.with_suffix(".roi")
        if not path.exists():
            with path.open("w") as file:
                file.writelines(roi_map_lines(offsets(time, grid) for time in self._source.frame_times()))
        return path


def _stamps_and_sizes(path: Path) -> Iterator[tuple[int, int]]:
    with output_errors(), av.open(path.resolve()) as container:
        for packet in container.demux(video=0):
            if packet.size:
                yield packet.pts or 0, packet.size
