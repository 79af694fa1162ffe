"""Each layout, as a miniature whose gaze lies at a known place."""

import pickle

import cv2
import made
import numpy as np
import pandas as pd
import pytest
import studies
from scipy.io import savemat

import gazecast
from gazecast.geometry import Plane, peak

SHAPE, FRAMES = (36, 72), 4
PICTURE = made.panorama(160)


def place(frame):
    return np.array([(10.5 + 12 * frame) / 72, 12.5 / 36])


def fixation(frame):
    return (255 * Plane(2).count([place(frame)], SHAPE)).astype(np.uint8)


def density(frame):
    return cv2.normalize(Plane(2).density([place(frame)], SHAPE, 0.03), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def series(folder, pattern, make, first=1):
    for frame in range(FRAMES):
        path = folder / pattern.format(frame + first)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".mat":
            savemat(path, {"eyeMap": make(frame)})
        elif path.suffix == ".npy":
            np.save(path, make(frame))
        else:
            cv2.imwrite(str(path), make(frame) if make else PICTURE)


def video(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    made.write(path, [PICTURE] * FRAMES, fps=30, codec="mpeg4")


def avs_odv(root):
    for split, name in (("train", "1_04.mp4"), ("test", "3_21_I_S.mp4")):
        (root / f"{split}_list_1.txt").write_text(f"name frames fps\n{name} 4 30\r\n\n")
        series(root, f"frames/{name}/{{:04}}.jpg", None)
        series(root, f"maps/{name}/{{:04}}_e.jpg", density)
        series(root, f"fixation/{name}/{{:04}}_efix.png", fixation)
    return "test1", "3_21_I_S.mp4"


def yq_odv(root):
    for name in ("L01", "L03"):
        for pattern, make in (
            ("frame/{}/frame_{{}}.png", None),
            ("saliency_small/{}/{{}}.png", density),
            ("fixation/{}/{{}}.png", fixation),
        ):
            series(root, pattern.format(name), make, first=0)
    return "test", "L03"


def stavis(root):
    (root / "fold_lists").mkdir()
    for source, listed in (("AVAD", "train_2"), ("DIEM", "test")):
        (root / f"fold_lists/{source}_list_{listed}_fps.txt").write_text("clip 4 30.0\n")
        series(root, f"video_frames/{source}/clip/img_{{:05}}.jpg", None)
        series(root, f"annotations/{source}/clip/maps/eyeMap_{{:05}}.jpg", density)
        series(root, f"annotations/{source}/clip/fixMap_{{:05}}.mat", fixation)
    (root / "video_audio/DIEM/clip").mkdir(parents=True)
    made.write_wave(root / "video_audio/DIEM/clip/clip.wav", made.voice(0.2)[None])
    return "test2", "DIEM/clip"


def dhf1k(root):
    for number in (1, 601):
        video(root / f"video/{number:03}.AVI")
        series(root, f"annotation/{number:04}/maps/{{:04}}.png", density)
        series(root, f"annotation/{number:04}/fixation/{{:04}}.png", fixation)
    return "val", "601.AVI"


def zhang_odv(root):
    names = ["1", "2", "3", "4"]
    for name in names:
        series(root, name + "/{}.jpg", None)
        series(root, name + "/{}_gt.npy", density)
    (root / "vinfo.pkl").write_bytes(
        pickle.dumps({name: {str(n + 1): [tuple(place(n))] for n in range(FRAMES)} for name in names})
    )
    return "test", None


def pvs_hm(root):
    angles = np.array([[90 - 180 * place(n // 2)[1], 180 - 360 * place(n // 2)[0]] for n in range(2 * FRAMES)])
    savemat(root / "FULLdata_per_video_frame.mat", {"A380": angles, "Guitar": angles})
    for name in ("A380", "Guitar"):
        video(root / f"{name}.mp4")
    return "test", "Guitar"


def av_hm(root):
    video(root / "idol.mp4")
    (root / "ambix/idol").mkdir(parents=True)
    rows = [(frame / 30, *place(frame)) for frame in range(FRAMES)]
    pd.DataFrame(rows, columns=["time", "2dmu", "2dmv"]).to_csv(root / "ambix/idol/7.csv", index=False)
    return "all", "idol"


def densities(root):
    video(root / "a.mp4")
    np.savez(root / "a.npz", times=np.arange(FRAMES) / 30, gaze=[density(frame) for frame in range(FRAMES)])
    return "all", "a.mp4"


@pytest.mark.parametrize("layout", [avs_odv, yq_odv, stavis, dhf1k, zhang_odv, pvs_hm, av_hm, densities])
def test_layouts(tmp_path, layout):
    split, name = layout(tmp_path)
    [stimulus] = dataset = gazecast.open_dataset(tmp_path).split(split)
    assert stimulus.name == (name or stimulus.name)
    assert stimulus.times() == pytest.approx(np.arange(FRAMES) / 30, abs=1e-3)
    moment = stimulus.gaze.at(2 / 30 + 0.001)
    assert peak(stimulus.density(moment, SHAPE)) == pytest.approx(place(2), abs=0.02)
    assert moment.points == pytest.approx(np.array([place(2)] * (layout is not densities)).reshape(-1, 2))
    assert stimulus.surface.name == ("plane" if layout in (stavis, dhf1k) else "sphere")
    assert (stimulus.open().track is not None) == (layout is stavis)
    assert gazecast.benchmark(dataset, "prior", rate_hz=0)["frames"][0] == FRAMES


def test_a_density_in_place_of_fixations_is_refused(tmp_path):
    dhf1k(tmp_path)
    series(tmp_path, "annotation/0001/fixation/{:04}.png", density)
    with pytest.raises(gazecast.InputError, match="looks like a density"):
        gazecast.open_dataset(tmp_path)["001"].gaze.at(0)


def test_seeded_splits(tmp_path):
    dataset = gazecast.open_dataset(studies.simulate(tmp_path, {"mute": 1}, clips=162, people=1, seconds=1))
    splits = [[{each.name for each in part} for part in pair] for pair in dataset.random_splits(seed=3)]
    assert [(len(train), len(test), len(train | test)) for train, test in splits] == [(132, 30, 162)] * 3
    assert splits[0][1] != splits[1][1] == {each.name for each in dataset.split("random-test2", seed=3)}
    with pytest.raises(gazecast.UsageError, match="train, val, all"):
        dataset.split("test")


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("fixations.csv", lambda t: t.assign(x=t.x / 720, y=t.y / 360), "not shares"),
        ("fixations.csv", lambda t: t.assign(x=t.y, y=t.x), "swapped"),
        ("fixations.csv", lambda t: t.assign(duration_ms=0.48), "seconds"),
        ("fixations.csv", lambda t: t.assign(start_ms=np.nan), "line 2, is on a video"),
        ("fixations.csv", lambda t: t.replace("clip1.mp4", "clip9.mp4"), "'clip9.mp4', which index.csv does not list"),
        ("index.csv", lambda t: t.assign(width=360), "Check its size"),
        ("index.csv", lambda t: t.replace("clip1.mp4", "clip0.mp4"), "line 3, lists its media again"),
        ("index.csv", lambda t: t.drop(columns="height"), "needs the columns media, width, height"),
    ],
)
def test_wrong_tables_name_their_cause(tmp_path, file, change, cause):
    path = studies.simulate(tmp_path, {"mute": 0.4}) / file
    change(pd.read_csv(path)).to_csv(path, index=False)
    with pytest.raises(gazecast.InputError, match=cause):
        gazecast.open_dataset(tmp_path)
