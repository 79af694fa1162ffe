"""Excerpts of clips with real gaze, encoded and measured: what the benchmarks of `encode` share.

Every step is kept in runs/encoding, under a name that changes with its settings and with the model, so a run resumes.
"""

import pickle
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from scipy.interpolate import PchipInterpolator

import gazecast
from gazecast.delivery.encoding.offsets import GazeOffsets, OffsetMapping
from gazecast.delivery.encoding.protection import ProtectedRegions
from gazecast.files import atomic
from gazecast.media import Clip, Layout
from gazecast.media.encoding.frames import VideoSource, samples, scaled, stored_frames
from gazecast.media.encoding.renditions import Rendition, encode_renditions
from gazecast.media.encoding.settings import Encoding
from gazecast.prediction import predict_recording

KEPT = Path("runs/encoding")
CRFS = {"h264": (23, 28, 33, 38), "hevc": (23, 28, 33, 38), "av1": (30, 39, 48, 57)}
LEAD_S = 1.0  # left out at the start, where everyone still looks at the middle
MOST_FPS = 31  # of faster clips, every second frame is used
STEP = 3  # every third frame is measured, which falls on each type of frame in turn
VMAF_STEP = 15
BITS, WEIGHTED, PLAIN, VMAF = range(4)  # the columns of a curve: log bits, two PSNRs and VMAF


def kept(name, settings, make):
    """What `make` gave for these settings, now or in an earlier run."""
    path = KEPT / f"{name}-{sha256(repr(settings).encode()).hexdigest()[:12]}.pickle"
    if not path.exists():
        value = make()
        with atomic(path) as draft:
            draft.write_bytes(pickle.dumps(value))
    return pickle.loads(path.read_bytes())  # which this script wrote


def version(model):
    """The prior has no weights, so it outlasts changes to those of the others."""
    return model if model == "prior" else gazecast.models.version_of(model)


@dataclass(frozen=True)
class Excerpt:
    """Up to `seconds` of a clip, at most `width` pixels wide. `weights_at(time, shape)` gives the weights or None."""

    name: str
    clip: Clip
    weights_at: object
    start_s: float
    seconds: float
    width: int

    @classmethod
    def of(cls, stimulus, seconds, width):
        def gaze_at(time, shape):
            gaze = stimulus.gaze.at(time)
            return stimulus.density(gaze, shape) if len(gaze.points) else None

        start, end = stimulus.span_s
        start = max(start, min(start + LEAD_S, end - seconds))
        return cls(stimulus.name, stimulus.open(), gaze_at, start, min(seconds, end - start), width)

    @property
    def key(self):
        return self.name, self.start_s, self.seconds, self.width

    @cached_property
    def shape(self):
        height, width = self.clip.layout.shape
        scale = min(1, self.width / width)
        return 2 * round(height * scale / 2), 2 * round(width * scale / 2)

    @cached_property
    def source(self):
        """The frames, held in memory."""
        skip = int(np.ceil(self.clip.fps.value / MOST_FPS))

        def make():
            part, converter = replace(self.clip, span=(self.start_s, self.start_s + self.seconds)), VideoReformatter()
            return [
                (time, scaled(converter, frame, self.shape, "yuv420p").to_ndarray())
                for time, frame in islice(stored_frames(part).frames(), 0, None, skip)
            ]

        stored = kept(f"{self.name}-frames", self.key, make)
        frames = [(time, av.VideoFrame.from_ndarray(planes, "yuv420p")) for time, planes in stored]
        fps, times = self.clip.fps.value / skip, np.array([time for time, _ in frames])
        return VideoSource(
            lambda: (each for each in frames), Layout(self.shape), fps, times[0], 1 / fps, frame_times=lambda: times
        )

    @cached_property
    def weights(self):
        return [self.weights_at(time, self.clip.surface.map_shape) for time in self.source.frame_times()[::STEP]]

    def analysis(self, model):
        """The maps, faces and text of the clip itself, from its start, at its own size and with its sound."""
        end_s = self.start_s + self.seconds

        def make():
            part, regions = replace(self.clip, span=(-np.inf, end_s)), ProtectedRegions(self.clip.surface)
            if model == "prior":
                return list(gazecast.predict(part, model).estimates()), None
            return list(predict_recording(part, model, regions.recorded, None).estimates()), regions

        estimates, regions = kept(f"{self.name}-maps", (end_s, model, version(model)), make)
        return gazecast.Saliency.collect(estimates, self.clip.surface, {}), regions

    def curve(self, model, *, codec="h264", crfs=None, mapping=None, protect=True, vmaf=False):
        """A row for each CRF at preset medium. A `model` of None is the plain encoder."""
        crfs, mapping = crfs or CRFS[codec], mapping or OffsetMapping()

        def make():
            offsets = None
            if model:
                result, regions = self.analysis(model)
                offsets = GazeOffsets(result, self.clip.layout, 1, regions if protect else None, mapping=mapping)
            renditions = [Rendition(Encoding(codec, crf=crf), offsets) for crf in crfs]
            with tempfile.TemporaryDirectory() as folder:
                videos = encode_renditions(self.source, renditions, Path(folder))
                return np.array([self._measured(video, vmaf) for video in videos])

        steering = model and (model, version(model), mapping, protect)
        return kept(f"{self.name}-curve", (self.key, codec, crfs, vmaf, steering), make)

    def _measured(self, video, vmaf):
        originals = [frame for _, frame in self.source.frames()]
        with av.open(video.path) as container:
            decoded = list(container.decode(video=0))
        errors = []
        for original, frame, weights in zip(originals[::STEP], decoded[::STEP], self.weights, strict=True):
            if weights is not None:
                squares = np.square(cv2.absdiff(samples(original, 0), samples(frame, 0)), dtype=np.float32)
                small = cv2.resize(squares, weights.shape[::-1], interpolation=cv2.INTER_AREA)
                errors.append([np.mean(small * weights), small.mean()])
        psnrs = 10 * np.log10(255**2 / np.mean(errors, axis=0, dtype=float))
        return [np.log(8 * video.sizes.sum()), *psnrs, mean_vmaf(originals, decoded) if vmaf else np.nan]


