"""Files to timed frames and timed sound in one convention (upright, equirectangular, AmbiX), and back."""

from gazecast.media.audio.track import RATE_HZ, Sound
from gazecast.media.clip import Clip
from gazecast.media.opening import open_clip
from gazecast.media.spherical.layout import Layout
from gazecast.media.timing import Ticker
from gazecast.media.video.picture import Frame, Picture

__all__ = ["RATE_HZ", "Clip", "Frame", "Layout", "Picture", "Sound", "Ticker", "open_clip"]
