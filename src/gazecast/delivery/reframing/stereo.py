"""A sound track as stereo. Ambisonics is heard through two cardioid microphones that turn with the view."""

from collections.abc import Iterator

import numpy as np

from gazecast.geometry import Array, Direction, Points, Sphere
from gazecast.media.audio.microphones import cardioid_gains
from gazecast.media.audio.track import Sound, SoundTrack, remix
from gazecast.media.encoding.sound import OUTPUT_RATE_HZ

_SPREAD = np.radians(65)  # from the view's middle to each microphone
_STEP = 480  # samples between exact gains, which also softens the step at a cut


def as_stereo(track: SoundTrack, times: Array, aims: Points) -> Iterator[Sound]:
    locked = np.eye(track.channels.count, dtype=np.float32)[list(track.channels.head_locked)]
    matrix = (
        np.vstack([track.channels.matrix(), locked])
        if track.channels.is_ambisonic
        else track.channels.playback_matrix()
    )
    for block in track.stored(OUTPUT_RATE_HZ):
        time, samples = remix(block, matrix)
        if not track.channels.is_ambisonic:
            yield Sound(time, samples)
            continue
        knots = np.arange(0, samples.shape[1] + _STEP, _STEP)
        frames = (np.searchsorted(times, time + knots / OUTPUT_RATE_HZ, "right") - 1).clip(0)
        gains = np.array([_microphones(aim) for aim in aims[frames]]).reshape(len(knots), -1)
        smooth = np.array([np.interp(np.arange(samples.shape[1]), knots, gain) for gain in gains.T]).reshape(2, 4, -1)
        yield Sound(time, ((smooth * samples[:4]).sum(axis=1) + (samples[4:] if len(locked) else 0)).clip(-1, 1))


def _microphones(aim: Points) -> Array:
    """Left and right, from W, Y, Z and X."""
    forward, right, _ = Sphere.axes(Direction.of(aim))
    towards = np.cos(_SPREAD) * forward + np.outer([-1, 1], np.sin(_SPREAD) * right)
    return cardioid_gains(towards)
