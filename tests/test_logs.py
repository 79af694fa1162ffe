"""Every log format, with gaze whose place is known."""

import json

import made
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import gazecast
from gazecast.geometry import Direction, Sphere

T = np.arange(200) / 100
FIRST = T < 1
X, Y = np.where(FIRST, 160.0, 480.0), np.where(FIRST, 90.0, 270.0)  # on a picture of 640×360
LON, LAT = np.where(FIRST, 170.0, -60.0), np.where(FIRST, 20.0, -45.0)
RIGHT, UP, FORWARD = (Sphere.vectors(np.c_[0.5 + LON / 360, 0.5 - LAT / 180])[:, [1, 2, 0]] * [-1, 1, 1]).T
HEAD = Rotation.from_euler("YXZ", np.c_[LON - 25, 10 - LAT, 30 + 0 * T], degrees=True)
EYE = HEAD.inv().apply(np.c_[RIGHT, UP, FORWARD])
ON_SCREEN = ["--size", "640x360", "--screen", "1440x900"]
SX, SY = 2.25 * X, 45 + 2.25 * Y


def named(pattern, axes, values):
    return {pattern.format(axis): column for axis, column in zip(axes, np.transpose(values), strict=True)}


FLAT = {
    "smi": (
        {
            "Time": 8e10 + 1e6 * T,
            "Type": "SMP",
            "L POR X [px]": SX,
            "L POR Y [px]": SY,
            "R POR X [px]": 0,
            "R POR Y [px]": 0,
        },
        ON_SCREEN,
    ),
    "studio": (
        {
            "RecordingTimestamp": 700 + 1e3 * T,
            "GazePointX (MCSpx)": 2 * X,
            "GazePointY (MCSpx)": 2 * Y,
            "MediaWidth": 1280,
            "MediaHeight": 720,
        },
        ON_SCREEN,
    ),
    "studio screen": ({"RecordingTimestamp": 1e3 * T, "GazePointX (ADCSpx)": SX, "GazePointY (ADCSpx)": SY}, ON_SCREEN),
    "pro lab": (
        {
            "Recording timestamp": 1e6 * T,
            "Sensor": "Eye Tracker",
            "Gaze point X": SX,
            "Gaze point Y": SY,
            "Gaze point X (MCSnorm)": X / 640,
            "Gaze point Y (MCSnorm)": Y / 360,
        },
        ON_SCREEN[:2],
    ),
    "pro lab screen": (
        {"Recording timestamp [ms]": 1e3 * T, "Gaze point X [DACS px]": SX, "Gaze point Y [DACS px]": SY},
        ON_SCREEN,
    ),
    "plain shares": ({"time": T, "u": X / 640, "v": Y / 360}, ON_SCREEN[:2]),
    "from below": ({"t": 1e9 * T, "a": X, "b": 360 - Y}, [*ON_SCREEN[:2], "--columns", "time=t, x=a, y=-b"]),
    "two eyes": ({"t": T, "a": X - 9, "b": Y, "c": X + 9, "d": Y}, [*ON_SCREEN[:2], "--columns", "time=t,x=a|c,y=b|d"]),
    "in a corner": ({"time": T, "x": 100 + X, "y": Y}, [*ON_SCREEN, "--picture", "100,0,640,360"]),
}
SPHERICAL = {
    "salient360 video": (
        {
            "oculoTS": 6e11 + 1e9 * T,
            "currFrame": np.r_[503, (25 * T[1:] + 1e-6) // 1],
            **named("cam_{}", ["yaw", "pitch", "roll"], HEAD.as_euler("YXZ", degrees=True) % 360),
            **named("meanGazeDir.{}", "xyz", EYE),
        },
        [],
    ),
    "salient360 still": (
        {
            "OcutimeStamp": 2e10 + 1e6 * T,
            **named("cameraRotation.{}", "xyzw", HEAD.as_quat()),
            **named("leftEyeDirection.{}", "xyz", EYE),
            **named("rightEyeDirection.{}", "xyz", EYE * np.nan),
        },
        [],
    ),
    "omniattention": ({"": range(200), "time": T, "u": 0.5 + LON / 360, "v": 0.5 - LAT / 180}, []),
    "360av-hm": ({"time": T, "2dmu": 0.5 + LON / 360, "2dmv": 0.5 - LAT / 180}, []),
    "plain angles": ({"time_ms": 1e3 * T, "lon": LON % 360, "lat": LAT}, []),
    "radians": (
        {"t": T, "a": -np.radians(LON), "b": np.radians(LAT)},
        ["--columns", "time=t,lon=-a,lat=b", "--angles", "radians"],
    ),
    "vectors": ({"t": T, "a": FORWARD, "b": -RIGHT, "c": UP}, ["--columns", "time=t,gaze_x=-b,gaze_y=c,gaze_z=a"]),
    "head and eye angles": (
        {"t": T, "a": LON, "b": LAT - 8, "c": 0, "d": 8},
        ["--columns", "time=t,yaw=a,pitch=b,lon=c,lat=d"],
    ),
    "turned": ({"time": T, "lon": LON - 90, "lat": LAT}, ["--turn", "90"]),
}


def prepared(command, folder, *options):
    status, _, notes = command("gaze", *folder.glob("log*"), "--out", folder / "set", *options)
    assert status == 0, notes
    return gazecast.open_dataset(folder / "set")


def check(dataset, *places):
    [stimulus] = dataset
    for time, place in zip((0.5, 1.5), places, strict=True):
        assert stimulus.gaze.at(time).points == pytest.approx(np.array([place]), abs=1e-3)


ON_SPHERE = Direction(-170, 20).point, Direction(60, -45).point


@pytest.mark.parametrize("name", FLAT | SPHERICAL)
@pytest.mark.parametrize(
    "saved", [{}, {"sep": ";", "decimal": ",", "lineterminator": "\r\n"}], ids=["plain", "european"]
)
def test_tables(tmp_path, command, name, saved):
    columns, options = (FLAT | SPHERICAL)[name]
    (tmp_path / "log.csv").write_text("A title\n\n" + pd.DataFrame(columns).to_csv(index=False, **saved))
    check(prepared(command, tmp_path, *options), *([(0.25, 0.25), (0.75, 0.75)] if name in FLAT else ON_SPHERE))


def test_headerless_vectors(tmp_path, command):
    np.savetxt(
        tmp_path / "log_4.csv",
        np.c_[T, HEAD.as_quat(), RIGHT, UP, FORWARD],
        delimiter=",",
        header="Made today,,,,,,,\n1 March,2027",
        comments="",
    )
    check(dataset := prepared(command, tmp_path), *ON_SPHERE)
    assert set(dataset["4"].fixations.observers) == {"log"}


def test_json_head_track(tmp_path, command):
    samples = [{"sec": time, "yaw": lon, "pitch": -lat, "roll": 3} for time, lon, lat in zip(T, LON, LAT, strict=True)]
    (tmp_path / "log.json").write_text(json.dumps({"data": [{"filename": "6.mp4", "hmd": samples}], "label": 10}))
    check(prepared(command, tmp_path), *ON_SPHERE)


def test_json_fixations_by_frame(tmp_path, command):
    rows = [{"StartFrame": 25 * n, "EndFrame": 25 * n + 24, "Yaw": LON[100 * n], "Pitch": LAT[100 * n]} for n in (0, 1)]
    (tmp_path / "log.json").write_text(json.dumps([{"ParticipantID": "P1", "V": [{"VideoID": "V1", "F": rows}]}]))
    assert "--fps" in command("gaze", tmp_path / "log.json", "--out", tmp_path / "set")[2][0]
    (tmp_path / "VideoInfo.json").write_text(json.dumps([{"VideoID": "V1", "FrameRate": 25}]))
    check(dataset := prepared(command, tmp_path), *ON_SPHERE)
    assert dataset["V1"].fixations.duration_s.tolist() == [1, 1]


def test_a_session_is_cut_into_its_media(tmp_path):
    media = np.repeat(["", "a.mp4", "b.mp4", "a.mp4"], 50)
    columns = {"Recording timestamp": 1e3 * T, "Participant name": "Ann", "Presented Media name": media}
    columns |= {"Sensor": np.where(np.arange(200) == 60, "Mouse", "Eye Tracker")}
    pd.DataFrame(columns | {"Gaze point X": X, "Gaze point Y": Y}).to_csv(tmp_path / "a.tsv", sep="\t", index=False)
    found = [(each.media, len(each.times), each.times[0]) for each in gazecast.read_log(tmp_path / "a.tsv")]
    assert found == [("a.mp4", 49, 0), ("b.mp4", 50, 0), ("a.mp4", 50, 0)]


def test_blinks_and_invalid_samples_give_no_gaze(tmp_path, command):
    blink, invalid = (T > 0.3) & (T < 0.6), (T > 1.3) & (T < 1.6)
    columns = {"time": T, "x": X * ~blink, "y": Y * ~blink, "valid": np.where(invalid, "Invalid", "Valid")}
    pd.DataFrame(columns).to_csv(tmp_path / "log.csv", index=False)
    [stimulus] = prepared(command, tmp_path, "--size", "640x360")
    assert [len(stimulus.gaze.at(time).points) for time in (0.2, 0.45, 0.8, 1.2, 1.45, 1.8)] == [1, 0, 1] * 2


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"x": X / 640, "y": Y / 360}, [], "shares, map them to u and v"),
        ({"u": X, "v": Y}, [], "pixels, map them to x and y"),
        ({"x": SX, "y": SY}, [], "--screen"),
        ({"x": Y, "y": X}, [], "swapped"),
        ({"x": X - 320, "y": Y - 180}, [], "from the centre"),
        ({"lon": LAT, "lat": LON}, [], "swapped"),
        ({"lon": LON, "lat": 90 - LAT}, [], "from the pole"),
        ({"lon": np.radians(LON), "lat": np.radians(LAT)}, [], "radians"),
        ({"lon": 4 * X, "lat": LAT}, [], "pixels"),
        ({"gaze_x": X, "gaze_y": Y, "gaze_z": 600}, [], "positions"),
        (
            {"a": LON, "b": 0, "c": 1},
            ["--columns", "time=time,yaw=a,pitch=b,gaze_x=b,gaze_y=c,gaze_z=b"],
            "another order",
        ),
        ({"time": np.arange(200), "x": X, "y": Y}, [], "--time-unit"),
        ({"x": X, "y": Y}, ["--time-unit", "ms"], "Try --time-unit s"),
        ({"time": T % 1, "x": X, "y": Y}, [], "line 102, goes back in time"),
        ({"x": X * np.nan, "y": Y}, [], "no valid gaze"),
        ({"gx": X, "gy": Y}, [], "--columns"),
    ],
)
def test_impossible_logs_name_their_cause(tmp_path, command, columns, options, cause):
    pd.DataFrame({"time": T, **columns}).to_csv(tmp_path / "log.csv", index=False)
    status, _, [line] = command("gaze", tmp_path / "log.csv", "--out", tmp_path / "set", "--size", "640x360", *options)
    assert (status, cause in line, (tmp_path / "set").exists()) == (1, True, False), line


