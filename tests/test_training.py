"""`gazecast train` in miniature."""

import os
import subprocess
import sys
import time

import made
import miniature
import numpy as np
import pandas as pd
import pytest
import studies
from safetensors.numpy import load_file

import gazecast
from gazecast.geometry import peak
from gazecast.models.default.weights import read_weights
from gazecast.training.config import RECIPES, read_config


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Everybody looks at the person who is heard."""
    return studies.simulate(tmp_path_factory.mktemp("study"), {"": 1.0}, clips=1, seconds=2, media=True)


def launch(config, out):
    environment = (
        os.environ | {"OMP_NUM_THREADS": "1"} | ({"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {})
    )
    return subprocess.Popen([sys.executable, "-m", "gazecast", "train", config, "--out", out], env=environment)


def difference(first, second):
    a, b = (load_file(folder / "model/model.safetensors") for folder in (first, second))
    return max(np.abs(a[key] - b[key]).max() for key in a)


def test_a_miniature_overfits_one_clip_and_works_as_a_model(tmp_path, study, command):
    training = {"epochs": 2, "steps": 30, "learning_rate": 0.02}
    test = f'test = [{{path = "{study.as_posix()}", split = "all"}}]'
    config = miniature.config(tmp_path / "a.toml", study, {"scales": [4, 1, 0.5]}, training, test)
    assert command("train", config, "--out", tmp_path)[0] == 0
    assert pd.read_csv(tmp_path / "results.csv")["cc"].item() > 0.8
    curve = pd.read_csv(next(tmp_path.glob("model/curves/*/metrics.csv")))["train_kl"]
    assert curve.iloc[-1] < curve.iloc[0]
    assert (
        command(
            "predict", study / "media/clip0.mp4", "--model", tmp_path / "model/model.safetensors", "--out", tmp_path
        )[0]
        == 0
    )
    assert made.mass_near(gazecast.load(tmp_path / "clip0.h5")[-1], 90) > 0.3
    status, _, [line] = command("train", miniature.config(config, study), "--out", tmp_path)
    assert status == 2 and "other settings" in line


def test_two_processes_match_one_whatever_the_cache_holds(tmp_path, study):
    training = {"optimiser": "sgd", "learning_rate": 0.1, "batch_size": 4, "views": 3}
    gazecast.train(miniature.config(tmp_path / "a.toml", study, training=training | {"cache_gb": 0}), tmp_path / "one")
    assert (
        launch(miniature.config(tmp_path / "b.toml", study, training=training | {"devices": 2}), tmp_path / "two").wait(
            200
        )
        == 0
    )
    assert difference(tmp_path / "one", tmp_path / "two") < 1e-5
    assert not (tmp_path / "one/features").exists() and any((tmp_path / "two/features").iterdir())


def test_a_killed_run_carries_on_exactly(tmp_path, study):
    config = miniature.config(
        tmp_path / "a.toml", study, {"dropout": 0.2}, {"epochs": 8, "steps": 5, "precision": "bf16-mixed"}
    )
    unbroken, killed = (launch(config, tmp_path / name) for name in ("whole", "broken"))
    while not (tmp_path / "broken/model/last.ckpt").exists() and killed.poll() is None:
        time.sleep(0.01)
    killed.kill()
    assert (killed.wait(), unbroken.wait(200)) == (-9, 0) and difference(tmp_path / "whole", tmp_path / "broken") > 0
    assert launch(config, tmp_path / "broken").wait(200) == 0
    assert difference(tmp_path / "whole", tmp_path / "broken") == 0


def test_fine_tuning_the_sound_on_staged_scenes_leaves_the_picture_alone(tmp_path):
    flat = studies.simulate(tmp_path / "flat", {"": 0.5}, spherical=False, clips=1, seconds=1, media=True)
    for number in range(2):
        made.write(
            tmp_path / f"talker{number}.mp4", made.mouthing(voice := made.voice(1, number), height=96), sound=voice
        )
        made.write_still(tmp_path / f"room{number}.png", made.panorama(seed=number))
    rest = """
    runs = [{name = "a"}, {name = "b", start = "a", training = {learn = "sound"}, data = [{path = "@scenes"}]}]
    scenes = {talkers = "talker*", panoramas = "room*", test_talkers = "talker1*", test_panoramas = "room1*", rooms = 1, test_rooms = 1}
    """  # noqa: E501
    trained = gazecast.train(
        miniature.config(tmp_path / "a.toml", flat, {"direction": True}, rest=rest), tmp_path / "runs"
    )
    first, second = (load_file(trained[name]) for name in "ab")
    assert {key.split(".")[0] for key in first if not np.array_equal(first[key], second[key])} == {
        "fusions",
        "directions",
    }
    seats = pd.read_csv(tmp_path / "runs/scenes/seats.csv").query("heard").set_index("media")
    for scene in gazecast.open_dataset(tmp_path / "runs/scenes"):
        seat = seats.loc[scene.name, ["azimuth_deg", "elevation_deg"]]
        assert made.degrees_between(peak(gazecast.sound_map(scene.open()).at(1)), *seat) < 5


def test_refitting_the_cues_learns_what_sound_does_in_a_study(tmp_path, study):
    trained = gazecast.train("cues", tmp_path, data=study)["cues"]
    before, after = read_weights(), read_weights(trained)
    assert (
        after["sphere video"]["direction"].gain > before["sphere video"]["direction"].gain
        and after["plane video"] == before["plane video"]
    )
    scores = gazecast.benchmark(study, ["default", trained])["ig"]
    assert scores[1] > scores[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[network]\nwidht = 3", "network.widht: no such setting"),
        ("[network]\nscales = [1, 3]", "powers of two"),
        ("[training]\nbatch_size = 3\ndevices = 2", "multiple of devices"),
        ('[training]\nloss = "likelihood"', "goes with"),
        ('runs = [{name = "a"}, {name = "A"}]', "name of its own"),
        ('name = "../elsewhere"', "name"),
        ("runs = 3", "must be a table"),
        ("network: {}", "not TOML"),
    ],
)
def test_a_wrong_configuration_is_named(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(f'data = [{{path = "x"}}]\n{text}')
    with pytest.raises(gazecast.InputError, match=cause):
        read_config(tmp_path / "a.toml")


def test_a_damaged_configuration_is_read_or_refused(tmp_path):
    random, refused = np.random.default_rng(0), 0
    for path in RECIPES.values():
        for _ in range(60):
            (tmp_path / "a.toml").write_bytes(made.damaged(path.read_bytes(), random))
            try:
                read_config(tmp_path / "a.toml")
            except gazecast.GazecastError:
                refused += 1
    assert refused > 100
