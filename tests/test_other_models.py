"""Other people's models: functions, objects, entry points and ONNX files."""

import made
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import gazecast
from gazecast.geometry import peak
from gazecast.models import from_frames

SPOT = (0.75, 0.25)


def picture(x=SPOT[0], y=SPOT[1]):
    """A red spot on grey, with a blue one across from it."""
    image = np.full((72, 128, 3), 40, np.uint8)
    image[round(72 * y) - 4 :][:8, round(128 * x) - 4 :][:, :8] = (250, 40, 40)
    image[50:58, 28:36] = (40, 40, 250)
    return image


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return made.write(tmp_path_factory.mktemp("models") / "spot.mp4", [picture()] * 12, fps=12)


def redness(image):
    return (image[..., 0] / 255.0) ** 4 + 0.01


@pytest.mark.parametrize(
    "returned",
    [
        lambda values: 1e9 * values,
        lambda values: np.log(values / values.sum()),
        lambda values: np.log(values / values.mean()),
        lambda values: values[None, None].tolist(),
        lambda values: np.kron(values, np.ones((3, 2))),
    ],
)
def test_every_way_of_giving_a_density_gives_the_same_maps(video, returned):
    plain = gazecast.predict(video, from_frames(redness))
    result = gazecast.predict(video, from_frames(lambda image: returned(redness(image)), name="mine"))
    assert (len(result), result.provenance["model"], plain.provenance["model"]) == (12, "mine", "redness")
    assert plain[5].mean() == pytest.approx(1) and peak(plain[5]) == pytest.approx(SPOT, abs=0.06)
    assert result[5] == pytest.approx(plain[5], rel=1e-3)


def test_z_scores_keep_their_correlation_and_a_constant_is_uniform(video):
    plain = gazecast.predict(video, redness)[0]
    scored = gazecast.predict(video, lambda image: (redness(image) - 0.02) / 0.05)[0]
    assert made.correlation(plain, scored) > 0.9999 and scored.min() > 0
    assert (gazecast.predict(video, lambda image: np.zeros((4, 4)))[0] == 1).all()


@pytest.mark.parametrize(
    ("returned", "cause"), [(None, "2-D"), (np.ones((4, 4, 3)), "4, 4, 3"), ([[np.nan, 1]], "NaN")]
)
def test_what_is_no_map_is_named(video, returned, cause):
    with pytest.raises(gazecast.GazecastError, match=cause):
        gazecast.predict(video, lambda image: returned)


def test_a_function_of_several_frames_gets_consecutive_ones(tmp_path):
    path = made.write(tmp_path / "a.mp4", [picture(0.2 + 0.05 * n) for n in range(12)], fps=24)
    seen = []

    def note(images):
        seen.append([peak(redness(image))[0] for image in images])
        return redness(images[-1])

    gazecast.predict(path, from_frames(note, frames=3, size=(256, 144)))
    expected = 0.2 + 0.05 * np.array([[0, 0, 0], [2, 3, 4], [6, 7, 8]])
    assert np.array(seen) == pytest.approx(expected, abs=0.035)


class Sparse:
    name = "sparse"

    def estimates(self, clip):
        for time, frame in clip.pictures(4):
            if time > 0.1:
                yield round(time, 3), 255 * redness(frame.rgb((36, 64)))


def test_an_object_may_map_some_frames_only(video):
    result = gazecast.predict(video, Sparse())
    assert result.times == pytest.approx(np.arange(12) / 12) and result.provenance["model"] == "sparse"
    assert [density.mean() for density in result] == pytest.approx([1] * 12)


def test_models_can_be_named_by_a_package_or_by_registering(video, tmp_path, monkeypatch, command):
    (tmp_path / "lab_models.py").write_text("def red(image):\n    return image[..., 0]\n")
    (tmp_path / "lab-1.dist-info").mkdir()
    (tmp_path / "lab-1.dist-info/METADATA").write_text("Name: lab\nVersion: 1\n")
    (tmp_path / "lab-1.dist-info/entry_points.txt").write_text("[gazecast.models]\nLabRed = lab_models:red\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(gazecast.models.registry, "_registered", {})
    assert "labred" in command("models")[1]
    gazecast.models.register(Sparse())
    for name in ("labred", "sparse"):
        assert command("predict", video, "--model", name, "--out", tmp_path / name)[0] == 0
        assert peak(gazecast.load(tmp_path / name / "spot.h5")[0]) == pytest.approx(SPOT, abs=0.06)
    with pytest.raises(gazecast.UsageError):
        gazecast.models.register(from_frames(redness, name="default"))


def test_results_are_reused_only_for_a_model_that_states_its_version():
    version_of = gazecast.models.version_of
    model = from_frames(redness)
    assert version_of(model) != version_of(model)
    assert version_of(from_frames(redness, version="1")) == version_of(from_frames(redness, version="1"))


def export(path, layout, shape, kind=TensorProto.FLOAT, metadata=()):
    """A network that gives the first channel of each picture."""
    nodes = [
        helper.make_node("Cast", ["x"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Gather", ["floats", "first"], ["y"], axis=layout.index("c")),
    ]
    ends = [helper.make_tensor_value_info("x", kind, shape)], [helper.make_tensor_value_info("y", 1, None)]
    graph = helper.make_graph(nodes, "first channel", *ends, [numpy_helper.from_array(np.array(0), "first")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, dict(metadata))
    onnx.save(model, path)
    return path


@pytest.mark.parametrize(
    ("layout", "shape", "kind"),
    [
        ("nchw", [1, 3, 48, 64], TensorProto.FLOAT),
        ("nchw", ["n", 3, "h", "w"], TensorProto.FLOAT16),
        ("nchw", [2, 3, 48, 64], TensorProto.FLOAT),
        ("nhwc", [1, 48, 64, 3], TensorProto.UINT8),
        ("hwc", [48, 64, 3], TensorProto.FLOAT),
        ("ncthw", [1, 3, 4, 48, 64], TensorProto.FLOAT),
        ("ntchw", [1, 5, 3, 48, 64], TensorProto.FLOAT),
        ("nthwc", [1, 2, 48, 64, 3], TensorProto.UINT8),
    ],
)
def test_a_graph_says_what_it_takes(video, tmp_path, layout, shape, kind):
    result = gazecast.predict(video, export(tmp_path / "net.onnx", layout, shape, kind))
    assert peak(result[7]) == pytest.approx(SPOT, abs=0.06) and result.provenance["model"] == "net.onnx"


def test_options_say_the_rest(video, tmp_path):
    path = export(tmp_path / "net.onnx", "nchw", [1, 3, "h", "w"], metadata={"gazecast.channels": "BGR"})
    assert peak(gazecast.predict(video, path)[0]) == pytest.approx((0.25, 0.75), abs=0.06)
    result = gazecast.predict(video, f"{path}:channels=rgb:size=128x72:pixels=imagenet:scale=log")
    red = next(gazecast.open_clip(video).pictures(1))[1].rgb((72, 128))[..., 0] / 255
    expected = np.exp(red / 0.229)
    assert result[0] == pytest.approx(expected / expected.mean(), rel=1e-3)
    for wrong in ("colour=red", "pixels=raw", "layout=ncthw", "output=z"):
        with pytest.raises(gazecast.UsageError):
            gazecast.predict(video, f"{path}:{wrong}")


def test_a_file_that_is_no_network_gets_one_line(video, tmp_path, command):
    (tmp_path / "net.onnx").write_text("not a network")
    status, _, [line] = command("predict", video, "--model", tmp_path / "net.onnx", "--out", tmp_path)
    assert status == 1 and "net.onnx" in line
