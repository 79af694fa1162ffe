import made
import numpy as np
import pytest

import gazecast

VOICE = made.voice(3, 1)
FRAMES = made.side_by_side(made.mouthing(VOICE, 30), made.mouthing(made.voice(3, 2), 30))


def run(sound, frames=FRAMES, start=0.0, **options):
    """Each map with the time of the frame that released it."""
    live, released, buffer = gazecast.Live(**options), [], np.empty_like(frames[0])
    for number, frame in enumerate(frames):
        now = start + number / 30
        live.push_sound(now, sound[1600 * number : 1600 * (number + 1)], made.RATE)
        buffer[:] = frame
        released += [(*ready, now) for ready in live.push_frame(now, buffer)]
    return live, released + [(*ready, now) for ready in live.flush()]


def test_live_maps_are_prompt_and_match_the_files(tmp_path):
    live, released = run(VOICE)
    result = gazecast.predict(made.write(tmp_path / "a.mov", FRAMES, fps=30, sound=VOICE, sound_codec="pcm_f32le"))
    assert [time for time, _, _ in released] == pytest.approx(result.times)
    assert max(now - time for time, _, now in released) <= 0.2
    # A file is judged with hindsight; Live first has to hear who is in sync.
    assert min(made.correlation(density, result.at(time)) for time, density, _ in released if time > 2) > 0.95
    assert [speaker.box[2] < 270 for speaker in live.speakers if speaker.speaking > 0.5] == [True]


def test_integer_stereo_on_the_wall_clock_is_heard_alike():
    plain = run(VOICE)[1][-1][1]
    stereo = (np.column_stack([VOICE, VOICE]) * 32767).astype(np.int16)
    assert made.correlation(run(stereo, start=1.8e9)[1][-1][1], plain) > 0.995


def test_ambisonics_steers_a_live_map():
    room = made.panorama(480, seats=(90, -90)) // 2 + 64
    density = run(made.plane_wave(VOICE, -90).T, [room] * 30, projection="360", audio="ambix")[1][-1][1]
    assert made.mass_near(density, -90) > 3 * made.mass_near(density, 90)


def test_the_frame_size_may_change():
    live = gazecast.Live()
    ready = [pair for n in range(12) for pair in live.push_frame(n / 10, FRAMES[0][:: 1 + n // 6, :: 1 + n // 6])]
    assert made.correlation(ready[0][1], ready[-1][1]) > 0.8


@pytest.mark.parametrize(
    "misuse",
    [
        lambda live: live.push_frame(0.0, FRAMES[0]),
        lambda live: live.push_frame(1.0, FRAMES[0] / 255),
        lambda live: live.push_frame(np.nan, FRAMES[0]),
        lambda live: live.push_sound(0.0, np.zeros((2, 480)), 48_000),
        lambda live: live.push_sound(0.0, np.zeros(480), 48),
        lambda _: gazecast.Live(audio="ambix"),
    ],
)
def test_misuse_is_named(misuse):
    live = gazecast.Live()
    live.push_frame(0.0, FRAMES[0])
    with pytest.raises(gazecast.UsageError):
        misuse(live)
