"""Tiled 360 streaming: the plan, its rectangles, and the encoded tiles."""

import json
import xml.etree.ElementTree as ET
from io import BytesIO

import av
import made
import numpy as np
import pytest

import gazecast
from gazecast.delivery.tiling.grid import TileGrid
from gazecast.delivery.tiling.plan import TileCosts, choose_levels
from gazecast.geometry import Sphere


def test_tiles_follow_the_gaze_across_the_seam_within_the_budget(tmp_path, command):
    made.result([(0.0, 0.5)] * 25 + [(0.5, 0.5)] * 35, Sphere()).save(tmp_path / "a.h5")
    assert command("tiles", tmp_path / "a.h5", "--out", tmp_path / "a.json", "--budget", "10M")[0] == 0
    first, second, last = json.loads((tmp_path / "a.json").read_text())["segments"]
    assert (last["start_s"], last["end_s"]) == pytest.approx((2, 2.4))
    for segment, columns in ((first, [0, 7]), (second, [3, 4])):
        chances, levels = np.array(segment["probability"]), np.array(segment["level"])
        assert chances[1:3, columns].min() > 0.97 and chances[:, np.add(columns, 4) % 8].max() < 0.02
        assert (levels[1:3, columns] == 2).all()
        assert np.sum(segment["viewport_share"]) == pytest.approx(np.sum(segment["gaze"]), abs=1e-3) == 1
        assert 9.5e6 < segment["bitrate"] == np.take([4e6, 10e6, 25e6], levels).mean() <= 10e6
    made.result([(0.5, 0.5)]).save(tmp_path / "flat.h5")
    assert command("tiles", tmp_path / "flat.h5", "--out", tmp_path / "b.json")[0] == 1
    assert command("tiles", tmp_path / "a.h5", "--out", tmp_path / "b.json", "--budget", "1M")[0] == 2


def test_a_tile_that_fills_more_of_the_viewport_never_gets_less():
    random = np.random.default_rng(0)
    for _ in range(100):
        weights, ladder = np.sort(random.random(12)), np.cumsum(random.uniform(1, 5, 4))
        costs, budget = TileCosts.assumed(TileGrid.even((3, 4)), ladder), random.uniform(ladder[0], ladder[-1])
        levels = choose_levels(weights, costs.bitrates[0], costs.errors[0], budget)
        assert (np.diff(levels) >= 0).all() and ladder[levels].mean() <= budget + 1e-5


def test_a_tile_that_is_cheap_to_improve_comes_first():
    bitrates, errors = np.array([[1.0, 9], [1, 3]]), np.array([[20.0, 10], [20, 10]])
    assert choose_levels(np.array([0.6, 0.4]), bitrates, errors, budget=10).tolist() == [0, 1]


def test_rectangles_cover_the_picture_once_and_start_on_blocks():
    random = np.random.default_rng(0)
    for _ in range(100):
        block, picture = random.choice([16, 64]), 2 * random.integers(200, 600, 2)
        tiles = TileGrid.on_blocks(tuple(random.integers(1, 7, 2)), tuple(picture), block)
        covered = np.zeros(picture, np.int8)
        for x, y, width, height in tiles.rectangles():
            covered[y : y + height, x : x + width] += 1
            assert x % block == y % block == 0 and min(width, height) >= block
        assert (covered == 1).all()
    assert TileGrid.on_blocks((4, 8), (200, 400), 64) is None


def test_a_plan_without_its_video_takes_a_size():
    result = made.result([(0.5, 0.5)], Sphere())
    assert "rectangles" not in gazecast.tiles(result)
    plan = gazecast.tiles(result, size="3840x1920", codec="hevc")
    assert (plan["width"], plan["block"], plan["rectangles"][0][0]) == (3840, 64, [0, 0, 512, 512])


@pytest.mark.parametrize("stereo", [False, True])
def test_encoded_tiles_decode_back_into_the_picture(tmp_path, stereo):
    frames = [np.roll(made.panorama(96), 2 * n, axis=1) for n in range(12)]
    stored = [np.vstack([each, 255 - each]) for each in frames] if stereo else frames
    source = made.tag_v2(made.write(tmp_path / "a.mp4", stored, sound=made.voice(0.48)), stereo=int(stereo))
    maps = made.result([(0.2, 0.3)] * 12, Sphere())
    options = {"grid": "3x2", "segment_s": 0.25, "ladder": "400k,800k", "budget": "640k", "preset": "veryfast"}
    plan = gazecast.tiles(source, maps=maps, dash=tmp_path / "a.mpd", **options)
    picture, sizes = np.zeros((12, 96, 192, 3), np.uint8), np.zeros(2)
    for tile in ET.parse(tmp_path / "a.mpd").findall(".//{*}AdaptationSet[@contentType='video']"):
        _, x, y, width, height, *whole = map(int, tile.find("{*}SupplementalProperty").get("value").split(","))
        [[row, column]] = np.argwhere((np.array(plan["rectangles"]) == [x, y, width, height]).all(axis=-1))
        names = [each.get("id") for each in tile.findall("{*}Representation")]
        sizes += [sum(path.stat().st_size for path in tmp_path.glob(f"a-dash/{name}-*.m4s")) for name in names]
        for number, segment in enumerate(plan["segments"]):
            name = names[segment["level"][row][column]]
            data = b"".join(
                (tmp_path / f"a-dash/{name}-{part}").read_bytes() for part in ("init.mp4", f"{number + 1:05}.m4s")
            )
            with av.open(BytesIO(data)) as container:
                decoded = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
            picture[6 * number : 6 * number + 6, y : y + height, x : x + width] = decoded
    assert whole == [192, 96] and made.correlation(picture, frames) > 0.97
    assert 8 * sizes / 0.48 == pytest.approx([400_000, 800_000], rel=0.35)
    assert all(each["level"][0][0] == 1 and each["bitrate"] <= 640_000 for each in plan["segments"])
