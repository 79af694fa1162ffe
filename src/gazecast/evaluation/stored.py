"""One clip's maps as other tools store them: a folder of numbered files, a stacked array, or a single map."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import get_args
from zipfile import BadZipFile

import numpy as np

from gazecast.datasets.dataset import Stimulus
from gazecast.errors import InputError, UsageError, one_of
from gazecast.evaluation.options import MapScale
from gazecast.evaluation.scoring import ClipMaps
from gazecast.geometry import Array, Map
from gazecast.media.video.map_files import numbered_maps, read_map, read_matlab
from gazecast.options import Scale
from gazecast.saliency.scales import as_density, is_z_scored, scale_of

ARRAY_SUFFIXES = {".npy", ".npz", ".mat"}
_LEAST_COVERED = 0.8  # of a video's frames, up to the last map
_SPARE_FRAMES = 2  # decoders disagree about a video's length by this much
_SAMPLED_MAPS = 6  # from which a clip's scale is judged
_SLACK_S = 1e-3


@dataclass(frozen=True)
class MapFormat:
    """What the files do not say about themselves."""

    scale: MapScale = "auto"
    every: int | None = None  # maps that are numbered one after another are of every nth frame

    def __post_init__(self) -> None:
        object.__setattr__(self, "scale", one_of(self.scale, get_args(MapScale), "scale"))
        if self.every is not None and self.every < 1:
            raise UsageError(f"--every counts frames, and must be 1 or more, not {self.every}.")


@dataclass(frozen=True)
class MapSequence:
    """The maps of one clip, not yet read."""

    path: Path
    numbers: Array  # of the maps, in order, from 0
    read: Callable[[int], Map]  # by number
    is_stack: bool = False  # an array is written whole, so it cannot have been cut off

    @property
    def has_gaps(self) -> bool:
        """Then the numbers are those of frames."""
        return bool((np.diff(self.numbers) > 1).any())

    def steps_that_fit(self, frame_count: int) -> set[int]:
        """Each n for which a map of every nth frame makes as many maps as there are."""
        if self.has_gaps or abs(frame_count - self.numbers[-1] - 1) <= _SPARE_FRAMES:
            return {1}
        steps = np.arange(2, frame_count + 1)
        count = len(self.numbers)
        return set(steps[(frame_count // steps == count) | (-(-frame_count // steps) == count)].tolist())

    def reaches_end(self, frame_count: int, step: int = 1) -> bool:
        frames = step * self.numbers
        longest_gap = np.diff(frames).max(initial=0)
        return bool(_LEAST_COVERED * frame_count - longest_gap <= frames[-1] + 1 <= frame_count + _SPARE_FRAMES)


def open_maps(path: Path, stimulus: Stimulus) -> MapSequence:
    """The folder, stack or single map at that path."""
    if path.is_dir():
        files = numbered_maps(path)
        if not files:
            raise InputError(f"{path} holds no numbered maps, such as 0001.png.")
        first = min(min(files), 1)  # a tool that starts at 9 skips the first eight frames
        return MapSequence(path, np.array(list(files)) - first, lambda number: _read_one(files[number + first]))
    values = _read_array(path) if path.suffix.lower() in ARRAY_SUFFIXES else read_map(path)
    if values.ndim == 2 or _has_colour_channels(values):
        return MapSequence(path, np.zeros(1, int), lambda _: _read_one(path), is_stack=True)
    if values.ndim != 3:
        raise InputError(f"{path} has the shape {values.shape}. A stack of maps is (frames, height, width).")
    frame_count = len(stimulus.frame_times)
    fits_first, fits_last = (abs(values.shape[axis] - frame_count) <= _SPARE_FRAMES for axis in (0, -1))
    is_matlab = path.suffix.lower() == ".mat"
    frames_last = fits_last if fits_first != fits_last else is_matlab
    stack = np.moveaxis(values, -1, 0) if frames_last else values
    return MapSequence(path, np.arange(len(stack)), lambda number: _checked(stack[number], path), is_stack=True)


def holds_stack(path: Path) -> bool:
    """Whether the file is an array of several maps. A damaged one counts, so that its error is reported."""
    try:
        return path.suffix.lower() in ARRAY_SUFFIXES and _read_array(path).ndim > 2
    except InputError:
        return True


def clip_maps(sequence: MapSequence, stimulus: Stimulus, form: MapFormat, others: Iterable[set[int]] = ()) -> ClipMaps:
    """The maps as densities on the clip's clock. A frame without a map of its own borrows the nearest.

    `others` are the `steps_that_fit` the other clips that the same tool wrote.
    """
    scale = _recognised_scale(sequence) if form.scale == "auto" else form.scale
    notes = [] if scale == "density" else [f"{scale} scale"]

    @lru_cache(1)
    def density(number: int) -> Map:
        values = sequence.read(number)
        if values.min() == values.max():
            return np.ones_like(values)
        if scale not in ("density", "signed"):
            return as_density(values, scale, stimulus.surface)
        if values.min() == -np.inf:
            raise InputError(f"{sequence.path} holds minus infinity, which only log densities can. Pass --scale log.")
        return values  # the metrics take any unit and zero, and the MIT conventions need them as they are

    if sequence.is_stack and len(sequence.numbers) == 1:
        return ClipMaps(lambda _: (density(0), False), read_as=", ".join(notes))
    times = stimulus.frame_times
    step = _step(sequence, stimulus, form.every, others)
    frames = step * sequence.numbers
    if step > 1:
        notes.append(f"one map in {step} frames")

    def at(time: float) -> tuple[Map, bool]:
        frame = max(0, int(np.searchsorted(times, time + _SLACK_S)) - 1)
        nearest = int(np.abs(frames - frame).argmin())
        return density(int(sequence.numbers[nearest])), bool(frames[nearest] != frame)

    return ClipMaps(at, read_as=", ".join(notes))


def _recognised_scale(sequence: MapSequence) -> Scale:
    """The scale on which a few maps from all over the clip agree."""
    picked = np.unique(np.linspace(0, len(sequence.numbers) - 1, _SAMPLED_MAPS).astype(int))
    samples = [sequence.read(int(number)) for number in sequence.numbers[picked]]
    samples = [values for values in samples if values.min() < values.max()]
    scales = {scale_of(values) for values in samples}
    if len(scales) <= 1 and "signed" not in scales:
        return scales.pop() if scales else "density"
    lowest = min(values.min() for values in samples)
    highest = max(values.max() for values in samples)
    looks = "look z-scored" if lowest > -np.inf and all(map(is_z_scored, samples)) else "could be z-scores or logits"
    raise InputError(
        f"The maps in {sequence.path} run from {lowest:.3g} to {highest:.3g}, and {looks}. Pass --scale signed to "
        "score them as they are, --scale log for their exponential, or --scale logits for their sigmoid."
    )


def _step(sequence: MapSequence, stimulus: Stimulus, every: int | None, others: Iterable[set[int]]) -> int:
    """How many frames lie between one number and the next.

    A folder with a fifth of the maps may also have been cut off, so it takes other clips that agree.
    """
    frame_count = len(stimulus.frame_times)
    step = 1 if sequence.has_gaps else every or 1
    if sequence.reaches_end(frame_count, step):
        return step
    fitting = set() if every else sequence.steps_that_fit(frame_count) - {1}
    if fitting:
        witnesses = [steps for steps in others if steps]
        agreed = fitting.intersection(*witnesses)
        if len(agreed) == 1 and (sequence.is_stack or witnesses):
            return agreed.pop()
    hint = f" If they are of one frame in {min(fitting)}, pass --every {min(fitting)}." if fitting else ""
    if len(fitting) > 1:
        hint = f" If they are of every nth frame, pass n as --every: {min(fitting)} to {max(fitting)} would fit."
    raise InputError(
        f"The maps in {sequence.path} run to frame {step * sequence.numbers[-1] + 1}, but {stimulus.name} has "
        f"{frame_count}. They may be cut off, made at another frame rate, or of another video.{hint}"
    )


def _read_one(path: Path) -> Map:
    if path.suffix.lower() in ARRAY_SUFFIXES and (values := _read_array(path)).ndim == 2:
        return _checked(values, path)
    return read_map(path)


def _read_array(path: Path) -> Array:
    """The file's one array of two or more dimensions, without those of length 1."""
    try:
        if path.suffix.lower() == ".mat":
            arrays = list(read_matlab(path).values())
        elif path.suffix.lower() == ".npz":
            with np.load(path) as archive:
                arrays = list(archive.values())
        else:
            arrays = [np.load(path, mmap_mode="r")]
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise InputError(f"{path} cannot be read as an array ({error}).") from error
    maps = [array.squeeze() for array in arrays if array.squeeze().ndim >= 2 and array.dtype.kind in "fiub"]
    if len(maps) != 1:
        raise InputError(f"{path} holds {len(maps)} arrays that could be maps. It must hold one.")
    return maps[0]


def _has_colour_channels(values: Array) -> bool:
    return values.ndim == 3 and values.shape[2] in (3, 4)


def _checked(values: Array, path: Path) -> Map:
    """Minus infinity is the logarithm of 0, and may stand."""
    values = np.array(values, np.float32, order="C")
    if not (values < np.inf).all():
        raise InputError(f"{path} is not a map: it holds NaN or infinity.")
    return values
