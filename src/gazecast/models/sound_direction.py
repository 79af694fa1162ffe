"""The direction cue alone, as maps."""

from collections.abc import Iterator
from functools import partial
from itertools import count

from gazecast.errors import InputError
from gazecast.geometry import Sphere
from gazecast.media import Clip
from gazecast.media.audio.feed import SoundFeed
from gazecast.perception.sound_direction import SoundDirection
from gazecast.perception.spectra import Spectrometer
from gazecast.saliency import Estimate

_RATE_HZ = 12
_LEAD_S = 0.12  # the cue remembers the past, so listening this far ahead centres each map on its time
_FLOOR = 0.01  # against which a lone clear source stands a hundred times as high


def direction_estimates(clip: Clip) -> Iterator[Estimate]:
    if clip.track is None or not clip.track.has_direction:
        heard = clip.properties().get("sound")
        cause = f"its sound is {heard.value}: {heard.reason}" if heard else "no sound is heard"
        raise InputError(f"{clip.path} gives no sound direction ({cause}). It takes ambisonics on 360 video or alone.")
    spectrometer, direction, sphere = Spectrometer(), SoundDirection(), Sphere()
    feed = SoundFeed(partial(next, clip.blocks(), None), spectrometer.push)
    stated_s = clip.duration_s if clip.is_divisible else 0.0  # a broadcast's may span a jump of its clock
    for step in count():
        time = clip.start_s + step / _RATE_HZ
        sounding = feed.advance(time + _LEAD_S)
        direction.hear(time + _LEAD_S, spectrometer.take(time + _LEAD_S))
        yield Estimate(time, sphere.normalise(direction.map() + _FLOOR))
        if not sounding and time + 1 / _RATE_HZ >= clip.start_s + stated_s:
            return
