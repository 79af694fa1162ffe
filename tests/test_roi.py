"""QP offsets: how they follow the gaze, what they spare, and the files that other encoders take."""

import subprocess
from types import SimpleNamespace

import made
import numpy as np
import pytest
from test_writing import needs_av1

import gazecast
from gazecast.delivery.encoding.offsets import GazeOffsets, OffsetMapping
from gazecast.delivery.encoding.protection import ProtectedRegions
from gazecast.geometry import Plane, Sphere
from gazecast.media import Layout
from gazecast.media.encoding.roi import BlockGrid, rectangles
from gazecast.saliency import Estimate, Saliency

HD, BLOCKS, MAPPING = Layout((720, 1280)), BlockGrid((720, 1280), 32), OffsetMapping()
MOVING = [(0.1, 0.2)] * 2 + [(0.9, 0.8)] * 2


def test_rectangles_paint_their_grid_when_the_first_one_wins():
    random = np.random.default_rng(0)
    for _ in range(50):
        offsets = random.integers(-3, 3, random.integers(1, 9, 2))
        painted = np.full_like(offsets, 99)
        for left, top, right, bottom, level in reversed(list(rectangles(offsets))):
            painted[top:bottom, left:right] = level
        assert np.array_equal(painted, offsets)


def test_offsets_are_near_zero_at_the_gaze_and_rise_smoothly_elsewhere():
    offsets = GazeOffsets(made.result([(0.25, 0.5)] * 50 + [(0.75, 0.5)] * 50), HD)
    grids = np.array([offsets(time, BLOCKS) for time in np.arange(0, 4, 0.04)])
    assert MAPPING.lowest <= grids.min() < 0 and 5 < np.median(grids) <= grids.max() <= MAPPING.highest
    assert np.abs(np.diff(grids, axis=0)).max() < np.ptp(grids) / 3
    assert Plane().sample(grids[0], [0.25, 0.5]) == Plane().sample(grids[-1], [0.75, 0.5]) == pytest.approx(grids.min())


def test_a_less_sure_map_is_followed_less():
    peak, spans = made.result([(0.5, 0.5)])[0], []
    for share in (0, 0.02, 0.1, 0.5):
        result = Saliency.collect([Estimate(0.0, share * peak + 1 - share)], Plane(), {})
        spans.append(np.ptp(GazeOffsets(result, HD)(0, BLOCKS)))
    assert spans[0] < 0.01 and (np.diff(spans) > 0).all()


def test_rate_neutral_offsets_ask_for_as_many_bits_as_none():
    offsets = GazeOffsets(made.result([(0.3, 0.5)]), HD, rate_neutral=True)(0, BLOCKS)
    assert np.mean(2 ** (-offsets / 6)) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("surface", [Plane(), Sphere()])
def test_text_and_faces_that_nobody_looks_at_are_spared(surface):
    text = np.zeros((40, 80), np.float32)
    text[36:38, 20:60] = 1
    face = SimpleNamespace(centre=np.array([0.99, 0.3]), size=np.array([0.05, 0.1]))
    regions = ProtectedRegions(surface)
    regions.add(0.0, SimpleNamespace(faces=[face], text=text))
    layout = Layout((720, 1280), projection="equirectangular" if surface.wraps else "flat")
    offsets = GazeOffsets(made.result([(0.4, 0.3)], surface), layout, 2, regions)(0, BLOCKS)
    assert offsets[20, 10:30].max() <= MAPPING.text_cap and offsets[6, -1] <= MAPPING.face_cap < offsets[14, -1]
    assert (offsets[6, 0] <= MAPPING.face_cap) == surface.wraps


def test_a_real_face_is_spared_with_any_maps(tmp_path):
    source = made.write(tmp_path / "a.mp4", [made.with_portrait(made.texture(288, 512), 0.8, 0.55, 200)] * 4)
    maps = made.result([(0.1, 0.5)] * 4)
    spared, bare = (Plane().sample(gazecast.roi(source, maps=maps, protect=on)[0], [0.8, 0.5]) for on in (True, False))
    assert spared <= MAPPING.face_cap < bare


@pytest.fixture
def written(tmp_path):
    source = made.write(tmp_path / "a.mp4", [made.texture(180, 320)] * 4)

    def write(name, **options):
        maps = made.result(MOVING, cuts=[2])
        return tmp_path / name, gazecast.roi(source, tmp_path / name, maps=maps, protect=False, **options)

    return write


