"""Every ambisonic form gives the same direction, and other sound gives none."""

import made
import numpy as np
import pytest
from scipy.signal import fftconvolve

import gazecast
from gazecast.geometry import Sphere, peak
from gazecast.media import open_clip
from gazecast.media.audio.channels import Channels, parse_sa3d, sa3d_box

VOICE = made.voice(1.0)
W, Y, Z, X = AMBIX = made.plane_wave(VOICE, 60, 25)
OTHER, SILENT = made.voice(1.0, seed=5), 0 * VOICE
FUMA = np.array([W / np.sqrt(2), X, Y, Z])
AMB_GUID = "010000002107d3118644c8c1ca000000"
OPUS = {"sound_codec": "libopus", "sound_options": {"mapping_family": "2"}}
PANORAMA = [made.panorama()] * 25

FORMS = {
    "SA3D": lambda p: made.tag_sa3d(made.write(p / "a.mp4", PANORAMA, sound=AMBIX), [0, 1, 2, 3]),
    "SA3D, WXYZ": lambda p: made.tag_sa3d(made.write(p / "a.mp4", sound=[W, X, Y, Z]), [0, 2, 3, 1]),
    "SA3D, head-locked": lambda p: made.tag_sa3d(
        made.write(p / "a.mp4", sound=[*AMBIX, OTHER, OTHER], layout="hexagonal"), range(6), True
    ),
    "SA3D, head-locked first": lambda p: made.tag_sa3d(
        made.write(p / "a.mp4", sound=[OTHER, OTHER, *AMBIX], layout="hexagonal"), [4, 5, 0, 1, 2, 3], True
    ),
    "Opus": lambda p: made.write(p / "a.mkv", PANORAMA, sound=AMBIX, layout="ambisonic 1", **OPUS),
    "Opus, second order": lambda p: made.write(
        p / "a.ogg", sound=[*AMBIX, *[OTHER / 3] * 5], layout="ambisonic 2", **OPUS
    ),
    "amb": lambda p: made.write_wave(p / "a.amb", FUMA, AMB_GUID),
    "untagged AmbiX": lambda p: made.write(p / "a.mp4", PANORAMA, sound=AMBIX),
    "untagged quad": lambda p: made.write(p / "a.mkv", PANORAMA, sound=AMBIX, layout="quad", sound_codec="flac"),
    "untagged FuMa": lambda p: made.write(p / "a.mp4", PANORAMA, sound=FUMA),
    "untagged third order": lambda p: made.write_wave(p / "a.wav", np.array([*AMBIX, *[OTHER / 3] * 12])),
    "YouTube": lambda p: made.write(p / "a.mp4", PANORAMA, sound=[X, Y, W, SILENT, Z, SILENT], layout="5.1"),
    "TBE": lambda p: made.write_wave(p / "a.wav", np.array([W, -Y, X, Z, *[SILENT] * 4, OTHER, OTHER]) / 2),
    "8 kHz": lambda p: made.write(p / "a.flac", sound=AMBIX[:, ::6], rate=8000, sound_codec="flac"),
}


def heard(path, time=0.6, **options):
    return gazecast.sound_map(path, **options).at(time)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_points_at_the_source(tmp_path, form):
    density = heard(FORMS[form](tmp_path))
    assert made.degrees_between(peak(density), 60, 25) < 4
    assert density.max() > 15
    assert Sphere().mean(density) == pytest.approx(1, abs=1e-4)


def test_a_flag_overrides_the_guess(tmp_path):
    path = made.write_wave(tmp_path / "a.wav", np.array([W, X, Y, Z]))
    assert made.degrees_between(peak(heard(path)), 60, 25) > 20
    assert made.degrees_between(peak(heard(path, audio="fuma")), 60, 25) < 4


def test_horizontal_b_format_has_no_height(tmp_path):
    path = made.write_wave(tmp_path / "a.amb", FUMA[:3], AMB_GUID)
    assert made.degrees_between(peak(heard(path)), 60, 0) < 4


def test_mono_is_w_alone_and_mute_is_nothing(tmp_path):
    path = made.write_wave(tmp_path / "a.wav", AMBIX)
    full, mono = (np.hstack([b.samples for b in open_clip(path, audio=audio).blocks()]) for audio in ("auto", "mono"))
    assert np.array_equal(mono, full[:1])
    assert not list(open_clip(path, audio="mute").blocks())


@pytest.mark.parametrize(
    ("frames", "sound", "layout"),
    [
        ([made.texture()], AMBIX, "quad"),
        (PANORAMA, AMBIX[:2], "stereo"),
        (PANORAMA, [W, X, OTHER, SILENT, Y, Z], "5.1"),
    ],
)
def test_loudspeaker_sound_gives_no_direction(tmp_path, frames, sound, layout):
    path = made.write(tmp_path / "a.mp4", frames, sound=sound, layout=layout)
    assert not open_clip(path).track.has_direction
    with pytest.raises(gazecast.InputError, match="no sound direction"):
        gazecast.sound_map(path)


