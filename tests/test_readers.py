"""Each tracker's export in the forms that its maker documents, with gaze whose place and time are known."""

import bz2
import gzip
import json
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

import gazecast
from gazecast.eyetracking import readers

T = np.arange(200) / 100
FIRST = T < 1
U, V = np.where(FIRST, 0.25, 0.75), np.where(FIRST, 0.2, 0.6)
X, Y = 1000 * U, 500 * V  # on a screen of 1000×500
IDS = np.where(FIRST, 1, 2)
BLIND = (T > 0.4) & (T < 0.7)  # the left eye
SCREEN = gazecast.Setup(gazecast.Screen((1000, 500)))
YAW, PITCH = np.radians(40 * U), np.radians(-30 * V)
RIGHT, UP, AHEAD = np.sin(YAW) * np.cos(PITCH), np.sin(PITCH), np.cos(YAW) * np.cos(PITCH)


def cells(*axes):
    return [str(tuple(map(float, row))) for row in zip(*axes, strict=True)]


def both(fixation_x, fixation_y, **columns):
    return {fixation_x: X[[0, -1]], fixation_y: Y[[0, -1]], **columns}


FLAT = {
    "pro lab, each eye": {
        "Recording timestamp [μs]": 5e6 + 1e6 * T,
        "Gaze point left X [DACS px]": np.where(BLIND, 900, X),
        "Gaze point left Y [DACS px]": Y,
        "Gaze point right X [DACS px]": X,
        "Gaze point right Y [DACS px]": Y,
        "Validity left": np.where(BLIND, "Invalid", "Valid"),
        "Validity right": "Valid",
    },
    "pro lab, placed": {
        "Recording timestamp": 1e3 * T,
        "Gaze point X": 100 + X / 2,
        "Gaze point Y": 50 + Y / 2,
        "Presented Media position X (DACSpx)": 100,
        "Presented Media position Y (DACSpx)": 50,
        "Presented Media width": 500,
        "Presented Media height": 250,
    },
    "studio 2": {
        "Timestamp": 1e3 * T,
        "GazePointXLeft": np.where(BLIND, -1280, X),
        "GazePointYLeft": Y,
        "ValidityLeft": 4 * BLIND,
        "GazePointXRight": X,
        "GazePointYRight": Y,
        "ValidityRight": 1 * BLIND,
    },
    "sdk": {
        "device_time_stamp": 4e8 + 1e6 * T,
        "left_gaze_point_on_display_area": cells(np.where(BLIND, np.nan, U), V),
        "right_gaze_point_on_display_area": cells(U, V),
    },
    "sdk, split": {"system_time_stamp": 1e6 * T}
    | {"right_gaze_point_on_display_area_x": U, "right_gaze_point_on_display_area_y": V},
    "begaze samples": {"RecordingTime [ms]": 8e6 + 1e3 * T, "Category Group": "Eye"}
    | {"Point of Regard Right X [px]": X, "Point of Regard Right Y [px]": Y},
    "begaze events": both("Fixation Position X [px]", "Fixation Position Y [px]", Category="Fixation")
    | {"Event Start Trial Time [ms]": [0, 1000], "Event End Trial Time [ms]": [950, 1950]},
    "data viewer fixations": both(
        "CURRENT_FIX_X", "CURRENT_FIX_Y", CURRENT_FIX_START=[4, 1000], CURRENT_FIX_END=[950, 1950]
    ),
    "data viewer samples": {"TRIAL_INDEX": 1, "TIMESTAMP": 7e6 + 1e3 * T, "LEFT_GAZE_X": ".", "LEFT_GAZE_Y": "."}
    | {"RIGHT_GAZE_X": X, "RIGHT_GAZE_Y": Y},
    "core": {"gaze_timestamp": -300 + T, "norm_pos_x": U, "norm_pos_y": 1 - V, "confidence": 0.93},
    "core surface": {"gaze_timestamp": 3e5 + T, "x_norm": U, "y_norm": 1 - V, "on_surf": True, "confidence": 1.0},
    "core fixations on a surface": {"start_timestamp": [70.5, 70.5, 71.5], "duration": 900.5, "on_surf": True}
    | {"norm_pos_x": [0.25, 0.25, 0.75], "norm_pos_y": [0.8, 0.8, 0.4]},
    "neon reference image": {"timestamp [ns]": 1_754_690_230_000_000_000 + np.arange(200) * 10_000_000}
    | {"gaze position in reference image x [px]": X, "gaze position in reference image y [px]": Y},
    "gazepoint": {
        "TIME(2022/09/19 13:34:49.156)": T,
        "TIMETICK(f=10000000)": 1e7 * T,
        "BPOGX": U,
        "BPOGY": V,
        "BPOGV": 1,
    },
    "gazepoint fixations": {"TIME": [0.9, 1.9], "FPOGS": [0, 1], "FPOGD": 0.9, "FPOGID": [1, 2], "FPOGV": 1}
    | {"FPOGX": [0.25, 0.75], "FPOGY": [0.2, 0.6], "BPOGX": 0.5, "BPOGY": 0.5},
    "varjo base": {"relative_to_video_first_frame_timestamp": 1e9 * T, "status": 2}
    | {"gaze_projected_to_left_view_x": 2 * U - 1, "gaze_projected_to_left_view_y": 1 - 2 * V},
}
SPHERICAL = {
    "vive": {"time_stamp(ms)": (2**31 - 500 + 1e3 * T + 2**31) % 2**32 - 2**31, "eye_valid_L": np.where(BLIND, 24, 31)}
    | {"eye_valid_R": 31, "helmet_rot_x": 0, "helmet_rot_y": 360, "helmet_rot_z": 0}
    | {
        f"gaze_direct_L.{axis}": np.where(BLIND, 0.57, own)
        for axis, own in zip("xyz", (-RIGHT, UP, AHEAD), strict=True)
    }
    | {f"gaze_direct_R.{axis}": own for axis, own in zip("xyz", (-RIGHT, UP, AHEAD), strict=True)},
    "varjo": {"raw_timestamp": 1e18 + 1e9 * T, "status": 2, "HMD_rotation_x": 0, "HMD_rotation_y": np.sin(YAW / 2)}
    | {"HMD_rotation_z": 0, "gaze_forward_x": 0, "gaze_forward_y": UP, "gaze_forward_z": np.cos(PITCH)},
    "varjo example": {"CaptureTime": 1e12 + 1e9 * T, "GazeStatus": "VALID", "HMDRotation": "(0.0, 0.0, 0.0, 1.0)"}
    | {"CombinedGazeForward": cells(RIGHT, UP, AHEAD)},
}


