"""benchmarks/exports_peer.py loads the same files in pysaliency and pymovements themselves."""

import cv2
import h5py
import numpy as np
import pandas as pd
import pytest
import studies

import gazecast


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    pulls = {"mute": 0.5, "mono": 1}
    return studies.simulate(
        tmp_path_factory.mktemp("set"), pulls, spherical=False, clips=1, people=2, seconds=2, media=True
    )


def test_pysaliency_gets_frames_with_the_gaze_of_their_time(study, tmp_path, command):
    assert command("export", study, "--format", "pysaliency", "--out", tmp_path / "out")[0] == 0
    pictures, labels = (pd.read_csv(tmp_path / "out" / name) for name in ("stimuli.csv", "scanpaths.csv"))
    assert pictures["time_s"].tolist() == [0, 1]
    assert cv2.imread(str(tmp_path / "out" / pictures["file"][1])).shape == (360, 640, 3)
    expected = pd.read_csv(study / "fixations.csv").query("start_ms == 1000")
    with h5py.File(tmp_path / "out/fixations.hdf5") as file:
        second = file["train_ns"][:] == 1
        assert file["train_xs"][:][second, 0] == pytest.approx(expected["x"].to_numpy())
    assert labels["observer"][second].tolist() == expected["observer"].tolist()


def test_pymovements_gets_every_fixation_and_no_other_folder_is_replaced(study, tmp_path):
    for _ in range(2):
        gazecast.export(study, tmp_path / "out", format="pymovements")
    events = pd.read_json(tmp_path / "out/precomputed_events/events.jsonl", lines=True)
    expected = pd.read_csv(study / "fixations.csv")
    assert np.allclose(events["location"].tolist(), expected[["x", "y"]])
    assert np.allclose(events["offset"], expected["start_ms"] + expected["duration_ms"])
    with pytest.raises(gazecast.OutputError):
        gazecast.export(study, tmp_path, format="pymovements")
