"""Live picture and sound stay on one rising clock, whatever their stamps do."""

import numpy as np
import pytest

import gazecast
from gazecast.media import RATE_HZ, Sound
from gazecast.media.jitter_buffer import JitterBuffer

FPS = 25


def play(sound_stamps, frame_stamps):
    """Each frame's time, and for each block its time and the number of the frame that it was pushed with."""
    buffer, times, heard = JitterBuffer(), [], []
    for number, (sound_stamp, frame_stamp) in enumerate(zip(sound_stamps, frame_stamps, strict=True)):
        if not np.isnan(sound_stamp):
            buffer.push_sound(Sound(sound_stamp, np.full((1, RATE_HZ // FPS), number, "f")), RATE_HZ, "mono")
        time, blocks = buffer.push_frame(frame_stamp)
        times.append(time)
        heard += [(block.time, round(block.samples[0, -1])) for block in blocks]
    return np.array(times), heard


@pytest.mark.parametrize("error_s", [3600, -3600, 1.5, -1.5, 0.3, 1.8e9])
@pytest.mark.parametrize("wrong", ["sound", "frame", "both"])
@pytest.mark.parametrize("frames", [np.s_[0], np.s_[20], np.s_[20:23]])
def test_sound_is_in_step_again_soon_after_wild_stamps(error_s, wrong, frames):
    sound_stamps, frame_stamps = np.tile(np.arange(100) / FPS, (2, 1))
    sound_stamps[frames] += error_s * (wrong != "frame")
    frame_stamps[frames] += error_s * (wrong != "sound")
    times, heard = play(sound_stamps, frame_stamps)
    assert (np.diff(times) > 0).all()
    late = [(time, number) for time, number in heard if number >= 40]
    assert [number for _, number in late] == list(range(40, 99))
    assert [time for time, _ in late] == pytest.approx(times[40:99], abs=1e-3)


@pytest.mark.parametrize("jump_s", [500, -500])
def test_a_clock_may_jump_for_good_and_sound_may_pause(jump_s):
    stamps = np.arange(200) / FPS + jump_s * (np.arange(200) >= 20)
    times, heard = play(np.where((np.arange(200) // 80) == 1, np.nan, stamps), stamps)
    assert {number for _, number in heard} >= {*range(25, 80), *range(160, 199)}
    assert [time for time, _ in heard[-30:]] == pytest.approx(times[169:199], abs=1e-3)


def test_sound_without_frames_is_not_hoarded():
    buffer = JitterBuffer()
    for second in range(600):
        buffer.push_sound(Sound(second, np.zeros((1, RATE_HZ), "f")), RATE_HZ, "mono")
    assert len(buffer._waiting) < 40
    assert buffer.push_frame(599.5)[1][-1].time == pytest.approx(599)


def test_every_frame_gets_its_map_under_its_own_stamp():
    stamps, live = [0, 0.04, 3600, 0.12, 0.16, -7, 0.24], gazecast.Live()
    ready = [pair for stamp in stamps for pair in live.push_frame(stamp, np.zeros((36, 64, 3), np.uint8))]
    assert [time for time, _ in ready + live.flush()] == stamps
