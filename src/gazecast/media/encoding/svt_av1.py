"""AV1 through SVT-AV1's own program. The library that PyAV ships ignores regions of interest."""

import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import ColorRange

from gazecast.errors import OutputError, UsageError
from gazecast.geometry import Array
from gazecast.media.encoding.coded import frame_rate
from gazecast.media.encoding.frames import bit_depth, samples
from gazecast.media.encoding.hdr import Hdr10
from gazecast.media.encoding.muxing import open_output
from gazecast.media.encoding.settings import Encoding

PROGRAM = "SvtAv1EncApp"
# x264's names for its numbered presets. "medium" is the program's default.
PRESETS = {
    "ultrafast": 12, "superfast": 11, "veryfast": 10, "faster": 10, "fast": 9, "medium": 8, "slow": 6, "slower": 4,
    "veryslow": 2,
}  # fmt: skip
# AV1's quantiser step doubles about every 38 q-indices over the usual range, and H.264's every 6 steps of QP.
QINDEX_PER_QP = 6.3
# SVT-AV1 answers coarser offsets weakly, so they are scaled up. On training clips, scaling the finer ones too did harm.
_COARSER_GAIN = 1.75
_SEGMENTS = 8  # AV1 allows a picture this many different offsets
_FIRST_CRF, _CRFS, _CRF_PER_HALF_RATE = 35.0, (1, 70), 10.0  # the program takes a CRF in quarters
_RATE_TOLERANCE, _MOST_TRIES = 0.04, 5
_INSTALL = f"Install SVT-AV1 4 or later, as with `conda install -c conda-forge svt-av1`, and put {PROGRAM} on the PATH."


def find_program() -> str:
    """The program's path. Raises OutputError if it is missing or too old for maps of offsets."""
    path = shutil.which(PROGRAM)
    if path is None:
        raise OutputError(f"AV1 needs the program {PROGRAM}, which was not found. {_INSTALL}")
    if not _takes_offsets(path):
        raise OutputError(f"{path} is too old to take a map of offsets. {_INSTALL}")
    return path


def qindex_offsets(qp_offsets: Array) -> Array:
    """Offsets in steps of H.264's QP as q-indices, on at most eight evenly spaced levels."""
    values = qp_offsets * QINDEX_PER_QP
    lowest = values.min()
    step = max(QINDEX_PER_QP, (values.max() - lowest) / (_SEGMENTS - 1))
    return np.round(lowest + step * np.round((values - lowest) / step)).clip(-255, 255).astype(np.int16)


def roi_map_lines(qp_offsets: Iterable[Array]) -> Iterator[str]:
    """The lines of a ``--roi-map-file``: each picture's number, then an offset for each 64×64 block, row by row."""
    for number, offsets in enumerate(qp_offsets):
        values = qindex_offsets(np.where(offsets > 0, _COARSER_GAIN * offsets, offsets)).ravel().tolist()
        yield f"{number} {' '.join(map(str, values))}\n"


class CrfSearch:
    """Meets a bitrate by trying CRFs, since SVT-AV1 ignores a map of offsets under its own rate control."""

    def __init__(self, bitrate: int) -> None:
        self.crf = _FIRST_CRF
        self._target = np.log2(bitrate)
        self._tried: list[tuple[float, float]] = []  # each CRF, and the log of its bitrate

    def goes_on(self, bitrate: float) -> bool:
        """Take the bitrate that `crf` gave. If it is not near enough, `crf` becomes the next to try."""
        self._tried.append((self.crf, np.log2(bitrate)))
        excess = np.log2(bitrate) - self._target
        if abs(excess) < np.log2(1 + _RATE_TOLERANCE) or len(self._tried) == _MOST_TRIES:
            return False
        per_halving = _CRF_PER_HALF_RATE
        if len(self._tried) > 1:
            crf_step, rate_step = np.subtract(self._tried[-2], self._tried[-1])
            per_halving = np.clip(abs(crf_step) / max(abs(rate_step), 1e-9), per_halving / 3, per_halving * 3)
        last, self.crf = self.crf, float(np.clip(round(4 * (self.crf + excess * per_halving)) / 4, *_CRFS))
        return self.crf != last


