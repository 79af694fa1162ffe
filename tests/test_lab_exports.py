"""Exports as labs save them: whole sessions, with repeats, fixation checks and the files that lie beside them."""

import gzip
import json

import made
import numpy as np
import pandas as pd
import pytest

import gazecast
from gazecast.progress import Reporter

T = np.arange(200) / 100
X, Y = np.where(T < 1, 40.0, 120.0), np.where(T < 1, 20.0, 70.0)  # on a picture of 160×90
RIGHT = np.array([[0, 40, 20], [1000, 120, 70]])  # start_ms, x and y of each trial's fixations


class Notes(Reporter):
    def __init__(self):
        self.text = ""

    def note(self, message):
        self.text += message


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    made.write(folder / "a.mp4", [np.full((90, 160, 3), 60, np.uint8)] * 4, fps=2)
    return folder


@pytest.fixture
def prepare(tmp_path, clips):
    def run(files, media="", **options):
        for name, content in files.items():
            path = tmp_path / "logs" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else pd.DataFrame(content).to_csv(index=False)
            path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        gazecast.prepare_gaze(tmp_path / "logs", tmp_path / "set", media=clips / media, check=False, **options)
        return pd.read_csv(tmp_path / "set" / "fixations.csv", dtype={"observer": str})

    return run


def check(fixations, trials=1):
    assert fixations[["start_ms", "x", "y"]].to_numpy() == pytest.approx(np.tile(RIGHT, (trials, 1)), abs=21)
    assert fixations[["x", "y"]].to_numpy() == pytest.approx(np.tile(RIGHT[:, 1:], (trials, 1)), abs=1)


def block(start_ms, message="", lead_ms=0):
    lines = [f"START\t{start_ms - lead_ms} \tRIGHT\tSAMPLES"]
    lines += [f"{time}\t80.0\t45.0\t900.0\t..." for time in range(start_ms - lead_ms, start_ms, 10)]
    lines += [f"MSG\t{start_ms} {message}"] * bool(message)
    lines += [f"{start_ms + 10 * row}\t{X[row]}\t{Y[row]}\t900.0\t..." for row in range(len(T))]
    return "\n".join([*lines, f"END\t{start_ms + 2000} \tSAMPLES\n"])


FRAME, VARIABLE = "!V VFRAME 1 0 0 a.mp4", "MSG\t29000 !V TRIAL_VAR video a.mp4\n"


def test_an_eyelink_trial_that_is_run_again_is_another(prepare):
    trials = (f"MSG\t{start - 500} TRIALID 7\n" + block(start, FRAME, 300) for start in (10000, 20000))
    check(prepare({"p1.asc": "".join(trials)}), trials=2)


def test_a_fixation_check_within_an_eyelink_trial_is_no_gaze_on_its_video(prepare):
    check(prepare({"p1.asc": "MSG\t9000 TRIALID 1\n" + block(10000) + block(20000, FRAME, 300) + VARIABLE}))


def test_a_message_that_looks_like_an_onset_is_pointed_out(prepare):
    files, notes = {"p1.asc": "MSG\t9000 TRIALID 1\n" + block(10000, "VIDEO_ONSET", 300) + VARIABLE}, Notes()
    prepare(files, reporter=notes)
    assert "'VIDEO_ONSET'" in notes.text
    check(prepare(files, onset_message="VIDEO_ONSET"))


def test_data_viewers_fixations_start_with_the_video_and_not_the_trial(prepare):
    starts = np.r_[0, 720 + 440 * np.arange(3)]  # the video begins at 700 ms, and has 25 frames a second
    report = {
        "RECORDING_SESSION_LABEL": 9115.0,
        "TRIAL_INDEX": 1,
        "CURRENT_FIX_START": starts,
        "CURRENT_FIX_DURATION": 400,
        "CURRENT_FIX_X": 40,
        "CURRENT_FIX_Y": 20,
        "VIDEO_FRAME_INDEX_START": [".", 1, 12, 23],
        "VIDEO_NAME_START": [".", "a.xvd", "a.xvd", "a.xvd"],
    }
    fixations = prepare({"report.csv": report})
    assert fixations["start_ms"].tolist() == pytest.approx([20, 460, 900], abs=1)
    assert set(fixations["observer"]) == {"9115"}