def prepared(logs, setup=SCREEN, **options):
    return gazecast.prepare_gaze(logs, logs.parent / "set", setup=setup, **options)


def check(stimulus, places=((0.25, 0.2), (0.75, 0.6)), start_s=0.0):
    fixations = stimulus.fixations
    assert fixations.points == pytest.approx(np.array(places), abs=2e-3)
    assert fixations.onset_s == pytest.approx([start_s, start_s + 1], abs=0.025)


@pytest.mark.parametrize("name", FLAT | SPHERICAL)
def test_tables(tmp_path, name):
    table = pd.DataFrame((FLAT | SPHERICAL)[name])
    table.to_csv(tmp_path / "a.csv", index=False)
    [stimulus] = prepared(tmp_path / "a.csv")
    check(stimulus, *[] if name in FLAT else [np.c_[0.5 + YAW / np.pi / 2, 0.5 - PITCH / np.pi][[0, -1]]])
    text = table.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    (tmp_path / "b.csv").write_text("Exported today\n\n" + text.upper(), newline="")
    [first], [second] = (gazecast.read_log(tmp_path / each) for each in ("a.csv", "b.csv"))
    assert np.allclose(first.points, second.points, equal_nan=True) and np.allclose(first.times, second.times)


def asc(*, eyes="LEFT", samples=True, before=(), during=(), after=(), start=5000):
    lines = [*(f"MSG\t{start - 40} {text}" for text in before), f"START\t{start} \t{eyes}\tSAMPLES\tEVENTS"]
    lines += [f"SAMPLES\tGAZE\t{eyes}\tRATE\t 100.00", *(f"MSG\t{start + at} {text}" for at, text in during)]
    for time, x, y, blind in zip(start + 10 * np.arange(200 * samples), X, Y, BLIND, strict=False):
        eye = f"\t{x:7.1f}\t{y:7.1f}\t 900.0"
        lines.append(f"{time}" + ("\t   .\t   .\t    0.0" if blind else eye) * ("RIGHT" in eyes) + eye + "\t...")
    lines += [f"EFIX L   {start + at}\t{start + at + 940}\t950\t{X[at // 10]}\t{Y[at // 10]}\t900" for at in (0, 1000)]
    lines += [f"END\t{start + 2000} \tSAMPLES\tEVENTS\tRES\t  35.0\t  35.0"]
    return "\n".join([*lines, *(f"MSG\t{start + 2020} {text}" for text in after)]) + "\n"


