"""The sound that a player would play is the sound that is heard."""

import av
import made
import numpy as np
import pytest
from scipy.signal import resample_poly

import gazecast
from gazecast.geometry import peak
from gazecast.media import open_clip
from gazecast.media.audio.feed import RecentSound
from gazecast.media.audio.track import Sound, sound_frame

VOICE = made.voice(1.0)
SILENT = 0 * VOICE
FLAT = [made.texture(36, 64)] * 25


def heard(path, **options):
    return np.hstack([block.samples for block in open_clip(path, **options).blocks()])


def write(path, sound, layout=None):
    return made.write(path, FLAT, sound=sound, layout=layout, sound_codec="flac")


@pytest.mark.parametrize(
    ("sound", "layout", "side"),
    [
        ([VOICE, SILENT], "stereo", 1),
        ([SILENT, VOICE], "stereo", -1),
        ([VOICE, VOICE], "stereo", 0),
        ([SILENT, SILENT, VOICE, SILENT, SILENT, SILENT], "5.1", 0),
        ([SILENT, SILENT, SILENT, SILENT, VOICE, SILENT], "5.1", 1),
        ([SILENT, SILENT, SILENT, VOICE], "quad", -1),
    ],
)
def test_loudspeakers_on_flat_video_give_mid_and_side(tmp_path, sound, layout, side):
    path = write(tmp_path / "a.mkv", sound, layout)
    mid_and_side = heard(path)
    assert len(mid_and_side) == 2 and mid_and_side[0].std() > 0.1 * VOICE.std()
    assert mid_and_side[1] == pytest.approx(side * mid_and_side[0], abs=1e-4)
    assert np.array_equal(heard(path, audio="mono"), mid_and_side[:1])
    assert np.array_equal(heard(path, projection="360", audio="speakers"), mid_and_side[:1])
    assert len(RecentSound(open_clip(path).blocks(), 0.5).until(0.8)) == 1


@pytest.mark.parametrize("audio", ["auto", "mono"])
@pytest.mark.parametrize("gain", [1, 0.7])
def test_opposite_phase_does_not_cancel(tmp_path, audio, gain):
    plain = heard(write(tmp_path / "a.mkv", [VOICE, gain * VOICE]), audio=audio)
    assert heard(write(tmp_path / "b.mkv", [VOICE, -gain * VOICE]), audio=audio) == pytest.approx(plain, abs=1e-4)


def test_unrelated_sides_are_simply_averaged(tmp_path):
    left, right = VOICE, made.voice(1.0, seed=4)
    mono = heard(write(tmp_path / "mono.mkv", [(left + right) / 2]))
    assert heard(write(tmp_path / "a.mkv", [left, right]))[:1] == pytest.approx(mono, abs=1e-4)


OTHER = made.voice(1.0, seed=4)
DEFAULT, COMMENT = av.stream.Disposition.default, av.stream.Disposition.comment


def with_tracks(path, *tracks, codec="flac", frames=FLAT):
    """Each track is its sound, its disposition and its language."""
    with av.open(path, "w") as output:
        video = output.add_stream("mpeg2video", 25)
        video.cctx.height, video.cctx.width = frames[0].shape[:2]
        streams = []
        for sound, disposition, language in tracks:
            stream = output.add_stream(codec, made.RATE, layout={1: "mono", 2: "stereo", 4: "4.0"}[len(sound)])
            stream.disposition, stream.metadata["language"] = disposition, language
            streams.append(stream)
        packets = [packet for image in frames for packet in video.encode(av.VideoFrame.from_ndarray(image))]
        for stream, (sound, *_) in zip(streams, tracks, strict=True):
            packets += stream.encode(sound_frame(Sound(0, np.array(sound)), made.RATE, stream.cctx.layout.name))
        packets += [packet for stream in [video, *streams] for packet in stream.encode()]
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def likeness(samples, voice):
    return made.correlation(samples[:15_000], resample_poly(voice, 1, 3)[:15_000])


PLAYED = {
    "the default": [([OTHER] * 2, 0, "eng"), ([VOICE] * 2, DEFAULT, "eng")],
    "the first": [([VOICE] * 2, 0, "eng"), ([OTHER] * 2, 0, "eng")],
    "no commentary": [([OTHER] * 2, COMMENT, "eng"), ([VOICE] * 2, 0, "eng")],
    "no four channels beside flat video": [([VOICE] * 2, DEFAULT, "eng"), ([OTHER] * 4, 0, "eng")],
    "one of two mono mixes": [([OTHER], 0, "eng"), ([VOICE], DEFAULT, "eng")],
    "one of two dubs": [([VOICE], DEFAULT, "eng"), ([OTHER], DEFAULT, "deu")],
}


@pytest.mark.parametrize("kind", PLAYED)
def test_the_track_that_a_player_plays_is_heard(tmp_path, kind):
    assert likeness(heard(with_tracks(tmp_path / "a.mkv", *PLAYED[kind]))[0], VOICE) > 0.98


def test_info_lists_the_tracks_and_an_option_chooses_one(tmp_path, command):
    path = with_tracks(tmp_path / "a.mkv", *PLAYED["the default"])
    assert command("info", path, "--audio-track", 1)[1].splitlines()[-2:] == [
        "  track 1     flac, stereo, eng (heard)",
        "  track 2     flac, stereo, eng, default",
    ]
    assert likeness(heard(path, audio_track=1)[0], OTHER) > 0.98
    with pytest.raises(gazecast.InputError, match="no sound track 3"):
        open_clip(path, audio_track=3)
    with pytest.raises(gazecast.UsageError, match="from 1"):
        open_clip(path, audio_track=0)


@pytest.mark.parametrize("name", ["a.mxf", "a.mov"])
def test_split_mono_tracks_are_joined(tmp_path, name):
    path = with_tracks(tmp_path / name, ([OTHER], DEFAULT, "und"), ([VOICE], 0, "und"), codec="pcm_s16le")
    mid, side = heard(path)
    assert likeness(mid + side, OTHER) > 0.98 and likeness(mid - side, VOICE) > 0.98
    assert len(heard(path, audio_track=2)) == 1
    gazecast.reframe(path, tmp_path / "b.mp4", model="prior")
    mid, side = heard(tmp_path / "b.mp4")
    assert likeness(mid - side, VOICE) > 0.9


def test_four_mono_tracks_on_a_sphere_are_ambisonics(tmp_path):
    tracks = [([channel], 0, "und") for channel in made.plane_wave(VOICE, 60)]
    path = with_tracks(tmp_path / "a.mov", *tracks, codec="pcm_s16le", frames=[made.panorama()] * 25)
    assert made.degrees_between(peak(gazecast.sound_map(path).at(0.6)), 60) < 4
