"""What a sound track's channels mean, and the matrix that brings them to first-order AmbiX or to mono.

FFmpeg is never asked to change a channel layout: it would mix ambisonic channels as if they were loudspeakers.
"""

import struct
from dataclasses import dataclass, field
from math import isqrt, sqrt

import numpy as np

from gazecast.geometry import Array
from gazecast.media.audio.downmix import stereo_matrix
from gazecast.media.containers.mp4_boxes import box

_TBE_GAIN = 0.488603
# The file's channel and the gain for W, Y, Z and X.
AMBISONIC_FORMS = {
    "ambix": ((0, 1, 2, 3), (1, 1, 1, 1)),
    "fuma": ((0, 2, 3, 1), (sqrt(2), 1, 1, 1)),
    "n3d": ((0, 1, 2, 3), (1, *[1 / sqrt(3)] * 3)),
    "youtube": ((2, 1, 4, 0), (1, 1, 1, 1)),  # first order inside 5.1 AAC
    "tbe": ((0, 1, 3, 2), (1 / _TBE_GAIN, -1 / _TBE_GAIN, 1 / _TBE_GAIN, 1 / _TBE_GAIN)),
}
_HORIZONTAL_FUMA = (3, 5, 7)  # channel counts of .amb files that leave out Z


@dataclass(frozen=True)
class Channels:
    """What a track's channels mean."""

    form: str  # a key of AMBISONIC_FORMS, or "speakers"
    count: int
    places: tuple[int, ...] = ()  # the file's channel for each channel of the form, if they are out of order
    sides: tuple[int, ...] = field(default=(), compare=False)  # of each loudspeaker: LEFT, CENTRE or RIGHT

    @property
    def is_ambisonic(self) -> bool:
        return self.form != "speakers"

    @property
    def fits(self) -> bool:
        """Whether there are enough channels for the form."""
        return self.count >= {"speakers": 1, "fuma": 3, "youtube": 5}.get(self.form, 4)

    @property
    def head_locked(self) -> tuple[int, ...]:
        """The stereo pair that does not turn with the head, if there is one."""
        others = self.count - 2
        if self.form == "tbe":
            has_pair = others == 8
        else:
            has_pair = self.form in ("ambix", "n3d") and others >= 4 and is_square(others)
        return (self._place(others), self._place(others + 1)) if has_pair else ()

    def matrix(self) -> Array:
        """(4, count) to W, Y, Z, X; for loudspeakers (1, count) to mono."""
        if not self.is_ambisonic:
            return np.full((1, self.count), 1 / self.count, np.float32)
        matrix = np.zeros((4, self.count), np.float32)
        lacks_z = self.form == "fuma" and self.count in _HORIZONTAL_FUMA
        channels, gains = AMBISONIC_FORMS[self.form]
        for row, (name, channel, gain) in enumerate(zip("WYZX", channels, gains, strict=True)):
            if not (name == "Z" and lacks_z):
                matrix[row, self._place(channel)] = gain
        return matrix

    def playback_matrix(self) -> Array:
        """To first-order AmbiX with any head-locked pair in W; for loudspeakers, to at most two channels."""
        if not self.is_ambisonic and self.count > 1:
            return stereo_matrix(self.count, self.sides)
        matrix = self.matrix()
        matrix[0, list(self.head_locked)] = 0.5
        return matrix

    def describe(self) -> str:
        if not self.is_ambisonic:
            return {1: "mono", 2: "stereo"}.get(self.count, f"{self.count} loudspeaker channels")
        pair = " with head-locked stereo" if self.head_locked else ""
        return f"ambisonics ({self.form}, {self.count} channels{pair})"

    def _place(self, channel: int) -> int:
        return self.places[channel] if self.places else channel


def is_square(count: int) -> bool:
    return isqrt(count) ** 2 == count


def parse_sa3d(payload: bytes, count: int) -> Channels | None:
    """The channels that an SA3D box describes; None if it is malformed or belongs to another track."""
    if count < 4 or len(payload) < 12 + 4 * count or struct.unpack_from(">I", payload, 8)[0] != count:
        return None
    order = struct.unpack_from(f">{count}I", payload, 12)
    if sorted(order) != list(range(count)):
        return None
    # The specification's two examples read the map in opposite ways: cameras write the first, FFmpeg the second.
    places = order if order == (0, 2, 3, 1) else tuple(np.argsort(order).tolist())
    return Channels("ambix", count, places if list(order) != sorted(order) else ())


def sa3d_box(channels: Channels) -> bytes:
    """The box that declares AmbiX channels, the inverse of `parse_sa3d`."""
    places = channels.places or tuple(range(channels.count))
    order = places if places == (0, 2, 3, 1) else np.argsort(places).tolist()
    degree = isqrt(channels.count - len(channels.head_locked)) - 1
    fields = struct.pack(">BBIBBI", 0, 0x80 if channels.head_locked else 0, degree, 0, 0, channels.count)
    return box(b"SA3D", fields, struct.pack(f">{channels.count}I", *order))
