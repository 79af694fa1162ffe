"""From maps of gaze to the QP offsets that spend an encoder's bits where people look."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gazecast.delivery.encoding.protection import FACE, TEXT, ProtectedRegions
from gazecast.errors import UsageError
from gazecast.geometry import Array, Map
from gazecast.media import Layout
from gazecast.media.encoding.roi import BlockGrid
from gazecast.saliency import Saliency

MOST_STRENGTH = 3.0
_QP_PER_HALF_RATE = 6  # steps of QP that halve a block's bits
_QP_PER_DOUBLE_ERROR = 5  # and that double its squared error: about 0.6 dB a step
_SMOOTHING_S = 0.3  # the deviation of the Gaussian that joins neighbouring maps
_SMOOTHING_LEAD = 0.25  # in deviations: a map's offsets hold until the next one, so the middle lies after its time
_SAMPLES_ACROSS = 256  # at which the frame's layout is sampled along its longer side
_TOUCHED = 0.05  # the share of a block that a face or text must cover for it to be protected
_SLACK_S = 1e-4


@dataclass(frozen=True)
class OffsetMapping:
    """How gaze becomes offsets. `benchmarks/fit_offsets.py` fits the first six on the training clips."""

    qp_per_doubling: float = 3.0  # of a block's weight. For squared error alone, theory gives 3
    even_share: float = 0.3  # of the weight, which is spread evenly so that the rest stays watchable
    blur: float = 0.015  # in picture widths
    half_sure_bits: float = 0.0  # a map that says this much, against a uniform one, is followed at half strength
    stray_share: float = 0.1  # of real gaze that is taken to fall anywhere, when quality at the gaze is held
    lowest: float = -3.0  # the finest offset; a lower one could make a file larger
    highest: float = 12.0
    face_cap: float = 3.0
    text_cap: float = 0.0


class GazeOffsets:
    """Each block's QP offset at any time, as `media.encoding.roi.Offsets`.

    They keep the quality where people look, so a CRF's file shrinks. With `rate_neutral` they are shifted to keep
    its size instead, which disturbs an encoder less when it aims at a bitrate.
    """

    def __init__(
        self,
        result: Saliency,
        layout: Layout,
        strength: float = 1.0,
        protected: ProtectedRegions | None = None,
        *,
        rate_neutral: bool = False,
        mapping: OffsetMapping = OffsetMapping(),
    ) -> None:
        self._result, self._layout, self._protected = result, layout, protected
        self._strength, self._rate_neutral, self._mapping = strength, rate_neutral, mapping
        self._shots = np.cumsum(result.cuts)
        # All the rungs of a ladder ask for the same map in turn, and then for the next.
        self._on_frame = lru_cache(1)(self._laid_out)
        self._on_blocks = lru_cache(16)(self._offsets)

    def __call__(self, time: float, grid: BlockGrid) -> Array:
        """(rows, columns) in steps of H.264's QP, not rounded."""
        after = int(np.searchsorted(self._result.map_times, time + _SLACK_S))
        return self._on_blocks(max(0, after - 1), grid)

    def _offsets(self, index: int, grid: BlockGrid) -> Array:
        mapping = self._mapping
        density, information_bits, faces, text = self._on_frame(index)
        gaze = _block_means(density, grid)
        gaze /= max(gaze.mean(), 1e-9)
        sureness = information_bits / max(information_bits + mapping.half_sure_bits, 1e-9)
        offsets = -self._strength * sureness * mapping.qp_per_doubling * np.log2(_mixed(gaze, mapping.even_share))
        # Shifted so that the squared error under the expected gaze stays what it would be without offsets.
        expected_gaze = _mixed(gaze, mapping.stray_share)
        offsets -= _QP_PER_DOUBLE_ERROR * np.log2(np.mean(expected_gaze * 2 ** (offsets / _QP_PER_DOUBLE_ERROR)))
        offsets = offsets.clip(mapping.lowest, mapping.highest * self._strength)
        for mask, cap in ((faces, mapping.face_cap), (text, mapping.text_cap)):
            covered = _block_means(mask, grid) > _TOUCHED
            offsets[covered] = offsets[covered].clip(max=cap)
        if self._rate_neutral:
            offsets += _QP_PER_HALF_RATE * np.log2(np.mean(2 ** (-offsets / _QP_PER_HALF_RATE)))
        return offsets.astype(np.float32)

    def _laid_out(self, index: int) -> tuple[Map, float, Map, Map]:
        """The smoothed density over the upright frame, its information in bits, and masks of faces and of text."""
        result, layout = self._result, self._layout
        density = result.surface.normalise(result.surface.blur(self._smoothed(index), self._mapping.blur))
        information_bits = max(0.0, result.surface.mean(density * np.log2(density.clip(1e-9))))
        shape = tuple(max(6, round(side * _SAMPLES_ACROSS / max(layout.shape))) for side in layout.shape)
        kinds = np.zeros(result.shape, np.uint8)
        if self._protected:
            times = result.map_times
            kinds = self._protected.during(times[index], times[index + 1] if index + 1 < len(times) else np.inf)
        faces, text = (layout.to_frame((kinds == kind).astype(np.float32), shape) for kind in (FACE, TEXT))
        return layout.to_frame(density, shape), information_bits, faces, text

    def _smoothed(self, index: int) -> Map:
        """The map, averaged with its neighbours in the same shot."""
        times = self._result.map_times
        middle = times[index] + _SMOOTHING_LEAD * _SMOOTHING_S
        near = np.arange(*np.searchsorted(times, [middle - 2.25 * _SMOOTHING_S, middle + 2.25 * _SMOOTHING_S]))
        near = near[self._shots[near] == self._shots[index]]
        weights = np.exp(-0.5 * ((times[near] - middle) / _SMOOTHING_S) ** 2)
        return np.average([self._result.maps[each] for each in near], axis=0, weights=weights).astype(np.float32)


def check_strength(strength: float) -> None:
    """Raises UsageError if it is out of range."""
    if not 0 <= strength <= MOST_STRENGTH:
        raise UsageError(f"The strength runs from 0 to {MOST_STRENGTH:g}, not {strength}.")


def _mixed(density: Array, even_share: float) -> Array:
    return even_share + (1 - even_share) * density


def _block_means(upright: Map, grid: BlockGrid) -> Array:
    """The mean of a map of the upright frame over each of the grid's blocks."""
    stored = grid.orientation.undo(upright)
    down, across = (
        _overlaps(samples, side_px, grid.block_px)
        for samples, side_px in zip(stored.shape, grid.frame_shape, strict=True)
    )
    return down @ stored @ across.T


@lru_cache(maxsize=32)
def _overlaps(samples: int, side_px: int, block_px: int) -> Array:
    """(blocks, samples): the share of each block that each of evenly spread samples covers, along one side."""
    blocks = np.r_[0:side_px:block_px, side_px][:, None]
    edges = np.linspace(0, side_px, samples + 1)
    lengths = (np.minimum(blocks[1:], edges[1:]) - np.maximum(blocks[:-1], edges[:-1])).clip(0)
    return lengths / lengths.sum(axis=1, keepdims=True)
