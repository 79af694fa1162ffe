"""Stills are read as an image viewer shows them, and a folder's pictures are never lost."""

from itertools import product

import cv2
import made
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

import gazecast
from gazecast.jobs.inputs import find_inputs
from gazecast.matching import open_matching
from gazecast.media import open_clip

pillow_heif.register_heif_opener()
IMAGE = made.texture(128, 192)
PHOTO, OTHER = Image.fromarray(IMAGE), Image.fromarray(made.texture(64, 96, seed=1))
QUICK_HEIC = {"quality": 90, "enc_params": {"preset": "ultrafast"}}


def seen(path):
    clip = open_clip(path)
    [(time, picture)] = clip.frames()
    assert (clip.kind, time) == ("still", 0)
    return picture.rgb(clip.layout.shape).astype(int)


WRITERS = {
    "tiled.heic": lambda p: PHOTO.save(p, tile_size=64, **QUICK_HEIC),
    "heic without a suffix": lambda p: PHOTO.save(p, "HEIF", tile_size=64, **QUICK_HEIC),
    "heic named.jpg": lambda p: PHOTO.save(p, "HEIF", **QUICK_HEIC),
    "a.avif": lambda p: PHOTO.save(p, quality=90, speed=10),
    "a.jfif": lambda p: PHOTO.save(p, "JPEG", quality=95),
    "mpo.jpg": lambda p: PHOTO.save(p, "MPO", save_all=True, append_images=[OTHER.copy()], quality=95),
    "cmyk.jpg": lambda p: PHOTO.convert("CMYK").save(p, quality=95),
    "broken profile.jpg": lambda p: PHOTO.save(p, icc_profile=b"no profile", quality=95),
    "a.jp2": PHOTO.save,
    "a.tga": PHOTO.save,
    "palette.png": lambda p: PHOTO.quantize().save(p),
    "dpi.tif": lambda p: PHOTO.save(p, dpi=(300, 300), compression="tiff_lzw"),
    "pages.tif": lambda p: PHOTO.save(p, save_all=True, append_images=[OTHER.copy()]),
    "cmyk.tif": lambda p: PHOTO.convert("CMYK").save(p),
    "lab.tif": lambda p: PHOTO.convert("LAB").save(p),
    "deep.tif": lambda p: cv2.imwrite(p, IMAGE[..., ::-1].astype("u2") * 257),
    "deep.png": lambda p: cv2.imwrite(p, IMAGE[..., ::-1].astype("u2") * 257),
    "float.tif": lambda p: cv2.imwrite(p, IMAGE[..., ::-1].astype("f") / 255, [cv2.IMWRITE_TIFF_COMPRESSION, 1]),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_gives_the_whole_photo_in_its_colours(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert np.abs(seen(tmp_path / name) - IMAGE).mean() < 8


@pytest.mark.parametrize(
    ("name", "white"), [("a.png", np.uint16(65535)), ("a.pgm", np.uint16(65535)), ("a.tif", np.float32(1))]
)
def test_deep_grey_is_scaled_and_not_clipped(tmp_path, name, white):
    cv2.imwrite(tmp_path / name, (IMAGE[..., 0] / 255 * white).astype(white.dtype))
    assert np.abs(seen(tmp_path / name) - IMAGE[..., :1]).max() <= 1


@pytest.mark.parametrize(
    ("suffix", "orientation"),
    [*product([".jpg", ".tif"], range(2, 9)), *product([".png", ".webp", ".avif", ".heic"], [6, 7])],
)
def test_exif_orientation_is_applied_once(tmp_path, suffix, orientation):
    tagged = OTHER.copy()
    (exif := tagged.getexif())[274] = orientation
    OTHER.save(tmp_path / f"a{suffix}", exif=exif.tobytes(), speed=10, **QUICK_HEIC if suffix == ".heic" else {})
    assert made.correlation(seen(tmp_path / f"a{suffix}"), ImageOps.exif_transpose(tagged)) > 0.85


def test_a_fax_has_square_pixels_and_its_other_pages_are_named(tmp_path):
    PHOTO.convert("1").save(tmp_path / "a.tif", dpi=(200, 100), save_all=True, append_images=[OTHER.copy()] * 2)
    clip = open_clip(tmp_path / "a.tif")
    assert clip.layout.shape == (128, 96) and "page 1 of 3" in clip.guesses()


def test_a_transparent_colour_shows_as_grey(tmp_path):
    Image.new("RGB", (32, 32), "red").save(tmp_path / "a.png", transparency=(255, 0, 0))
    assert (seen(tmp_path / "a.png") == 128).all()


@pytest.mark.parametrize("name", ["a.png", "a.avif", "a.webp"])
def test_an_animation_keeps_its_frames(tmp_path, name):
    PHOTO.save(tmp_path / name, save_all=True, append_images=[ImageOps.flip(PHOTO), PHOTO], duration=100, speed=10)
    assert open_clip(tmp_path / name).frame_times() == pytest.approx([0, 0.1, 0.2])


@pytest.mark.parametrize("name", ["tiled.heic", "a.avif", "dpi.tif", "a.jp2"])
def test_half_a_picture_is_refused(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(gazecast.InputError, match="cut off"):
        seen(path)


@pytest.mark.parametrize(
    ("size", "area", "expected"),
    [
        ((192, 96), (400, 200, 400, 200, 0, 0), "equirectangular"),
        ((192, 96), (400, 200, 200, 100, 100, 50), "equirectangular, 180°×90°"),
        ((128, 96), (400, 200, 400, 200, 0, 0), "flat"),  # cropped since
    ],
)
@pytest.mark.parametrize("form", ['GPano:{0}="{1}" ', "<GPano:{0}>{1}</GPano:{0}>"])
def test_photo_sphere_tags_are_read(tmp_path, size, area, expected, form):
    names = "FullPanoWidth FullPanoHeight CroppedAreaImageWidth CroppedAreaImageHeight CroppedAreaLeft CroppedAreaTop"
    tags = [
        ("ProjectionType", "equirectangular"),
        *((f"{n}Pixels", v) for n, v in zip(names.split(), area, strict=True)),
    ]
    PHOTO.resize(size).save(tmp_path / "a.jpg", xmp="".join(form.format(*tag) for tag in tags).encode())
    assert open_clip(tmp_path / "a.jpg").layout.describe() == expected


def slide(lines):
    image = Image.new("RGB", (480, 270), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle([0, 0, 480, 40], "navy")
    for row, line in enumerate(lines):
        draw.text((30, 50 + 26 * row), line, "black", ImageFont.load_default(16))
    return np.array(image)


WORDS = ["gaze", "and sound", "Results", "what we found", "model 2", "Thanks", "figure", "an overview"]
WIDE = made.texture(144, 400)
SERIES = {
    "slides": (False, "{}", lambda n: slide(np.roll(WORDS, n)[:4])),
    "slides that build up": (False, "deck-{}", lambda n: slide(WORDS[: n + 1])),
    "slides that repeat": (False, "Slide{}", lambda n: slide(WORDS)),
    "a camera's burst": (False, "IMG_{:04}", lambda n: WIDE[:, n : n + 256]),
    "things on one backdrop": (False, "{}", lambda n: np.hstack([IMAGE, made.texture(128, 30, seed=n), IMAGE])),
    "a pan": (True, "img_{:05}", lambda n: WIDE[:, 5 * n : 5 * n + 256]),
    "a still camera": (True, "{}", lambda n: IMAGE),
    "an animation": (True, "{}", lambda n: cv2.circle(slide([]), (60 + 9 * n, 150), 25, (200, 0, 0), -1)),
    "a scrolling screen": (True, "{}", lambda n: np.roll(slide(WORDS), -3 * n, axis=0)),
}


def names_in(folder, **options):
    return sorted(str(item.name) for item in find_inputs([folder], folder / "out", **options))


@pytest.mark.parametrize("kind", SERIES)
def test_only_footage_is_one_video(tmp_path, kind):
    footage, name, picture = SERIES[kind]
    for number in range(8):
        made.write_still(tmp_path / "a" / f"{name.format(number)}.jpg", picture(number))
    assert len(names_in(tmp_path)) == (1 if footage else 8)
    assert names_in(tmp_path, as_frames=True) == ["a"]


def test_no_picture_of_a_folder_is_skipped(tmp_path, command):
    for name in ("a.jfif", "a.avif", "tiled.heic", "mpo.jpg"):
        WRITERS[name](tmp_path / name)
    for name in ("frames/1.png", "frames/2.png", "frames/3.png", "frames/cover.png", "live/IMG_1.JPG"):
        made.write_still(tmp_path / name, IMAGE)
    made.write(tmp_path / "live/IMG_1.MOV", [IMAGE])
    PHOTO.save(tmp_path / "raw.dng", "TIFF")
    status, _, lines = command("predict", tmp_path, "--out", tmp_path / "out", "--model", "prior", "--jobs", 1)
    stems = ["a.avif", "a.jfif", "frames", "frames/cover", "live/IMG_1.MOV", "live/IMG_1", "mpo", "tiled"]
    assert made.tree(tmp_path / "out") == [f"{stem}.h5" for stem in stems]
    assert status == 1 and any("raw.dng is a camera's raw file" in line for line in lines)


def test_a_folder_of_slides_is_no_clip(tmp_path, command):
    for number in (1, 2):
        made.write_still(tmp_path / f"Slide{number}.png", IMAGE)
    with pytest.raises(gazecast.InputError, match="--fps"):
        open_clip(tmp_path)
    assert open_clip(tmp_path, fps=1).duration_s == 2
    assert command("info", tmp_path)[1].count(": still") == 2


@pytest.mark.parametrize("suffix", [".tif", ".heic"])
def test_each_page_of_a_document_gets_its_own_result(tmp_path, suffix):
    pages = [Image.new("RGB", size, "black") for size in ((96, 64), (64, 96), (64, 64))]
    for number, page in enumerate(pages):
        page.paste("white", (16 * number, 0, 16 * number + 16, 16))
    path = tmp_path / f"scan{suffix}"
    pages[0].save(path, save_all=True, append_images=pages[1:])
    bright = gazecast.models.from_frames(lambda image: image[..., 0], version="1")
    outcomes = gazecast.predict_files(path, tmp_path / "out", model=bright, jobs=1, overlay=True)
    assert [outcome.outputs[0].name for outcome in outcomes] == ["scan.h5", "scan.page2.h5", "scan.page3.h5"]
    for number, (outcome, page) in enumerate(zip(outcomes, pages, strict=True), 1):
        result = gazecast.load(outcome.outputs[0])
        assert made.correlation(cv2.resize(result[0], page.size), np.array(page)[..., 0]) > 0.9
        assert open_matching(path, result).options["page"] == number
    assert all(outcome.skipped for outcome in gazecast.predict_files(path, tmp_path / "out", model=bright, jobs=1))
    assert len(gazecast.predict_files(path, tmp_path / "one", model=bright, page=2)) == 1
    with pytest.raises(gazecast.InputError, match="no page 4"):
        open_clip(path, page=4)


def test_content_and_not_the_name_tells_a_still_from_a_video(tmp_path):
    misnamed = made.write(tmp_path / "a.mp4", [IMAGE] * 3).rename(tmp_path / "a.jpg")
    assert len(open_clip(misnamed).frame_times()) == 3
    PHOTO.save(tmp_path / "a.gif")
    assert open_clip(tmp_path / "a.gif").kind == "still"


def test_a_document_is_not_read_as_a_picture_inside_it(tmp_path):
    PHOTO.save(tmp_path / "a.pdf")
    with pytest.raises(gazecast.InputError, match="Export its pages"):
        open_clip(tmp_path / "a.pdf")


def test_time_stamps_in_names_are_no_frame_numbers(tmp_path):
    for number in range(3):
        made.write_still(tmp_path / f"camera/{1403636579763555584 + number * 50_000_000}.png", IMAGE)
        made.write_still(tmp_path / f"phone/PXL_20240101_12000{number}123.jpg", IMAGE)
    assert open_clip(tmp_path / "camera", fps=20).frame_times() == pytest.approx([0, 0.05, 0.1])
    assert len(names_in(tmp_path / "phone")) == 3


def test_a_folder_passes_over_only_what_gazecast_made(tmp_path):
    (tmp_path / "key.frames").mkdir()
    for name in ("logo.overlay.mp4", "key.frames/a.mp4", "old.overlay.mp4", "old.h5", "raw.h264"):
        (tmp_path / name).touch()
    assert names_in(tmp_path) == ["key.frames/a", "logo.overlay", "raw"]


def test_footage_of_any_kind_is_spared_as_an_output(tmp_path):
    (tmp_path / "holiday.wmv").write_bytes(b"footage")
    with pytest.raises(gazecast.OutputError, match="--force"):
        gazecast.roi(made.write(tmp_path / "a.mp4", [IMAGE]), tmp_path / "holiday.wmv", format="svt-av1", model="prior")