def test_an_empty_column_of_videos_gives_way_to_the_trial_variables(prepare):
    report = {"TRIAL_INDEX": 1, "TIMESTAMP": 5e5 + 1e3 * T, "RIGHT_GAZE_X": X, "RIGHT_GAZE_Y": Y, "VIDEO_NAME": "."}
    check(prepare({"report.csv": report | {"file": "a.mp4", "path": "library/a.mp4"}}))


def test_tobiis_stimulus_that_is_shown_twice_in_a_row_has_two_trials(prepare):
    parts = []
    for start_ms in (5000, 7000):
        parts.append(pd.DataFrame({"Recording timestamp [ms]": [start_ms], "Event": "VideoStimulusStart"}))
        gaze = {"Sensor": "Eye Tracker", "Gaze point X": X, "Gaze point Y": Y, "Presented Media name": "a.mp4"}
        parts.append(pd.DataFrame({"Recording timestamp [ms]": start_ms + 1e3 * T, **gaze}))
    fixations = prepare({"export.csv": pd.concat(parts)})
    check(fixations, trials=2)
    assert fixations["trial"].tolist() == [1, 1, 2, 2]


@pytest.mark.parametrize("unit", ["", " [MCS px]"])
def test_tobii_glasses_count_pixels_of_the_scene_camera(prepare, unit):
    gaze = {"Sensor": "Eye Tracker", f"Gaze point X{unit}": 12 * X, f"Gaze point Y{unit}": 12 * Y}
    gaze = pd.DataFrame({"Recording timestamp [ms]": 1e3 * T, **gaze})
    gyroscope = pd.DataFrame({"Recording timestamp [ms]": 1e3 * T + 3, "Sensor": "Gyroscope", "Gyro X": 0.5})
    check(prepare({"p1.csv": pd.concat([gaze, gyroscope]).sort_values("Recording timestamp [ms]")}, "a.mp4"))


@pytest.mark.parametrize("onset_s", [5000, 700000])
def test_tobii_sdk_with_onsets_on_either_clock_and_tittas_flags(prepare, tmp_path, onset_s):
    (tmp_path / "trials.csv").write_text(f"onset_s,media\n{onset_s},a.mp4\n")
    log = {"device_time_stamp": 5e9 + 1e6 * T, "system_time_stamp": 7e11 + 1e6 * T}
    for eye, u, v, valid in (("left", 0.9, 0.9, False), ("right", X / 160, Y / 90, True)):
        point = f"{eye}_gaze_point"
        log |= {f"{point}_on_display_area_x": u, f"{point}_on_display_area_y": v, f"{point}_valid": valid}
    check(prepare({"p1.csv": log}, trials=tmp_path / "trials.csv"))


def test_pupil_cores_surface_has_the_annotations_and_the_name_of_its_recording(prepare):
    gaze = {"gaze_timestamp": T - 300, "x_norm": X / 160, "y_norm": 1 - Y / 90, "on_surf": True}
    files = {
        "anna/exports/000/surfaces/gaze_positions_on_surface_Screen.csv": gaze,
        "anna/exports/000/annotations.csv": {"timestamp": [-300.0], "label": "play a.mp4"},
    }
    fixations = prepare(files, onset_message="play")
    check(fixations)
    assert set(fixations["observer"]) == {"anna"}


NEON = {"section id": "s", "recording id": "r", "timestamp [ns]": 10**18 + np.arange(200) * 10**7}


def test_neons_blinks_are_no_gaze_and_a_scene_video_of_another_shape_has_its_own_pixels(prepare):
    shut = (T >= 0.8) & (T < 1)
    gaze = {"gaze x [px]": X, "gaze y [px]": np.where(shut, 85, Y), "worn": 1, "blink id": np.where(shut, 1, np.nan)}
    check(prepare({"p1/gaze.csv": NEON | gaze}, "a.mp4"))