COORDS = "** CONVERTED FROM a.edf\nMSG\t10 DISPLAY_COORDS 0 0 999 499\n"
RESAVED = {
    "as it is": lambda text: text,
    "lower case": str.lower,
    "windows": lambda text: text.replace("\n", "\r\n"),
    "commas": lambda text: text.replace("\t", ","),
    "decimal commas": lambda text: text.replace(".0\t", ",0\t"),
}


@pytest.mark.parametrize("form", [{}, {"eyes": "LEFT\tRIGHT"}, {"samples": False}], ids=["mono", "both", "events"])
@pytest.mark.parametrize("saved", RESAVED)
def test_eyelink(tmp_path, form, saved):
    (tmp_path / "a.asc").write_text(RESAVED[saved](COORDS + asc(**form)), newline="")
    [stimulus] = prepared(tmp_path / "a.asc", gazecast.Setup(method="tracker"))
    check(stimulus)
    assert stimulus.fixations.duration_s == pytest.approx([0.95, 0.95]) and stimulus.size == (1000, 500)
    assert stimulus.width_deg == pytest.approx(28, abs=0.1)


def test_eyelink_trials_come_from_its_messages(tmp_path):
    frames = [(540 + 40 * n, f"40 !V VFRAME {n + 1} 100 50 ..\\clips\\b.mp4") for n in range(3)]
    text = COORDS + asc(before=["TRIALID 7"], during=[(200, "!V IMGLOAD CENTER my a.png 500 250 500 250")])
    text += asc(start=9000, before=["TRIALID 8"], during=frames, after=["!V TRIAL_VAR condition mute"])
    text += asc(
        start=13000,
        before=["TRIALID 9"],
        during=[(300, "SYNCTIME")],
        after=["!V TRIAL_VAR file c.jpg", "!V TRIAL_VAR age old"],
    )
    (tmp_path / "a.asc").write_text(text)
    found = gazecast.read_log(tmp_path / "a.asc", columns="group=age")
    assert [(each.trial, each.media, each.condition, each.group, each.onset) for each in found] == [
        ("7", "my a.png", "", "", pytest.approx(5.2)),
        ("8", "..\\clips\\b.mp4", "mute", "", pytest.approx(9.5)),
        ("9", "c.jpg", "", "old", pytest.approx(13.3)),
    ]
    assert prepared(tmp_path / "a.asc")["my a"].fixations.points[-1] == pytest.approx([1, 0.7])


def test_smi_samples_are_cut_at_the_messages_that_name_a_stimulus(tmp_path):
    rows = [f"{10**9 + 10_000 * n}\tSMP\t1\t{X[n % 200]}\t{Y[n % 200]}" for n in range(400)]
    rows.insert(200, f"{10**9 + 1_999_990}\tMSG\t1\t# Message: the b.jpg")
    title = "## Subject:\tAnn\n## Calibration Area:\t1000\t500\n## \nTime\tType\tTrial\tR POR X [px]\tR POR Y [px]\n"
    (tmp_path / "a.txt").write_text(title + f"{10**9}\tMSG\t1\t# Message: a.jpg\n" + "\n".join(rows))
    dataset = prepared(tmp_path / "a.txt", gazecast.Setup())
    for name in ("a", "the b"):
        check(dataset[name])
    assert set(dataset.quality["observer"]) == {"Ann"}


