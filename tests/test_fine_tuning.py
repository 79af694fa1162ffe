"""`gazecast train default` and `gazecast train omniavs`, on a user's own data."""

import subprocess
import sys

import made
import miniature
import numpy as np
import pandas as pd
import pytest
import studies

import gazecast
from gazecast.geometry import Plane, Sphere
from gazecast.networks.omniavs.checkpoint import read_checkpoint
from gazecast.training.appearance import _cells
from gazecast.training.config import RECIPES, DataConfig, read_config
from gazecast.training.data import split_for_training
from gazecast.training.run import TrainingRun


def squares(folder, count):
    """Stills with a red and a green square. Everybody looks at the green one."""
    random, rows = np.random.default_rng(0), []
    (folder / "media").mkdir(parents=True)
    for number in range(count):
        image = np.full((180, 320, 3), 110, "u1")
        green, red = np.column_stack([random.permutation([50, 110, 210, 270])[:2], random.integers(40, 140, 2)])
        for (x, y), colour in ((green, (90, 150, 90)), (red, (255, 0, 0))):
            image[y - 14 : y + 14, x - 14 : x + 14] = colour
        made.write_still(folder / f"media/{number}.png", image)
        rows += [(f"{number}.png", person, 300, *(green + random.normal(0, 5, 2))) for person in range(12)]
    table = pd.DataFrame(rows, columns=["media", "observer", "duration_ms", "x", "y"]).assign(start_ms=np.nan)
    table.to_csv(folder / "fixations.csv", index=False)
    index = {"media": table["media"].unique(), "width": 320, "height": 180, "start_s": 0, "end_s": 0}
    pd.DataFrame(index).to_csv(folder / "index.csv", index=False)
    return folder


def test_the_default_learns_a_study_and_its_file_runs_without_torch(tmp_path, command):
    study, config = squares(tmp_path / "study", 6), tmp_path / "quick.toml"
    config.write_text(
        'extends = "default"\ndata = [{path = "study", split = "auto", hold_out = 3}]\n'
        'training = {epochs = 1, steps = 16, batch_size = 1, learning_rate = 1e-3, accelerator = "cpu"}'
    )
    status, _, notes = command("train", config, "--out", tmp_path)
    scores = pd.read_csv(tmp_path / "model/left-out.csv").set_index("model")["nss"]
    assert status == 0 and scores["after"] > 1.05 * scores["before"]
    assert any(f"NSS {scores['before']:.2f} -> {scores['after']:.2f}" in line and "2 clips" in line for line in notes)
    script = "import sys, gazecast; gazecast.predict(*sys.argv[1:]); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, study / "media/0.png", tmp_path / "model/model.onnx"], check=True)

    fixations = pd.read_csv(study / "fixations.csv")
    fixations.assign(x=fixations["x"] + 1).to_csv(study / "fixations.csv", index=False)
    status, _, [line] = command("train", config, "--out", tmp_path)
    assert status == 2 and "other settings or data" in line


def test_the_omniavs_recipe_fits_the_shipped_checkpoint(tmp_path):
    [config] = read_config(RECIPES["omniavs"])
    run = TrainingRun(config, {"omniavs": config}, tmp_path, tmp_path)
    shipped = read_checkpoint(run._start_file).architecture
    assert run.start == "omniavs" and config.network.model_copy(update={"dropout": 0}) == shipped


def test_a_run_cannot_start_from_the_other_model(tmp_path):
    config = miniature.config(tmp_path / "a.toml", tmp_path, rest='start = "default"')
    with pytest.raises(gazecast.InputError, match='needs model = "default"'):
        gazecast.train(config, tmp_path)


def test_a_data_sets_own_other_splits_are_what_is_left_out(tmp_path):
    auto = DataConfig(path="", split="auto", hold_out=5)
    dataset = gazecast.open_dataset(studies.simulate(tmp_path / "split", {"": 1.0}, clips=4, seconds=1))
    names = [[each.name for each in part] for part in split_for_training(dataset, auto)]
    assert names == [["clip0.mp4", "clip2.mp4"], ["clip1.mp4", "clip3.mp4"]]
    with pytest.raises(gazecast.InputError, match="too few clips"):
        split_for_training(gazecast.open_dataset(squares(tmp_path / "one", 1)), auto)


@pytest.mark.parametrize("surface", [Plane(), Plane(9 / 16), Sphere()])
def test_the_cells_of_the_canvas_weigh_the_picture_by_area(surface):
    points, area = _cells(surface.canvas)
    assert area.shape == tuple(side // 4 for side in surface.canvas.shape)
    top_quarter = surface.row_weights(400)[:100].sum()
    assert area[points[..., 1] < 0.25].sum() / area.sum() == pytest.approx(top_quarter, abs=0.01)
