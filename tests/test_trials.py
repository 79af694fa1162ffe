"""Clocks, validity, trials, quality, and adding to a data set."""

from concurrent.futures import ThreadPoolExecutor

import made
import numpy as np
import pandas as pd
import pytest

import gazecast
from gazecast.progress import Reporter
from gazecast.saliency.estimates import Estimate

T = np.arange(300) / 100
PLACES = np.array([[40.0, 30], [120, 60], [70, 20]])  # on a picture of 160×90, for a second each
X, Y = PLACES.repeat(100, axis=0).T
GAZE = {"x": X, "y": Y}


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for name in "ab":
        made.write(folder / f"{name}.mp4", [np.full((90, 160, 3), 60, np.uint8)] * 20, fps=2)
    return folder


@pytest.fixture
def prepare(tmp_path, clips):
    def run(table, name="p1.csv", media="a.mp4", setup=None, **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pd.DataFrame(table).to_csv(tmp_path / name, index=False)
        setup = gazecast.Setup(projection="flat", **setup or {})
        return gazecast.prepare_gaze(tmp_path / name, tmp_path / "set", media=clips / media, setup=setup, **options)

    return run


def text(seconds, form):
    return (pd.Timestamp("2026-03-01 23:59:58") + pd.to_timedelta(seconds.round(3), "s")).strftime(form)


LISTED = {"x": PLACES[:, 0], "y": PLACES[:, 1]}
CLOCKS = {
    "on the video's clock": ({"time_s": T + 2.5, **GAZE}, 2.5),
    "starts in s, durations in ms": ({"start": [5.0, 6, 7], "duration": 950.5, **LISTED}, 5),
    "starts in ns": ({"start [ns]": [0, 1e9, 2e9], "duration [ms]": 950, **LISTED}, 0),
    "an end in another unit": ({"start_s": [1, 2, 3], "end_ms": [1900, 2900, 3900], **LISTED}, 1),
    "named ticks": ({"time(100ns)": 1e14 + 1e7 * T, **GAZE}, 0),
    "dates in ticks": ({"time": 637 * 10**15 + 100_000 * np.arange(300), **GAZE}, 0),
    "negative": ({"time_ms": 1e3 * T - 1.5e6, **GAZE}, 0),
    "after the video's end": ({"time_s": T + 400, **GAZE}, 0),
    "over midnight": ({"time": text(T, "%H:%M:%S.%f"), **GAZE}, 0),
    "dates": ({"time": text(T, "%d/%m/%Y %I:%M:%S,%f %p"), **GAZE}, 0),
    "bursts": ({"time_ms": np.arange(300) // 4 * 40 + 30 + np.arange(300) % 4 / 10, **GAZE}, 0),
    "equal stamps": ({"time_ms": np.arange(300) // 3 * 30 + 20, **GAZE}, 0),
}


@pytest.mark.parametrize("name", CLOCKS)
def test_clocks(prepare, name):
    columns, start_s = CLOCKS[name]
    fixations = prepare(columns)["a"].fixations
    assert fixations.start_s == pytest.approx(start_s + np.arange(3), abs=0.025)
    assert fixations.duration_s == pytest.approx([0.95] * 3, abs=0.06)


@pytest.mark.parametrize(("first_s", "offset_s"), [(400, -399.5), (-2000, 2000.5), (50_000, 0.5)])
def test_an_offset_is_not_applied_on_top_of_a_move_that_it_replaces(prepare, first_s, offset_s):
    assert prepare({"time_s": T + first_s, **GAZE}, setup={"offset_s": offset_s})["a"].fixations.start_s[0] == 0.5


def test_a_clip_that_is_shown_twice_has_two_trials_from_zero(prepare):
    columns = {"time_s": np.r_[T + 5, T + 17, T + 29], "x": np.tile(X, 3), "y": np.tile(Y, 3)}
    fixations = prepare(columns | {"media": np.repeat(["a.mp4", "b.mp4", "a.mp4"], 300)}, media=".")["a"].fixations
    assert (fixations.trials.tolist(), fixations.start_s.round(1).tolist()) == ([*"111222"], [0, 1, 2] * 2)


@pytest.mark.parametrize(
    "table", ["media,onset\na,1.5\nb,6", "Stimulus;Onset (ms);observer\nb.mp4;6000;P1\na.mp4;1500;P1\na.mp4;9;P2"]
)
def test_onsets_come_from_a_table(prepare, tmp_path, table):
    columns = {"media": np.repeat(["a.mp4", "b.mp4"], 3), "start_ms": [1600, 2600, 3600, 6100, 7100, 8100], "dur": 900}
    columns |= {name: np.tile(values, 2) for name, values in LISTED.items()}
    with pytest.raises(gazecast.InputError, match="--trials"):
        prepare(columns, media=".")
    (tmp_path / "trials.csv").write_text(table)
    for stimulus in prepare(columns, media=".", trials=tmp_path / "trials.csv"):
        assert stimulus.fixations.start_s == pytest.approx([0.1, 1.1, 2.1])


def test_onsets_come_from_messages(prepare):
    messages = pd.DataFrame({"time": [500, 1500, 2000], "x": ["SHOW a.mp4", "hide", "SHOW b.mp4"]})
    columns = pd.concat([pd.DataFrame({"time": 1000 * T, **GAZE}), messages]).sort_values("time")
    dataset = prepare(columns, media=".", onset_message="show *.mp4", end_message="hide")
    assert dataset.quality[["media", "duration_s", "fixations"]].values.tolist() == [["a.mp4", 1, 2], ["b.mp4", 1, 1]]
    with pytest.raises(gazecast.InputError, match="'hide'"):
        prepare(columns, onset_message="video_on")


def test_a_fixation_out_of_turn_is_sorted_but_a_second_list_is_refused(prepare):
    table = pd.DataFrame({"start_ms": np.roll(250 * np.arange(30), 1), "dur": 240, "x": 40, "y": 30})
    assert prepare(table)["a"].fixations.start_s.tolist() == (np.arange(30) / 4).tolist()
    with pytest.raises(gazecast.InputError, match="line 32, goes back in time"):
        prepare(pd.concat([table.sort_values("start_ms")] * 2))


BAD = (T > 1) & (T < 2)


@pytest.mark.parametrize(
    ("flag", "options"),
    [
        (~BAD, {}),
        (np.where(BAD, 0.3, 0.9), {}),
        (np.where(BAD, 1, 2), {"valid_codes": "2,3"}),
        (np.where(BAD, 0.7, 1), {"min_confidence": 0.8}),
    ],
)
def test_an_invalid_eye_is_not_averaged_in(prepare, flag, options):
    columns = {"t": T, "lx": np.where(BAD, 5000, X), "rx": X, "y": Y, "l": flag, "r": flag[0]}
    dataset = prepare(columns, columns="time=t,x=lx|rx,y=y,valid=l|r", **options)
    assert dataset["a"].fixations.points * (160, 90) == pytest.approx(PLACES)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"x": X - 80, "y": 45 - Y}, {"origin": "centre"}),
        ({"u": X / 160 - 0.5, "v": Y / 90 - 0.5}, {"origin": "center", "columns": "time=time,u=u,v=-v"}),
        ({"x": X, "y": 90 - Y}, {"origin": "bottom-left"}),
    ],
)
def test_origins(prepare, columns, options):
    assert prepare({"time": T, **columns}, **options)["a"].fixations.points * (160, 90) == pytest.approx(PLACES)


def test_two_eyes_straight_ahead_or_across_the_seam_are_valid(tmp_path):
    pd.DataFrame({"t": T, "l": 179.0 * BAD, "r": -179.0 * BAD, "up": 0}).to_csv(tmp_path / "a.csv", index=False)
    [recording] = gazecast.read_log(tmp_path / "a.csv", columns="time=t,lon=l|r,lat=up|up")
    assert np.cos(2 * np.pi * recording.points[[0, 150], 0]) == pytest.approx([-1, 1])


def test_poor_trials_are_measured_remarked_and_left_out(prepare, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.5, (2, 300))
    good = pd.DataFrame({"time": T, "x": X + noise[0], "y": Y + noise[1], "observer": "good"})
    others = {"blind": good.assign(x=good.x.where(T < 0.3)), "gaps": good[~BAD], "away": good.assign(x=good.x + 110)}
    notes, reporter, screen = [], Reporter(), gazecast.Screen(None, 16, 57.3)  # ten pixels a degree
    reporter.note = notes.append
    table = pd.concat([good, *(rows.assign(observer=name) for name, rows in others.items())])
    quality = (dataset := prepare(table, setup={"screen": screen}, reporter=reporter)).quality.set_index("observer")
    assert quality["loss"].tolist() == pytest.approx([0, 0.9, 0.33, 0], abs=0.01)
    assert quality.loc["good", ["rate_hz", "precision_deg"]].tolist() == pytest.approx([100, 0.1], rel=0.1)
    assert quality.loc["away", "off_picture"] == pytest.approx(2 / 3, abs=0.01)
    assert set(dataset["a"].fixations.observers) == set(quality.index[~quality["excluded"]]) == {"good", "gaps"}
    assert all(any(f"Observer {name}" in note for note in notes) for name in others)
    by_hand = pd.read_csv(tmp_path / "set/quality.csv")
    by_hand.assign(excluded=by_hand["observer"] != "good").to_csv(tmp_path / "set/quality.csv", index=False)
    assert set(gazecast.open_dataset(tmp_path / "set")["a"].fixations.observers) == {"good"}
    assert prepare(table, setup={"max_loss": 1}).quality["excluded"].tolist() == [False, False, False, True]


def test_drift_is_corrected_by_the_cross_at_the_start(prepare):
    dataset = prepare({"time": T, "x": X / 2 + 65, "y": Y / 2 + 28}, setup={"correct_drift": True})
    assert dataset["a"].fixations.points * (160, 90) == pytest.approx(PLACES / 2 + np.array([60, 30]), abs=0.1)
    assert dataset.quality["drift_deg"][0] == pytest.approx(1.15, abs=0.05)


@pytest.mark.parametrize(
    ("logs", "people"),
    [
        ([("p01/gaze.csv", "a"), ("p02/gaze.csv", "a"), ("p01/gaze.csv", "a")], ["p01/gaze", "p02/gaze"]),
        ([("p01/run.csv", "a"), ("p02/run.csv", "b")], ["p02/run", "run"]),
        ([("young/p1.csv", "a"), ("old/p1.csv", "a")], ["old/p1", "p1"]),
        ([("first/p1.csv", "a"), ("second/p1.csv", "b")], ["p1", "p1"]),
        ([("young/U_all_gaze.csv", "a"), ("old/U_all_gaze.csv", "a")], ["U", "old/U"]),
        ([("a/ann.csv", "a"), ("b/ann.csv", "b")], ["ann", "ann"]),
    ],
)
def test_observers_whose_files_share_a_name(prepare, logs, people):
    for name, media in logs:
        gazepoint = {"BPOGX": X / 160, "BPOGY": Y / 90} if "all_gaze" in name else {}
        dataset = prepare({"time": T, **GAZE, **gazepoint}, name, f"{media}.mp4")
    assert sorted(dataset.quality["observer"]) == people
    assert sum(len(each.fixations) for each in dataset) == 3 * len(people)


def test_parallel_runs_lose_nobody(prepare, tmp_path):
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda n: prepare({"time": T, **GAZE}, f"p{n}/run.csv", "ab"[n % 2] + ".mp4"), range(5)))
    dataset = gazecast.open_dataset(tmp_path / "set")
    assert len({name for each in dataset for name in each.fixations.observers}) == len(dataset.quality) == 5


