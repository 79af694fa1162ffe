"""Flat or 360, from metadata and from the picture."""

import struct

import cv2
import made
import numpy as np
import pytest

import gazecast
from gazecast.geometry import grid
from gazecast.media import Layout, open_clip
from gazecast.media.containers.mp4_boxes import box, read_tracks
from gazecast.media.spherical import detection

PANORAMA, FLAT = made.panorama(), made.texture(160, 320)


def seen(path, **options):
    return next(open_clip(path, **options).frames()).picture.rgb((160, 320))


@pytest.mark.parametrize("container", ["mp4", "mkv"])
def test_v2_metadata_wins_over_the_picture(tmp_path, container):
    path = made.tag_v2(made.write(tmp_path / "a.mp4", [np.vstack([FLAT, 255 - FLAT])] * 2), stereo=1)
    path = made.remux(path, tmp_path / f"b.{container}") if container == "mkv" else path
    clip = open_clip(path)
    assert (clip.layout.projection, clip.layout.stereo, clip.guesses()) == ("equirectangular", "top-bottom", "")
    assert made.correlation(seen(path), FLAT) > 0.95


def test_v1_metadata_is_read(tmp_path):
    fields = {"Spherical": "true", "Stitched": "true", "StitchingSoftware": "x", "ProjectionType": "equirectangular"}
    xml = "".join(f"<GSpherical:{key}>{value}</GSpherical:{key}>" for key, value in fields.items())
    addition = box(b"uuid", bytes.fromhex("ffcc8263f8554a938814587a02521fdd"), xml.encode())
    path = made.write(tmp_path / "a.mp4", [FLAT])
    content = bytearray(path.read_bytes())
    moov, trak = read_tracks(path)[1].ancestry[:2]
    content[trak.end : trak.end] = addition
    for parent in (moov, trak):
        struct.pack_into(">I", content, parent.start, parent.end - parent.start + len(addition))
    path.write_bytes(content)
    tagged = made.write(tmp_path / "a.mkv", [FLAT], configure=lambda s: s.metadata.update({"spherical-video": xml}))
    assert open_clip(path).layout.projection == open_clip(tagged).layout.projection == "equirectangular"


def test_half_a_sphere_gets_no_gaze_behind(tmp_path):
    path = made.write(tmp_path / "a.mp4", [np.hstack([PANORAMA[:, 80:240]] * 2)])
    made.tag_v2(path, payload=struct.pack(">4I", 0, 0, 2**30, 2**30), stereo=2)
    assert made.correlation(seen(path)[:, 80:240], PANORAMA[:, 80:240]) > 0.95
    assert made.mass_near(gazecast.predict(path)[0], 180, radius=80) < 0.002


def test_cubemaps_match_those_of_ffmpeg(tmp_path):
    # The specification turns the up and down faces half round from FFmpeg's.
    cube = made.write(tmp_path / "cube.mp4", [made.through(PANORAMA, "v360", "e:c3x2:out_frot=002200:w=480:h=320")])
    assert made.correlation(seen(made.tag_v2(cube, b"cbmp", bytes(8))), PANORAMA) > 0.95
    eac = made.write(tmp_path / "eac.mp4", [made.through(PANORAMA, "v360", "e:eac:w=1200:h=676")])
    assert made.correlation(seen(eac, projection="eac"), PANORAMA) > 0.95


@pytest.mark.parametrize("projection", ["equirectangular", "cubemap", "eac"])
@pytest.mark.parametrize("stereo", ["mono", "top-bottom", "left-right"])
def test_laying_out_and_reading_back_are_inverse(projection, stereo):
    layout = Layout((480, 720), projection=projection, stereo=stereo)
    eye = np.ascontiguousarray(layout.eye(layout.to_frame(PANORAMA, (480, 720))))
    assert made.correlation(cv2.resize(layout.unwarp(eye, (160, 320)), (320, 160)), PANORAMA) > 0.97