@pytest.mark.parametrize("separator", ",\t;")
def test_smi_events_give_one_eye(tmp_path, separator):
    lines = [
        "[BeGaze]",
        "Table Header for Fixations:",
        "Event Type,Trial,Number,Start,End,Duration,Location X,Location Y",
    ]
    lines += ["UserEvent,1,1,7000000,# Message: a.avi", "Saccade L,1,1,7900000,8000000,100000,1,1,2,2"]
    lines += [f"Fixation {eye},1,1,{7 + n}000000,{7 + n}900000,900000,{X[-n]},{Y[-n]}" for n in (0, 1) for eye in "LR"]
    (tmp_path / "a.txt").write_text("\n".join(lines).replace(",", separator))
    check(prepared(tmp_path / "a.txt")["a"])


def test_data_viewer_trials_without_an_index_and_media_without_a_mapping(tmp_path):
    one = pd.DataFrame(FLAT["data viewer fixations"]).assign(RECORDING_SESSION_LABEL=9)
    pd.concat([one.assign(shown=name) for name in ("a.png", "a.png", "b.png")]).to_csv(tmp_path / "a.xls", sep="\t")
    assert prepared(tmp_path / "a.xls").quality[["media", "trial"]].values.tolist() == [
        ["a.png", "1"],
        ["a.png", "2"],
        ["b.png", "1"],
    ]


def test_bids_with_two_eyes_its_screen_and_its_stimuli(tmp_path):
    run = tmp_path / "study/sub-01/beh"
    run.mkdir(parents=True)
    screen = {
        "ScreenResolution": [1000, 500],
        "ScreenOrigin": ["bottom", "left"],
        "ScreenSize": [0.5, 0.25],
        "ScreenDistance": 0.6,
    }
    (tmp_path / "study/task-look_events.json").write_text(json.dumps({"StimulusPresentation": screen}))
    (tmp_path / "study/participants.tsv").write_text("participant_id\tage\nsub-01\t30\n")
    (run / "sub-01_task-look_events.tsv").write_text("onset\tduration\tstim_file\n3\t2\tclips/a.mp4\n6\t1\tn/a\n")
    for eye, shift in ((1, -20), (2, 20)):
        name = run / f"sub-01_task-look_recording-eye{eye}_physio"
        sidecar = {
            "Columns": ["timestamp", "x_coordinate", "y_coordinate"],
            "StartTime": 3,
            "timestamp": {"Units": "ms"},
        }
        name.with_suffix(".json").write_text(json.dumps(sidecar))
        np.savetxt(name.with_suffix(".tsv.gz"), np.c_[7e6 + 1e3 * T, X + shift, 500 - Y], "%.1f", "\t")
    dataset = prepared(tmp_path / "study", gazecast.Setup())
    check(dataset["a"])
    assert (dataset["a"].width_deg, dataset.quality["observer"].tolist()) == (45.24, ["sub-01"])


@pytest.mark.parametrize("form", ["json", "nested", "csv"])
def test_jspsych(tmp_path, form):
    samples = [{"x": 30 + x, "y": 10 + y, "t": 1000 * t} for t, x, y in zip(T, X, Y, strict=True)][::4]
    targets = {"#jspsych-video-stimulus": {"left": 30, "top": 10, "right": 1030, "bottom": 510}}
    trials = [
        {"stimulus": "<p>Hello</p>"},
        {"stimulus": ["v/a.mp4"], "webgazer_data": samples, "webgazer_targets": targets},
    ]
    trials = [trial | {"subject_id": "s7"} for trial in trials]
    cells = [
        {name: value if isinstance(value, str) else json.dumps(value) for name, value in each.items()}
        for each in trials
    ]
    texts = {
        "json": json.dumps(trials),
        "nested": json.dumps({"trials": trials}, indent=1),
        "csv": pd.DataFrame(cells).to_csv(),
    }
    (tmp_path / "a.txt").write_text(texts[form])
    dataset = prepared(tmp_path / "a.txt", gazecast.Setup())
    check(dataset["a"])
    assert dataset.quality["observer"].tolist() == ["s7"]


