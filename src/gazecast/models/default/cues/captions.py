"""Viewers read a subtitle when it appears, and soon ignore a logo or a scoreboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp

import numpy as np

from gazecast.geometry import Map, Surface
from gazecast.models.default.cue import Cue, Evidence, Positive, Share
from gazecast.perception.captions import TextLine

_SUBTITLE_TOP = (0.6, 0.7)  # of the picture's height: a line's middle starts to count as a subtitle's, and surely does
_OFF_CENTRE = (0.12, 0.22)  # of its width: a line's middle is surely centred, and surely not
_LONG_LINE = 0.25  # of its width; shorter lines take less time to read
_ELSEWHERE = 0.35  # what text gets that appears within a shot but not where subtitles do, of a subtitle's share
_MARGIN = 0.3  # of the picture's width or height, from its centre
_READING_BLUR = 0.012  # in picture widths
_FORGOTTEN = 0.01


@dataclass
class CaptionCue(Cue):
    """No data at hand joins subtitles with gaze, so the shipped weights are assumptions."""

    name = "captions"
    fitted = ("share", "reading_s", "stale")
    in_stills = False

    share: Share = 0.35  # of the gaze, on a subtitle that has just appeared
    reading_s: Positive = 3.0  # when 63% of that has left it
    stale: Share = 0.5  # what text at the picture's margins loses of its gaze, once it has been read

    def log_gain(self, evidence: Evidence, elapsed_s: float) -> Map | None:
        # A picture alone cannot tell a scoreboard from a slide, but a scoreboard keeps out of the middle.
        marginal = [line for line in evidence.text_lines if np.abs(_middle(line) - 0.5).max() > _MARGIN]
        if not (marginal and self.stale):
            return None
        read = _painted(evidence.surface, marginal, [1 - self._unread(line) for line in marginal])
        return np.log1p(-min(self.stale, 0.99) * read)

    def claim(self, evidence: Evidence) -> Map | None:
        lines = evidence.text_lines
        interests = [self._unread(line) * _likeness_to_subtitle(line) for line in lines]
        if (share := self.share * max(interests, default=0)) < _FORGOTTEN:
            return None
        return share * evidence.surface.normalise(_painted(evidence.surface, lines, interests))

    def _unread(self, line: TextLine) -> float:
        return exp(-((line.age_s / self.reading_s) ** 2))


def _middle(line: TextLine) -> Map:
    return (line.box[:2] + line.box[2:]) / 2


def _likeness_to_subtitle(line: TextLine) -> float:
    """From 0 to 1. Other text that comes with its shot belongs to the scene, which the network has already judged."""
    x, y = _middle(line)
    placed = np.interp(y, _SUBTITLE_TOP, [0, 1]) * np.interp(abs(x - 0.5), _OFF_CENTRE, [1, 0])
    length = min(1.0, (line.box[2] - line.box[0]) / _LONG_LINE) ** 0.5
    return float(length * max(placed, 0 if line.with_shot else _ELSEWHERE))


def _painted(surface: Surface, lines: Sequence[TextLine], values: list[float]) -> Map:
    """Each line's box filled with its value."""
    painted = np.zeros(surface.map_shape, np.float32)
    for line, value in zip(lines, values, strict=True):
        box = painted[line.pixels(painted.shape)]
        np.maximum(box, value, out=box)
    return surface.blur(painted, _READING_BLUR)