def test_a_mesh_is_refused_by_name(tmp_path):
    path = made.tag_v2(made.write(tmp_path / "a.mp4", [FLAT]), b"mshp", bytes(8))
    with pytest.raises(gazecast.InputError, match="mesh"):
        open_clip(path)
    assert open_clip(path, projection="eac").layout.projection == "eac"


@pytest.mark.parametrize(
    ("frame", "stereo"),
    [
        (PANORAMA, "mono"),
        (cv2.resize(PANORAMA, (320, 180)), "mono"),
        (np.vstack([PANORAMA, np.roll(PANORAMA, 1, axis=1)]), "top-bottom"),
        (np.hstack([PANORAMA, np.roll(PANORAMA, 1, axis=1)]), "left-right"),
    ],
)
def test_an_untagged_panorama_is_known_by_its_seam(tmp_path, frame, stereo):
    clip = open_clip(made.write(tmp_path / "a.mp4", [frame]))
    assert (clip.layout.projection, clip.layout.stereo) == ("equirectangular", stereo)
    assert "edges join" in clip.guesses()


def test_a_panorama_that_opens_on_black_is_still_found(tmp_path):
    path = made.write(tmp_path / "a.mp4", [0 * PANORAMA] * 20 + [PANORAMA] * 40)
    assert open_clip(path).layout.projection == "equirectangular"


