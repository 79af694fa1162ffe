"""Lines of text."""

import numpy as np
import pytest

from gazecast.perception.text import find_text_lines


@pytest.mark.parametrize("seed", range(10))
def test_words_join_into_their_lines(seed):
    random, text, expected = np.random.default_rng(seed), np.zeros((72, 128), np.float32), []
    for top in range(4, 64, 9):
        height, left = random.integers(3, 8), random.integers(20)
        start = left
        for width in random.integers(4, 15, random.integers(1, 6)):
            text[top : top + height, start : start + width] = 0.9
            right, start = start + width, start + width + height
        expected.append([left / 128, top / 72, right / 128, (top + height) / 72])
    assert find_text_lines(text) == pytest.approx(np.array(expected))


def test_specks_and_doubtful_patches_are_no_lines_and_far_ones_stay_apart():
    text = np.zeros((72, 128), np.float32)
    text[5, 5], text[20:25, 10:60] = 1, 0.6
    assert find_text_lines(text).shape == (0, 4)
    text[60:64, :20] = text[60:64, 100:] = 1
    assert len(find_text_lines(text)) == 2