def test_conditions_add_up_and_maps_and_overlay_show_the_gaze(tmp_path, command):
    video = made.write(tmp_path / "film.mp4", [np.full((360, 640, 3), 60, np.uint8)] * 20, fps=10)
    for condition in ("mute", "mono", "mono"):
        for person in ("a", "b"):
            (tmp_path / "logs" / person).mkdir(parents=True, exist_ok=True)
            pd.DataFrame({"time": T, "x": X, "y": Y}).to_csv(tmp_path / "logs" / person / "gaze.csv", index=False)
        screen = ["--screen-cm", "50", "--distance-cm", "70"]
        dataset = prepared(
            command, tmp_path, "--media", video, "--condition", condition, "--maps", "--overlay", *screen
        )
        index = pd.read_csv(tmp_path / "set/index.csv")
        index.assign(Note="mine").to_csv(tmp_path / "set/index.csv", index=False)
    assert (dataset.conditions, len(dataset["film"].fixations), index["Note"].tolist()) == (
        ["mono", "mute"],
        8,
        ["mine"],
    )
    assert set(dataset["film"].fixations.observers) == {"a/gaze", "b/gaze"}
    density = made.decoded(tmp_path / "set/mute/maps/film/0003.png")[0][1][..., 0]
    sigma_px = 640 / np.degrees(2 * np.arctan(25 / 70))
    assert density[90, [160, 160 + round(sigma_px)]] == pytest.approx([255, 255 * np.exp(-0.5)], rel=0.06)
    assert np.argwhere(made.decoded(tmp_path / "set/mute/fixation/film/0015.png")[0][1][..., 0]).tolist() == [
        [270, 480]
    ]
    shown = made.decoded(tmp_path / "set/film.overlay.mp4")[3][1]
    assert shown[90, 160].max() > 180 and shown[270, 480].max() < 70


def test_real_logs(data):
    logs = data / "logs"
    ceap = [each for path in logs.glob("ceap/P*.json") for each in gazecast.read_log(path)]
    pitch = 90 - 180 * np.concatenate([each.points[:, 1] for each in ceap])
    assert (len(pitch), pitch.mean(), pitch.std()) == pytest.approx((9260, -5.7, 13.0), abs=0.06)
    firsts = {"avtrack360/10.json": (0, -4), "nasrabadi/0EUCC2_4.csv": (1.43, 11.91)}
    for name, direction in firsts.items():
        assert Direction.of(gazecast.read_log(logs / name)[0].points[0]) == pytest.approx(direction, abs=0.01)
    [film] = gazecast.read_log(logs / "salient360/rawDataDyn1.csv")
    assert film.times[-1] == pytest.approx(503 / 25, abs=0.05)
