"""The appearance network's training code, in miniature and without downloads."""

import made
import numpy as np
import pytest
import torch

from gazecast.geometry import Plane, peak
from gazecast.media import Layout, Picture
from gazecast.networks.appearance import AppearanceNet
from gazecast.perception.appearance import NETWORK, AppearanceNetwork
from gazecast.perception.faces import find_faces, mirror_face_output
from gazecast.perception.runtime import WEIGHTS
from gazecast.training.engine import Schedule
from gazecast.training.export import export_appearance
from recipes.appearance import student
from recipes.appearance.collage import Collages
from recipes.appearance.face_targets import face_targets
from recipes.appearance.pictures import Example
from recipes.appearance.teacher import COMPONENTS

FACE = np.array([[1, 100, 60, 160, 140, 126, 90, 132, 120.0]])
LINES = [np.full((20, 100, 2), 255, "u1")]


def example():
    image = np.full((240, 320, 3), 60, "u1")
    image[60:140, 100:160] = 255
    gaze = Plane(4 / 3).density([130 / 320, 100 / 240], (60, 80), 0.02)
    labels = {"features": np.ones((4, 5, COMPONENTS)), "maybe_text": np.zeros((4, 5), "f")}
    return Example("photos", "a", image, faces=FACE, gaze=gaze, **labels)


def test_the_face_heads_target_reads_back_as_the_face_and_as_its_mirror_image():
    targets = face_targets(FACE, Plane().canvas.shape)
    logits = np.log((targets["heat"] + 1e-4) / (1.01 - targets["heat"]))
    output = np.concatenate([logits[None], targets["shape"]])
    [face], [mirrored] = find_faces(output, Plane()), find_faces(mirror_face_output(output), Plane())
    places = np.r_[face.box, face.centre + face.eyes, face.centre + face.mouth]
    assert places * np.tile([448, 256], 4) == pytest.approx(FACE[0, 1:], abs=1)
    assert (mirrored.centre + mirrored.mouth) * [448, 256] == pytest.approx([448 - 132, 120], abs=1)


def test_collages_move_gaze_and_faces_with_the_picture():
    collages, checked = Collages([example()], LINES), 0
    for seed in range(30):
        sample = collages.make(np.random.default_rng(seed), (224, 288))
        if sample["tile"].any() or sample["known"].mean() < 0.9:
            continue  # other tiles and pasted patches have other light
        brightness = sample["image"].mean(axis=2)
        for values in (sample["gaze"] * sample["known"], sample["heat"]):
            if values.max() >= 1:
                checked += 1
                assert Plane().sample(brightness, peak(values)) > 1.3 * np.median(brightness)
    assert checked > 10


@pytest.mark.parametrize(("kernel", "stride"), [(5, 1), (5, 2), (3, 2)])
def test_the_fast_depthwise_convolution_has_the_usual_gradient(kernel, stride):
    layer = torch.nn.Conv2d(4, 4, kernel, stride, kernel // 2, groups=4, bias=False)
    inputs = torch.randn(2, 4, 8, 12, requires_grad=True)
    [expected] = torch.autograd.grad(layer(inputs).square().sum(), inputs)
    student.speed_up(layer)
    assert torch.allclose(torch.autograd.grad(layer(inputs).square().sum(), inputs)[0], expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")
def test_a_student_trains_and_exports_what_prediction_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(student, "EPOCH_SIZE", 4)
    trainee = student.Student(pretrained=False)
    before = trainee.network.readout.text[1].weight.clone()
    schedule = Schedule(epochs=1, batch_size=2, accelerator="cpu")
    student.train_student(trainee, Collages([example()], LINES), schedule, ((128, 160),), tmp_path)
    assert not torch.equal(before, trainee.network.readout.text[1].weight)
    export_appearance(trainee.network, tmp_path / NETWORK)
    assert_runs_alike(trainee.network, tmp_path)


def test_the_shipped_file_gives_back_its_torch_network():
    assert_runs_alike(AppearanceNet.from_onnx(WEIGHTS / NETWORK), WEIGHTS)


def assert_runs_alike(network, folder):
    image = made.texture(256, 448)
    expected = Plane().canvas.read(network(torch.from_numpy(image)[None]).gaze[0].detach().numpy())
    found = AppearanceNetwork(Plane(), folder).run(Picture.from_rgb(image, Layout((256, 448))))
    assert found.gaze == pytest.approx(expected, abs=1e-3)