def finest(grids):
    return [np.unravel_index(each.argmin(), each.shape) for each in grids]


def test_arrays_and_the_command_agree(written, command, tmp_path):
    path, maps = written("a.npz")
    with np.load(path) as stored:
        assert np.array_equal(stored["offsets"], maps) and stored["offsets"].shape == (4, 12, 20)
        assert np.array_equal(stored["times"], maps.times) and stored["block_px"] == 16
    assert command("roi", tmp_path / "a.mp4", "--out", tmp_path / "b.npz", "--block", 32, "--size", "90p")[0] == 0
    assert np.array_equal(np.load(written("a.npy")[0]), maps)
    assert command("roi", tmp_path / "a.mp4", "--out", tmp_path / "b.txt")[0] == 2
    assert np.load(tmp_path / "b.npz")["offsets"].shape == (4, 3, 5)
    assert command("roi", tmp_path / "a.mp4", "--out", tmp_path / "b.txt", "--format", "svt-av1", "--block", 32)[0] == 2


def test_the_svt_av1_file_has_a_line_a_picture_and_at_most_eight_levels(written):
    table = np.loadtxt(written("a.txt", format="svt-av1")[0], int)
    assert table[:, 0].tolist() == [0, 1, 2, 3] and max(len(set(row)) for row in table[:, 1:]) <= 8
    assert finest(table[:, 1:].reshape(4, 3, 5)) == [(0, 0)] * 2 + [(2, 4)] * 2


@needs_av1
def test_svt_av1_takes_the_file(written, tmp_path):
    path, sizes = written("a.txt", format="svt-av1")[0], []
    made.write(tmp_path / "a.y4m", [made.texture(180, 320, seed) for seed in range(4)], codec="rawvideo")
    for extra in ([], ["--roi-map-file", path]):
        arguments = ["-i", tmp_path / "a.y4m", "-b", tmp_path / "a.ivf", "--preset", "11", *extra]
        subprocess.run(["SvtAv1EncApp", *arguments], check=True, capture_output=True)
        sizes.append((tmp_path / "a.ivf").stat().st_size)
    assert sizes[1] < 0.9 * sizes[0]


def test_kvazaar_gets_each_map_after_its_width_and_height(written):
    path, maps = written("a.txt", format="kvazaar")
    text = np.array(path.read_text().split(), int).reshape(4, -1)
    binary = np.fromfile(written("a.bin", format="kvazaar")[0], [("size", "<i4", 2), ("offsets", "i1", (3, 5))])
    assert text[:, :2].tolist() == binary["size"].tolist() == [[5, 3]] * 4
    assert np.array_equal(text[:, 2:].reshape(4, 3, 5), maps) and np.array_equal(binary["offsets"], maps)


@pytest.mark.parametrize(("codec", "shape"), [("h264", (12, 20)), ("hevc", (6, 10)), ("av1", (3, 5))])
def test_nvenc_gets_a_signed_byte_for_each_of_its_blocks(written, codec, shape):
    grids = np.fromfile(written("a.raw", format="nvenc", codec=codec)[0], np.int8).reshape(4, *shape)
    assert Plane().sample(grids[0], MOVING[0]) < 2 < Plane().sample(grids[0], MOVING[-1])


def test_rotated_video_gets_upright_or_stored_maps(tmp_path):
    source = made.write(
        tmp_path / "a.mp4", [made.texture(256, 144)] * 2, configure=lambda s: s.set_display_rotation(90)
    )
    options = {"maps": made.result([(0.1, 0.2)] * 2), "protect": False}
    upright, stored = (gazecast.roi(source, upright=each, **options)[0] for each in (True, False))
    assert upright.shape == (9, 16) and np.array_equal(np.rot90(stored), upright)


def test_maps_of_a_proxy_give_offsets_and_a_path_for_every_frame_of_the_master(tmp_path):
    proxy = made.write(tmp_path / "proxy.mp4", [made.texture()] * 4, fps=10)
    master = made.write(tmp_path / "master.mp4", [made.texture()] * 8, fps=20)
    maps = gazecast.predict(proxy, "prior")
    assert gazecast.roi(master, maps=maps).times == pytest.approx(np.arange(8) / 20)
    assert gazecast.reframe(master, maps=maps)["time_s"].tolist() == pytest.approx(np.arange(8) / 20)