class SvtAv1Encoder:
    """One pass of the program, into an MP4 file whose packets are stamped in the order of showing."""

    def __init__(
        self,
        path: Path,
        first: av.VideoFrame,
        encoding: Encoding,
        fps: float,
        *,
        pass_number: int,
        roi_map: Path | None,
    ) -> None:
        self._path, self._is_analysis = path, encoding.two_pass and pass_number == 1
        self._log = path.with_suffix(".log")
        options = _options(encoding, first, fps) | {"input": "stdin", "output": path.with_suffix(".ivf").name}
        if encoding.two_pass:
            options |= {"pass": pass_number, "stats": path.with_suffix(".stats").name}
        if roi_map:
            options["roi-map-file"] = roi_map.name
        command = [find_program(), *(part for name, value in options.items() for part in (f"--{name}", str(value)))]
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(command, cwd=path.parent, stdin=subprocess.PIPE, stdout=log, stderr=log)

    def push(self, frame: av.VideoFrame, slot: int, picture_type: PictureType) -> None:
        """Encode the next frame. The program counts frames, and chooses their types itself."""
        assert self._process.stdin
        try:
            for plane_number in range(3):
                self._process.stdin.write(samples(frame, plane_number).tobytes())
        except OSError:
            self._process.wait()
            raise self._failure() from None

    def finish(self) -> None:
        """Wait for the program, and move its packets into the MP4 file."""
        self._process.communicate()
        if self._process.returncode:
            raise self._failure()
        if self._is_analysis:
            return
        ivf = self._path.with_suffix(".ivf")
        with open_output(self._path, "mp4") as output, av.open(ivf.resolve()) as coded:
            stream = output.add_stream_from_template(coded.streams.video[0], opaque=True)
            for packet in coded.demux(video=0):
                if packet.size:
                    packet.stream, packet.duration = stream, 1
                    output.mux(packet)
        ivf.unlink()

    def close(self) -> None:
        """End the program, if it still runs."""
        self._process.kill()
        with suppress(OSError), self._process:
            pass

    def _failure(self) -> Exception:
        lines = self._log.read_text(errors="replace").splitlines()
        refusals = (line for line in lines if "error" in line.lower() or "unprocessed" in line.lower())
        complaints = [line.strip().removeprefix("Svt[error]: ") for line in refusals]
        if not complaints:
            return OSError(f"{PROGRAM} ended with status {self._process.returncode}")
        return UsageError(f"{PROGRAM} does not take these settings ({complaints[0]}). Change them, or the codec.")


@lru_cache(maxsize=4)
def _takes_offsets(path: str) -> bool:
    usage = subprocess.run([path, "--help"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    return b"--roi-map-file" in usage.stdout


def _options(encoding: Encoding, first: av.VideoFrame, fps: float) -> dict[str, object]:
    rate = frame_rate(fps)
    options: dict[str, object] = {
        "width": first.width,
        "height": first.height,
        "input-depth": bit_depth(first),
        "fps-num": rate.numerator,
        "fps-denom": rate.denominator,
        "preset": PRESETS.get(encoding.preset, encoding.preset),
        "color-primaries": int(first.color_primaries),
        "transfer-characteristics": int(first.color_trc),
        "matrix-coefficients": int(first.colorspace),
        "color-range": int(first.color_range == ColorRange.JPEG),
        "progress": 0,
    }
    if encoding.bitrate:
        options |= {"rc": 1, "tbr": round(encoding.bitrate / 1000)}
    if encoding.crf:
        options["crf"] = f"{encoding.crf:g}"
    if encoding.max_rate:
        options |= {"mbr": round(encoding.max_rate / 1000), "mbr-overshoot-pct": 0}
    if frames := encoding.keyframe_interval(fps):
        options["keyint"] = frames
    return options | Hdr10.of(first).encoder_options("av1") | dict(encoding.encoder_options)
