import cv2
import made
import numpy as np
import pandas as pd
import pytest
import studies
from matplotlib.path import Path as Outline

import gazecast
from gazecast.analysis.aoi import automatic
from gazecast.analysis.aoi.comparisons import compare_areas
from gazecast.analysis.aoi.regions import Polygons
from gazecast.analysis.design import Design
from gazecast.geometry import Plane, Sphere

LEFT, RIGHT, AWAY = (100, 100), (300, 100), (200, 190)
SIDES = "area,x0,y0,x1,y1\nleft,50,50,150,150\nright,250,50,350,150\n"


def data_set(folder, fixations, *, end_s=4, projection="flat"):
    """`fixations` are (observer, start_ms, duration_ms, x, y) on a picture of 400×200."""
    (folder / "index.csv").write_text(f"media,width,height,end_s,projection\n007.mp4,400,200,{end_s},{projection}\n")
    table = pd.DataFrame(fixations, columns=["observer", "start_ms", "duration_ms", "x", "y"])
    table.assign(media="007.mp4").to_csv(folder / "fixations.csv", index=False)
    return folder


def measured(folder, areas, table="measures"):
    (folder / "areas.csv").write_text(areas)
    return gazecast.aoi(folder, areas=folder / "areas.csv")[table]


@pytest.fixture
def looks(tmp_path):
    places = [AWAY, LEFT, LEFT, RIGHT, AWAY, LEFT, AWAY, LEFT]
    rows = [("a", 500 * n, 300 + 10 * n, *place) for n, place in enumerate(places)]
    return data_set(tmp_path, [*rows[::-1], ("b", 0, 5000, *RIGHT)])


def test_worked_measures(looks):
    table = measured(looks, SIDES).set_index(["observer", "area"])
    expected = {"dwell_s": 1.35, "dwell_share": 1.35 / 2.68, "fixations": 4, "visits": 3, "first_look_s": 0.5}
    expected |= {"first_fixation_s": 0.31, "transitions_in": 1, "transitions_out": 1, "shown_s": 4}
    assert table.loc[("a", "left"), list(expected)].to_dict() == pytest.approx(expected)
    assert table.at[("a", "left"), "size"] == pytest.approx(1 / 8, rel=0.03)
    assert table.loc["b", "dwell_s"].tolist() == [0, 4] and np.isnan(table.at[("b", "left"), "first_look_s"])
    moves = measured(looks, SIDES, "transitions")[["observer", "from", "to", "count"]]
    assert moves.to_numpy().tolist() == [["a", "left", "right", 1], ["a", "right", "left", 1]]


@pytest.mark.parametrize(
    "areas",
    [
        "My areas\n\nAOI;Stimulus;Left;Top;Width;Height\nleft;7;50,5;50;100;100\n;;;;;\n",
        "name,media,x1,y1,x2,y2\nleft,007.MP4,150,150,50,50\n",
        "area,x,y,w,h\nleft,0.125,0.25,0.25,0.5\n",
        "area,shape,x0,y0,x1,y1\nleft,Ellipse,50,50,150,150\n",
        "area,points\nleft,50 50; 150 50; 100 150\n",
        "area;points\nleft;[(50, 50), (150, 50), (100, 150)]\n",
        "area\tpoints\nleft\t50,5 50; 150 50; 100 150,25\n",
        "area,x0,y0,x1,y1,start_ms,end_ms\nleft,50,50,150,150,,1100\nLeft,50,50,150,150,1100,\n",
        "area,mask\nleft,light.png\n",
        "area,mask\nleft,opaque.png\n",
    ],
)
def test_one_area_written_in_many_ways(looks, areas):
    mask = cv2.circle(np.zeros((50, 100), np.uint8), (25, 25), 10, 1, -1)
    cv2.imwrite(str(looks / "light.png"), mask)
    cv2.imwrite(str(looks / "opaque.png"), np.dstack([0 * mask] * 3 + [255 * mask]))
    row = measured(looks, areas).iloc[0]
    assert (row["area"], row["dwell_s"], row["visits"]) == ("left", pytest.approx(1.35), 3)


