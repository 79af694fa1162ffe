"""Pictures and sounds as people really have them. Maps must line up with what a player shows."""

import struct

import av
import cv2
import made
import numpy as np
import pytest

import gazecast
from gazecast.geometry import Direction, Plane, Sphere, grid, peak
from gazecast.media import open_clip

FACE = (0.75, 0.43)
SCENE = made.with_portrait(made.texture(216, 384) // 3 + 85, 0.75, 0.5, 120)
ROOM = made.panorama(480, seats=[60]) // 2 + 64
VOICE = made.voice()
AMBIX = made.plane_wave(VOICE, 60, 25)


def hdr(curve, code):
    """The scene with white at 203 nits."""

    def tag(stream):
        stream.cctx.color_trc, stream.cctx.color_primaries = curve, 9

    wide = (SCENE / 255) ** 2.2 @ np.array(
        [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    ).T
    return lambda p: made.write(
        p / "a.mkv", [(255 * code(203 * wide)).astype("u1")] * 2, pix_fmt="yuv420p10le", configure=tag
    )


def pq(nits):
    raised = (nits / 10_000) ** 0.1593
    return ((0.8359 + 18.8516 * raised) / (1 + 18.6875 * raised)) ** 78.84


def hlg(nits):
    scene = (nits / 1000) ** (1 / 1.2)
    return np.where(scene < 1 / 12, np.sqrt(3 * scene), 0.1788 * np.log(np.maximum(12 * scene - 0.2847, 1e-6)) + 0.5599)


def resized_midway(folder):
    parts = [made.write(folder / "part.ts", [image] * 5).read_bytes() for image in (SCENE, SCENE[::2, ::2])]
    (folder / "a.ts").write_bytes(b"".join(parts))
    return folder / "a.ts"


def behind_cover_art(folder):
    with av.open(made.write(folder / "b.mp4", [SCENE] * 2)) as source, av.open(folder / "a.mkv", "w") as output:
        cover = output.add_stream("mjpeg", 1)
        cover.cctx.pix_fmt, cover.cctx.width, cover.cctx.height = "yuvj420p", 640, 640
        cover.disposition, video = (
            av.stream.Disposition.attached_pic,
            output.add_stream_from_template(source.streams[0]),
        )
        output.mux(cover.encode(av.VideoFrame.from_ndarray(made.texture(640, 640))) + cover.encode())
        for packet in filter(lambda each: each.size, source.demux()):
            packet.stream = video
            output.mux(packet)
    return folder / "a.mkv"


def with_a_hidden_face(folder):
    image = np.dstack([made.with_portrait(SCENE, 0.3, 0.5, 190)[..., ::-1], np.full((216, 384), 255, "u1")])
    image[:, :210, 3] = 0
    cv2.imwrite(folder / "a.png", image)
    return folder / "a.png"


FLAT = {
    "10-bit": lambda p: made.write(p / "a.mp4", [SCENE] * 2, pix_fmt="yuv422p10le"),
    "grey": lambda p: made.write(p / "a.mkv", [SCENE] * 2, codec="ffv1", pix_fmt="gray"),
    "PQ": hdr(16, pq),
    "HLG": hdr(18, hlg),
    "interlaced": lambda p: made.write(p / "a.mp4", [SCENE] * 2, options={"flags": "+ildct+ilme"}),
    "odd": lambda p: made.write(p / "a.webm", [SCENE[:215, :383]] * 2, codec="libvpx-vp9"),
    "resized midway": resized_midway,
    "cover art": behind_cover_art,
    "late": lambda p: made.write(p / "a.mkv", [SCENE] * 2, times=[36_000, 36_000.04]),
    "jump": lambda p: made.write(p / "a.mp4", [SCENE] * 3, times=[0, 0.04, 600], sound=VOICE),
    "mirrored": lambda p: made.write(
        p / "a.mp4", [SCENE[:, ::-1]], configure=lambda s: s.set_display_rotation(0, hflip=True)
    ),
    "alpha": with_a_hidden_face,
    "gif": lambda p: made.write(p / "a.gif", [SCENE] * 2, codec="gif", pix_fmt="rgb8"),
}


@pytest.mark.parametrize("kind", FLAT)
def test_the_map_and_the_overlay_lie_on_the_face(tmp_path, kind):
    [outcome] = gazecast.predict_files(FLAT[kind](tmp_path), tmp_path / "out", overlay=True)
    result, overlay = gazecast.load(outcome.outputs[0]), made.decoded(outcome.outputs[1])
    assert Plane().distance(peak(result[-1]), FACE) < 0.06 and len(overlay) == len(result)
    shown = cv2.resize(overlay[-1][1], (384, 216)).astype("f")
    assert Plane().distance(peak(cv2.blur(shown[..., 0] - shown[..., 2], (15, 15))), FACE) < 0.09


@pytest.mark.parametrize("kind", ["PQ", "HLG"])
def test_hdr_is_seen_with_its_colours(tmp_path, kind):
    seen = next(open_clip(FLAT[kind](tmp_path)).frames()).picture.rgb((216, 384)).astype(int)
    assert made.correlation(seen, SCENE) > 0.95 and abs(seen.mean() - SCENE.mean()) < 35
    assert np.ptp(seen, axis=2).mean() > 0.7 * np.ptp(SCENE, axis=2).mean()


def test_a_portrait_clip_and_black_bars(tmp_path):
    upright = made.with_portrait(made.texture(384, 216) // 3 + 85, 0.5, 0.25, 120)
    phone = made.write(
        tmp_path / "a.mp4", [np.rot90(upright)], configure=lambda stream: stream.set_display_rotation(-90)
    )
    density = gazecast.predict(phone)[0]
    assert density.shape == (128, 72) and peak(density) == pytest.approx([0.5, 0.21], abs=0.06)
    barred = gazecast.predict(made.write(tmp_path / "b.mp4", [np.pad(upright, ((0, 0), (232, 232), (0, 0)))]))[0]
    assert peak(barred) == pytest.approx([0.5, 0.21], abs=0.06) and barred[:, :40].mean() < 0.05


def v360(arguments):
    return made.through(ROOM, "v360", arguments)


ROUND = {
    "bars above": lambda p: made.write(p / "a.mp4", [np.pad(ROOM, ((30, 30), (0, 0), (0, 0)))]),
    "bars beside": lambda p: made.write(p / "a.mp4", [np.pad(ROOM, ((0, 0), (80, 80), (0, 0)))]),
    "top-bottom": lambda p: made.write(p / "a.mp4", [np.vstack([ROOM, np.roll(ROOM, 2, axis=1)])]),
    "side by side": lambda p: made.write(p / "a.mp4", [np.hstack([ROOM, np.roll(ROOM, 2, axis=1)])]),
    "VR180": lambda p: made.tag_v2(
        made.write(p / "a.mp4", [np.tile(ROOM[:, 240:720], (1, 2, 1))]),
        payload=struct.pack(">4I", 0, 0, 2**30, 2**30),
        stereo=2,
    ),
    "cubemap": lambda p: made.write(p / "a.mp4", [v360("e:c3x2:out_frot=002200:w=900:h=600")]),
    "FFmpeg's cubemap": lambda p: made.write(p / "a.mp4", [v360("e:c3x2:w=900:h=600")]),
    "EAC": lambda p: made.write(p / "a.mp4", [v360("e:eac:w=1280:h=720")]),
    "EAC tagged as a mesh": lambda p: made.tag_v2(
        made.write(p / "a.mp4", [v360("e:eac:w=1280:h=720")]), b"mshp", bytes(8)
    ),
    "pose": lambda p: made.tag_v2(made.write(p / "a.mp4", [v360("e:e:yaw=100:pitch=30:roll=20")]), pose=(100, 30, 20)),
}


@pytest.mark.parametrize("kind", ROUND)
def test_every_packing_gives_the_same_sphere(tmp_path, kind):
    clip = open_clip(path := ROUND[kind](tmp_path))
    seen = next(clip.frames()).picture.rgb((480, 960))
    assert made.correlation(seen[:, 250:710], ROOM[:, 250:710]) > 0.95
    result = gazecast.predict(path, start="anywhere")
    assert made.degrees_between(peak(result[0]), 60, 2) < 8
    gazecast.write_overlay(path, result, tmp_path / "overlay.mp4")
    drawn = type(
        picture := next(open_clip(tmp_path / "overlay.mp4", projection="flat", stereo="mono").frames()).picture
    )
    change = cv2.absdiff(drawn(picture.frame, clip.layout).rgb((480, 960)), seen).sum(axis=2, dtype="f")
    assert made.degrees_between(peak(Sphere().blur(Sphere().resize(change, (96, 192)), 0.03)), 60, 2) < 12


def test_a_yaw_turns_what_lies_ahead_to_the_right(tmp_path):
    path = made.tag_v2(made.write(tmp_path / "a.mp4", [ROOM]), pose=(90, 0, 0))
    assert Direction.of(peak(gazecast.predict(path, start="anywhere")[0])).azimuth_deg == pytest.approx(-30, abs=6)


def test_unstitched_fisheye_is_refused_by_name(tmp_path):
    lenses = (
        v360("e:dfisheye:w=960:h=480") * np.tile(np.linalg.norm(grid((480, 480)) - 0.5, axis=-1) < 0.5, 2)[..., None]
    )
    path = made.write(tmp_path / "a.mp4", [lenses])
    with pytest.raises(gazecast.InputError, match="unstitched fisheye"):
        open_clip(path)
    assert open_clip(path, projection="flat").surface.name == "plane"


def tracks(path, *sounds):
    parts = [
        made.write(path.with_name(f"{n}.mp4"), [ROOM] * 25 * (n == 0), sound=each) for n, each in enumerate(sounds)
    ]
    return made.remux(parts, path)


W, Y, Z, X = AMBIX
OTHER = made.voice(seed=4)
HEARD = {
    "stereo first": lambda p: (tracks(p / "a.mp4", [OTHER, OTHER], AMBIX), 25),
    "Facebook's 4+4+2": lambda p: (tracks(p / "a.mp4", np.array([W, -Y, X, Z]) / 2, [OTHER / 9] * 4, [OTHER] * 2), 25),
    "silent Z": lambda p: (made.write(p / "a.mp4", [ROOM], sound=[W, Y, 0 * Z, X]), 0),
    "clipped": lambda p: (made.write_wave(p / "a.wav", (8 * AMBIX).clip(-1, 1)), 25),
    "96 kHz": lambda p: (
        made.write(p / "a.flac", sound=np.repeat(AMBIX, 2, axis=1), rate=96_000, sound_codec="flac"),
        25,
    ),
    "9 untagged": lambda p: (made.write_wave(p / "a.wav", np.array([*AMBIX, *[OTHER / 3] * 5])), 25),
}


@pytest.mark.parametrize("kind", HEARD)
def test_the_source_is_heard_where_it_is(tmp_path, kind):
    path, elevation = HEARD[kind](tmp_path)
    assert made.degrees_between(peak(gazecast.sound_map(path).at(0.6)), 60, elevation) < 6


def test_real_quad_on_a_sphere_is_not_ambisonics(tmp_path):
    path = made.write(tmp_path / "a.mp4", [ROOM], sound=[VOICE, VOICE, OTHER, OTHER], layout="quad")
    assert "4 loudspeaker channels" in open_clip(path).guesses()


@pytest.mark.parametrize("second_s", [5000, 9000])
def test_joined_broadcasts_carry_on_in_picture_and_sound(tmp_path, second_s):
    def part(start_s):
        times = start_s + np.arange(25) / 25
        return made.write(tmp_path / "p.ts", [SCENE] * 25, times=times, sound=VOICE, sound_start=start_s).read_bytes()

    (path := tmp_path / "a.ts").write_bytes(part(5000) + part(second_s))
    gazecast.encode(path, tmp_path / "a.mkv", strength=0, preset="ultrafast")
    for clip, start_s in ((open_clip(path), 5000), (open_clip(tmp_path / "a.mkv"), 0)):
        last = list(clip.blocks())[-1]
        ends = clip.frame_times()[-1], last.time + last.samples.shape[1] / 16_000
        assert ends == pytest.approx([start_s + 2] * 2, abs=0.15)
    separate = open_clip(path, sound=made.write_wave(tmp_path / "a.wav", VOICE[None]))
    assert next(separate.blocks()).time == pytest.approx(5000, abs=0.1)


def test_a_separate_sound_file_steers_the_map(tmp_path, command):
    path = made.write(tmp_path / "a.mp4", [made.panorama(480, seats=[60, -60]) // 2 + 64] * 25)
    sound = made.write_wave(tmp_path / "b.wav", made.plane_wave(VOICE, -60))
    assert command("predict", path, "--sound", sound, "--out", tmp_path)[0] == 0
    density = gazecast.load(tmp_path / "a.h5")[-1]
    assert made.mass_near(density, -60) > 3 * made.mass_near(density, 60)