@pytest.mark.parametrize(("options", "lead_ms"), [({}, 300), ({"onset_message": "clip.start"}, 0)])
def test_neons_sections_and_events_give_the_onset_and_the_observer(prepare, options, lead_ms):
    gaze = {"gaze position on surface x [normalized]": X / 160, "gaze position on surface y [normalized]": Y / 90}
    files = {
        "gaze.csv": NEON | gaze,
        "sections.csv": {"section id": ["s"], "wearer name": "W7", "section start time [ns]": 10**18 - 3 * 10**8},
        "events.csv": {
            "recording id": ["other", "r"],
            "timestamp [ns]": [10**18 + 10**9, 10**18],
            "name": "clip.start",
        },
    }
    fixations = prepare(files, "a.mp4", **options)
    check(fixations.assign(start_ms=fixations["start_ms"] - lead_ms))
    assert set(fixations["observer"]) == {"W7"}


def test_bids_takes_messages_and_fixations_from_its_physioevents(prepare):
    run = "sub-01/beh/sub-01_task-v_recording-eye1_physio"
    samples = pd.DataFrame({"t": 7e6 + 1e3 * T, "x": X, "y": Y}).to_csv(sep="\t", header=False, index=False)
    sidecar = {"Columns": ["timestamp", "x_coordinate", "y_coordinate"], "StartTime": -5, "timestamp": {"Units": "ms"}}
    events = "7000000\tn/a\tn/a\tGO a.mp4\n7000000\t0.5\tfixation\tn/a\n7001000\t0.3\tfixation\tn/a\n"
    files = {
        f"{run}.tsv.gz": samples,
        f"{run}.json": json.dumps(sidecar),
        f"{run}events.tsv.gz": events,
        "sub-01/beh/sub-01_task-v_recording-cardiac_physio.tsv.gz": samples,
        f"{run}events.json": json.dumps({"Columns": ["onset", "duration", "trial_type", "message"]}),
    }
    fixations = prepare(files, onset_message="GO", setup=gazecast.Setup(method="tracker"))
    check(fixations)
    assert fixations["duration_ms"].tolist() == pytest.approx([500, 300], abs=11)


def test_varjos_vectors_may_have_a_column_for_each_axis(tmp_path):
    gaze = {f"CombinedGazeForward{axis}": value for axis, value in zip("XYZ", (0, 0, 1), strict=True)}
    head = {f"HMDRotation{axis}": value for axis, value in zip("XYZW", (0, 0.5**0.5, 0, 0.5**0.5), strict=True)}
    pd.DataFrame({"CaptureTime": 1e9 * T, "GazeStatus": "VALID", **gaze, **head}).to_csv(tmp_path / "v.csv")
    assert gazecast.read_log(tmp_path / "v.csv")[0].points[0] == pytest.approx([0.75, 0.5])


def test_a_data_set_names_no_folder_or_file_of_its_logs(prepare, tmp_path):
    prepare({"Jane Roe/roe.csv": {"time": T, "x": X, "y": Y}}, "a.mp4", setup=gazecast.Setup(observer="p1"))
    assert not any("roe" in path.read_text().lower() for path in (tmp_path / "set").glob("*.csv"))


def test_a_spreadsheets_decimals_do_not_make_another_observer(prepare, tmp_path):
    log = {"observer": 7, "time": T, "x": X, "y": Y}
    prepare({"log.csv": log}, "a.mp4").assign(observer=7.0).to_csv(tmp_path / "set" / "fixations.csv", index=False)
    check(prepare({"log.csv": log}, "a.mp4"))


def test_a_folder_of_unconverted_recordings_says_how_to_convert_them(prepare):
    with pytest.raises(gazecast.InputError, match="edf2asc"):
        prepare({"p1.EDF": "binary"})