@pytest.mark.parametrize(
    ("areas", "words"),
    [
        ("area,x0,y0,x1,y1\na,500,50,600,150\n", "line 2, lies outside 007.mp4, which is 400×200"),
        ("area,x0,y0,x1,y1\na,5,5,9,9\nb,5,5,,9\n", "line 3, lacks a side"),
        ("area,points\na,1 2; 3 4\n", "3 to 2000 corners"),
        ("area,x0,y0,x1,y1,start\na,5,5,9,9,3\n", "start_ms"),
        ("area,x0,y0,x1,y1,start_s\na,5,5,9,9,3000\n", "Check the names of the media, and the times"),
        ("area,x0,y0,x1,y1,time_s\na,5,5,9,9,1\na,6,6,9,9,1\n", "a second time"),
        ("area,media,x0,y0,x1,y1\na,other.mp4,5,5,9,9\n", "Check the names"),
        ("area,x0,y0,x1,y1,Time (min)\na,5,5,9,9,1\n", "whose unit is not clear"),
        ("area,mask\na,missing.png\n", "cannot be read"),
        ("thing,where\na,b\n", "needs the column area"),
    ],
)
def test_a_wrong_file_names_its_fault(looks, areas, words):
    with pytest.raises(gazecast.InputError, match=words):
        measured(looks, areas)


def test_an_area_moves_between_keyframes_and_can_vanish(tmp_path):
    folder = data_set(tmp_path, [("a", 0, 4000, 200, 100)])
    keys = "area,time_s,x,y,width,height\nball,0.5,0,50,100,100\nball,2.5,400,50,100,100\nball,3,,,,\n"
    row = measured(folder, keys).iloc[0]
    assert row[["dwell_s", "first_look_s", "shown_s", "dwell_share"]].tolist() == pytest.approx([0.5, 0.5, 2.5, 0.2])


def test_masks_and_keyframes_can_go_by_frame(tmp_path):
    folder = data_set(tmp_path, [("a", 0, 1000, *LEFT)], end_s=1)
    (folder / "media").mkdir()
    (folder / "masks").mkdir()
    made.write(folder / "media/007.mp4", [made.texture(200, 400)] * 5, fps=5)
    for frame, columns in {2: slice(20, 40), 3: slice(0, 20), 4: slice(0, 20)}.items():
        mask = np.zeros((20, 40), np.uint8)
        mask[:, columns] = 255
        cv2.imwrite(str(folder / f"masks/{frame:04}.png"), mask)
    row = measured(folder, "area,mask\nhalf,masks\n").iloc[0]
    assert row[["shown_s", "dwell_s", "first_look_s"]].tolist() == pytest.approx([0.6, 0.4, 0.2])
    row = measured(folder, "area,frame,x,y,w,h\nbox,2,0,0,200,200\nbox,5,0,0,200,200\n").iloc[0]
    assert row["dwell_s"] == pytest.approx(0.6)


def test_areas_cross_the_seam(tmp_path):
    folder = data_set(
        tmp_path, [("a", 0, 1000, 395, 100), ("a", 1000, 1000, 5, 100), ("a", 2000, 1000, 200, 100)], projection="360"
    )
    areas = "area,x0,y0,x1,y1,time_s\nback,380,50,20,150,\npast,380,50,420,150,\n"
    areas += "mover,360,50,400,150,0\nmover,0,50,40,150,3\n"
    assert measured(folder, areas)["dwell_s"].tolist() == pytest.approx([2, 2, 2])


