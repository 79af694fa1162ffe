"""Files to timed frames and timed sound in one convention (upright, equirectangular, AmbiX), and back."""

from gazecast.media.clip import Clip
from gazecast.media.layout import Layout
from gazecast.media.opening import open_clip
from gazecast.media.picture import Frame, Picture
from gazecast.media.sound import RATE_HZ, Sound
from gazecast.media.timing import Ticker

__all__ = ["RATE_HZ", "Clip", "Frame", "Layout", "Picture", "Sound", "Ticker", "open_clip"]