def test_six_nameless_channels_are_ambiguous(tmp_path):
    path = made.write_wave(tmp_path / "a.wav", np.array([*AMBIX, OTHER, OTHER]))
    with pytest.raises(gazecast.InputError, match="--audio ambix"):
        open_clip(path)
    assert made.degrees_between(peak(heard(path, audio="ambix")), 60, 25) < 4


def test_sa3d_survives_writing_and_any_damage():
    random = np.random.default_rng(0)
    for count in (4, 6, 9, 16):
        payload = sa3d_box(channels := Channels("ambix", count))[8:]
        assert parse_sa3d(payload, count) == channels
        for _ in range(200):
            broken = bytearray(payload[: random.integers(len(payload) - 3, len(payload) + 1)])
            broken[random.integers(len(broken))] = random.integers(256)
            assert parse_sa3d(bytes(broken), count) in (None, channels)


@pytest.mark.parametrize("sound", [made.diffuse(made.RATE), np.zeros((4, made.RATE))], ids=["diffuse", "silent"])
def test_diffuse_sound_and_silence_give_a_flat_map(tmp_path, sound):
    assert np.abs(heard(made.write_wave(tmp_path / "a.wav", sound)) - 1).max() < 0.15


def test_two_voices_give_two_peaks(tmp_path):
    sound = made.plane_wave(made.voice(2), 50) + made.plane_wave(made.voice(2, seed=1), -50)
    density = np.mean(list(gazecast.sound_map(made.write_wave(tmp_path / "a.wav", sound))), axis=0)
    assert min(made.mass_near(density, 50), made.mass_near(density, -50)) > 2 * made.mass_near(density, 0)


def test_the_map_follows_the_containers_clock(tmp_path):
    sound = np.hstack([made.plane_wave(VOICE, 90), made.plane_wave(VOICE, -90)])
    path = made.write(tmp_path / "a.mkv", PANORAMA * 4, sound=sound, sound_start=1.5, sound_codec="flac")
    result = gazecast.sound_map(path)
    assert result.at(1.0).max() == pytest.approx(1)
    assert made.degrees_between(peak(result.at(2.2)), 90) < 4
    assert made.degrees_between(peak(result.at(2.9)), -90) < 4


def error_in_a_room(folder, decay_s, direct_db, seed):
    """Six early reflections and a diffuse tail, against a direct sound that is `direct_db` as strong."""
    random, times = np.random.default_rng(seed), np.arange(made.RATE) / made.RATE
    echoes = made.diffuse(made.RATE, seed, level=0.01) * 10 ** (-3 * times / decay_s) * (times > 0.008)
    for delay in random.integers(200, 1400, 6):
        echoes[:, delay] += made.plane_wave([0.2], random.uniform(-180, 180), random.uniform(-60, 60))[:, 0]
    echoes *= 10 ** (-direct_db / 20) / np.linalg.norm(echoes[0])
    echoes[:, 0] = made.plane_wave([1], -120, 15)[:, 0]
    sound = fftconvolve(made.voice(3, seed)[None], echoes, axes=1)[:, : 3 * made.RATE]
    result = gazecast.sound_map(made.write_wave(folder / "a.wav", 0.5 * sound / np.abs(sound).max()))
    return made.degrees_between(peak(np.mean(list(result), axis=0)), -120, 15)


@pytest.mark.parametrize(("decay_s", "direct_db"), [(0.4, 0), (0.8, -3)])
def test_direction_holds_in_reverberant_rooms(tmp_path, decay_s, direct_db):
    assert np.mean([error_in_a_room(tmp_path, decay_s, direct_db, seed) for seed in range(5)]) < 10


FUMA_TALK = {
    0.75: (45, 35), 8.25: (45, 0), 10.75: (0, 0), 13.25: (-45, 0), 20.75: (-45, -35), 26: (0, 90), 30: (90, 0),
    32.25: (-90, 0), 36.25: (0, -90), 47.75: (135, 0), 50: (180, 0), 57.25: (-135, -35),
}  # fmt: skip


def test_real_recordings(data):
    talk = gazecast.sound_map(data / "spatial/directions-fuma.mp4")
    for start, direction in FUMA_TALK.items():
        assert made.degrees_between(peak(talk.at(start + 0.5)), *direction) < 10
    for name, direction in {"meeting.mp4": (-81, 1), "sitar.webm": (-7, 1)}.items():
        mean = np.mean(list(gazecast.sound_map(data / "spatial" / name)), axis=0)
        assert made.degrees_between(peak(mean), *direction) < 10
    chart = gazecast.sound_map(data / "spatial/chart-youtube51.mp4")
    for direction in [(90, 0), (-90, 0), (0, 90)]:
        assert min(made.degrees_between(peak(density), *direction) for density in chart) < 10
