"""Lines of text, from the appearance network's third head."""

import cv2
import numpy as np

from gazecast.geometry import Array, Map

TEXT_THRESHOLD = 0.5  # the probability from which a pixel lies on a line
_CONFIDENT = 0.7  # a line must reach this probability somewhere
_FEWEST_PIXELS = 4  # of the map
_WORD_GAP = 1.5  # in line heights: pieces on one row that are closer than this belong to one line
_SAME_ROW = 0.6  # the share of the taller piece's height that both must cover


def find_text_lines(text: Map) -> Array:
    """Find the boxes of the lines in a map of text probability.

    Parameters
    ----------
    text
        For each pixel, the probability that it lies on a line of text, as in `Appearance.text`.

    Returns
    -------
    numpy.ndarray
        (lines, 4): x0, y0, x1 and y1 in shares of the picture's width and height, from the top line down. Small lines
        that nearly touch come as one box, and a line across the seam of a 360 picture as two.

    Examples
    --------
    >>> text = np.zeros((72, 128), np.float32)
    >>> text[63:68, 32:96] = 1
    >>> find_text_lines(text).round(2).tolist()
    [[0.25, 0.88, 0.75, 0.94]]
    """
    count, labels, stats, _ = cv2.connectedComponentsWithStats((text > TEXT_THRESHOLD).view(np.uint8), connectivity=4)
    confident = np.bincount(labels[text > _CONFIDENT], minlength=count) > 0
    pieces = stats[confident & (stats[:, cv2.CC_STAT_AREA] >= _FEWEST_PIXELS)]
    lines: list[list[int]] = []
    for left, top, width, height, _ in sorted(pieces.tolist()):
        right, bottom = left + width, top + height
        line = next((line for line in lines if _continues(line, left, top, bottom)), None)
        if line is None:
            lines.append([left, top, right, bottom])
        else:
            line[1:] = min(line[1], top), max(line[2], right), max(line[3], bottom)
    lines.sort(key=lambda line: (line[1], line[0]))
    return np.reshape(lines, (-1, 4)) / np.tile(text.shape[::-1], 2)


def _continues(line: list[int], left: int, top: int, bottom: int) -> bool:
    _, line_top, line_right, line_bottom = line
    height = max(bottom - top, line_bottom - line_top)
    shared = min(bottom, line_bottom) - max(top, line_top)
    return shared >= _SAME_ROW * height and left - line_right <= _WORD_GAP * height
