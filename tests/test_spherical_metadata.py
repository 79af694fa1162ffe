"""Google's spherical video RFCs: cropped areas, the order of the eyes, cubemap padding and the order of boxes."""

import struct
from fractions import Fraction

import made
import numpy as np
import pytest

import gazecast
from gazecast.media import open_clip
from gazecast.media.containers.mp4_boxes import SPHERICAL_V1, box, read_tracks

PANORAMA = made.panorama()


def seen(path):
    return next(open_clip(path).frames()).picture.rgb((160, 320))


def with_v1(path, frame, **fields):
    fields = {"Spherical": "true", "Stitched": "true", "StitchingSoftware": "a & b"} | fields
    fields["ProjectionType"] = "equirectangular"
    xml = "".join(f"<GSpherical:{key}>{value}</GSpherical:{key}>" for key, value in fields.items())
    if path.suffix == ".mkv":
        return made.write(path, [frame] * 2, configure=lambda stream: stream.metadata.update({"spherical-video": xml}))
    content, addition = bytearray(made.write(path, [frame] * 2).read_bytes()), box(b"uuid", SPHERICAL_V1, xml.encode())
    moov, trak = read_tracks(path)[1].ancestry[:2]
    content[trak.end : trak.end] = addition
    for parent in (moov, trak):
        struct.pack_into(">I", content, parent.start, parent.end - parent.start + len(addition))
    path.write_bytes(content)
    return path


def cropped_area(width, height, left, top):
    names = ["CroppedAreaImageWidthPixels", "CroppedAreaImageHeightPixels", "CroppedAreaLeftPixels"]
    names += ["CroppedAreaTopPixels", "FullPanoWidthPixels", "FullPanoHeightPixels"]
    return dict(zip(names, (width, height, left, top, 320, 160), strict=True))


def encoded(source, name):
    gazecast.encode(source, source.with_name(name), model="prior", preset="ultrafast", crf=10)
    return source.with_name(name)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_the_cropped_area_of_v1_keeps_its_place_on_the_sphere(tmp_path, suffix):
    part = np.s_[20:120, 40:200]
    frame = np.hstack([PANORAMA[part]] * 2)
    path = with_v1(tmp_path / f"a{suffix}", frame, StereoMode="left-right", **cropped_area(160, 100, 40, 20))
    assert open_clip(path).layout.bounds == (0.125, 0.125, 0.375, 0.25)
    assert made.correlation(seen(path)[part], PANORAMA[part]) > 0.95
    assert open_clip(encoded(path, "b.mp4")).layout == open_clip(path).layout


def test_v2_wins_over_v1_and_a_senseless_area_is_ignored(tmp_path):
    both = made.tag_v2(with_v1(tmp_path / "a.mp4", PANORAMA, **cropped_area(160, 160, 80, 0)))
    senseless = with_v1(tmp_path / "b.mp4", PANORAMA, **cropped_area("wide", 9000, -1, 0))
    assert open_clip(both).layout.describe() == open_clip(senseless).layout.describe() == "equirectangular"


@pytest.mark.parametrize("name", ["b.mp4", "b.mkv"])
def test_right_left_stereo_keeps_its_eyes(tmp_path, name):
    path = made.tag_v2(made.write(tmp_path / "a.mp4", [np.hstack([255 - PANORAMA, PANORAMA])] * 2), stereo=4)
    for each in (path, encoded(path, name)):
        assert open_clip(each).layout.describe() == "equirectangular, right-left stereo"
        assert made.correlation(seen(each), PANORAMA) > 0.95


def test_the_padding_of_a_cubemap_is_left_out(tmp_path):
    faces = made.through(PANORAMA, "v360", "e:c3x2:out_frot=002200:w=384:h=256").reshape(2, 128, 3, 128, 3)
    padded = np.pad(faces, ((0, 0), (16, 16), (0, 0), (16, 16), (0, 0))).reshape(320, 480, 3)
    path = made.tag_v2(made.write(tmp_path / "a.mp4", [padded] * 2), b"cbmp", struct.pack(">2I", 0, 16))
    assert made.correlation(seen(path), PANORAMA) > 0.95
    layout, within = open_clip(path).layout, np.s_[16:144, 176:304]
    assert made.correlation(layout.to_frame(PANORAMA, (320, 480))[within], padded[within]) > 0.95
    assert open_clip(encoded(path, "b.mp4")).layout == layout


def test_spherical_boxes_come_before_the_pixel_aspect(tmp_path):
    def widen(stream):
        stream.cctx.sample_aspect_ratio = Fraction(2)

    path = made.tag_v2(made.write(tmp_path / "a.mp4", [PANORAMA[:, ::2]] * 2, configure=widen))
    order = list(read_tracks(encoded(path, "b.mp4"))[1].extras)
    assert order.index(b"avcC") < order.index(b"st3d") < order.index(b"sv3d") < order.index(b"pasp")