def test_a_data_set_without_the_newer_tables_is_added_to(prepare, tmp_path):
    (folder := tmp_path / "set").mkdir()
    (folder / "index.csv").write_text("media,width,height,start_s,end_s\na.mp4,160,90,0,1\nTotal,160,90,0,1\n")
    (folder / "fixations.csv").write_text("media,observer,start_ms,duration_ms,x,y,Note\na.mp4,007,0,300,10,20,mine\n")
    assert [each.name for each in gazecast.open_dataset(folder)] == ["a.mp4"]
    assert prepare({"time": T, **GAZE})["a"].fixations.observers.tolist() == ["007", "p1", "p1", "p1"]
    assert pd.read_csv(folder / "fixations.csv")["Note"][0] == "mine"


FAULTS = {
    "": lambda times, x, y: (times, x, y),
    "x runs from right to left": lambda times, x, y: (times, 160 - x, y),
    "y grows upwards": lambda times, x, y: (times, x, 90 - y),
    "swapped": lambda times, x, y: (times, y * 16 / 9, x * 9 / 16),
    "1 s late": lambda times, x, y: (times + 1, x, y),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_gaze_that_fits_the_model_better_in_another_reading_is_stopped(prepare, monkeypatch, tmp_path, cause):
    targets = np.random.default_rng(1).uniform(0.1, 0.9, (20, 2))

    def predict(clip):
        maps = (clip.surface.density([target], (36, 64), 0.05) for target in targets)
        estimates = (Estimate(frame / 2, density, True) for frame, density in enumerate(maps))
        return gazecast.Saliency.collect(estimates, clip.surface, {})

    monkeypatch.setattr("gazecast.prediction.predict", predict)
    start, x, y = FAULTS[cause](np.tile(np.arange(20) / 2, 2), *np.tile(targets * (160, 90), (2, 1)).T)
    columns = {"observer": np.repeat(["a", "b"], 20), "start_s": start, "duration_s": 0.45, "x": x, "y": y}
    if cause:
        with pytest.raises(gazecast.InputError, match=cause):
            prepare(columns)
        assert not (tmp_path / "set").exists()
    assert len(prepare(columns, check=not cause)["a"].fixations) == 40


def test_a_few_seconds_of_one_observer_are_not_judged_however_many_rows_they_have(prepare, monkeypatch):
    monkeypatch.setattr("gazecast.prediction.predict", lambda clip: pytest.fail("there is too little gaze to judge"))
    rows = {"start_s": np.arange(150) / 25, "duration_s": 0.04, "x": 40, "y": 30}
    assert len(prepare(rows)["a"].fixations) == 150
