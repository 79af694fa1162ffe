import shutil
import sys
import types

import cv2
import numpy as np
import pandas as pd
import pytest
import studies
from scipy import stats

import gazecast
from gazecast.evaluation.conventions import METRICS
from gazecast.evaluation.scoring import Scorer
from gazecast.evaluation.statistics import holm
from gazecast.geometry import Plane, Sphere, grid
from gazecast.reports.scores import latex, markdown

FRAMES = 20


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    return studies.simulate(
        tmp_path_factory.mktemp("set"), {"mute": 0.5, "mono": 0.95}, spherical=False, clips=2, media=True
    )


@pytest.fixture
def moving(tmp_path, flat):
    """Gaze that jumps with every frame, so that only the right frame's map scores."""
    folder = shutil.copytree(flat, tmp_path / "moving")
    rows = [(f"clip{n}.mp4", 1, 200 * frame, 200, 640 * spot(frame), 180) for n in (0, 1) for frame in range(FRAMES)]
    pd.DataFrame(rows, columns=["media", "observer", "start_ms", "duration_ms", "x", "y"]).to_csv(
        folder / "fixations.csv", index=False
    )
    return folder


def spot(frame):
    return 0.1 + 0.2 * (frame % 5)


def write_maps(folder, pattern, frames, first=1):
    for frame in frames:
        (path := folder / pattern.format(frame + first)).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), 255 * Plane().blob([spot(frame), 0.5], [0.03, 0.053], (112, 112)))


@pytest.mark.parametrize(
    ("pattern", "first", "skipped"),
    [
        ("clip0/{:04}.png", 1, 0),
        ("ema_predictions/clip0/{:05}.png", 0, 0),
        ("set/clip0/pred_sal_{:06}.jpg", 1, 8),
        ("CLIP0/{}.jpg", 1, 0),
    ],
)
def test_folders_of_other_tools_line_up_with_the_frames(tmp_path, moving, pattern, first, skipped):
    write_maps(tmp_path / "maps", pattern, range(skipped, FRAMES), first)
    write_maps((tmp_path / "maps" / pattern).parent, "overlay/{}.jpg", [0])
    [row] = gazecast.evaluate(tmp_path / "maps", moving, rate_hz=0).to_dict("records")
    assert (row["media"], row["frames"], row["frames_without_map"]) == ("clip0.mp4", FRAMES, skipped)
    assert row["cc"] == pytest.approx(1 - 7 * bool(skipped) / FRAMES, abs=0.02)


def test_too_few_maps_are_an_error_and_constant_ones_are_counted(tmp_path, moving, command):
    write_maps(tmp_path, "mine/{}.png", range(10))
    status, _, [line] = command("evaluate", tmp_path / "mine", moving, "--media", "clip1")
    assert status == 1 and "run to frame 10, but clip1.mp4 has 20" in line
    for frame in range(10, FRAMES):
        cv2.imwrite(str(tmp_path / f"mine/{frame + 1}.png"), np.zeros((9, 9), np.uint8))
    table = pd.read_csv(moving / "fixations.csv")
    table[table["start_ms"] > 0].to_csv(moving / "fixations.csv", index=False)
    status, out, _ = command(
        "evaluate", tmp_path / "mine", moving, "--media", "clip1", "--rate", 0, "--out", tmp_path / "a.csv"
    )
    [row] = pd.read_csv(tmp_path / "a.csv").to_dict("records")
    assert (status, row["frames"], row["frames_without_gaze"], row["constant_maps"]) == (0, 19, 1, 10)
    assert (row["convention"], row["seed"], row["negative_pool"]) == ("gazecast", 0, "fixations on 1 other media")
    assert "constant maps: up to 10" in out


def test_a_result_its_file_and_its_frames_score_alike(tmp_path, flat):
    gazecast.predict_files([flat / "media/clip0.mp4"], tmp_path, frames=True)
    given = (gazecast.load(tmp_path / "clip0.h5"), tmp_path / "clip0.h5", tmp_path, tmp_path / "clip0.frames")
    scores = [gazecast.evaluate(maps, flat)["nss"].item() for maps in given]
    assert scores[0] > 4 and scores == pytest.approx([scores[0]] * 4, rel=0.02)