def test_a_neon_export_is_read_once_and_starts_with_its_scene_video(tmp_path):
    (folder := tmp_path / "export").mkdir()
    stamps = 1_754_690_230_000_000_000 + np.arange(200) * 10_000_000
    gaze = {"timestamp [ns]": stamps, "gaze x [px]": 1600 * U, "gaze y [px]": 1200 * V, "worn": 1.0, "fixation id": IDS}
    fixations = both("fixation x [px]", "fixation y [px]") | {
        "start timestamp [ns]": stamps[:2],
        "end timestamp [ns]": stamps[50:52],
    }
    tables = {"gaze": gaze, "fixations": fixations, "blinks": {"blink id": [1], "duration [ms]": 90}}
    for name, table in (
        tables | {"world_timestamps": {"section id": "a", "timestamp [ns]": stamps - 500_000_000}}
    ).items():
        pd.DataFrame(table).to_csv(folder / f"{name}.csv", index=False)
    (folder / "info.json").write_text("{}")
    [stimulus] = prepared(folder, gazecast.Setup(method="tracker"))
    check(stimulus, start_s=0.5)


def zipped(path, data):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.asc", data)


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zip"])
def test_compressed_logs_are_read_and_refused_when_cut_off(tmp_path, suffix):
    path, data = tmp_path / f"p1.asc{suffix}", (COORDS + asc()).encode()
    packers = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
    path.write_bytes(packers[suffix].compress(data)) if suffix in packers else zipped(path, data)
    [recording] = gazecast.read_log(path)
    assert (recording.observer, len(recording.times)) == ("p1", 200)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(gazecast.InputError, match="cannot be unpacked"):
        gazecast.read_log(path)


def test_damage_never_escapes_as_another_error(tmp_path):
    random = np.random.default_rng(0)
    texts = [COORDS + asc(during=[(9, "!V VFRAME 1 0 0 a.mp4")])[:900] + "\nEND\t6000\n"]
    texts += [pd.DataFrame(table).iloc[95:105].to_csv(index=False) for table in (FLAT | SPHERICAL).values()]
    read = 0
    for text in map(list, texts * 3):
        for place in random.integers(len(text), size=2):
            text[place] = random.choice([*'",;\t\n.-e1 (', ""])
        (tmp_path / "a.txt").write_text("".join(text))
        try:
            read += bool(gazecast.read_log(tmp_path / "a.txt"))
        except gazecast.InputError as error:
            assert "a.txt" in str(error)
    assert read > 5


def test_a_user_can_add_a_reader(tmp_path, monkeypatch):
    monkeypatch.setattr(readers, "_registered", {})

    def prepare(log):
        time, x, y = np.loadtxt(log.path, skiprows=1).T
        return log.with_roles(time=time, x=x, y=y)

    gazecast.register_reader(
        gazecast.Reader("acme", recognises=lambda _, lines: lines[:1] == ["ACME\n"], prepare=prepare)
    )
    np.savetxt(tmp_path / "a.txt", np.c_[T, X, Y], header="ACME", comments="")
    check(prepared(tmp_path / "a.txt").stimuli[0])


@pytest.mark.parametrize(
    ("log", "count"),
    [("eyelink", 12), ("gazepoint", 42), ("neon", 22), ("pupil-core", 36), ("tobii-pro-lab", 24), ("smi-events", 351)],
)
def test_real_exports_give_the_trackers_own_fixations(data, tmp_path, log, count):
    [stimulus] = gazecast.prepare_gaze(data / "trackers" / log, tmp_path, setup=gazecast.Setup(method="tracker"))
    assert len(stimulus.fixations) == count
