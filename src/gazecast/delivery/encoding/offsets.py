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
_SMOOTHING_LEAD = 0.25  # in deviations: later frames are predicted from earlier ones, so the middle lies ahead
_SMOOTHING_REACH = 2.25  # in deviations
_SAMPLES_ACROSS = 256  # at which the frame's layout is sampled along its longer side
_TOUCHED = 0.05  # the share of a block that a face or text must cover for it to be protected
_LEAST_BITS, _USUAL_BITS = 0.5, 2.0  # of information: a map that is little more than a centre bias, and a usual one
_MOST_STRAY = 0.5
_SLACK_S = 1e-4


@dataclass(frozen=True)
class OffsetMapping:
    """How gaze becomes offsets. `benchmarks/fit_offsets.py` fits the first four on the training clips."""

    qp_per_doubling: float = 3.332  # of a block's weight. For squared error alone, theory gives 3
    even_share: float = 0.361  # of the weight, which is spread evenly so that the rest stays watchable
    sureness_power: float = -0.189  # of a map's information, which scales its offsets; see `_followed`
    stray_per_bit: float = 0.08  # the share of the expected gaze that falls anywhere: it strays most from a sharp map
    # These are set. On the training clips, other values only traded one kind of quality for another.
    gaze_power: float = 2.0  # sharpens the map into the expected gaze, at which quality is held
    blur: float = 0.02  # in picture widths
    smoothing_s: float = 0.4  # the deviation of the Gaussian that joins neighbouring maps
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
        qp_per_doubling = self._strength * mapping.qp_per_doubling * _followed(information_bits, mapping)
        offsets = -qp_per_doubling * np.log2(_mixed(gaze, mapping.even_share))
        # Shifted so that the squared error under the expected gaze stays what it would be without offsets.
        sharpened = gaze.clip(0) ** mapping.gaze_power
        stray_share = min(mapping.stray_per_bit * information_bits, _MOST_STRAY)
        expected_gaze = _mixed(sharpened / max(sharpened.mean(), 1e-9), stray_share)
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
        times, deviation_s = self._result.map_times, self._mapping.smoothing_s
        middle, reach_s = times[index] + _SMOOTHING_LEAD * deviation_s, _SMOOTHING_REACH * deviation_s
        near = np.arange(*np.searchsorted(times, [middle - reach_s, middle + reach_s]))
        near = near[self._shots[near] == self._shots[index]]
        weights = np.exp(-0.5 * ((times[near] - middle) / deviation_s) ** 2)
        return np.average([self._result.maps[each] for each in near], axis=0, weights=weights).astype(np.float32)


def check_strength(strength: float) -> None:
    """Raises UsageError if it is out of range."""
    if not 0 <= strength <= MOST_STRENGTH:
        raise UsageError(f"The strength runs from 0 to {MOST_STRENGTH:g}, not {strength}.")


def _followed(information_bits: float, mapping: OffsetMapping) -> float:
    """The factor on a map's offsets, by how much it says against a uniform one.

    The spread of a map's logarithm already grows about as the root of its information. A power between -0.5 and 0
    only slows that growth: a vague map still gets narrow offsets, and a uniform one none.
    """
    return (max(information_bits, _LEAST_BITS) / _USUAL_BITS) ** mapping.sureness_power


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