def test_maps_of_stills_are_found_by_name(tmp_path):
    (tmp_path / "index.csv").write_text("media,width,height,end_s\na.jpg,100,100,0\nb.jpg,100,100,0\n")
    (tmp_path / "fixations.csv").write_text("media,observer,x,y\na.jpg,1,10,50\nb.jpg,1,30,50\n")
    for frame, name in enumerate("ab"):
        write_maps(tmp_path, f"maps/{name}.png", [frame])
    scores = gazecast.evaluate(tmp_path / "maps", tmp_path, convention="mit")
    assert (scores["sauc"].tolist(), scores["auc_judd"].min() > 0.99) == ([1, 1], True)


def test_values_on_an_icosphere(tmp_path, monkeypatch):
    dataset = studies.simulate(tmp_path / "set", {"mute": 1}, clips=2, media=True)
    points = grid((30, 60)).reshape(-1, 2)
    turn, polar = 2 * np.pi * points[:, 0], np.pi * points[:, 1]
    theirs = types.ModuleType("theirs")
    theirs.Node = type("Node", (), {"__module__": "theirs"})
    monkeypatch.setitem(sys.modules, "theirs", theirs)
    graph, nodes = theirs.Node(), [theirs.Node() for _ in points]
    for node, xyz in zip(
        nodes, np.c_[np.sin(polar) * np.cos(turn), np.sin(polar) * np.sin(turn), np.cos(polar)], strict=True
    ):
        node.xyz = list(xyz)
    graph.vertices = dict(enumerate(nodes))
    np.save(tmp_path / "graph_info_5.npy", {"house_5": graph})
    bumps = [np.exp(-((Sphere().distance(points, target) / 0.03) ** 2)) for target in studies.TARGETS]
    np.save(tmp_path / "Qin_test_presal.npy", np.repeat(bumps, 4, axis=0))
    right, wrong = gazecast.evaluate(tmp_path / "Qin_test_presal.npy", dataset)["cc"]
    assert right > 0.7 and wrong < 0


def test_the_command_writes_every_table_and_carries_on(tmp_path, flat, command, monkeypatch):
    arguments = ("benchmark", flat, "--models", "default", "--out", tmp_path, "--rate", 1)
    real, calls = Scorer.score, []

    def interrupted(*given):
        calls.append(given)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return real(*given)

    monkeypatch.setattr(Scorer, "score", interrupted)
    assert command(*arguments)[0] != 0 and not (tmp_path / "results.csv").exists()
    assert command(*arguments)[0] == 0 and len(calls) == 8 + 1
    results = pd.read_csv(tmp_path / "results.csv").set_index(["condition", "model"])
    assert list(results.loc["mono"].index) == ["default", "prior", "other observers"]
    assert results.loc["mono", "nss"].sort_values().index.tolist() == ["prior", "default", "other observers"]
    assert ((results["nss_low"] <= results["nss"]) & (results["nss"] <= results["nss_high"])).all()
    assert len(pd.read_csv(tmp_path / "clips.csv")) == 12 and cv2.imread(str(tmp_path / "speed.png")).std() > 0
    for name in ("results.md", "results.tex"):
        assert f"{results.loc[('mute', 'default'), 'nss']:.3f}" in (tmp_path / name).read_text()


def test_changed_gaze_is_scored_again_and_a_missing_clip_is_marked(tmp_path, moving):
    write_maps(tmp_path, "=a|b_%/clip0/{}.png", range(FRAMES))
    before = gazecast.benchmark(moving, [tmp_path / "=a|b_%"], tmp_path / "out")
    table = pd.read_csv(moving / "fixations.csv")
    table.assign(y=20).to_csv(moving / "fixations.csv", index=False)
    after = gazecast.benchmark(moving, [tmp_path / "=a|b_%"], tmp_path / "out")
    assert before["cc"][0] > 0.9 > 0 > after["cc"][0] and after["clips_failed"].tolist() == [1, 0, 0]
    assert r"=a\|b\_% (incomplete)" in markdown(after) and r"=a\textbar{}b\_\%" in latex(after)
    assert "\n'=a|b_%," in (tmp_path / "out/results.csv").read_text()


def stack(frames=range(FRAMES)):
    return np.array([Plane().blob([spot(frame), 0.5], [0.03, 0.053], (36, 64)) + 1e-3 for frame in frames])


def save_both(folder, maps, *, stacked=True):
    for name in ("clip0", "clip1"):
        (folder if stacked else folder / name).mkdir(parents=True, exist_ok=True)
        for file, values in {name: maps}.items() if stacked else ((f"{name}/{n}", m) for n, m in enumerate(maps)):
            np.save(folder / file, values)
    return folder


def shares(maps):
    return maps / maps.sum(axis=(1, 2), keepdims=True)