def mean_vmaf(originals, decoded):
    """By libvmaf's default model, of every VMAF_STEP-th frame."""
    with tempfile.TemporaryDirectory() as folder:
        graph, log = av.filter.Graph(), Path(folder, "scores.csv")
        scorer = graph.add("libvmaf", log_path=str(log), log_fmt="csv", n_subsample=str(VMAF_STEP))
        size = {"width": originals[0].width, "height": originals[0].height}
        inputs = [graph.add_buffer(**size, format="yuv420p", time_base=1) for _ in range(2)]
        for number, each in enumerate(inputs):
            each.link_to(scorer, 0, number)
        scorer.link_to(graph.add("buffersink"))
        graph.configure()
        for number, pair in enumerate([*zip(decoded, originals, strict=True), (None, None)]):
            for each, frame in zip(inputs, pair, strict=True):
                if frame:
                    frame = av.VideoFrame.from_ndarray(frame.to_ndarray(), "yuv420p")  # without its colour tags
                    frame.pts, frame.time_base = number, 1
                each.push(frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while graph.pull():
                    pass
        del graph, scorer, inputs, each  # the log is written as the filter is freed
        return float(np.genfromtxt(log, delimiter=",", names=True)["vmaf"].mean())


def gap(base, other, x, y):
    """Bjøntegaard's mean difference in column y, over the range of column x that both curves cover.

    A curve of one point is compared with the other at that point.
    """
    lines = [PchipInterpolator(*each[np.argsort(each[:, x])][:, [x, y]].T) for each in (base, other) if len(each) > 1]
    if len(other) == 1:
        return other[0, y] - float(lines[0](other[0, x]))
    low, high = max(each[:, x].min() for each in (base, other)), min(each[:, x].max() for each in (base, other))
    return (lines[1].integrate(low, high) - lines[0].integrate(low, high)) / (high - low)


def percent_saved(base, other, quality=WEIGHTED):
    """Of the bitrate, at equal quality."""
    return 100 * (1 - np.exp(gap(base, other, quality, BITS)))
