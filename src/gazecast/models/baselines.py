"""Baselines that ignore the picture."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from gazecast.geometry import Map, Sphere, Surface, grid
from gazecast.geometry.prior import log_prior
from gazecast.media import Clip, Ticker
from gazecast.media.audio.feed import SoundFeed
from gazecast.media.audio.microphones import cardioid_gains
from gazecast.models.classical.frame_input import FrameInput, stretched_density
from gazecast.perception.features import MAP_RATE_HZ
from gazecast.perception.spectra import Spectrometer
from gazecast.saliency import Estimate

# A standard deviation of about a fifth of a picture's sides, and of 16 degrees of latitude.
_STRENGTH = {"plane": 6.0, "sphere": 16.0}


def prior(frame: FrameInput) -> Map:
    return _prior_of(frame.surface)


def _prior_of(surface: Surface) -> Map:
    return np.exp(log_prior(surface.eccentricity(grid(surface.map_shape)), _STRENGTH[surface.name]))


class Prior:
    """The same as `prior` frame by frame, without decoding."""

    def estimates(self, clip: Clip) -> Iterator[Estimate]:
        density = stretched_density(_prior_of(clip.surface), clip.surface)
        return (Estimate(time, None if frame else density) for frame, time in enumerate(clip.frame_times().tolist()))


class SoundEnergy:
    """The energy that a cardioid microphone hears towards each direction. Without ambisonics the map is uniform."""

    def estimates(self, clip: Clip) -> Iterator[Estimate]:
        spectrometer, ticker, surface = Spectrometer(), Ticker(MAP_RATE_HZ), clip.surface
        blocks = clip.blocks() if clip.track and clip.track.has_direction else iter(())
        feed = SoundFeed(partial(next, blocks, None), spectrometer.push)
        beams = cardioid_gains(Sphere.vectors(grid(surface.map_shape)))
        for time in clip.frame_times().tolist():
            if not ticker.due(time):
                yield Estimate(time)
                continue
            feed.advance(until := time + 0.5 / MAP_RATE_HZ)
            spectra = spectrometer.take(until)
            channels = spectra.values.reshape(4, -1) if spectra else np.zeros((4, 1), np.float32)
            covariance = (channels @ channels.conj().T).real
            energy = np.vecdot(beams @ covariance, beams) / (covariance[0, 0] + 1e-20)
            yield Estimate(time, stretched_density(energy, surface))