@pytest.mark.parametrize(
    ("transform", "stacked"),
    [
        (lambda maps: np.log(shares(maps)), False),
        (lambda maps: np.log(shares(maps) * 36 * 64)[:, None].astype(np.float16), True),
        (lambda maps: np.log2(shares(maps)), True),
        (lambda maps: np.log10(shares(maps) * 36 * 64), True),
        (lambda maps: np.log(maps) - 3, True),
        (lambda maps: np.where(maps > 1.01e-3, np.log(maps) + 2, -np.inf), False),
        (lambda maps: np.moveaxis(1e-5 * (maps - 2e-3), 0, -1), True),
    ],
)
def test_log_densities_score_like_densities(tmp_path, moving, transform, stacked):
    expected = gazecast.evaluate(save_both(tmp_path / "plain", stack()), moving, rate_hz=1)["nss"]
    found = gazecast.evaluate(save_both(tmp_path / "other", transform(stack()), stacked=stacked), moving, rate_hz=1)
    assert expected.min() > 10 and found["nss"].tolist() == pytest.approx(expected.tolist(), rel=0.01)


def test_z_scores_and_logits_must_be_declared(tmp_path, moving, command):
    maps = stack()
    save_both(tmp_path / "z", (maps - maps.mean()) / maps.std())
    save_both(tmp_path / "softmax", np.log(maps) + 3)
    for name, words in (("z", "look z-scored"), ("softmax", "could be z-scores or logits")):
        status, _, notes = command("evaluate", tmp_path / name, moving)
        assert status == 1 and words in notes[0] and "--scale" in notes[0]
    folders = [f"{tmp_path}/z:scale=signed", tmp_path / "softmax"]
    scores = gazecast.benchmark(moving, folders, scale="log", rate_hz=1, jobs=1)["nss"]
    assert scores[0] > 10 and scores[0] == pytest.approx(scores[1], rel=1e-4)


@pytest.mark.parametrize("stacked", [True, False])
def test_maps_of_every_nth_frame(tmp_path, moving, stacked):
    folder = save_both(tmp_path / "maps", stack(range(0, FRAMES, 3)), stacked=stacked)
    row = gazecast.evaluate(folder, moving, rate_hz=0).iloc[0]
    assert (row["read_as"], row["frames_without_map"]) == ("one map in 3 frames", 13)
    assert row["cc"] == pytest.approx(7 / FRAMES, abs=0.03)
    if not stacked:  # alone, it could have been cut off
        with pytest.raises(gazecast.InputError, match="--every 3"):
            gazecast.evaluate(folder / "clip0", moving)
        assert gazecast.evaluate(folder / "clip0", moving, rate_hz=0, every=3)["cc"].item() == row["cc"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_functions_and_objects_are_models(flat, jobs):
    def looks_at(x):
        values = Plane().blob([x, 0.5], [0.05, 0.09], (18, 32))
        return lambda image: values

    left, right = (gazecast.models.from_frames(looks_at(x), name="spot") for x in (0.25, 0.75))
    results = gazecast.benchmark(flat, [left, right], conditions="mono", rate_hz=1, jobs=jobs).set_index("model")
    assert list(results.index) == ["spot", "spot (2)", "prior", "other observers"]
    assert results.at["spot", "nss"] > 4 > 1 > results.at["spot (2)", "nss"]
    alone = gazecast.evaluate(looks_at(0.25), flat, condition="mono", rate_hz=1)
    assert alone["nss"].mean() == pytest.approx(results.at["spot", "nss"])


def test_paired_tests_see_a_small_lead_among_unlike_clips():
    random = np.random.default_rng(0)
    base = random.normal(3, 1, 12)
    scores = {"a": base + random.normal(0.1, 0.03, 12), "b": base, "c": base + random.normal(0, 0.03, 12)}
    clips = pd.DataFrame(scores).rename_axis("media").melt(var_name="model", value_name="nss", ignore_index=False)
    clips = clips.reset_index().assign(condition="all").reindex(columns=["model", "media", "condition", *METRICS])
    pairs = gazecast.compare_models(clips)
    assert (pairs["p_corrected"] < 0.05).tolist() == [True, True, False]
    assert pairs["p"][0] == pytest.approx(stats.ttest_rel(scores["a"], scores["b"]).pvalue)
    assert pairs["low"][0] < 0.1 < pairs["high"][0]
    assert holm([0.01, 0.04, np.nan, 0.03, 0.005]) == pytest.approx([0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True)