CARD = cv2.putText(np.full_like(PANORAMA, 200), "Title", (90, 90), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (0, 0, 0), 3)
EDITS = {
    "a photo first": ([FLAT] * 5 + [PANORAMA] * 35, "equirectangular"),
    "a long title, and credits": ([CARD] * 11 + [PANORAMA] * 25 + [CARD] * 4, "equirectangular"),
    "a panorama first": ([PANORAMA] * 5 + [FLAT] * 35, "flat"),
    "a panorama among slides": ([CARD] * 18 + [PANORAMA] * 5 + [CARD] * 17, "flat"),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(
    ("name", "keys", "height"), [("a.mp4", 250, 160), ("a.mkv", 250, 180), ("a.mp4", 4, 180), ("a.ts", 4, 160)]
)
def test_most_of_the_clip_decides(tmp_path, edit, name, keys, height):
    frames, projection = EDITS[edit]
    frames = [cv2.resize(frame, (320, height)) for frame in frames]
    path = made.write(tmp_path / name, frames, options={"x264-params": f"keyint={keys}:scenecut=0"})
    assert open_clip(path).layout.projection == projection


def test_stereo_is_found_after_a_title_and_a_panorama_over_a_logo(tmp_path):
    path = made.write(tmp_path / "a.mp4", [cv2.resize(CARD, (320, 320))] * 3 + [np.vstack([PANORAMA] * 2)] * 17)
    assert open_clip(path).layout.stereo == open_clip(path, projection="360").layout.stereo == "top-bottom"
    with_logo = made.write_still(tmp_path / "a.png", np.vstack([PANORAMA[:140], CARD[65:85]]))
    assert open_clip(with_logo).layout.projection == "equirectangular"


def test_four_loudspeakers_do_not_make_slides_360(tmp_path):
    sound = [made.voice(0.2, seed) for seed in range(4)]
    assert open_clip(made.write(tmp_path / "a.mp4", [CARD], sound=sound)).layout.projection == "flat"


def _panelled(width):
    return np.hstack([FLAT[:, :width], made.texture(160, 320 - 2 * width, seed=2), FLAT[:, width - 1 :: -1]])


def _framed(rows, columns):
    return np.pad(made.texture(160 - 2 * rows, 320 - 2 * columns), ((rows, rows), (columns, columns), (0, 0)))


LOOKALIKES = {
    "plain": FLAT,
    "letterbox": _framed(20, 0),
    "pillarbox": _framed(0, 40),
    "window": _framed(20, 40),
    "black": 0 * FLAT,
    "mirrored": np.hstack([FLAT[:, :160], FLAT[:, 159::-1]]),
    "stripes": np.repeat(FLAT[:, :1], 320, axis=1),
    "vignette": np.dstack([255 * (1 - np.linalg.norm(grid((160, 320)) - 0.5, axis=-1))] * 3).astype(np.uint8),
    "slide": np.vstack([0 * CARD[:24], CARD[24:150], CARD[:10] // 2]),
    "mirrored panels": _panelled(25),
    "mirrored border": _panelled(2),
    "wallpaper": np.tile(np.roll(made.texture(40, 40), 20, axis=1), (4, 8, 1)),
    "one talker twice": np.hstack([made.puppet(0, 160)] * 2),
    "binoculars": cv2.GaussianBlur(
        np.tile(np.linalg.norm(grid((160, 160)) - 0.5, axis=-1) < 0.43, 2)[..., None] * (FLAT // 8 + 180), (0, 0), 4
    ),
    "call grid": np.tile(made.texture(80, 160), (2, 2, 1)),
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_a_flat_film_of_two_to_one_stays_flat(tmp_path, name):
    layout = open_clip(made.write(tmp_path / "a.mp4", [LOOKALIKES[name]] * 2)).layout
    assert (layout.projection, layout.stereo) == ("flat", "mono")


def test_flags_override_metadata_and_guesses(tmp_path):
    tagged = made.tag_v2(made.write(tmp_path / "a.mp4", [PANORAMA]))
    assert open_clip(tagged, projection="FLAT").surface.name == "plane"
    assert open_clip(made.write(tmp_path / "b.mp4", [FLAT]), projection="360").surface.name == "sphere"
    with pytest.raises(gazecast.UsageError, match="equirectangular"):
        open_clip(tagged, projection="round")


def test_real_panoramas_are_found_and_real_photos_cropped_like_them_are_not(data, tmp_path):
    found = [open_clip(path).layout.describe() for path in data.glob("panoramas/*.jpg")]
    assert found.count("equirectangular") >= 0.95 * len(found)
    for path in [*data.glob("odv/*.mp4"), data / "spatial/chart-youtube51.mp4"]:
        assert open_clip(path).layout.describe() == "equirectangular", path
    for path in [
        *data.glob("sequences/media/*"),
        *data.glob("conversations/media/*"),
        *data.glob("talkers/*"),
        *data.glob("wild/*.mp4"),
    ]:
        assert open_clip(path).layout.describe() == "flat", path
    for path in sorted(data.glob("photos/media/*"))[::3]:
        crop = made.write_still(tmp_path / "crop.bmp", cv2.imread(str(path))[100:500])
        assert open_clip(crop).layout.describe() == "flat", path


def _with_bars(image, top, bottom):
    return np.pad(image[top : len(image) - bottom], ((top, bottom), (0, 0), (0, 0)), constant_values=90)


def _with_inset(image):
    image = image.copy()
    image[32:128, 64:256] = made.texture(96, 192, seed=3)
    return image


_LOOPING = np.roll(np.hstack([FLAT[:, :160], made.texture(160, 160, seed=4)]), 80, axis=1)
COMPOSITIONS = {
    "a pattern above a bar": _with_bars(_LOOPING, 0, 16),
    "a pattern between bars": _with_bars(PANORAMA, 24, 16),
    "an inset on a backdrop": _with_inset(PANORAMA),
    "a reflection off centre": np.roll(np.hstack([PANORAMA[:, :160], PANORAMA[:, 159::-1]]), 9, axis=1),
}


@pytest.mark.parametrize("name", COMPOSITIONS)
def test_a_composition_is_told_from_a_panorama(tmp_path, name):
    def is_composed(image):
        return detection._is_composed(detection._measurable(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)))

    assert is_composed(COMPOSITIONS[name]) and not is_composed(PANORAMA)
    assert open_clip(made.write_still(tmp_path / "a.png", COMPOSITIONS[name])).layout.projection == "flat"
