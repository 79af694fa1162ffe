"""The default model's training code, in miniature and without downloads."""

import made
import numpy as np
import pytest
import torch

from gazecast.geometry import Plane, peak
from gazecast.media import Layout, Picture
from gazecast.networks.appearance import AppearanceNet
from gazecast.perception.appearance import AppearanceNetwork
from gazecast.perception.faces import find_faces
from gazecast.training.engine import Schedule
from recipes.appearance import student
from recipes.appearance.collage import Collages, face_targets
from recipes.appearance.pictures import Source

FACE = np.array([[0.9, 100, 60, 160, 140, 130, 90, 132, 120]])


def source(kind="photo"):
    image = np.full((240, 320, 3), 60, "u1")
    image[60:140, 100:160] = 255
    gaze = Plane(4 / 3).density([130 / 320, 100 / 240], (60, 80), 0.02)
    return Source(kind, image, np.array([[0.4, 0.42]]), gaze, FACE)


def test_the_face_heads_target_reads_back_as_the_face():
    targets = face_targets(FACE, Plane().canvas.shape)
    logits = np.log((targets["heat"] + 1e-4) / (1.01 - targets["heat"]))
    [face] = find_faces(np.concatenate([logits[None], targets["shape"]]), Plane())
    assert face.box * [448, 256, 448, 256] == pytest.approx(FACE[0, 1:5], abs=1)
    assert (face.centre + face.mouth) * [448, 256] == pytest.approx(FACE[0, 7:], abs=1)


def test_collages_move_gaze_and_faces_with_the_picture():
    collages, checked = Collages([source()]), 0
    collages._faces = []
    for seed in range(20):
        sample = collages.make(np.random.default_rng(seed), (224, 288))
        brightness = sample["image"].mean(axis=2)
        for values in (sample["target"] * sample["known"], sample["heat"]):
            if values.max() >= 1:
                checked += 1
                assert Plane().sample(brightness, peak(values)) > 1.3 * np.median(brightness)
    assert checked > 30


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")
def test_a_student_trains_and_exports_what_prediction_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(student, "_SHAPES", ((64, 96),))
    network = AppearanceNet("mobilenetv3_large_100", (2, 3, 4), width=8, pretrained=False)
    before = network.readout.gaze[1].weight.clone()
    student.train_student(
        network, [source(), source("held_out")], Schedule(epochs=1, batch_size=2, accelerator="cpu"), 4, tmp_path
    )
    assert not torch.equal(before, network.readout.gaze[1].weight)
    student.export_student(network, tmp_path)
    image = made.texture(256, 448)
    expected = Plane().canvas.read(network(torch.from_numpy(image)[None])[0][0].detach().numpy())
    assert AppearanceNetwork(Plane(), tmp_path).run(Picture.from_rgb(image, Layout((256, 448)))).gaze == pytest.approx(
        expected, abs=1e-3
    )
