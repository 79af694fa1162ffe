"""Encoding every tile at every level of quality, and measuring what each costs and gives."""

import tempfile
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from gazecast.delivery.tiling.grid import TileGrid
from gazecast.delivery.tiling.plan import TileCosts
from gazecast.geometry import Shape
from gazecast.media import Clip
from gazecast.media.encoding.coded import CodedVideo
from gazecast.media.encoding.frames import TimedFrame, VideoSource, surface_frames
from gazecast.media.encoding.quality import luma_errors
from gazecast.media.encoding.renditions import Rendition, encode_renditions
from gazecast.media.encoding.settings import Encoding

MOST_RENDITIONS = 400  # each has an encoder and two open files
_TRIAL_CRFS = (16, 28, 40)
_TRIAL_SEGMENTS = 4
_CRFS = (1, 51)
_MEASURED_PER_SEGMENT = 4  # frames


def crfs_for(clip: Clip, tiles: TileGrid, ladder: Sequence[int], encoding: Encoding, scratch: Path) -> list[float]:
    """For each rung, the constant quality at which all the tiles together take about that bitrate.

    It is read off trial encodes of a few segments from across the clip.
    """
    assert encoding.keyframe_interval_s
    sample = _sample(clip, tiles.picture_shape, encoding.keyframe_interval_s)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        log_rates = []
        for crf in _TRIAL_CRFS:
            coded = encode_tiles(sample, tiles, [crf], encoding, Path(folder))
            log_rates.append(np.log(sum(levels[0].bitrate for levels in coded)))
    # Beyond the trials, the line through the outer two goes on.
    slope = min((log_rates[-1] - log_rates[0]) / (_TRIAL_CRFS[-1] - _TRIAL_CRFS[0]), -1e-3)
    lowest = log_rates[0] + slope * (_CRFS[0] - _TRIAL_CRFS[0])
    highest = log_rates[-1] + slope * (_CRFS[1] - _TRIAL_CRFS[-1])
    falling = np.minimum.accumulate([lowest, *log_rates, highest])
    return np.interp(-np.log(ladder), -falling, [_CRFS[0], *_TRIAL_CRFS, _CRFS[1]]).round(1).tolist()


def encode_tiles(
    source: VideoSource, tiles: TileGrid, crfs: Sequence[float], encoding: Encoding, scratch: Path
) -> list[list[CodedVideo]]:
    """For each tile, its stream at each CRF."""
    renditions = [
        Rendition(replace(encoding, crf=crf), crop=rectangle, chroma_420=True)
        for rectangle in tiles.rectangles()
        for crf in crfs
    ]
    coded = encode_renditions(source, renditions, scratch)
    return [coded[first : first + len(crfs)] for first in range(0, len(coded), len(crfs))]


def measured_costs(source: VideoSource, tiles: TileGrid, coded: list[list[CodedVideo]], segment_s: float) -> TileCosts:
    """The bitrate and the luma error of each tile, level and segment."""
    videos = [video for levels in coded for video in levels]
    rectangles = [rectangle for rectangle, levels in zip(tiles.rectangles(), coded, strict=True) for _ in levels]
    segments = videos[0].segment_numbers(segment_s)
    numbers, firsts, counts = np.unique(segments, return_index=True, return_counts=True)
    spread = (np.arange(_MEASURED_PER_SEGMENT) + 0.5) / _MEASURED_PER_SEGMENT
    frames = (firsts[:, None] + counts[:, None] * spread).astype(int)
    measured, places = np.unique(frames, return_inverse=True)
    errors = luma_errors(source, videos, rectangles, measured.tolist())[places.reshape(frames.shape)].mean(axis=1)
    bitrates = np.column_stack([video.segment_bitrates(segment_s) for video in videos])
    # Where a frame is held through whole segments, they share the one in which it starts.
    held = np.searchsorted(numbers, np.arange(numbers[-1] + 1), "right") - 1
    shape = len(held), len(coded), len(coded[0])
    return TileCosts(bitrates[held].reshape(shape), errors[held].reshape(shape))


def _sample(clip: Clip, shape: Shape, segment_s: float) -> VideoSource:
    """A few segments, one after the other."""
    whole = surface_frames(clip, shape)
    if clip.duration_s <= 2 * _TRIAL_SEGMENTS * segment_s:
        return whole
    starts = clip.start_s + (np.arange(_TRIAL_SEGMENTS) + 0.5) / _TRIAL_SEGMENTS * (clip.duration_s - segment_s)
    spans = [(start, start + segment_s) for start in starts.tolist()]
    times = clip.frame_times()
    parts = [replace(clip, span=span) for span in spans if ((span[0] <= times) & (times < span[1])).any()]

    def frames() -> Generator[TimedFrame, None, None]:
        for number, part in enumerate(parts):
            with closing(surface_frames(part, shape).frames()) as timed:
                for time, frame in timed:
                    yield time - part.span[0] + number * segment_s, frame

    return replace(whole, frames=frames, zero_s=0.0, last_frame_s=1 / whole.fps) if parts else whole