def test_stills_without_times_count_fixations_and_nest(tmp_path):
    folder = data_set(tmp_path, [("a", None, None, *place) for place in (LEFT, AWAY, LEFT, RIGHT)], end_s=0)
    table = measured(folder, SIDES + "all,0,0,400,200\n")
    assert table["dwell_share"].tolist() == [0.5, 0.25, 1] and table["dwell_s"].isna().all()
    assert table["transitions_out"].tolist() == [2, 0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_polygons_agree_with_matplotlib_however_the_sphere_is_turned(seed):
    random = np.random.default_rng(seed)
    outline, points, always = 0.6 * random.random((1, 7, 2)), random.random((500, 2)), np.array([[-np.inf, np.inf]])
    expected = Outline(outline[0]).contains_points(points)
    assert (Polygons(Plane(), always, outline, outline).contains(np.zeros(500), points) == expected).all()
    turn = [random.random(), 0]
    turned = Polygons(Sphere(), always, outline + turn, outline + turn)
    assert (turned.contains(np.zeros(500), (points + turn) % 1) == expected).all()


@pytest.fixture
def dialogue(monkeypatch):
    """The left person talks for two seconds and then the right one, while a third stays silent."""
    times = np.arange(40) / 10
    people = {1: (0.25, times < 2), 2: (0.75, times >= 2), 3: (0.5, times < 0)}
    rows = [
        (time, person, x - 0.05, 0.35, x + 0.05, 0.65, float(talks[frame]), person)
        for frame, time in enumerate(times)
        for person, (x, talks) in people.items()
    ]
    faces = pd.DataFrame(rows, columns=["time_s", "track", "x0", "y0", "x1", "y1", "speaking", "person"])
    landmarks = faces[["time_s", "track"]].assign(eyes_x=0.0, eyes_y=-0.05, mouth_x=0.0, mouth_y=0.09)
    text = [np.array([[0.3, 0.9, 0.7, 1.0]])[: int(time < 1)] for time in times]
    found = automatic._Measurements(times, faces, landmarks, times, text, [None] * len(times))
    monkeypatch.setattr(automatic, "_measure", lambda *_: found)


def test_speaker_listeners_and_the_delay_after_a_change(tmp_path, dialogue, command):
    late = [("late", 0, 500, *AWAY), ("late", 500, 1900, 100, 90), ("late", 2400, 1600, 300, 118)]
    early = [("early", 0, 1950, *RIGHT), ("early", 2050, 1950, *RIGHT)]
    folder = data_set(tmp_path, [*late, *early, ("never", 0, 4000, *LEFT)])
    (folder / "media").mkdir()
    made.write(folder / "media/007.mp4", [made.texture(200, 400)] * 8, fps=2)
    status, _, notes = command("aoi", folder, "--out", tmp_path / "out")
    assert status == 0 and "Not found in any clip: sound." in notes
    table = pd.read_csv(tmp_path / "out/measures.csv").set_index(["observer", "area"]).loc["late"]
    expected = {"speaker": 3.1, "listeners": 0.4, "eyes": 1.9, "mouths": 1.6, "person 2 face": 1.6, "text": 0.5}
    assert table.loc[list(expected), "dwell_s"].to_dict() == pytest.approx(expected)
    assert table.loc[["speaker", "listeners"], "share_per_face"].tolist() == pytest.approx([3.1 / 4, 0.4 / 4 / 2])
    assert table.loc["speaker", ["speaker_changes", "delay_s"]].tolist() == pytest.approx([1, 0.4])
    changes = pd.read_csv(tmp_path / "out/speaker_changes.csv")
    assert changes["already_there"].tolist() == [False, True, False] and changes["delay_s"].count() == 1
    page = (tmp_path / "out/aoi.html").read_text()
    assert "A talking face gets 59.2% of the gaze" in page and page.count("<figcaption>") == 3


def test_faces_and_sound_are_found_where_they_are(tmp_path):
    flat = studies.simulate(tmp_path / "flat", {"a": 1}, spherical=False, clips=1, people=3, seconds=1, media=True)
    shares = gazecast.aoi(flat, find="faces", margin_deg=1)["measures"].groupby("area")["dwell_share"].mean()
    assert sorted(shares) == pytest.approx([0, 1, 1], abs=0.2)
    room = studies.simulate(tmp_path / "room", {"a": 1, "b": 0}, clips=1, people=3, seconds=1, media=True)
    shares = gazecast.aoi(room, find="sound")["measures"].groupby("condition")["dwell_share"].mean()
    assert shares.tolist() == pytest.approx([1, 0], abs=0.2)


@pytest.mark.parametrize("same_people", [False, True])
def test_conditions_are_compared_over_observers(tmp_path, same_people):
    pulls = {"a": 0.5, "b": 0.5, "c": 0.9}
    folder = studies.simulate(tmp_path, pulls, spherical=False, clips=2, same_people=same_people)
    tests = measured(folder, "area,x0,y0,x1,y1\nleft,0,0,320,360\n", "tests")
    assert (tests["p_corrected"] <= 0.05).tolist() == [False, True, True] and (tests["paired"] == same_people).all()
    assert tests["low"][1] < -0.4 < tests["high"][1]


def test_a_clip_that_one_group_saw_more_often_is_no_effect(tmp_path):
    design = Design(gazecast.open_dataset(studies.simulate(tmp_path, {"a": 1, "b": 1}, clips=1, people=1, seconds=1)))
    random = np.random.default_rng(0)
    rows = [
        (media, f"{condition}{n}", condition, {"easy": 0.8, "hard": 0.2}[media] + random.normal(0, 0.02))
        for condition, usual, rare in (("a", "easy", "hard"), ("b", "hard", "easy"))
        for n, media in enumerate([usual] * 18 + [rare] * 2)
    ]
    table = pd.DataFrame(rows, columns=["media", "observer", "condition", "dwell_share"])
    [row] = compare_areas(design, table.assign(area="x", person=np.nan, share_per_face=np.nan)).to_dict("records")
    assert abs(row["difference"]) < 0.02


def test_on_a_still_time_runs_from_its_onset(tmp_path):
    folder = data_set(tmp_path, [("a", 700, 300, *LEFT), ("a", 0, 600, *RIGHT)], end_s=0)
    table = measured(folder, "area,x0,y0,x1,y1,end_s\nleft,50,50,150,150,\nright,250,50,350,150,0.25\n")
    assert table[["first_look_s", "dwell_s"]].to_numpy().ravel() == pytest.approx([0.7, 0.3, 0, 0.25])
